"""A sweep file that stands for many runs: tables × targets × seeds × settings, with one combined leaderboard."""
