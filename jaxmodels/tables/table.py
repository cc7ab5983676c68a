"""A table that has been read: columns of numbers or text, and where each row came from."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from jaxmodels.errors import InputError, suggest
from jaxmodels.names import loose
from jaxmodels.reprs import short_repr
from jaxmodels.tables.spellings import INEXACT, MISSING, PLAIN_NUMBER, TRUTH_VALUE
from jaxmodels.units import unit_of


@dataclass(frozen=True, eq=False)
class Table:
    """Each column of `frame` is float64 with NaN for gaps, or stripped text with NA for gaps."""

    source: str
    frame: pd.DataFrame
    lines: NDArray[np.int64]
    load_written: Callable[[], pd.DataFrame] = field(repr=False)
    units: Mapping[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    non_numbers: Mapping[str, NDArray[np.bool_]] = field(default_factory=dict, repr=False)  # by column, for each row
    halved: Mapping[str, NDArray[np.bool_]] = field(default_factory=dict, repr=False)  # such as <0.1, read as 0.05
    full_names: Mapping[str, str] = field(default_factory=dict, repr=False)  # with the group that a column stands under

    __repr__ = short_repr

    @cached_property
    def written(self) -> pd.DataFrame:
        """The cells as the user wrote them, in the shape of `frame`."""
        return self.load_written()

    def without(self, dropped: NDArray[np.bool_]) -> "Table":
        """The table less some rows."""
        kept = ~dropped
        return replace(
            self,
            frame=self.frame[kept].reset_index(drop=True),
            lines=self.lines[kept],
            load_written=lambda: self.written[kept].reset_index(drop=True),
            non_numbers={name: rows[kept] for name, rows in self.non_numbers.items() if rows[kept].any()},
            halved={name: rows[kept] for name, rows in self.halved.items()},
        )

    def with_columns(self, columns: Mapping[str, np.ndarray | pd.Series]) -> "Table":
        """With further columns, or others in place of those of the same names."""
        return replace(
            self,
            frame=self.frame.assign(**columns),
            load_written=lambda: self.written.assign(**columns),
            non_numbers={name: rows for name, rows in self.non_numbers.items() if name not in columns},
        )

    def with_strays_as_gaps(self) -> "Table":
        """For a long curve, which can spare a few readings. The notes name them."""
        return replace(
            self, non_numbers={name: rows for name, rows in self.non_numbers.items() if self.frame[name].dtype != float}
        )

    def column(self, name: str) -> str:
        """The real name of the column that a user called `name`."""
        if name in self.frame.columns:
            return name
        matches = [str(real) for real in self.frame.columns if loose(real) == loose(name)]
        matches = matches or [real for real, full in self.full_names.items() if loose(full) == loose(name)]
        if len(matches) > 1:
            raise InputError(f"{self.source}: {name!r} could be {matches[0]!r} or {matches[1]!r}. Type it exactly.")
        if not matches:
            raise InputError(f"{self.source} has no column {name!r}. {suggest(name, self.frame.columns)}")
        return matches[0]

    def numbers(self, name: str) -> NDArray[np.float64]:
        """A column that must hold only numbers and gaps (NaN)."""
        name = self.column(name)
        if name in self.non_numbers:
            row = int(self.non_numbers[name].argmax())
            raise InputError(
                f"{self.source}, line {self.lines[row]}: {str(self.written[name].iloc[row])!r} in column {name!r} "
                "is not a number. Write a plain number there, or leave the cell empty."
            )
        column = self.frame[name]
        if column.dtype == "str" and not column.dropna().str.fullmatch(f"{PLAIN_NUMBER}|{MISSING}").all():
            raise InputError(f"{self.source}: {name!r} holds labels, where numbers are needed.")
        return pd.to_numeric(column, errors="coerce").to_numpy(dtype=np.float64, na_value=np.nan, copy=True)

    def unit(self, name: str) -> str:
        """From a column's cells, a row of units or its heading; "" if none of them says."""
        name = self.column(name)
        return unit_of(name, self.units.get(name, ""))

    def nearest_before(self, name: str, among: Collection[str]) -> str | None:
        """The closest of some columns to the left of one, as curves side by side each have their times."""
        order = list(map(str, self.frame))
        return next((each for each in reversed(order[: order.index(name)]) if each in among), None)

    def has(self, name: str) -> bool:
        return loose(name) in map(loose, map(str, self.frame.columns))

    def numbers_if_any(self, name: str) -> NDArray[np.float64]:
        """Like `numbers`, but all gaps if there is no such column."""
        return self.numbers(name) if self.has(name) else np.full(len(self.lines), np.nan)

    def text(self, name: str) -> "pd.Series[str]":
        """A column as labels, even if it looks numeric: 1, 1.0 and "1" all give "1"."""
        name = self.column(name)
        column = self.frame[name]
        labels = column.astype("str")
        if column.dtype == np.float64:
            written = self.written[name].astype("str").str.strip()
            # Codes such as 007 keep their digits, and a label such as NA is a gap only among numbers.
            verbatim = written.str.fullmatch(rf"\d+|{TRUTH_VALUE}|{INEXACT}")
            if name in self.non_numbers or column.isna().all():
                verbatim |= column.isna() & (written != "")
            labels = labels.mask(verbatim, written)
        return labels.str.replace(r"^(-?\d+)\.0+$", r"\1", regex=True)

    def labels(self, name: str) -> np.ndarray:
        """The same as an array, with NaN for gaps."""
        return np.asarray(self.text(name), object)
