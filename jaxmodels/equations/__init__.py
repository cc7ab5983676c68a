"""Mathematics that a user has typed: reading it, and fitting its parameters."""
