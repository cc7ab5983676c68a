"""A sheet or a text file as a rectangle of stripped text cells, before anything is interpreted."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from jaxmodels.errors import InputError, listing

MAX_ROWS = 2_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 200_000_000
LAYOUT_ROWS = 1_000  # allowance for titles, headers and notes while the size is only an estimate

Rows = NDArray[np.int64]


def check_size(rows: int, columns: int, source: str) -> None:
    """Refuse a table beyond the stated limits."""
    for count, most, what in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > most:
            raise InputError(f"{source} has more than the limit of {most:,} {what}. Use a part of it.")


def at_lines(lines: Rows | list[int]) -> str:
    """A few line numbers, for a message."""
    shown = listing(lines[:5]) + (f" and {len(lines) - 5:,} more" if len(lines) > 5 else "")
    return f"line {shown}" if len(lines) == 1 else f"lines {shown}"


def stripped(cells: pa.Array) -> pa.Array:
    """Cells without the spaces, visible or not, around them."""
    return pc.utf8_trim(cells, " \t\n\r\f\v\xa0\u2002\u2003\u2007\u2009\u200b\u202f\u3000\ufeff")


def matches(cells: pa.Array, pattern: str) -> NDArray[np.bool_]:
    """Which cells match a pattern as a whole."""
    return np.asarray(pc.match_substring_regex(cells, f"^(?:{pattern})$"))


@dataclass(frozen=True, eq=False)
class Grid:
    """Columns of equal length; an empty cell is ""."""

    columns: Sequence[pa.Array]
    lines: Rows
    widths: Rows | None = None  # fields on each line of a text file
    separator: str | None = None  # None for a sheet

    @classmethod
    def from_rows(cls, rows: Sequence[Sequence[str]], lines: Rows, separator: str | None = None) -> "Grid":
        cells = stripped(pa.array([cell for column in zip_longest(*rows, fillvalue="") for cell in column], "string"))
        columns = [cells.slice(start, len(rows)) for start in range(0, len(cells), max(len(rows), 1))]
        widths = None if separator is None else np.array([len(row) for row in rows], dtype=np.int64)
        return cls(columns, lines, widths, separator)

    def row(self, index: int) -> list[str]:
        return [column[index].as_py() for column in self.columns]

    def cells(self, column: int, rows: Rows) -> pa.Array:
        """Some cells of a column; `rows` ascend, so that a run of them needs no copy."""
        if len(rows) and rows[-1] - rows[0] + 1 == len(rows):
            return self.columns[column].slice(rows[0], len(rows))
        return self.columns[column].take(rows)

    def rows_without(self, pattern: str, rows: Rows, columns: Sequence[int]) -> Rows:
        """Those of `rows` in which no cell of `columns` matches. Most rows leave at the first column."""
        for column in columns:
            if not len(rows):
                break
            rows = rows[~matches(self.cells(column, rows), pattern)]
        return rows

    def filled_rows(self) -> Rows:
        filled = np.ones(len(self.lines), dtype=bool)
        filled[self.rows_without("(?s).+", np.arange(len(filled)), range(len(self.columns)))] = False
        return np.flatnonzero(filled)
