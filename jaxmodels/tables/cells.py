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

from jaxmodels.errors import InputError, listing
from jaxmodels.tables.grid import Rows, at_lines, matches
from jaxmodels.tables.numerals import NO_TEXT, Decimal, Flags, Floats, Readings, plain_numbers
from jaxmodels.tables.spellings import HAS_NUMBER, INEXACT, MISSING, SHEET_ERROR

_MOST_STRAYS = 0.2  # the share of words that a column of numbers may hold
_NOTES_OF_A_KIND = 4
_HALF_WIDTH = {code + 0xFEE0: code for code in range(ord("!"), ord("~") + 1)}
_PLAIN = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"


def as_text(cells: pa.Array) -> pd.api.extensions.ExtensionArray:
    text: pd.api.extensions.ExtensionArray = pd.array(cells, dtype=pd.StringDtype("pyarrow", na_value=np.nan))
    return text


def _normalised(cells: pa.Array) -> pa.Array:
    """One spelling for accents that are stored apart, and for full-width letters and digits."""
    if np.all(pc.string_is_ascii(cells)):
        return cells
    return pa.array([unicodedata.normalize("NFC", cell).translate(_HALF_WIDTH) for cell in cells.to_pylist()])


class _Column:
    """A column that is not plainly numeric. Each distinct cell is examined once; flags are per distinct cell."""

    def __init__(self, cells: pa.Array) -> None:
        self.cells = cells
        encoded = pc.dictionary_encode(cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells)
        self.distinct = _normalised(encoded.dictionary)
        self.codes: Rows = np.asarray(encoded.indices, dtype=np.int64)
        self.counts = np.bincount(self.codes)
        self.is_gap = matches(self.distinct, f"{MISSING}|")
        self.is_number = np.zeros(len(self.distinct), dtype=bool)
        self.is_inexact = matches(self.distinct, INEXACT)
        self.unit = ""
        if matches(self.distinct, HAS_NUMBER).any() and self.readings.is_number.any():
            units = np.asarray(self.readings.units)
            self.unit = Counter(units[self.codes[self.readings.is_number[self.codes]][:1000]]).most_common(1)[0][0]
            self.is_number = self.readings.is_number & (units == self.unit)
            if self.unit:  # zero needs no unit
                self.is_number |= (self.readings.point == 0) & (units == "")
        self.is_stray = ~self.is_gap & ~self.is_number

    @cached_property
    def readings(self) -> Readings:
        return Readings.of(self.distinct)

    def count(self, flags: Flags) -> int:
        return int(self.counts[flags].sum())

    def rows(self, flags: Flags) -> Rows:
        return np.flatnonzero(flags[self.codes])

    @property
    def is_numeric(self) -> bool:
        numbers, words = self.count(self.is_number), self.count(self.is_stray & ~self.is_inexact)
        if not numbers:  # labels such as NA and None, unless nothing but gaps is spelled out
            return bool(matches(self.distinct, rf"{SHEET_ERROR}|(?i:nan|n\.d\.|-)|").all())
        return words <= _MOST_STRAYS * self.count(~self.is_gap) or words == 1 < numbers


