"""Errors that follow the order of measurement, as when an instrument or a catalyst ages."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from jaxmodels.tables.correlations import rank_correlations
from jaxmodels.uncertainty.evidence import HeldOut

FEWEST_GROUPS = 15
SIGNIFICANT = 0.001
LEAST_SHARE = 0.1  # of the errors' variance
SORTED_CORRELATION = 0.3  # a file whose order follows the predictions this much was sorted, and tells no time
LOOK_AHEAD = 0.1  # later rows are taken to lie, on average, this share of the series past its end


class Drift(NamedTuple):
    rise: float  # of the measurements, from the first row to the last
    later_rmse: float  # of the next rows, if it goes on
    added_error: float  # whose square is what that adds to the held-out rows' squared error


def find_drift(held: HeldOut, positions: np.ndarray, is_file_order: bool) -> Drift | None:
    """`positions` has an entry for each of `held`. A group counts once, since its rows share their error."""
    if np.isnan(positions).any() or not (np.ptp(positions) and np.ptp(held.errors)):
        return None
    time = (positions - positions.min()) / np.ptp(positions)
    group = np.unique(held.groups, return_inverse=True)[1]
    count = group.max() + 1
    if count < FEWEST_GROUPS or (is_file_order and _is_sorted(held, time)):
        return None
    group_time, group_excess = (np.bincount(group, each) / np.bincount(group) for each in (time, -held.errors))
    (correlation,) = rank_correlations(group_time[:, None], group_excess)
    t = correlation * np.sqrt((count - 2) / max(1 - correlation**2, 1e-12))
    if correlation**2 < LEAST_SHARE or 2 * stdtr(count - 2, -t) > SIGNIFICANT:
        return None
    rise, start = np.polyfit(time, -held.errors, 1)
    scatter = np.std(held.errors + rise * time)
    later_offset = start + rise * (1 + LOOK_AHEAD)
    later_rmse = float(np.hypot(scatter, later_offset))
    return Drift(float(rise), later_rmse, float(np.sqrt(max(later_rmse**2 - np.mean(held.errors**2), 0))))


def _is_sorted(held: HeldOut, time: np.ndarray) -> bool:
    """By the target, throughout or within blocks: then nearly every step from row to row goes the same way."""
    steps = np.sign(np.diff(held.measured[np.argsort(time)]))
    (correlation,) = rank_correlations(time[:, None], held.predicted)
    return bool(correlation > SORTED_CORRELATION or abs(steps.sum()) > np.abs(steps).sum() / 2)
