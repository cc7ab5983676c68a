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
NOT_EMPTY = "(?s).+"

_LINES_SHOWN = 5
_SPACES = " \t\n\r\f\v\xa0\u2002\u2003\u2007\u2009\u200b\u202f\u3000\ufeff"

RowIndices = NDArray[np.int64]  # from 0, ascending
LineNumbers = NDArray[np.int64]  # from 1, as the user sees them


def check_size(rows: int, columns: int, source: str) -> None:
    """Refuse a table beyond the stated limits."""
    for count, most, what in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > most:
            raise InputError(f"{source} has more than the limit of {most:,} {what}. Use a part of it.")


def at_lines(lines: LineNumbers | list[int]) -> str:
    """A few line numbers, for a message."""
    if len(lines) == 1:
        return f"line {lines[0]}"
    shown = f"lines {listing(lines[:_LINES_SHOWN])}"
    others = len(lines) - _LINES_SHOWN
    return f"{shown} and {others:,} more" if others > 0 else shown


def stripped(cells: pa.Array) -> pa.Array:
    """Cells without the spaces, visible or not, around them."""
    return pc.utf8_trim(cells, _SPACES)


def matches(cells: pa.Array, pattern: str) -> NDArray[np.bool_]:
    """Which cells match a pattern as a whole."""
    return np.asarray(pc.match_substring_regex(cells, f"^(?:{pattern})$"))


def count_filled(row: Sequence[str]) -> int:
    return len(row) - row.count("")


@dataclass(frozen=True, eq=False)
class Grid:
    """Columns of equal length; an empty cell is ""."""

    columns: Sequence[pa.Array]
    lines: LineNumbers
    widths: NDArray[np.int64] | None = None  # fields on each line of a text file
    separator: str | None = None  # None for a sheet

    @classmethod
    def from_rows(cls, rows: Sequence[Sequence[str]], lines: LineNumbers, separator: str | None = None) -> "Grid":
        # One array for all the columns, since each call to Arrow costs more than a short column does.
        by_column = [cell for column in zip_longest(*rows, fillvalue="") for cell in column]
        cells = stripped(pa.array(by_column, "string"))
        height = max(len(rows), 1)
        columns = [cells.slice(start, height) for start in range(0, len(cells), height)]
        widths = None if separator is None else np.array([len(row) for row in rows], dtype=np.int64)
        return cls(columns, lines, widths, separator)

    def row(self, index: int) -> list[str]:
        return [column[index].as_py() for column in self.columns]

    def cells(self, column: int, rows: RowIndices) -> pa.Array:
        """Some cells of a column. An unbroken run of rows needs no copy."""
        if len(rows) and rows[-1] - rows[0] + 1 == len(rows):
            return self.columns[column].slice(rows[0], len(rows))
        return self.columns[column].take(rows)

    def rows_without(self, pattern: str, rows: RowIndices, columns: Sequence[int]) -> RowIndices:
        """Those of `rows` in which no cell of `columns` matches. Most rows leave at the first column."""
        for column in columns:
            if not len(rows):
                break
            rows = rows[~matches(self.cells(column, rows), pattern)]
        return rows

    def filled_rows(self) -> RowIndices:
        blank = self.rows_without(NOT_EMPTY, np.arange(len(self.lines)), range(len(self.columns)))
        is_filled = np.ones(len(self.lines), dtype=bool)
        is_filled[blank] = False
        return np.flatnonzero(is_filled)
