"""What a few runs say about a response elsewhere: a Gaussian process that can be asked what another run would teach."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import scipy  # its parts load on first use

from jaxmodels.learners.gaussian_process import Hyperparameters, LogPrior, negative_log_likelihood
from jaxmodels.model.steps import matern

MOST_ROWS = 600
TUNING_ROWS = 200
PIECE = 250  # points whose kernels are worked out together, so that they stay in the cache
MOST_EVALUATIONS = 30
LIMITS = (-4, 4)  # in widths of a prior, which are the units of the search
NOISE_PRIOR = LogPrior(centre=-5.0, width=1.5, limits=LIMITS)
CLASS_NOISE_PRIOR = LogPrior(centre=-1.0, width=0.3, limits=LIMITS)  # a smooth surface misses a step of 1 or 0
VARIANCE_PRIOR = LogPrior(centre=0.0, width=1.0, limits=LIMITS)
USUAL_LENGTH, LENGTH_WIDTH = 0.7, 0.5  # a few rows cannot tell the factors' lengths far apart
ADDITIVE_LENGTH = 3.0
# Runs gather where it is good, so far from them a response is likely worse than their mean: by so many deviations.
PESSIMISM = 2.0

Features = Sequence[np.ndarray]  # (points, columns) for each factor; a unit is about a third of a number's range


class Belief:
    """A smooth surface over all the factors, plus a gentler curve for each alone.

    It works on a scale midway between the values and their normal scores, so that one wild run cannot flatten the rest.
    """

    def __init__(self, features: Features, y: np.ndarray, ideal: float, is_class: bool = False) -> None:
        """For a class, `y` is 1 or 0."""
        self._noise_prior = CLASS_NOISE_PRIOR if is_class else NOISE_PRIOR
        rows = _telling_rows(y, ideal)
        self.features, y = [each[rows] for each in features], y[rows]
        scores = scipy.special.ndtri((scipy.stats.rankdata(y) - 0.5) / len(y)) + _standardised(y)
        self.scores = _standardised(scores) + (PESSIMISM * np.sign(ideal) if np.isinf(ideal) and not is_class else 0)

        self.floor = 0.0 if y.min() >= 0 else -np.inf  # what was never negative is not predicted so
        values, first = np.unique(y, return_index=True)
        spread, far = y.std() or abs(y.mean()) or 1.0, 1e3  # beyond the data the scale goes straight on
        self._values = np.concatenate([values[:1] - far * spread, values, values[-1:] + far * spread])
        self._knots = np.concatenate([self.scores[first[:1]] - far, self.scores[first], self.scores[first[-1:]] + far])

    def to_values(self, scores: np.ndarray) -> np.ndarray:
        return np.asarray(np.interp(scores, self._knots, self._values))

    def to_scores(self, value: float) -> float:
        return float(np.interp(value, self._values, self._knots))

    @cached_property
    def settings(self) -> Hyperparameters:
        tuning = [each[:TUNING_ROWS] for each in self.features]
        owners = np.repeat(np.arange(len(tuning)), [each.shape[1] for each in tuning])
        length = LogPrior(np.log(USUAL_LENGTH * np.sqrt(len(tuning))), LENGTH_WIDTH, LIMITS)
        variances = [self._noise_prior, VARIANCE_PRIOR, VARIANCE_PRIOR]  # of the noise, the surface and the curves
        priors = [*variances, *[length] * len(tuning)]
        centres, widths = np.array([prior[:2] for prior in priors]).T
        x, additive = np.hstack(tuning), [_additive(tuning, tuning)]

        def unpacked(surprise: np.ndarray) -> Hyperparameters:
            found = Hyperparameters.from_logs(centres + widths * surprise, trends=1)
            return found._replace(lengths=found.lengths[owners])

        def objective(surprise: np.ndarray) -> tuple[float, np.ndarray]:
            value, slope = negative_log_likelihood(unpacked(surprise), x, self.scores[:TUNING_ROWS], additive)
            by_variance, by_column = np.split(slope, [len(variances)])
            by_factor = np.bincount(owners, by_column)  # a factor's columns share its length
            return value + surprise @ surprise / 2, np.append(by_variance, by_factor) * widths + surprise

        limits, options = [prior.limits for prior in priors], {"maxfun": MOST_EVALUATIONS, "ftol": 1e-4}
        return unpacked(scipy.optimize.minimize(objective, 0 * centres, jac=True, bounds=limits, options=options).x)

    @cached_property
    def root(self) -> np.ndarray:
        """The Cholesky factor of its own rows' covariance."""
        noise = self.settings.noise * np.eye(len(self.scores))
        return np.linalg.cholesky(self.covariance(self.features, self.features) + noise)

    def covariance(self, a: Features, b: Features) -> np.ndarray:
        _, signal, (additive,), lengths = self.settings
        return np.asarray(
            signal * matern(np.hstack(a) / lengths, np.hstack(b) / lengths)[0] + additive * _additive(a, b) + 1
        )


class Outlook:
    """A belief at some points, on its own scale."""

    def __init__(self, belief: Belief, features: Features) -> None:
        self.belief, self.features, self.noise = belief, features, belief.settings.noise
        pieces = ([each[at : at + PIECE] for each in features] for at in range(0, len(features[0]), PIECE))
        shared = np.hstack([belief.covariance(belief.features, piece) for piece in pieces])
        self._explained = scipy.linalg.solve_triangular(belief.root, shared, lower=True)
        self.mean = scipy.linalg.solve_triangular(belief.root, belief.scores, lower=True) @ self._explained
        prior = belief.settings.signal + belief.settings.trends[0] + 1
        self.variance = np.maximum(prior - np.sum(self._explained**2, axis=0), 0)

    def suppose_measured(self, point: int) -> None:
        """Whatever it gives, doubt will shrink around it."""
        shared = self.belief.covariance([each[[point]] for each in self.features], self.features)[0]
        taught = (shared - self._explained[:, point] @ self._explained) / np.sqrt(self.variance[point] + self.noise)
        self._explained = np.vstack([self._explained, taught])
        self.variance = np.maximum(self.variance - taught**2, 0)


def _telling_rows(y: np.ndarray, ideal: float) -> np.ndarray:
    """Up to `MOST_ROWS`, in a random order: half are those nearest the ideal, and half a sample of the rest."""
    merit = np.sign(ideal) * y if np.isinf(ideal) else -np.abs(y - np.nan_to_num(ideal, nan=np.median(y)))
    half = MOST_ROWS // 2
    best, rest = np.split(np.argsort(-merit, kind="stable"), [half])
    sampled = np.random.default_rng(0).permutation(rest)[:half]
    return np.random.default_rng(0).permutation(np.append(best, sampled))


def _additive(a: Features, b: Features) -> np.ndarray:
    each = (matern(one / ADDITIVE_LENGTH, other / ADDITIVE_LENGTH)[0] for one, other in zip(a, b, strict=True))
    return np.asarray(sum(each) / len(a))


def _standardised(values: np.ndarray) -> np.ndarray:
    return np.asarray((values - values.mean()) / (values.std() or 1))
