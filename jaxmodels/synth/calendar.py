"""Columns of dates as counts of days or seconds, and back as they were written, so that every synthetic date exists."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import pandas as pd

from jaxmodels.tables.times import date_format

EPOCH = pd.Timestamp("1970-01-01")


class _Dates(NamedTuple):
    form: str | None  # None for a column of pandas' own dates
    step: pd.Timedelta
    dtype: Any


class Calendar:
    def __init__(self, real: pd.DataFrame) -> None:
        self.columns: dict[Hashable, _Dates] = {}
        for name, column in real.items() if real.columns.is_unique else ():
            form = None if column.dtype.kind in "Mb" or not len(column) else date_format(_as_text(column))
            if form or pd.api.types.is_datetime64_dtype(column):
                dates = _parsed(column, form).dropna()
                step = pd.Timedelta(days=1) if (dates == dates.dt.normalize()).all() else pd.Timedelta(seconds=1)
                self.columns[name] = _Dates(form, step, column.dtype)

    def counted(self, frame: pd.DataFrame) -> pd.DataFrame:
        counted = frame.copy(deep=False)
        for name, dates in self.columns.items():
            counted[name] = ((_parsed(frame[name], dates.form) - EPOCH) / dates.step).round()
        return counted

    def written(self, frame: pd.DataFrame) -> pd.DataFrame:
        written = frame.copy(deep=False)
        for name, (form, step, dtype) in self.columns.items():
            dates = EPOCH + frame[name] * step
            written[name] = (dates.dt.strftime(form) if form else dates).astype(dtype)
        return written


def _as_text(column: pd.Series) -> "pd.Series[str]":
    """20250705 may have been read as a number."""
    return column.astype("str").str.removesuffix(".0")


def _parsed(column: pd.Series, form: str | None) -> "pd.Series[pd.Timestamp]":
    return pd.to_datetime(_as_text(column), format=form) if form else column
