"""Columns of text cells to columns of numbers or labels, with notes on whatever was interpreted."""

import re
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
from jaxmodels.tables.sentinels import find_sentinels
from jaxmodels.tables.spellings import (
    HAS_NUMBER,
    ID_NAME,
    INEXACT,
    MISSING,
    PLAIN_NUMBER,
    QUALIFIER,
    SHEET_ERROR,
    UNCERTAINTY,
    UNDETECTED,
)
from jaxmodels.units import are_same, convert, unit_of

_MOST_STRAYS = 0.2  # the share of words that a column of numbers may hold
_UNIT_VOTERS = 1000  # the first cells, whose commonest unit is the column's
_MOST_UNITS = 5
_MOST_CODES = 12
_NOTES_OF_A_KIND = 4
_CELLS_IN_A_NOTE = 3
_FULL_WIDTH_OFFSET = ord("Ａ") - ord("A")
_TO_HALF_WIDTH = {code + _FULL_WIDTH_OFFSET: code for code in range(ord("!"), ord("~") + 1)}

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


def _holds_codes(name: str, cells: pa.Array) -> bool:
    """In a column of identifiers, 1.10 is not 1.1, and 1.001 is no thousand."""
    return bool(re.fullmatch(ID_NAME, name)) and bool(matches(cells, r"\d+[.,]\d*[1-9]\d*").any())


def _converts(unit: str, to: str) -> bool:
    """Two lone capitals, as in 5C and 5F, are likelier to be grades."""
    are_letters = len(unit) == len(to) == 1 and (unit + to).isupper()
    return unit == to or (bool(unit and to) and not are_letters and convert(np.ones(1), unit, to) is not None)


