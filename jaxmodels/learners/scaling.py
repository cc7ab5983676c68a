"""What is learned from the training rows before any learner sees them: gaps, skew, scale and which columns."""

from dataclasses import replace

import numpy as np

from jaxmodels.model.steps import Chain, Dense, Exp, Scale

SKEWED = 0.75
SCREENING_ROWS = 3_000


def fit_scale(x: np.ndarray, compress: bool) -> Scale:
    """Standardise the columns that vary, first compressing those with a long upper tail if asked."""
    gaps = np.isnan(x)
    low, high = np.fmin.reduce(x), np.fmax.reduce(x)
    columns = np.flatnonzero(high - low > 1e-12 * np.abs(high))  # any less is rounding, which scaling would blow up
    if not len(columns):
        return Scale(np.zeros(1, int), np.zeros(1), np.zeros(1), np.zeros(1), np.full(1, np.inf))
    x, gaps = x[:, columns], gaps[:, columns]
    fill = np.where(gaps, 0, x).sum(axis=0) / (~gaps).sum(axis=0)
    knee = knees(np.where(gaps, fill, x)) if compress else np.zeros(len(columns))
    unscaled = Scale(np.arange(len(columns)), fill, knee, np.zeros_like(fill), np.ones_like(fill))(x)
    return Scale(columns, fill, knee, unscaled.mean(axis=0), np.maximum(unscaled.std(axis=0), 1e-150))


def knees(x: np.ndarray) -> np.ndarray:
    """For each non-negative column with a long upper tail, a value near the bottom of its range; else 0."""
    knee = np.zeros(x.shape[1])
    for column in np.flatnonzero((x.min(axis=0) >= 0) & (skewness(x) > SKEWED)):
        positive = x[x[:, column] > 0, column]
        if positive.min() < positive.max():
            knee[column] = np.quantile(positive, 0.1 if len(positive) < len(x) else 0.01)
    return knee


def skewness(x: np.ndarray) -> np.ndarray:
    z = (x - x.mean(axis=0)) / np.maximum(x.std(axis=0), 1e-150)
    return np.asarray((z * z * z).mean(axis=0))


def screen(scale: Scale, z: np.ndarray, y: np.ndarray, keep: int) -> Scale:
    """Keep the columns that explain most, taken one at a time so that near copies do not crowd out the rest."""
    if z.shape[1] <= keep:
        return scale
    step = -(-len(y) // SCREENING_ROWS)
    z, left = np.clip(z[::step], -4, 4), y[::step] - y[::step].mean()
    terms = np.hstack([z, z**2])  # squares find effects that peak in the middle of a range
    terms -= terms.mean(axis=0)
    terms /= np.maximum(np.linalg.norm(terms, axis=0), 1e-9)
    handicap = np.repeat([1.0, 0.8], z.shape[1])
    chosen = []
    for _ in range(keep):
        match = left @ terms
        best = int(np.argmax(np.abs(match) * handicap + handicap * 1e-12))
        chosen.append(best % z.shape[1])
        handicap[[chosen[-1], chosen[-1] + z.shape[1]]] = 0
        left = left - 0.7 * match[best] * terms[:, best]  # a partial step, so that a good column's allies stay in play
    kept = np.sort(chosen)
    return replace(scale, **{name: value[kept] for name, value in vars(scale).items() if name != "op"})


def standardise_target(y: np.ndarray, logged: bool, other: np.ndarray | None = None) -> tuple[np.ndarray, Chain]:
    """The target as learners see it (or `other` values, on its scale), and the steps that undo that."""
    y, other = (np.log(values) if logged else values for values in (y, y if other is None else other))
    centre, spread = y.mean(), y.std() or abs(y.mean()) or 1.0
    back: Chain = (Dense(np.array([[spread]]), np.array([centre])),)
    return (other - centre) / spread, (*back, Exp(float(y.max() + max(np.ptp(y) / 4, 1)))) if logged else back
