"""Dates and clock times, as people and spreadsheets write them."""

import re
from collections.abc import Iterator
from datetime import datetime

import numpy as np
import pandas as pd

from jaxmodels.physics import SECONDS

DAY_S = 24 * SECONDS["h"]
DAYS = "days since 1970-01-01"  # the unit of a date that is used as a number

_EPOCH = pd.Timestamp("1970-01-01")
_YEARS = (1950, 2100)  # beyond them, eight digits are some other number
_DAY_FORMATS = (
    *(mark.join(order) for mark in "-/." for order in (("%Y", "%m", "%d"), ("%d", "%m", "%Y"), ("%m", "%d", "%Y"))),
    *(mark.join(order) for mark in "-/." for order in (("%d", "%m", "%y"), ("%m", "%d", "%y"))),
    *("%Y%m%d", "%d-%b-%Y", "%d-%b-%y", "%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%Y年%m月%d日"),
)
_TIME_FORMATS = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", "T%H:%M:%S", "T%H:%M:%SZ", " %I:%M %p", " %I:%M:%S %p")
_DATE_LIKE = (
    r"(?:\d{1,4}[-/.年]\d\d?[-/.月]\d{1,4}日?|\d{8}"
    r"|\d\d?[- ]\w{3,9}[- ]\d{2,4}|\w{3,9} \d\d?, \d{4})(?:[ T].*)?"
)
_CLOCK = (
    r"(?:(?P<days>\d+) days?,? )?(?P<first>\d+):(?P<second>\d\d(?:[.,]\d+)?)(?::(?P<third>\d\d(?:[.,]\d+)?))?"
    r"(?: ?(?P<half>[AP]M))?"
)
_IN_WORDS = r"(?:(\d+) ?h(?:rs?)? ?)?(?:(\d+) ?m(?:in)? ?)?(?:(\d+) ?s(?:ec)?)?"  # 1 h 13 min
_LONGEST_PAUSE_S = 4 * SECONDS["h"]  # between two readings on either side of midnight
_TRIED_CELLS = 20  # so that a long column of another kind fails cheaply
_MOST_STRAYS = 0.2  # the share of cells in a column of dates or times that may be something else


def looks_like_dates(text: "pd.Series[str]") -> bool:
    """However they are spelled, and even if in several ways."""
    first = text.dropna().head(_TRIED_CELLS)
    first = first[first.str.fullmatch(_DATE_LIKE)] if _mostly(first, _DATE_LIKE) else first[:0]
    return not first.empty and all(any(_formats_of(cell)) for cell in first)


def date_readings(text: "pd.Series[str]") -> list[np.ndarray]:
    """The cells in `DAYS`, NaN where one is no date. There are two readings if days and months cannot be told apart."""
    readings = [_as_days(text, is_day_first) for is_day_first in (True, False)]
    understood = [np.isfinite(days).sum() for days in readings]
    if understood[0] != understood[1] or np.array_equal(readings[0], readings[1], equal_nan=True):
        return [readings[int(np.argmax(understood))]]
    return readings


def date_format(text: "pd.Series[str]") -> str | None:
    """The one format that every filled cell has, if there is one."""
    filled = text.dropna()
    fitting = _formats_of(filled.iloc[0]) if looks_like_dates(filled) else ()
    return next((form for form in fitting if _parsed(filled, form).notna().all()), None)


def _as_days(text: "pd.Series[str]", is_day_first: bool) -> np.ndarray:
    days = np.full(len(text), np.nan)
    unread = text.str.fullmatch(_DATE_LIKE).to_numpy(bool, copy=True)
    other_order = ("%m-", "%m/", "%m.") if is_day_first else ("%d-%m", "%d/")  # 04.08.2025 is always day first
    for _ in range(_TRIED_CELLS):
        if not unread.any():
            break
        row = int(unread.argmax())
        if form := next((each for each in _formats_of(text.iloc[row]) if not each.startswith(other_order)), None):
            days[unread] = (_parsed(text[unread], form) - _EPOCH) / pd.Timedelta(days=1)
        unread &= np.isnan(days)
        unread[row] = False
    return days


def _formats_of(cell: str) -> Iterator[str]:
    for form in (day + time for time in _TIME_FORMATS for day in _DAY_FORMATS):
        try:
            year = datetime.strptime(cell, form).year
        except ValueError:
            continue
        if _YEARS[0] <= year <= _YEARS[1]:
            yield form


def _parsed(text: "pd.Series[str]", form: str) -> "pd.Series[pd.Timestamp]":
    dates = pd.to_datetime(text, format=form, errors="coerce")
    return dates.where(dates.dt.year.between(*_YEARS))


def looks_like_clock(text: "pd.Series[str]", parts: int = 2) -> bool:
    """Such as 1:30 or 0:01:30. With `parts` of 3, only the second, since the first may be a ratio."""
    first = _with_colons(text.dropna().head(_TRIED_CELLS))
    return _mostly(first, _CLOCK) and bool(first.str.count(":").max() >= parts - 1)


def clock_seconds(text: "pd.Series[str]", heading: str) -> np.ndarray | None:
    """NaN where a cell is no time. None if 1:30 may be hours or minutes, and the heading does not say."""
    parts = _with_colons(text).str.extract(f"^{_CLOCK}$")
    days, first, second, third = (
        parts[name].str.replace(",", ".").astype(float).to_numpy() for name in ("days", "first", "second", "third")
    )
    first = np.where(parts["half"].notna(), first % 12 + 12 * (parts["half"] == "PM"), first)
    in_hours = np.nan_to_num(days) * DAY_S + first * SECONDS["h"] + second * SECONDS["min"] + np.nan_to_num(third)
    is_short = np.isfinite(first) & np.isnan(third) & parts["half"].isna().to_numpy()
    words = heading.casefold()
    if not is_short.any() or re.search(r"h+ ?: ?m|\b(h|hrs?|hours?)\b|_h$", words):
        return np.asarray(in_hours)
    if re.search(r"m(in)?\w* ?: ?s|\b(min\w*)\b|_min$", words) or (second % 1 > 0).any() or np.isfinite(third).any():
        return np.where(is_short, first * SECONDS["min"] + second, in_hours)
    return None


def _with_colons(text: "pd.Series[str]") -> "pd.Series[str]":
    """From 1 h 13 min to 1:13:00."""
    is_in_words = text.str.fullmatch(_IN_WORDS)
    if not is_in_words.any():
        return text
    hours, minutes, seconds = text[is_in_words].str.extract(_IN_WORDS).astype(float).fillna(0).to_numpy(int).T
    totals = (hours * SECONDS["h"] + minutes * SECONDS["min"] + seconds).tolist()
    return text.mask(
        is_in_words, pd.Series([f"{t // 3600}:{t // 60 % 60:02}:{t % 60:02}" for t in totals], text.index[is_in_words])
    )


def past_midnight(seconds: np.ndarray) -> np.ndarray:
    """Times of day that go on counting into the next."""
    known = np.isfinite(seconds)
    counted = seconds.copy()
    is_new_day = np.diff(seconds[known], prepend=np.nan) < _LONGEST_PAUSE_S - DAY_S
    counted[known] += DAY_S * np.cumsum(is_new_day)
    return counted


def _mostly(text: "pd.Series[str]", pattern: str) -> bool:
    return not text.empty and bool(text.str.fullmatch(pattern).mean() >= 1 - _MOST_STRAYS)
