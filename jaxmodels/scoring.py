"""Error measures and information criteria, for NumPy and JAX arrays alike."""

import math
from typing import Any, NamedTuple

Array = Any  # NumPy or JAX: naming either would import it
COVERAGE = 0.9  # of every prediction interval and band


class Scores(NamedTuple):
    """How well predictions match measurements. Each field has the predictions' leading axes."""

    mse: Array
    rmse: Array
    mae: Array
    pct_error: Array  # mean absolute percentage error; NaN where a measurement is 0
    r2: Array  # 1 - SSE/SST
    squared_correlation: Array  # what some papers call R²; blind to bias and to a wrong slope
    aic: Array
    mdl: Array


def aic(mse: Array, rows: int, weights: Array) -> Array:
    """Akaike's criterion, N ln(MSE) + 2k."""
    return rows * _log(mse) + 2 * weights


def mdl(mse: Array, rows: int, weights: Array) -> Array:
    """Minimum description length, N ln(MSE) + (k/2) ln N."""
    return rows * _log(mse) + weights / 2 * math.log(rows)


def measure(measured: Array, predicted: Array, weights: Array = math.nan) -> Scores:
    """Score `predicted` (..., rows) against `measured` (rows,), for models with that many `weights`."""
    xp = predicted.__array_namespace__()
    error = predicted - measured
    mse = xp.mean(error**2, axis=-1)
    measured_about_mean = measured - xp.mean(measured, axis=-1, keepdims=True)
    predicted_about_mean = predicted - xp.mean(predicted, axis=-1, keepdims=True)
    variance = xp.mean(measured_about_mean**2, axis=-1)
    covariance = xp.mean(measured_about_mean * predicted_about_mean, axis=-1)

    def ratio(top: Array, bottom: Array) -> Array:
        return xp.where(bottom == 0, xp.nan, top / xp.where(bottom == 0, 1, bottom))

    rows = error.shape[-1]
    return Scores(
        mse=mse,
        rmse=xp.sqrt(mse),
        mae=xp.mean(xp.abs(error), axis=-1),
        pct_error=100 * xp.mean(ratio(xp.abs(error), xp.abs(measured)), axis=-1),
        r2=1 - ratio(mse, variance),
        squared_correlation=ratio(covariance, variance) * ratio(covariance, xp.mean(predicted_about_mean**2, axis=-1)),
        aic=aic(mse, rows, weights),
        mdl=mdl(mse, rows, weights),
    )


def _log(mse: Array) -> Array:
    xp = mse.__array_namespace__()
    return xp.log(xp.maximum(mse, xp.finfo(mse.dtype).tiny))  # an exact fit still gets a finite criterion
