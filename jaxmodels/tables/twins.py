"""Near twins: specimens of one setting, whose inputs differ only as far as weighing or reading them does.

Twins are close on every input, and far from all other rows. The points of a dense curve are close too, but each is as
close to the next, so they are not twins.
"""

import numpy as np

RADII = (0.04, 0.02, 0.01, 0.005, 0.0025)  # as shares of each input's range; a cluster may be this wide at most
ISOLATION = 3  # other rows lie at least this many widths away
# With few varying inputs, some rows are that close by chance. Twins count if they make up more than these shares.
CHANCE_SHARE = {1: 0.5, 2: 0.3, 3: 0.2}
LEAST_SHARE = 0.1
FEW_LEVELS = 12  # an input with no more was set on purpose, and twins have the very same level
WIDE_RANGE = 20  # an input whose values differ by this factor is also compared by its logarithm
MOST_SETTINGS = 50_000
MOST_COMPARED = 64  # inputs; of a wider table, an even sample
MOST_TWINS = 32  # in one cluster


def find_twins(settings: np.ndarray) -> np.ndarray | None:
    """For distinct rows of coded inputs, a number that twins share. None if there are none to speak of."""
    if len(settings) > MOST_SETTINGS:
        return None
    points, continuous = _comparable(settings[:, :: -(-settings.shape[1] // MOST_COMPARED)])
    if not continuous:
        return None
    from scipy.spatial import KDTree

    neighbours = min(MOST_TWINS + 1, len(points))
    distances, nearest = KDTree(points).query(points, neighbours, p=np.inf, distance_upper_bound=ISOLATION * RADII[0])
    clusters = np.arange(len(points))
    for radius in reversed(RADII):  # a wider cluster takes in the narrower ones
        is_inside = distances <= radius
        width = np.where(is_inside, distances, 0).max(axis=1)
        clearance = np.where(is_inside, np.inf, distances).min(axis=1)
        is_apart = (width > 0) & ~is_inside[:, -1] & (clearance > ISOLATION * width)
        for row in np.flatnonzero(is_apart):
            clusters[nearest[row, is_inside[row]]] = row
    share = np.mean(np.bincount(clusters)[clusters] > 1)
    return clusters if share > CHANCE_SHARE.get(continuous, LEAST_SHARE) else None


def _comparable(x: np.ndarray) -> tuple[np.ndarray, int]:
    """Coordinates that run from 0 to 1, or in whole steps for levels; and the number of inputs without levels."""
    coordinates: list[np.ndarray] = []
    continuous = 0
    for column in x.T:
        is_gap = np.isnan(column)
        levels = np.unique(column[~is_gap])
        if len(levels) <= FEW_LEVELS:
            coordinates.append(np.asarray(np.searchsorted(levels, column)))
            continue
        continuous += 1
        views = [column, np.log(column)] if 0 < WIDE_RANGE * levels[0] < levels[-1] and _is_skewed(levels) else [column]
        coordinates += [np.where(is_gap, -1, (view - np.nanmin(view)) / np.ptp(view[~is_gap])) for view in views]
    return np.column_stack(coordinates).astype(float), continuous


def _is_skewed(levels: np.ndarray) -> bool:
    """Whether most values crowd into the bottom of the range, where the plain scale cannot tell them apart."""
    return bool(np.median(levels) < levels[0] + np.ptp(levels) / 5)
