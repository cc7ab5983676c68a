"""Numbers such as -999, which people and loggers write where nothing was measured."""

import numpy as np

from jaxmodels.tables.numerals import Flags, Floats

_NINES = (999, 999.9, 999.99, 999.25, 9999, 9999.9, 9999.99, 99999, 999999)
_SURE = tuple(-nines for nines in _NINES)  # hardly ever a measurement
_POSSIBLE = (-99, -99.9, -99.99, *_NINES)
_FEWEST_OTHERS = 5  # distinct values, to show what is usual
_SPANS_AWAY = 4


def find_sentinels(values: Floats) -> Flags:
    """A column's lowest or highest value, if it is a row of nines that the other values come nowhere near."""
    found = np.zeros(len(values), bool)
    for extreme in (np.fmin.reduce(values), np.fmax.reduce(values)):
        if extreme in _SURE or extreme in _POSSIBLE:
            others = values[~np.isnan(values) & ~found & (values != extreme)]
            if _stands_apart(extreme, np.unique(others)):
                found |= values == extreme
    return found


def _stands_apart(value: float, others: Floats) -> bool:
    if value in _SURE:
        return bool((others > value / 2).all())
    return len(others) >= _FEWEST_OTHERS and bool(np.abs(others - value).min() > _SPANS_AWAY * np.ptp(others))
