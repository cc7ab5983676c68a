"""The settings at which neither of two goals can gain without the other losing."""

from collections.abc import Callable

import numpy as np

from jaxmodels.explain.region import Region

SHOWN = 9
BRED, CHILDREN = 30, 10
REACHES = np.geomspace(0.2, 0.005, 12)  # as shares of each range
LEAST_CONFLICT = 0.02  # of either goal's range; a shorter front is one point


def front(
    met: Callable[[np.ndarray], np.ndarray], region: Region, points: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """From the first goal's best to the second's. `met` gives (points, 2), with -inf for one that is not allowed."""
    scores = met(points)
    for reach in REACHES:
        if not len(kept := _unbeaten(scores)):
            return np.asarray(points[kept])
        points, scores = points[kept], scores[kept]
        parents = np.repeat(points[_evenly(scores, BRED)], CHILDREN, axis=0)
        children = region.settle(parents + reach * rng.normal(size=parents.shape) * (region.high - region.low))
        points, scores = np.vstack([points, children]), np.vstack([scores, met(children)])
    kept = _unbeaten(scores)
    is_conflict = np.ptp(scores[kept], axis=0).min() > LEAST_CONFLICT
    return np.asarray(points[kept][_evenly(scores[kept], SHOWN)] if is_conflict else points[:0])


def _unbeaten(scores: np.ndarray) -> np.ndarray:
    order = np.lexsort(-scores.T[::-1])
    second = scores[order, 1]
    return np.asarray(order[second > np.append(-np.inf, np.maximum.accumulate(second)[:-1])])


def _evenly(scores: np.ndarray, count: int) -> np.ndarray:
    along = np.append(0, np.linalg.norm(np.diff(scores, axis=0), axis=1).cumsum())
    return np.unique(np.abs(along[:, None] - np.linspace(0, along[-1], count)).argmin(axis=0))
