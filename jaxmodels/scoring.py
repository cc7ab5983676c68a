"""Error measures and information criteria, for NumPy and JAX arrays alike."""

import math
from typing import NamedTuple

import numpy as np

from jaxmodels.arrays import NumpyOrJax

COVERAGE = 0.9  # of every prediction interval and band


class Scores(NamedTuple):
    """How well predictions match measurements. Each field has the predictions' leading axes."""

    mse: NumpyOrJax
    rmse: NumpyOrJax
    mae: NumpyOrJax
    pct_error: NumpyOrJax  # mean absolute percentage error; NaN where a measurement is 0
    r2: NumpyOrJax  # 1 - SSE/SST
    squared_correlation: NumpyOrJax  # what some papers call R²; blind to bias and to a wrong slope
    aic: NumpyOrJax
    mdl: NumpyOrJax


def aic(mse: NumpyOrJax | float, rows: int, weights: NumpyOrJax | float) -> NumpyOrJax:
    """Akaike's criterion, N ln(MSE) + 2k."""
    return rows * _log(mse) + 2 * weights


def mdl(mse: NumpyOrJax | float, rows: int, weights: NumpyOrJax | float) -> NumpyOrJax:
    """Minimum description length, N ln(MSE) + (k/2) ln N."""
    return rows * _log(mse) + weights / 2 * math.log(rows)


def measure(measured: NumpyOrJax, predicted: NumpyOrJax, weights: NumpyOrJax | float = math.nan) -> Scores:
    """Score `predicted` (..., rows) against `measured` (rows,), for models with that many `weights`."""
    xp = predicted.__array_namespace__()
    error = predicted - measured
    mse = xp.mean(error**2, axis=-1)
    measured_about_mean = measured - xp.mean(measured, axis=-1, keepdims=True)
    predicted_about_mean = predicted - xp.mean(predicted, axis=-1, keepdims=True)
    measured_variance = xp.mean(measured_about_mean**2, axis=-1)
    predicted_variance = xp.mean(predicted_about_mean**2, axis=-1)
    covariance = xp.mean(measured_about_mean * predicted_about_mean, axis=-1)
    rows = error.shape[-1]
    return Scores(
        mse=mse,
        rmse=xp.sqrt(mse),
        mae=xp.mean(xp.abs(error), axis=-1),
        pct_error=100 * xp.mean(_ratio(xp.abs(error), xp.abs(measured)), axis=-1),
        r2=1 - _ratio(mse, measured_variance),
        squared_correlation=_ratio(covariance, measured_variance) * _ratio(covariance, predicted_variance),
        aic=aic(mse, rows, weights),
        mdl=mdl(mse, rows, weights),
    )


class ClassScores(NamedTuple):
    """How well probabilities match the classes that were found."""

    log_loss: float  # the mean of -ln(the probability given to the true class)
    accuracy: float  # the share of rows whose likeliest class was the true one
    balanced_accuracy: float  # the mean of that share over the classes


def measure_classes(places: np.ndarray, chances: np.ndarray) -> ClassScores:
    """Score `chances` (rows, classes) against the `places` of the true classes."""
    is_right = chances.argmax(axis=1) == places
    return ClassScores(
        log_loss=float(np.mean(row_errors(places, chances) ** 2)),
        accuracy=float(is_right.mean()),
        balanced_accuracy=float(np.mean([is_right[places == place].mean() for place in np.unique(places)])),
    )


def row_errors(measured: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """Numbers whose squares are each row's loss: its error, or for classes the root of its log loss."""
    if predicted.ndim == 1:
        return np.asarray(predicted - measured)
    return np.asarray(np.sqrt(-np.log(np.minimum(predicted[np.arange(len(measured)), measured.astype(int)], 1))))


def with_errors(measured: np.ndarray, predicted: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """The predictions, moved so that these are their `row_errors`. The false classes keep their proportions."""
    if predicted.ndim == 1:
        return np.asarray(measured + errors)
    is_true, chance = measured[:, None] == np.arange(predicted.shape[1]), np.exp(-(errors[:, None] ** 2))
    false = np.where(is_true, 0, predicted)
    return np.asarray(np.where(is_true, chance, (1 - chance) * false / false.sum(axis=1, keepdims=True)))


def _ratio(top: NumpyOrJax, bottom: NumpyOrJax) -> NumpyOrJax:
    """NaN where `bottom` is 0, without a warning."""
    xp = top.__array_namespace__()
    ratio: NumpyOrJax = xp.where(bottom == 0, xp.nan, top / xp.where(bottom == 0, 1, bottom))
    return ratio


def _log(mse: NumpyOrJax | float) -> NumpyOrJax:
    """Finite even for an exact fit."""
    values = np.asarray(mse, float) if isinstance(mse, int | float) else mse
    xp = values.__array_namespace__()
    logs: NumpyOrJax = xp.log(xp.maximum(values, xp.finfo(values.dtype).tiny))
    return logs
