"""Numbers such as -999, which people and loggers write where nothing was measured."""

import numpy as np

from jaxmodels.tables.numerals import Flags, Floats

_NINES = (999, 999.9, 999.99, 999.25, 9999, 9999.9, 9999.99, 99999, 999999)
_SURE = tuple(-nines for nines in _NINES)  # hardly ever a measurement
_MARKS = (*_SURE, -99, -99.9, -99.99, *_NINES)
_OVERFLOWED = 1e100  # as a program's largest number is. Sums of squares could not hold it
_FEWEST_OTHERS = 5  # distinct values, to show what is usual
_SPANS_AWAY = 4


def find_sentinels(values: Floats) -> Flags:
    """Rows of nines that a column's other values come nowhere near, and the numbers of an overflow."""
    found = np.abs(values) > _OVERFLOWED
    values = np.where(found, np.nan, values) if found.any() else values
    if np.fmin.reduce(values) in _MARKS or np.fmax.reduce(values) in _MARKS:
        is_mark = np.isin(values, _MARKS)
        others = np.unique(values[~np.isnan(values) & ~is_mark])
        found |= np.isin(values, [mark for mark in np.unique(values[is_mark]) if _stands_apart(mark, others)])
    return found


def _stands_apart(value: float, others: Floats) -> bool:
    if value in _SURE:
        return bool((others > max(value, _SURE[0]) / 2).all())
    return len(others) >= _FEWEST_OTHERS and bool(np.abs(others - value).min() > _SPANS_AWAY * np.ptp(others))