@dataclass
class Columns:
    """Reads the text columns of one table, which share a style of numbers."""

    source: str
    lines: Rows
    separator: str | None = None  # None where a program, not a person, wrote the plain numbers
    decimal: Decimal | None = None
    units: dict[str, str] = field(default_factory=dict)
    non_numbers: dict[str, Flags] = field(default_factory=dict)
    _notes: dict[str, dict[str, str]] = field(default_factory=dict)

    def read(
        self, cells: Mapping[str, pa.Array], labels: Collection[str] = ()
    ) -> dict[str, Floats | pd.api.extensions.ExtensionArray]:
        """Every column as numbers or text; those in `labels` are text whatever they hold."""
        plain = {
            name: values for name in cells if name not in labels and (values := plain_numbers(cells[name])) is not None
        }
        others = {name: _Column(cells[name]) for name in cells if name not in plain}
        numeric = {name: column for name, column in others.items() if column.is_numeric and name not in labels}
        marks = {mark for column in numeric.values() for mark in self._marks(column)}
        doubtful = any(column.is_number.any() and column.readings.is_ambiguous.any() for column in numeric.values())
        if self.separator is not None and (doubtful or "," in (*marks, self.decimal) or self.separator == ";"):
            for name in list(plain):
                # A point among three digits may mark thousands; any other point is a decimal point.
                grouped = matches(cells[name], r"[-+]?[1-9]\d{0,2}\.\d{3}")
                if not matches(cells[name], r"[^.]*")[~grouped].all():
                    marks.add(".")
                elif grouped.any():
                    numeric[name] = _Column(cells[name])
                    del plain[name]
        read: dict[str, Floats | pd.api.extensions.ExtensionArray] = {}
        for name in cells:
            if name in numeric:
                read[name] = self._numbers(name, numeric[name], marks)
            else:
                read[name] = plain[name] if name in plain else self._labels(name, others[name])
        return read

    def _marks(self, column: _Column) -> set[Decimal]:
        if not column.is_number.any():
            return set()
        typed = matches(column.distinct, _PLAIN) if self.separator is None else np.False_
        return column.readings.marks(column.is_number & ~typed)

    def _numbers(self, name: str, column: _Column, file_marks: set[Decimal]) -> Floats:
        values = np.full(len(column.distinct), np.nan)
        if column.is_number.any():
            readings = column.readings
            settled = matches(column.distinct, _PLAIN) if self.separator is None else np.False_
            doubtful = column.is_number & readings.is_ambiguous & ~settled
            mark = self._choose_mark(name, column, doubtful, file_marks)
            values = np.where(column.is_number, np.where(settled, readings.point, readings.values(mark)), np.nan)
            grouped = doubtful & matches(column.distinct, ".*,.*" if mark == "." else r".*\..*")
            self._note(name, column, grouped, "read as thousands")
            if len(self._marks(column)) > 1:
                commas = column.is_number & np.isnan(readings.point)
                self._note(name, column, commas, "read with a decimal comma, though other cells have a point")
        if column.unit:
            self.units[name] = column.unit
        self._note(name, column, column.is_gap & ~matches(column.distinct, ""), "read as a gap")
        self._note(name, column, column.is_stray, "read as a gap: not a plain number. Correct it to use it")
        if column.is_stray.any():
            self.non_numbers[name] = column.is_stray[column.codes]
        return np.take(values, column.codes)

    def _choose_mark(self, name: str, column: _Column, doubtful: Flags, file_marks: set[Decimal]) -> Decimal:
        """The option, else the column's other cells, else the rest of the file."""
        if self.decimal or not doubtful.any():
            return self.decimal or "."
        marks = self._marks(column) or file_marks
        if len(marks) == 1:
            return next(iter(marks))
        if not marks and self.separator != ";" and not (doubtful & matches(column.distinct, ".*,.*")).any():
            return "."
        row = column.rows(doubtful)[0]
        point, comma = column.readings.point[column.codes[row]], column.readings.comma[column.codes[row]]
        raise InputError(
            f"{self.source}, line {self.lines[row]}: {column.cells[row].as_py()!r} in column {name!r} could be "
            f"{point:g} or {comma:g}. Give --decimal . for the first or --decimal , for the second."
        )

    def _labels(self, name: str, column: _Column) -> pd.api.extensions.ExtensionArray:
        if column.is_stray.any():
            self.non_numbers[name] = column.is_stray[column.codes]
        has_units = column.unit and column.count(column.readings.is_number) == column.count(~column.is_gap)
        if has_units or column.count(column.is_number | column.is_inexact) >= column.count(~column.is_gap) / 2:
            self._note(name, column, column.is_stray, "is not like the numbers beside it, so the column is text")
        empty = matches(column.distinct, f"{SHEET_ERROR}|")
        return as_text(pc.if_else(empty, NO_TEXT, column.distinct).take(column.codes))

    def _note(self, name: str, column: _Column, flags: Flags, verdict: str) -> None:
        if flags.any():
            cells = listing(map(repr, column.distinct.filter(flags)[:3].to_pylist()))
            where = at_lines(self.lines[column.rows(flags)])
            self._notes.setdefault(verdict, {})[name] = f"Column {name!r}, {where}: {cells} {verdict}."

    @property
    def notes(self) -> list[str]:
        notes = []
        for by_column in self._notes.values():
            notes += list(by_column.values())[:_NOTES_OF_A_KIND]
            if rest := list(by_column)[_NOTES_OF_A_KIND:]:
                notes.append(f"Likewise in {listing(map(repr, rest))}.")
        return notes
