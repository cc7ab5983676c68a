"""What is learned from the training rows before any learner sees them: gaps, skew, scale and which columns."""

import math
from dataclasses import dataclass

import numpy as np

from jaxmodels.model.spread import Limits
from jaxmodels.model.steps import Chain, Clip, Dense, Exp, Scale

SKEWED = 0.75
ROUNDING = 1e-12  # a column that varies by less than this share is constant, and scaling would blow its noise up
LEAST_SPREAD = 1e-150
# A knee stands at this quantile of a column's positive values: higher if there are zeros, which must stay close by.
KNEE_QUANTILE = 0.01
KNEE_QUANTILE_WITH_ZEROS = 0.1

# A trend goes on beyond the data for these shares of their range. Past that, a prediction stays where it has got to.
INPUT_REACH = 0.5
TARGET_REACH = 1.0

COMPONENTS = 16
NEGLIGIBLE_COMPONENT = 1e-7  # of the largest; a smaller one is rounding error

SCREENING_ROWS = 3_000
SCREENING_CLIP = 4  # standard deviations, so that no one row chooses a column
SQUARES_HANDICAP = 0.8
SCREENING_STEP = 0.7  # a partial step, so that a good column's allies stay in play


@dataclass(frozen=True)
class TargetScale:
    """From a target to what learners see."""

    logged: bool
    centre: float
    spread: float
    ceiling: float  # of a logged prediction, which would otherwise overflow far from the data

    @classmethod
    def fit(cls, y: np.ndarray, logged: bool) -> "TargetScale":
        y = np.log(y) if logged else y
        ceiling = float(y.max() + max(np.ptp(y) / 4, 1))
        return cls(logged, y.mean(), y.std() or abs(y.mean()) or 1.0, ceiling)

    def __call__(self, y: np.ndarray) -> np.ndarray:
        return np.asarray(((np.log(y) if self.logged else y) - self.centre) / self.spread)

    def undoing(self) -> Chain:
        unscale = Dense(np.array([[self.spread]]), np.array([self.centre]))
        return (unscale, Exp(self.ceiling)) if self.logged else (unscale,)


def fit_scale(x: np.ndarray, compress: bool) -> Scale:
    """Standardise the columns that vary, first compressing those with a long upper tail if asked."""
    low, high = np.fmin.reduce(x), np.fmax.reduce(x)
    columns = np.flatnonzero(high - low > ROUNDING * np.abs(high))
    if not len(columns):  # one column that is always 0
        zero = np.zeros(1)
        return Scale(np.zeros(1, int), fill=zero, knee=zero, centre=zero, spread=np.full(1, np.inf))
    x = x[:, columns]
    gaps = np.isnan(x)
    fill = np.where(gaps, 0, x).sum(axis=0) / (~gaps).sum(axis=0)
    knee = _knees(np.where(gaps, fill, x)) if compress else np.zeros(len(columns))
    unscaled = Scale(np.arange(len(columns)), fill, knee, centre=np.zeros_like(fill), spread=np.ones_like(fill))(x)
    return Scale(columns, fill, knee, centre=unscaled.mean(axis=0), spread=unscaled.std(axis=0).clip(LEAST_SPREAD))


def principal_components(scaled: np.ndarray, count: int) -> Dense:
    """The leading ones, each scaled to a spread of 1. In a spectrum, the faint ones often hold the signal."""
    sampled = scaled[:: math.ceil(len(scaled) / SCREENING_ROWS)]
    _, strengths, directions = np.linalg.svd(sampled, full_matrices=False)
    kept = max(1, min(count, np.sum(strengths > NEGLIGIBLE_COMPONENT * strengths[0])))
    spreads = strengths[:kept].clip(LEAST_SPREAD) / math.sqrt(len(sampled))
    return Dense(directions[:kept] / spreads[:, None], np.zeros(kept))


def input_clip(scaled: np.ndarray) -> Clip:
    reach = INPUT_REACH * np.ptp(scaled, axis=0)
    return Clip(scaled.min(axis=0) - reach, scaled.max(axis=0) + reach)


def target_clip(y: np.ndarray, limits: Limits) -> Clip:
    reach = TARGET_REACH * np.ptp(y)
    sane = np.clip([y.min() - reach, y.max() + reach], limits.low, limits.high)
    return Limits(*sane).clip()


def skewness(x: np.ndarray) -> np.ndarray:
    z = (x - x.mean(axis=0)) / np.maximum(x.std(axis=0), LEAST_SPREAD)
    return np.asarray((z * z * z).mean(axis=0))


def screen(scale: Scale, x: np.ndarray, y: np.ndarray, keep: int) -> Scale:
    """Keep the columns that explain most, taken one at a time so that near copies do not crowd out the rest.

    `y` may have several columns.
    """
    count = len(scale.columns)
    if count <= keep:
        return scale
    sampled = slice(None, None, math.ceil(len(y) / SCREENING_ROWS))
    z = np.clip(scale(x)[sampled], -SCREENING_CLIP, SCREENING_CLIP)
    unexplained = np.atleast_2d((y[sampled] - y[sampled].mean(axis=0)).T)
    terms = np.hstack([z, z**2])  # squares find effects that peak in the middle of a range
    terms -= terms.mean(axis=0)
    terms /= np.maximum(np.linalg.norm(terms, axis=0), 1e-9)
    handicap = np.repeat([1.0, SQUARES_HANDICAP], count)
    chosen = []
    for _ in range(keep):
        match = unexplained @ terms
        strength = np.linalg.norm(match, axis=0)
        best = int(np.argmax((strength + 1e-12) * handicap))  # with no match left, any unchosen one
        column = best % count
        chosen.append(column)
        handicap[[column, column + count]] = 0
        unexplained = unexplained - SCREENING_STEP * match[:, [best]] * terms[:, best]
    kept = np.sort(chosen)
    return Scale(scale.columns[kept], scale.fill[kept], scale.knee[kept], scale.centre[kept], scale.spread[kept])


def _knees(x: np.ndarray) -> np.ndarray:
    """For each non-negative column with a long upper tail, a value near the bottom of its range; else 0."""
    knees = np.zeros(x.shape[1])
    for column in np.flatnonzero((x.min(axis=0) >= 0) & (skewness(x) > SKEWED)):
        positive = x[x[:, column] > 0, column]
        if positive.min() < positive.max():
            has_zeros = len(positive) < len(x)
            knees[column] = np.quantile(positive, KNEE_QUANTILE_WITH_ZEROS if has_zeros else KNEE_QUANTILE)
    return knees
