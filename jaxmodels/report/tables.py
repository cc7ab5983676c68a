"""A table laid out for the page: rounded to read, whole to save, and in pieces that fit on paper."""

from collections.abc import Mapping
from typing import NamedTuple

import pandas as pd

MOST_ROWS = 1_200  # room for the whole grid's leaderboard
USUAL_DIGITS = 4
MOST_PRINTED_ROWS = 25
PRINTED_CHARACTERS = 105  # across a page
WIDEST_PRINTED_COLUMN = 40  # longer text wraps
COLUMN_GAP = 3


class Cell(NamedTuple):
    shown: str
    exact: str = ""  # of a number


class Heading(NamedTuple):
    shown: str
    name: str  # as the run's files have it
    is_numeric: bool


class Table(NamedTuple):
    headings: list[Heading]
    rows: list[list[Cell]]
    all_rows: int

    def for_print(self) -> list["Table"]:
        """Its first rows, in as many pieces as it takes; each repeats the first column. Empty if it fits as it is."""
        rows = self.rows[:MOST_PRINTED_ROWS]
        widths = [_width(heading, [row[place] for row in rows]) for place, heading in enumerate(self.headings)]
        pieces: list[list[int]] = [[0]]
        for place in range(1, len(widths)):
            if len(pieces[-1]) > 1 and sum(widths[each] for each in pieces[-1]) + widths[place] > PRINTED_CHARACTERS:
                pieces.append([0])
            pieces[-1].append(place)
        if len(pieces) == 1 and len(rows) == len(self.rows):
            return []
        return [
            Table(
                [self.headings[each] for each in piece], [[row[each] for each in piece] for row in rows], self.all_rows
            )
            for piece in pieces
        ]


def laid_out(frame: pd.DataFrame, words: Mapping[str, str], digits: Mapping[str, int]) -> Table:
    """`words` has headings for any of its columns' names."""
    headings = [
        Heading(words.get(str(name), str(name)), str(name), kind.kind in "fiu") for name, kind in frame.dtypes.items()
    ]
    shown_digits = [digits.get(heading.name, USUAL_DIGITS) for heading in headings]
    rows = [list(map(_cell, row, shown_digits)) for row in frame[:MOST_ROWS].itertuples(index=False)]
    return Table(headings, rows, len(frame))


def _cell(value: str | float | None, digits: int) -> Cell:
    if pd.isna(value):
        return Cell("")
    if not isinstance(value, float):
        return Cell(str(value))
    is_large = 10**digits <= abs(value) < 1e7
    return Cell(f"{value:.0f}" if is_large else f"{value:.{digits}g}", repr(float(value)))


def _width(heading: Heading, cells: list[Cell]) -> int:
    longest = max(map(len, [*heading.shown.split(), *(cell.shown for cell in cells), ""]))
    return min(longest, WIDEST_PRINTED_COLUMN) + COLUMN_GAP
