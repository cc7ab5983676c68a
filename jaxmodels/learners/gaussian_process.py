"""A Gaussian process: Matérn 5/2 with a length per input, optionally on top of a quadratic trend."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy  # its parts load on first use

from jaxmodels.learners.base import Examples, Fit, Learner, TableSize
from jaxmodels.model.steps import Chain, Dense, Kernel, Products, Sum, matern

TUNING_ROWS = 400  # the settings are found on this many; the fit then uses all
MOST_EVALUATIONS = 50
MOST_POINTS = 3_000
MOST_CELLS = 1_000_000
# Of a wider table it gets the most useful inputs: as many as its rows can support, within these limits.
MOST_LENGTHS = 40
FEWEST_LENGTHS = 12
ROWS_PER_LENGTH = 8
JITTER = 1e-10  # of the largest variance, so that repeated rows leave the covariance positive definite


class LogPrior(NamedTuple):
    """A normal prior on the log of a setting, with hard limits. It is wide, and only steadies a fit to few rows."""

    centre: float
    width: float
    limits: tuple[float, float]


NOISE_PRIOR = LogPrior(centre=-3.0, width=3.0, limits=(-14.0, 1.0))
SIGNAL_PRIOR = LogPrior(centre=0.0, width=2.5, limits=(-12.0, 8.0))
TREND_PRIOR = LogPrior(centre=-1.0, width=2.5, limits=(-12.0, 8.0))


class Hyperparameters(NamedTuple):
    """Variances, then lengths."""

    noise: float
    signal: float
    trends: np.ndarray
    lengths: np.ndarray

    @classmethod
    def from_logs(cls, logs: np.ndarray, trends: int) -> "Hyperparameters":
        values = np.exp(logs)
        return cls(values[0], values[1], values[2 : 2 + trends], values[2 + trends :])


@dataclass(frozen=True)
class GaussianProcess(Learner):
    trend: bool = False
    one_length: bool = False  # for wide tables: every column, and the same length for all
    name: str = "gp"

    def details(self) -> list[str]:
        return [words for words, applies in {"trend": self.trend, "one length": self.one_length}.items() if applies]

    def seconds(self, size: TableSize) -> float:
        return 0.01 + 1e-6 * min(size.rows, TUNING_ROWS) ** 2 + 3e-8 * size.rows**2

    def most_columns(self, size: TableSize) -> int:
        if self.one_length or size.columns <= MOST_LENGTHS:
            return size.columns
        return min(MOST_LENGTHS, max(FEWEST_LENGTHS, size.rows // ROWS_PER_LENGTH))

    def most_rows(self, columns: int) -> int:
        return min(MOST_POINTS, MOST_CELLS // columns)

    def fit(self, examples: Examples, seed: int) -> Fit:
        x = examples.x
        found = self.likeliest(examples, seed)
        lengths = np.broadcast_to(found.lengths, x.shape[1])
        points = x / lengths
        covariance = covariance_of(matern(points, points)[0], found, self._trends(x), examples.row_weights)
        factor = scipy.linalg.cho_factor(covariance, lower=True, overwrite_a=True)
        weights = scipy.linalg.cho_solve(factor, examples.y)
        constant = Dense(np.ones((1, 1)), weights.sum()[None])
        smooth: Chain = (Kernel(lengths, points, found.signal * weights), constant)
        return Fit((Sum((smooth, _trend_chain(x, weights, found))),) if self.trend else smooth)

    def likeliest(self, examples: Examples, seed: int) -> Hyperparameters:
        """Their `y` may have several columns, which then share the settings."""
        tuning = examples.only(np.random.default_rng(seed).permutation(len(examples.y))[:TUNING_ROWS])
        x, y = tuning.x, tuning.y
        trends = self._trends(x)
        usual_length = 2 * np.sqrt(x.shape[1])  # a little more than the distance between two rows
        length_prior = LogPrior(centre=np.log(usual_length), width=1.5, limits=(-3.0, 8.0))
        lengths = 1 if self.one_length else x.shape[1]
        priors = [NOISE_PRIOR, SIGNAL_PRIOR, *[TREND_PRIOR] * len(trends), *[length_prior] * lengths]
        centres = np.array([prior.centre for prior in priors])
        widths = np.array([prior.width for prior in priors])

        def objective(logs: np.ndarray) -> tuple[float, np.ndarray]:
            settings = Hyperparameters.from_logs(logs, len(trends))
            value, slope = negative_log_likelihood(settings, x, y, trends, tuning.row_weights)
            surprise = (logs - centres) / widths
            return value + surprise @ surprise / 2, slope + surprise / widths

        limits = [prior.limits for prior in priors]
        found = scipy.optimize.minimize(
            objective, centres, jac=True, bounds=limits, options={"maxfun": MOST_EVALUATIONS, "ftol": 1e-4}
        )
        return Hyperparameters.from_logs(found.x, len(trends))

    def _trends(self, x: np.ndarray) -> list[np.ndarray]:
        """The kernels of a linear and a quadratic trend."""
        if not self.trend:
            return []
        linear = x @ x.T / x.shape[1]
        return [linear, linear**2]


def negative_log_likelihood(
    settings: Hyperparameters,
    x: np.ndarray,
    y: np.ndarray,
    trends: list[np.ndarray],
    row_weights: np.ndarray | float = 1.0,
) -> tuple[float, np.ndarray]:
    """Its value, and its slope by the log of each setting."""
    points = x / settings.lengths
    kernel, kernel_slope = matern(points, points)
    covariance = covariance_of(kernel, settings, trends, row_weights)
    factor = scipy.linalg.lapack.dpotrf(covariance.T, lower=True, overwrite_a=True)[0]
    y = y.reshape(len(x), -1)
    weights = scipy.linalg.cho_solve((factor, True), y, check_finite=False)
    value = float(np.vdot(y, weights)) / 2 + y.shape[1] * np.log(factor.diagonal()).sum()

    half_inverse = scipy.linalg.lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
    half_inverse *= y.shape[1]
    by_entry = half_inverse + half_inverse.T - weights @ weights.T  # twice the slope by each covariance
    by_entry[np.diag_indices_from(by_entry)] -= half_inverse.diagonal()
    by_noise = settings.noise * np.sum(by_entry.diagonal() / row_weights)
    by_signal = settings.signal * np.vdot(by_entry, kernel)
    by_trend = [variance * np.vdot(by_entry, trend) for variance, trend in zip(settings.trends, trends, strict=True)]
    pulled = by_entry * kernel_slope
    by_squared_distance = pulled.sum(axis=1) @ points**2 - np.sum(points * (pulled @ points), axis=0)
    by_length = 10 / 3 * settings.signal * by_squared_distance
    if len(settings.lengths) == 1:
        by_length = by_length.sum(keepdims=True)
    return value, np.concatenate([[by_noise, by_signal], by_trend, by_length]) / 2


def covariance_of(
    kernel: np.ndarray, settings: Hyperparameters, trends: list[np.ndarray], row_weights: np.ndarray | float
) -> np.ndarray:
    covariance: np.ndarray = settings.signal * kernel + 1  # the 1 is the variance of an unknown constant
    for variance, trend in zip(settings.trends, trends, strict=True):
        covariance += variance * trend
    covariance[np.diag_indices_from(covariance)] += settings.noise / row_weights + JITTER * covariance.diagonal().max()
    return covariance


def _trend_chain(x: np.ndarray, weights: np.ndarray, settings: Hyperparameters) -> Chain:
    """The trend kernels' part of the prediction, multiplied out as a polynomial."""
    inputs = x.shape[1]
    linear_variance, quadratic_variance = settings.trends
    left, right = np.triu_indices(inputs)
    occurrences = np.where(left == right, 1, 2)
    slopes = weights @ x * linear_variance / inputs
    curvatures = ((x.T * weights) @ x)[left, right] * occurrences * quadratic_variance / inputs**2
    return Products(left, right), Dense(np.concatenate([slopes, curvatures])[None], np.zeros(1))
