"""The region that the training rows cover. Each test is set so that few ordinary new rows fail it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from jaxmodels.learners.scaling import fit_scale
from jaxmodels.model.domain import Domain
from jaxmodels.model.steps import Beyond, Chain, Nearest, Scale, linear
from jaxmodels.uncertainty.evidence import HeldOut, TrainingRows

# An ordinary row often lies a little beyond some input's range. The tolerance is that which all but this share of
# the training groups would have needed, had they been new.
SHARE_FLAGGED = 0.03
ROUNDING = 1e-9
MOST_TOLERANCE = 0.5  # of the range, except for the inputs of a wide table that do not matter
WIDE_TABLE = 40
MATTERS = 0.01  # of the predictions' variance

# A hole is a stretch of one input that is too long to be chance, or the step between two levels.
FEWEST_LEVELS = 6
LEVEL_WIDTH = 0.04  # of the range; values this close are one level, read with some scatter
HOLE_SHARE = 1 / 3  # of the range
# A shorter stretch is one too, if it has many rows on each side and would have held many more.
LEAST_HOLE_SHARE = 0.15
ROWS_MISSED = 15
SIDE_SHARE = 0.1
HOLE_STEPS = 3  # times the usual step between levels
HOLE_RIM = 0.1  # of the hole, at each side, which its neighbours still vouch for

FEWEST_USES = 2  # of an amount that is sometimes left out

MOST_ELLIPSOID_TERMS = 40
ROWS_PER_ELLIPSOID_TERM = 3
LEAST_VARIANCE = 0.01  # of an axis, so that a mixture's fixed sum leaves room for rounding
ELLIPSOID_REACH = 1.5  # times that of the furthest training row

MOST_ANCHORS = 1_000
MOST_DISTANCE_TERMS = 40
COARSE_LEVELS = 12
DISTANCE_QUANTILE = 0.97
DISTANCE_REACH = 1.3  # times the distance within which that share of the held-out rows had a training row
LEAST_REACH = 0.35  # in standard deviations of the inputs that matter, or dense data would be full of tiny holes


def fit_domain(rows: TrainingRows, held: HeldOut) -> Domain:
    gaps = np.isnan(rows.x)
    centre = np.nansum(rows.x, axis=0) / np.maximum((~gaps).sum(axis=0), 1)
    return Domain(
        low=rows.low,
        high=rows.high,
        centre=centre,
        strays=_strays(rows),
        whitening=_whitening(rows, centre),
        remoteness=_remoteness(rows, held),
        apart=_apart(rows),
    )


def _apart(rows: TrainingRows) -> tuple[tuple[int, int], ...]:
    """As of additives that were tried one at a time. There are none if new rows would often bring a new pair."""
    is_present = rows.x > 0
    is_optional = ~rows.is_category & (rows.low == 0) & (is_present.sum(axis=0) >= FEWEST_USES)
    optional = np.flatnonzero(is_optional & ((rows.x == 0).sum(axis=0) >= FEWEST_USES))
    if len(optional) > WIDE_TABLE:
        return ()
    has = is_present[:, optional].astype(float)
    together = has.T @ has
    is_the_only_one = ((has @ (together == 1)) * has).any(axis=1)  # to have some pair
    if is_the_only_one.mean() > SHARE_FLAGGED:
        return ()
    return tuple((first, second) for first, second in optional[np.argwhere(np.triu(together == 0))].tolist())


def _strays(rows: TrainingRows) -> Beyond:
    is_idle = (rows.effects < MATTERS) & (len(rows.effects) > WIDE_TABLE)
    needed = _overshoots(rows)
    tolerance = np.full(len(is_idle), min(MOST_TOLERANCE, _usual_worst(needed[:, ~is_idle])))
    tolerance[is_idle] = _usual_worst(needed[:, is_idle])
    margin = np.where(rows.is_category, 0, tolerance) * (rows.high - rows.low) + ROUNDING * rows.ranges
    hole_low, hole_high = np.zeros((2, len(is_idle)))
    for column in np.flatnonzero(~is_idle):
        hole_low[column], hole_high[column] = _hole(rows.x[:, column])
    has_gaps = np.isnan(rows.x).any(axis=0)
    gaps_allowed = has_gaps | (is_idle & has_gaps.any())
    return Beyond(
        rows.low - margin, rows.high + margin, hole_low, hole_high, gap=np.where(gaps_allowed, 0, rows.ranges)
    )


def _overshoots(rows: TrainingRows) -> np.ndarray:
    """For each group and column, how far it reaches beyond all the other groups, as a share of their range."""
    by_group = pd.DataFrame(rows.x, copy=False).groupby(rows.groups)
    lowest, highest = by_group.min().fillna(np.inf).to_numpy(), by_group.max().fillna(-np.inf).to_numpy()
    second_lowest = np.partition(lowest, 1, axis=0)[1]
    second_highest = np.partition(highest, -2, axis=0)[-2]
    with np.errstate(divide="ignore", invalid="ignore"):
        below = (second_lowest - lowest) / (rows.high - second_lowest)
        above = (highest - second_highest) / (second_highest - rows.low)
    overshoots = np.fmax(below, above)
    return np.where(np.isfinite(overshoots) & ~rows.is_category, overshoots.clip(min=0), 0)


def _usual_worst(overshoots: np.ndarray) -> float:
    return float(np.quantile(overshoots.max(axis=1, initial=0), 1 - SHARE_FLAGGED, method="higher"))


def _hole(column: np.ndarray) -> tuple[float, float]:
    """The ends of the widest; equal if there is none. Values that are evenly spread as logarithms leave none."""
    values = np.unique(column[~np.isnan(column)])
    if len(values) < FEWEST_LEVELS:
        return 0.0, 0.0
    widest = int(np.diff(values).argmax())
    views = [values, np.log(values)] if values[0] > 0 else [values]
    if not all(_is_hole(view, widest) for view in views):
        return 0.0, 0.0
    start, end = values[widest : widest + 2]
    return start + HOLE_RIM * (end - start), end - HOLE_RIM * (end - start)


def _is_hole(values: np.ndarray, step: int) -> bool:
    shares = (values - values[0]) / np.ptp(values)
    levels = np.unique(np.round(shares / LEVEL_WIDTH)) * LEVEL_WIDTH
    width = shares[step + 1] - shares[step]
    if len(levels) < FEWEST_LEVELS or width < HOLE_STEPS * np.median(np.diff(levels)):
        return False
    is_between_many = SIDE_SHARE <= (step + 1) / len(values) <= 1 - SIDE_SHARE
    return bool(width > HOLE_SHARE or (is_between_many and width > max(LEAST_HOLE_SHARE, ROWS_MISSED / len(values))))


def _whitening(rows: TrainingRows, centre: np.ndarray) -> np.ndarray:
    x = rows.x
    numeric = np.flatnonzero(~rows.is_category & (rows.high > rows.low) & ~np.isnan(x).any(axis=0))
    if not 2 <= len(numeric) <= min(MOST_ELLIPSOID_TERMS, len(x) / ROWS_PER_ELLIPSOID_TERM):
        return np.zeros((x.shape[1], 0))
    spread = x[:, numeric].std(axis=0)
    z = (x[:, numeric] - centre[numeric]) / spread
    variances, axes = np.linalg.eigh(z.T @ z / len(z))
    axes = axes / np.sqrt(variances + LEAST_VARIANCE)
    reach = ELLIPSOID_REACH * np.linalg.norm(z @ axes, axis=1).max()
    whitening = np.zeros((x.shape[1], len(numeric)))
    whitening[numeric] = axes / spread[:, None] / reach
    return whitening


def _remoteness(rows: TrainingRows, held: HeldOut) -> Chain:
    """The distance to the nearest training row, in reaches. An input counts by how much it matters."""
    if not len(columns := rows.leading(MOST_DISTANCE_TERMS)):
        return ()
    standard = fit_scale(rows.x[:, columns], compress=True)
    columns = columns[standard.columns]
    spread = np.where(rows.is_category[columns], 1, standard.spread)  # or a rare category would be far from all
    scale = replace(standard, columns=columns, spread=spread / rows.relevance[columns])
    rng = np.random.default_rng(0)
    points = scale(rows.x)
    anchors = rng.permutation(np.unique(points, axis=0))[:MOST_ANCHORS]
    between_levels = np.linalg.norm([_half_step(each) for each in points[:, ~rows.is_category[columns]].T])
    held_distance = _usual_distance(scale, held.only(rng.permutation(len(held.x))[:MOST_ANCHORS]))
    reach = max(DISTANCE_REACH * max(held_distance, float(between_levels)), LEAST_REACH)
    return scale, Nearest(anchors), linear(1 / reach)


def _half_step(column: np.ndarray) -> float:
    """How far a value between the levels of a coarse input may be from both."""
    levels = np.unique(column)
    return float(np.diff(levels).max() / 2) if 1 < len(levels) <= COARSE_LEVELS else 0.0


def _usual_distance(scale: Scale, held: HeldOut) -> float:
    """From a held-out row to the nearest of another group."""
    from scipy.spatial.distance import cdist

    own = scale(held.x)
    distances = np.where(held.groups[:, None] == held.groups, np.inf, cdist(own, own)).min(axis=1)
    distances = distances[np.isfinite(distances)]
    return float(np.quantile(distances, DISTANCE_QUANTILE)) if len(distances) else np.inf
