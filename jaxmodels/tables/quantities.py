"""A table's columns as amounts in a wanted unit, as dates, or as times on a clock."""

import re

import numpy as np
import pandas as pd

from jaxmodels.errors import InputError
from jaxmodels.tables.spellings import MISSING
from jaxmodels.tables.table import Table
from jaxmodels.tables.times import DAY_S, clock_seconds, date_readings, looks_like_clock, looks_like_dates
from jaxmodels.units import convert

_DIFFERENCE = re.compile(r"(?i)delta|Δ|diff|rise|drop|superheat|(sub|under)cool|^dT")
_CALLED_A_DATE = re.compile(r"(?i)(?<![a-z])(date|datum|fecha|timestamp)")
# Where a workbook's dates have lost their format, they count days from 1900. These are of 1995 to 2060.
_SHEET_DAYS, _SHEET_DAY_OF_1970 = (35_000, 58_000), 25_569
_EIGHT_DIGITS = (1e7, 1e8)


def in_unit(table: Table, name: str, unit: str) -> np.ndarray:
    """A column that gives no unit is taken to be in this one."""
    seconds = on_a_clock(table, name)
    values, own = (table.numbers(name), table.unit(name)) if seconds is None else (seconds, "s")
    is_difference = bool(_DIFFERENCE.search(name))
    converted = convert(values, own, unit, is_difference) if own and unit else values
    if converted is None and name.isupper():  # as in TIME (S)
        converted = convert(values, own.lower(), unit, is_difference)
    if converted is None:
        raise InputError(
            f"{table.source}: {name!r} is in {own}, which cannot be converted to {unit}. Give it in {unit}."
        )
    return converted


def is_clock(table: Table, name: str, parts: int = 2) -> bool:
    return table.frame[name].dtype == "str" and looks_like_clock(table.frame[name], parts)


def on_a_clock(table: Table, name: str) -> np.ndarray | None:
    """The seconds in a column of times such as 0:01:30; None for any other column."""
    name = table.column(name)
    if not is_clock(table, name):
        return None
    seconds = clock_seconds(table.frame[name], f"{name} {table.units.get(name, '')}")
    if seconds is None:
        raise InputError(
            f"{table.source}: {table.frame[name].dropna().iloc[0]!r} in column {name!r} may be hours and minutes, or "
            "minutes and seconds. Put (h:mm) or (mm:ss) in its heading."
        )
    return _all_read(table, name, seconds, "a time")


def is_dates(table: Table, name: str) -> bool:
    column = table.frame[name]
    if column.dtype == "str":
        return looks_like_dates(column)
    return _is_sheet_days(table, name) or (_lies_within(column, _EIGHT_DIGITS) and looks_like_dates(table.text(name)))


def possible_days(table: Table, name: str) -> list[np.ndarray]:
    """A column of dates in `DAYS`: two readings if its days and months cannot be told apart, and otherwise one."""
    if _is_sheet_days(table, name):
        return [table.numbers(name) - _SHEET_DAY_OF_1970]
    return date_readings(table.text(name))


def days(table: Table, name: str) -> np.ndarray:
    """The same, but refusing doubt and cells that are not dates."""
    first, *others = possible_days(table, name)
    for other in others:
        row = int(np.argmax((first != other) & np.isfinite(first)))
        raise InputError(
            f"{table.source}, line {table.lines[row]}: {table.text(name).iloc[row]!r} in column {name!r} may have its "
            "day or its month first. Write dates as 2025-08-04."
        )
    return _all_read(table, name, first, "a date")


def stamped_seconds(table: Table, name: str) -> np.ndarray | None:
    """The seconds in a column of clock times, or of dates with times. None for any other column."""
    name = table.column(name)
    if table.frame[name].dtype == float or not is_dates(table, name):
        return on_a_clock(table, name)
    return _since_the_first(table, name)


def with_dates(table: Table, times_of_day: np.ndarray) -> np.ndarray:
    """Seconds that go on from day to day, if a column beside them has the dates."""
    dated = next((name for name in map(str, table.frame) if is_dates(table, name)), None)
    return times_of_day if dated is None else times_of_day + _since_the_first(table, dated) // DAY_S * DAY_S


def _since_the_first(table: Table, name: str) -> np.ndarray:
    briefest = min(possible_days(table, name), key=lambda days: np.nanmax(days) - np.nanmin(days))  # one experiment
    return np.asarray(((_all_read(table, name, briefest, "a date") - np.nanmin(briefest)) * DAY_S).round(3))


def _all_read(table: Table, name: str, values: np.ndarray, what: str) -> np.ndarray:
    unread = np.flatnonzero(np.isnan(values) & table.frame[name].notna())
    cells = table.text(name).iloc[unread]
    if len(strays := unread[~cells.str.fullmatch(MISSING)]):
        raise InputError(
            f"{table.source}, line {table.lines[strays[0]]}: {table.text(name).iloc[strays[0]]!r} in column {name!r} "
            f"is not {what}. Correct it, or leave the cell empty."
        )
    return values


def _is_sheet_days(table: Table, name: str) -> bool:
    column = table.frame[name]
    return bool(_CALLED_A_DATE.search(name)) and column.dtype == float and _lies_within(column, _SHEET_DAYS)


def _lies_within(column: pd.Series, ends: tuple[float, float]) -> bool:
    values = column.to_numpy()
    return bool(ends[0] <= np.fmin.reduce(values) and np.fmax.reduce(values) < ends[1])