class _Column:
    """A column that is not plainly numeric. Each distinct cell is examined once; flags are per distinct cell."""

    def __init__(self, cells: pa.Array, heading_unit: str = "") -> None:
        self.cells = cells
        self.heading_unit = heading_unit
        encoded = pc.dictionary_encode(cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells)
        self.distinct = _normalised(encoded.dictionary)
        self.codes = np.asarray(encoded.indices, dtype=np.int64)  # each row's place among the distinct cells
        self.counts = np.bincount(self.codes)
        self.is_gap = matches(self.distinct, f"{MISSING}|")
        self.is_inexact = matches(self.distinct, INEXACT)
        self.unit, self.is_number = self._numbers_of_one_unit()
        self.is_stray = ~self.is_gap & ~self.is_number

    def _numbers_of_one_unit(self) -> tuple[str, Flags]:
        """The column's unit, which may be none, and the cells that are numbers in it or convert to it."""
        is_numeral = matches(self.distinct, HAS_NUMBER) | self.is_inexact
        if not is_numeral.any() or not self.quantities.is_number.any():
            return "", np.zeros(len(self.distinct), dtype=bool)
        units, is_number = self.cell_units, self.quantities.is_number
        voters = units[self.codes[is_number[self.codes]][:_UNIT_VOTERS]]
        commonest = [unit for unit, _ in Counter(voters).most_common(_MOST_UNITS)]
        unit = self.heading_unit if self.heading_unit in commonest and self.heading_unit else commonest[0]
        fitting = [other for other in commonest if _converts(other, unit)]
        is_bare_zero = (self.quantities.point == 0) & (units == "")  # zero needs no unit
        return unit, (is_number & np.isin(units, fitting)) | is_bare_zero

    @cached_property
    def quantities(self) -> Quantities:
        """Of each cell without its <, ~ or ± part."""
        if not self.is_inexact.any():
            return Quantities.of(self.distinct)
        exact = pc.replace_substring_regex(self.distinct, f"^{UNDETECTED}$", "0")
        return Quantities.of(pc.replace_substring_regex(exact, f"^{QUALIFIER}|{UNCERTAINTY}", ""))

    @cached_property
    def cell_units(self) -> np.ndarray:
        units = np.asarray(self.quantities.units)
        return np.where(units == "", self.heading_unit, units)

    @property
    def is_below_limit(self) -> Flags:
        return self.is_number & (matches(self.distinct, f"[<≤].*|{UNDETECTED}"))

    @property
    def is_above_limit(self) -> Flags:
        return self.is_number & matches(self.distinct, "[>≥].*")

    def count(self, flags: Flags) -> int:
        return int(self.counts[flags].sum())

    def rows(self, flags: Flags) -> RowIndices:
        return np.flatnonzero(flags[self.codes])

    @property
    def is_numeric(self) -> bool:
        numbers = self.count(self.is_number)
        if not numbers:
            return bool(matches(self.distinct, _NEVER_A_LABEL).all())
        if self._is_classes or self._is_codes:
            return False
        words = self.count(self.is_stray & ~self.is_inexact)
        is_one_slip = words == 1 and numbers > 1
        return is_one_slip or words <= _MOST_STRAYS * self.count(~self.is_gap)

    @property
    def _is_classes(self) -> bool:
        """Such as <5 and >5, with no exact value among them."""
        has_both_limits = self.is_inexact.any() and self.is_below_limit.any() and self.is_above_limit.any()
        return bool(has_both_limits and not (self.is_number & ~self.is_inexact).any())

    @property
    def _is_codes(self) -> bool:
        """Such as grades 1, 2, 3 and 4b, where a slip would not recur."""
        if len(self.distinct) > _MOST_CODES or not self.is_stray.any():
            return False
        is_code = matches(self.distinct, r"\d+[A-Za-z]?")
        return bool((is_code | self.is_gap).all() and self.counts[self.is_stray].min() > 1)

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
    units: dict[str, str] = field(default_factory=dict)  # from a row of units; those of the cells are added
    non_numbers: dict[str, Flags] = field(default_factory=dict)
    halved: dict[str, Flags] = field(default_factory=dict)
    _notes: dict[str, dict[str, str]] = field(default_factory=dict)  # by verdict, then column

    def read(self, cells: Mapping[str, pa.Array], labels: Collection[str] = ()) -> dict[str, Floats | ExtensionArray]:
        """Every column as numbers or text; those in `labels` are text whatever they hold."""
        plain: dict[str, Floats] = {}
        numeric: dict[str, _Column] = {}
        text: dict[str, _Column] = {}
        for name in cells:
            if name in labels or _holds_codes(name, cells[name]):
                text[name] = _Column(cells[name])
            elif (values := plain_numbers(cells[name])) is not None:
                plain[name] = values
            elif (column := self._column(name, cells[name])).is_numeric:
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
                    numeric[name] = self._column(name, cells[name])

        read: dict[str, Floats | ExtensionArray] = {}
        for name in cells:
            if name in numeric:
                read[name] = self.without_sentinels(name, self._numbers(name, numeric[name], file_marks))
            elif name in plain:
                read[name] = self.without_sentinels(name, plain[name])
            else:
                read[name] = self._labels(name, text[name], is_asked=name in labels or _holds_codes(name, cells[name]))
        return read

    def without_sentinels(self, name: str, values: Floats) -> Floats:
        if not (found := find_sentinels(values)).any():
            return values
        examples = [f"{value:g}" for value in np.unique(values[found])]
        self._record(name, np.flatnonzero(found), examples, "read as a gap: it is a usual mark for no value")
        return np.where(found, np.nan, values)

    def _column(self, name: str, cells: pa.Array) -> _Column:
        return _Column(cells, unit_of(name, self.units.get(name, "")))

    def _points_may_mark_thousands(self, numeric: Collection[_Column], file_marks: set[DecimalMark]) -> bool:
        if self.separator is None:
            return False
        may_use_commas = self.separator == ";" or self.decimal == "," or "," in file_marks
        return may_use_commas or any(column.has_ambiguous_numbers for column in numeric)

    def _is_typed(self, column: _Column) -> Flags:
        """Which cells were stored as numbers, and so have a decimal point whatever the other cells have."""
        if self.separator is None:
            return matches(column.distinct, PLAIN_NUMBER)
        return np.zeros(len(column.distinct), dtype=bool)

    def _marks(self, column: _Column) -> set[DecimalMark]:
        if not column.is_number.any():
            return set()
        return column.quantities.marks(among=column.is_number & ~self._is_typed(column))

    def _numbers(self, name: str, column: _Column, file_marks: set[DecimalMark]) -> Floats:
        if column.is_number.any():
            values = self._in_one_unit(name, column, self._distinct_values(name, column, file_marks))
            values = self._within_limits(name, column, values)
        else:
            values = np.full(len(column.distinct), np.nan)
        if column.unit and not are_same(column.unit, column.heading_unit):
            self.units[name] = column.unit
        self._note(name, column, column.is_gap & ~matches(column.distinct, ""), "read as a gap")
        self._note(name, column, column.is_stray, "read as a gap: not a plain number. Correct it to use it")
        self._keep_non_numbers(name, column, column.is_stray)
        return np.take(values, column.codes)

    def _in_one_unit(self, name: str, column: _Column, values: Floats) -> Floats:
        is_other = column.is_number & (column.cell_units != column.unit) & (column.cell_units != "")
        for unit in set(column.cell_units[is_other]):
            own = is_other & (column.cell_units == unit)
            values[own] = convert(values[own], unit, column.unit)
            if not are_same(unit, column.unit):
                self._note(name, column, own, f"converted to {column.unit}")
        return values

    def _within_limits(self, name: str, column: _Column, values: Floats) -> Floats:
        """Half a limit of detection is the usual stand-in, and does not depend on the other rows."""
        if not column.is_inexact.any():
            return values
        is_below, is_above = column.is_below_limit, column.is_above_limit
        is_halved = is_below & (values > 0)
        self._note(name, column, is_halved, "read as half of that limit")
        self._note(name, column, is_below & (values == 0), "read as 0")
        self._note(name, column, is_above | (is_below & (values < 0)), "read as that limit")
        self._note(
            name, column, column.is_number & column.is_inexact & ~is_below & ~is_above, "read as the number alone"
        )
        if is_halved.any():
            self.halved[name] = is_halved[column.codes]
        return np.where(is_halved, values / 2, values)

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

    def _labels(self, name: str, column: _Column, is_asked: bool) -> ExtensionArray:
        self._keep_non_numbers(name, column, column.is_stray | column.is_inexact)
        if column.is_nearly_numeric and not is_asked:
            self._note(name, column, column.is_stray, "is not like the numbers beside it, so the column is text")
        is_empty = matches(column.distinct, f"{SHEET_ERROR}|")
        return as_text(pc.if_else(is_empty, NO_TEXT, column.distinct).take(column.codes))

    def _keep_non_numbers(self, name: str, column: _Column, flags: Flags) -> None:
        if flags.any():
            self.non_numbers[name] = flags[column.codes]

    def _note(self, name: str, column: _Column, flags: Flags, verdict: str) -> None:
        if flags.any():
            self._record(
                name, column.rows(flags), column.distinct.filter(flags)[:_CELLS_IN_A_NOTE].to_pylist(), verdict
            )

    def _record(self, name: str, rows: RowIndices, examples: list[str], verdict: str) -> None:
        where = at_lines(self.lines[rows])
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
