"""How far to trust a prediction: its interval, and the region that the data cover."""

import math

import numpy as np
from scipy.optimize import nnls
from scipy.special import stdtrit

from jaxmodels.model.fitted import Domain, Interval
from jaxmodels.scoring import COVERAGE

FEWEST_FOR_QUANTILE = 19
FEWEST_FOR_SLOPE = 60
EVEN_SHARE = 0.15  # of the mean error, added at both ends so that neither shrinks to nothing
FEW_ROWS_ALLOWANCE = 20  # over rows², added to the coverage: a few rows under-sample the extremes of the inputs
MOST_ELLIPSOID_TERMS = 40
ROWS_PER_ELLIPSOID_TERM = 3
LEAST_VARIANCE = 0.01  # of an axis, so that a mixture's fixed sum leaves room for rounding
REACH = 1.5  # times that of the furthest training row
STRAYS_ALLOWANCE = 3  # times the number expected by chance


def fit_interval(predicted: np.ndarray, errors: np.ndarray, positive: bool = False) -> Interval:
    """A conformal interval from errors on unseen rows, wider where the errors were larger."""
    knots = float(predicted.min()), float(predicted.max())
    size, ends = np.abs(errors), np.ones(2)
    if len(errors) >= FEWEST_FOR_SLOPE and knots[0] < knots[1] and size.any():
        position = (predicted - knots[0]) / (knots[1] - knots[0])
        ends = nnls(np.stack([1 - position, position], axis=1), size / size.mean())[0] + EVEN_SHARE
        size = size / np.interp(predicted, knots, ends)
    if len(errors) >= FEWEST_FOR_QUANTILE:  # the rank (n + 1)·p covers p of new rows
        width = np.quantile(size, COVERAGE + FEW_ROWS_ALLOWANCE / len(errors) ** 2, method="weibull")
    else:
        width = stdtrit(len(errors), (1 + COVERAGE) / 2) * math.sqrt(np.mean(size**2))
    return Interval(knots, (float(width * ends[0]), float(width * ends[1])), floor=0.0 if positive else None)


def fit_domain(x: np.ndarray, is_category: np.ndarray) -> Domain:
    """The region around the training rows."""
    gaps = np.isnan(x)
    low, high = np.nan_to_num(np.fmin.reduce(x)), np.nan_to_num(np.fmax.reduce(x))
    centre = np.nansum(x, axis=0) / np.maximum((~gaps).sum(axis=0), 1)
    whitening = np.zeros((x.shape[1], 0))
    numeric = np.flatnonzero(~is_category & (high > low) & ~gaps.any(axis=0))
    if 2 <= len(numeric) <= min(MOST_ELLIPSOID_TERMS, len(x) / ROWS_PER_ELLIPSOID_TERM):
        spread = x[:, numeric].std(axis=0)
        z = (x[:, numeric] - centre[numeric]) / spread
        variances, axes = np.linalg.eigh(z.T @ z / len(z))
        axes = axes / np.sqrt(variances + LEAST_VARIANCE)
        reach = REACH * np.linalg.norm(z @ axes, axis=1).max()
        whitening = np.zeros((x.shape[1], len(numeric)))
        whitening[numeric] = axes / spread[:, None] / reach
    strays_allowed = 0
    if x.shape[1] > MOST_ELLIPSOID_TERMS:  # a new row is beyond either end of a column once in `rows` times
        strays_allowed = int(STRAYS_ALLOWANCE * 2 * (~is_category).sum() / len(x))
    return Domain(low, high, centre, gaps.any(axis=0), whitening, strays_allowed)
