"""A Gaussian process: Matérn 5/2 with a length per input, optionally on top of a quadratic trend."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve, lapack
from scipy.optimize import minimize

from jaxmodels.learners.base import Examples, Fit, Learner
from jaxmodels.model.steps import Chain, Dense, Kernel, Products, Sum, matern

TUNING_ROWS = 400  # the settings are found on this many; the fit then uses all
MOST_POINTS = 3_000
MOST_LENGTHS = 40


@dataclass(frozen=True)
class GaussianProcess(Learner):
    trend: bool = False
    one_length: bool = False  # for wide tables: every column, and the same length for all
    name: str = "gp"

    def seconds(self, rows: int, columns: int) -> float:
        return 0.01 + 1e-6 * min(rows, TUNING_ROWS) ** 2 + 3e-8 * rows**2

    def most_columns(self, rows: int, columns: int) -> int:
        return columns if self.one_length or columns <= MOST_LENGTHS else min(MOST_LENGTHS, max(12, rows // 8))

    def most_rows(self, columns: int) -> int:
        return min(MOST_POINTS, 1_000_000 // columns)

    def fit(self, examples: Examples, seed: int) -> Fit:
        x, y = examples
        inputs = x.shape[1]
        tuning = np.random.default_rng(seed).permutation(len(y))[:TUNING_ROWS]
        trends = _trends(x[tuning]) if self.trend else []
        # Logs of: noise, signal, each trend's variance, then lengths. Wide normal priors steady them on few rows.
        lengths = 1 if self.one_length else inputs
        prior = np.array([-3.0, 0.0, *[-1.0] * len(trends), *[np.log(2 * np.sqrt(inputs))] * lengths])
        width = np.array([3.0, 2.5, *[2.5] * len(trends), *[1.5] * lengths])

        def objective(logs: np.ndarray) -> tuple[float, np.ndarray]:
            value, slope = _negative_log_likelihood(np.exp(logs), x[tuning], y[tuning], trends)
            off = (logs - prior) / width
            return value + off @ off / 2, slope + off / width

        bounds = [(-14.0, 1.0)] + [(-12.0, 8.0)] * (1 + len(trends)) + [(-3.0, 8.0)] * lengths
        found = minimize(objective, prior, jac=True, bounds=bounds, options={"maxfun": 50, "ftol": 1e-4}).x
        (noise, signal, *sizes), length = np.split(np.exp(found), [2 + len(trends)])
        length = np.broadcast_to(length, inputs)
        points = x / length
        covariance = _covariance(matern(points, points)[0], noise, signal, sizes, _trends(x) if self.trend else [])
        weights = cho_solve(cho_factor(covariance, lower=True, overwrite_a=True), y)
        parts: list[Chain] = [(Kernel(length, points, signal * weights), Dense(np.ones((1, 1)), weights.sum()[None]))]
        if self.trend:
            left, right = np.triu_indices(inputs)
            curvature = ((x.T * weights) @ x)[left, right] * np.where(left == right, 1, 2) * sizes[1] / inputs**2
            slopes = np.concatenate([weights @ x * sizes[0] / inputs, curvature])
            parts.append((Products(left, right), Dense(slopes[None], np.zeros(1))))
        return Fit((Sum(tuple(parts)),) if self.trend else parts[0])


def _trends(x: np.ndarray) -> list[np.ndarray]:
    linear = x @ x.T / x.shape[1]
    return [linear, linear**2]


def _covariance(
    kernel: np.ndarray, noise: float, signal: float, sizes: list[float], trends: list[np.ndarray]
) -> np.ndarray:
    covariance: np.ndarray = signal * kernel + 1  # the 1 is the variance of an unknown constant
    for size, trend in zip(sizes, trends, strict=True):
        covariance += size * trend
    covariance[np.diag_indices_from(covariance)] += noise + 1e-10 * covariance.diagonal().max()
    return covariance


def _negative_log_likelihood(
    settings: np.ndarray, x: np.ndarray, y: np.ndarray, trends: list[np.ndarray]
) -> tuple[float, np.ndarray]:
    """Its value, and its slope by the log of each setting."""
    (noise, signal, *sizes), length = np.split(settings, [2 + len(trends)])
    points = x / length
    kernel, kernel_slope = matern(points, points)
    factor = lapack.dpotrf(_covariance(kernel, noise, signal, sizes, trends).T, lower=True, overwrite_a=True)[0]
    weights = cho_solve((factor, True), y, check_finite=False)
    value = y @ weights / 2 + np.log(factor.diagonal()).sum()
    half = lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
    by_entry = half + half.T - np.outer(weights, weights)  # twice the slope by each entry of the covariance
    by_entry[np.diag_indices_from(by_entry)] -= half.diagonal()
    by_size = [size * np.vdot(by_entry, part) for size, part in zip([signal, *sizes], [kernel, *trends], strict=True)]
    pulled = by_entry * kernel_slope
    by_length = 10 / 3 * signal * (pulled.sum(axis=1) @ points**2 - np.sum(points * (pulled @ points), axis=0))
    by_length = by_length if len(length) > 1 else by_length.sum(keepdims=True)
    return value, np.concatenate([[noise * by_entry.trace()], by_size, by_length]) / 2
