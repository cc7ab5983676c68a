"""Columns of text cells to columns of numbers or labels, with notes on whatever was interpreted."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.extensions import ExtensionArray

from jaxmodels.errors import InputError, listing
from jaxmodels.tables.grid import LineNumbers, RowIndices, at_lines, matches
from jaxmodels.tables.numerals import NO_TEXT, DecimalMark, Flags, Floats, Quantities, plain_numbers
from jaxmodels.tables.spellings import HAS_NUMBER, INEXACT, MISSING, SHEET_ERROR

_MOST_STRAYS = 0.2  # the share of words that a column of numbers may hold
_UNIT_VOTERS = 1000  # the first cells, whose commonest unit is the column's
_NOTES_OF_A_KIND = 4
_CELLS_IN_A_NOTE = 3
_FULL_WIDTH_OFFSET = ord("Ａ") - ord("A")
_TO_HALF_WIDTH = {code + _FULL_WIDTH_OFFSET: code for code in range(ord("!"), ord("~") + 1)}

_PLAIN = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_MAYBE_THOUSANDS = r"[-+]?[1-9]\d{0,2}\.\d{3}"  # any other point in a plain number is a decimal point
_HAS_COMMA, _HAS_POINT, _HAS_NO_POINT = ".*,.*", r".*\..*", r"[^.]*"
_NEVER_A_LABEL = rf"{SHEET_ERROR}|(?i:nan|n\.d\.|-)|"  # unlike NA and None


def as_text(cells: pa.Array) -> ExtensionArray:
    text: ExtensionArray = pd.array(cells, dtype=pd.StringDtype("pyarrow", na_value=np.nan))
    return text


def _normalised(cells: pa.Array) -> pa.Array:
    """One spelling for accents that are stored apart, and for full-width letters and digits."""
    if np.all(pc.string_is_ascii(cells)):
        return cells
    return pa.array([unicodedata.normalize("NFC", cell).translate(_TO_HALF_WIDTH) for cell in cells.to_pylist()])


class _Column:
    """A column that is not plainly numeric. Each distinct cell is examined once; flags are per distinct cell."""

    def __init__(self, cells: pa.Array) -> None:
        self.cells = cells
        encoded = pc.dictionary_encode(cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells)
        self.distinct = _normalised(encoded.dictionary)
        self.codes = np.asarray(encoded.indices, dtype=np.int64)  # each row's place among the distinct cells
        self.counts = np.bincount(self.codes)
        self.is_gap = matches(self.distinct, f"{MISSING}|")
        self.is_inexact = matches(self.distinct, INEXACT)
        self.unit, self.is_number = self._numbers_of_one_unit()
        self.is_stray = ~self.is_gap & ~self.is_number

    def _numbers_of_one_unit(self) -> tuple[str, Flags]:
        """The commonest unit, which may be none, and the cells that are numbers in it."""
        if not matches(self.distinct, HAS_NUMBER).any() or not self.quantities.is_number.any():
            return "", np.zeros(len(self.distinct), dtype=bool)
        units = np.asarray(self.quantities.units)
        voters = self.codes[self.quantities.is_number[self.codes]][:_UNIT_VOTERS]
        unit, _ = Counter(units[voters]).most_common(1)[0]
        is_bare_zero = (self.quantities.point == 0) & (units == "")  # zero needs no unit
        return unit, (self.quantities.is_number & (units == unit)) | is_bare_zero

    @cached_property
    def quantities(self) -> Quantities:
        return Quantities.of(self.distinct)

    def count(self, flags: Flags) -> int:
        return int(self.counts[flags].sum())

    def rows(self, flags: Flags) -> RowIndices:
        return np.flatnonzero(flags[self.codes])

    @property
    def is_numeric(self) -> bool:
        numbers = self.count(self.is_number)
        if not numbers:
            return bool(matches(self.distinct, _NEVER_A_LABEL).all())
        words = self.count(self.is_stray & ~self.is_inexact)
        is_one_slip = words == 1 and numbers > 1
        return is_one_slip or words <= _MOST_STRAYS * self.count(~self.is_gap)

    @property
    def is_nearly_numeric(self) -> bool:
        """Whether the user may be surprised that it is read as text."""
        filled = self.count(~self.is_gap)
        has_mixed_units = bool(self.unit) and self.count(self.quantities.is_number) == filled
        return has_mixed_units or self.count(self.is_number | self.is_inexact) >= filled / 2

    @property
    def has_ambiguous_numbers(self) -> bool:
        return bool(self.is_number.any() and self.quantities.is_ambiguous.any())


@dataclass
class ColumnReader:
    """Reads the text columns of one table, which share a style of numbers."""

    source: str
    lines: LineNumbers
    separator: str | None = None  # None where a program, not a person, wrote the plain numbers
    decimal: DecimalMark | None = None
    units: dict[str, str] = field(default_factory=dict)
    non_numbers: dict[str, Flags] = field(default_factory=dict)
    _notes: dict[str, dict[str, str]] = field(default_factory=dict)  # by verdict, then column

    def read(self, cells: Mapping[str, pa.Array], labels: Collection[str] = ()) -> dict[str, Floats | ExtensionArray]:
        """Every column as numbers or text; those in `labels` are text whatever they hold."""
        plain: dict[str, Floats] = {}
        numeric: dict[str, _Column] = {}
        text: dict[str, _Column] = {}
        for name in cells:
            if name in labels:
                text[name] = _Column(cells[name])
            elif (values := plain_numbers(cells[name])) is not None:
                plain[name] = values
            elif (column := _Column(cells[name])).is_numeric:
                numeric[name] = column
            else:
                text[name] = column

        file_marks = {mark for column in numeric.values() for mark in self._marks(column)}
        if self._points_may_mark_thousands(numeric.values(), file_marks):
            for name in plain:
                may_be_thousands = matches(cells[name], _MAYBE_THOUSANDS)
                if not (may_be_thousands | matches(cells[name], _HAS_NO_POINT)).all():
                    file_marks.add(".")
                elif may_be_thousands.any():
                    numeric[name] = _Column(cells[name])

        read: dict[str, Floats | ExtensionArray] = {}
        for name in cells:
            if name in numeric:
                read[name] = self._numbers(name, numeric[name], file_marks)
            elif name in plain:
                read[name] = plain[name]
            else:
                read[name] = self._labels(name, text[name])
        return read

    def _points_may_mark_thousands(self, numeric: Collection[_Column], file_marks: set[DecimalMark]) -> bool:
        if self.separator is None:
            return False
        may_use_commas = self.separator == ";" or self.decimal == "," or "," in file_marks
        return may_use_commas or any(column.has_ambiguous_numbers for column in numeric)

    def _is_typed(self, column: _Column) -> Flags:
        """Which cells were stored as numbers, and so have a decimal point whatever the other cells have."""
        if self.separator is None:
            return matches(column.distinct, _PLAIN)
        return np.zeros(len(column.distinct), dtype=bool)

    def _marks(self, column: _Column) -> set[DecimalMark]:
        if not column.is_number.any():
            return set()
        return column.quantities.marks(among=column.is_number & ~self._is_typed(column))

    def _numbers(self, name: str, column: _Column, file_marks: set[DecimalMark]) -> Floats:
        if column.is_number.any():
            values = self._distinct_values(name, column, file_marks)
        else:
            values = np.full(len(column.distinct), np.nan)
        if column.unit:
            self.units[name] = column.unit
        self._note(name, column, column.is_gap & ~matches(column.distinct, ""), "read as a gap")
        self._note(name, column, column.is_stray, "read as a gap: not a plain number. Correct it to use it")
        self._keep_strays(name, column)
        return np.take(values, column.codes)

    def _distinct_values(self, name: str, column: _Column, file_marks: set[DecimalMark]) -> Floats:
        quantities = column.quantities
        is_typed = self._is_typed(column)
        doubtful = column.is_number & quantities.is_ambiguous & ~is_typed
        mark = self._choose_mark(name, column, doubtful, file_marks)
        has_other_mark = matches(column.distinct, _HAS_COMMA if mark == "." else _HAS_POINT)
        self._note(name, column, doubtful & has_other_mark, "read as thousands")
        if len(self._marks(column)) > 1:
            needs_comma = column.is_number & np.isnan(quantities.point)
            self._note(name, column, needs_comma, "read with a decimal comma, though other cells have a point")
        values = np.where(is_typed, quantities.point, quantities.values(mark))
        return np.where(column.is_number, values, np.nan)

    def _choose_mark(self, name: str, column: _Column, doubtful: Flags, file_marks: set[DecimalMark]) -> DecimalMark:
        """The option, else the column's other cells, else the rest of the file."""
        if self.decimal:
            return self.decimal
        if not doubtful.any():
            return "."
        marks = self._marks(column) or file_marks
        if len(marks) == 1:
            return next(iter(marks))
        suggests_commas = self.separator == ";" or (doubtful & matches(column.distinct, _HAS_COMMA)).any()
        if not marks and not suggests_commas:
            return "."
        row = column.rows(doubtful)[0]
        point = column.quantities.point[column.codes[row]]
        comma = column.quantities.comma[column.codes[row]]
        raise InputError(
            f"{self.source}, line {self.lines[row]}: {column.cells[row].as_py()!r} in column {name!r} could be "
            f"{point:g} or {comma:g}. Give --decimal . for the first or --decimal , for the second."
        )

    def _labels(self, name: str, column: _Column) -> ExtensionArray:
        self._keep_strays(name, column)
        if column.is_nearly_numeric:
            self._note(name, column, column.is_stray, "is not like the numbers beside it, so the column is text")
        is_empty = matches(column.distinct, f"{SHEET_ERROR}|")
        return as_text(pc.if_else(is_empty, NO_TEXT, column.distinct).take(column.codes))

    def _keep_strays(self, name: str, column: _Column) -> None:
        if column.is_stray.any():
            self.non_numbers[name] = column.is_stray[column.codes]

    def _note(self, name: str, column: _Column, flags: Flags, verdict: str) -> None:
        if not flags.any():
            return
        examples = column.distinct.filter(flags)[:_CELLS_IN_A_NOTE].to_pylist()
        where = at_lines(self.lines[column.rows(flags)])
        by_column = self._notes.setdefault(verdict, {})
        by_column[name] = f"Column {name!r}, {where}: {listing(map(repr, examples))} {verdict}."

    @property
    def notes(self) -> list[str]:
        notes = []
        for by_column in self._notes.values():
            notes += list(by_column.values())[:_NOTES_OF_A_KIND]
            if rest := list(by_column)[_NOTES_OF_A_KIND:]:
                notes.append(f"Likewise in {listing(map(repr, rest))}.")
        return notes
