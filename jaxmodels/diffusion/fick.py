"""Fick's law, fitted to many curves at once. A reading is a linear mix of shapes that depend on ln Fo."""

from functools import partial
from itertools import product
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from scipy.special import fdtri

from jaxmodels.arrays import NumpyOrJax
from jaxmodels.diffusion.solutions import shapes
from jaxmodels.diffusion.spec import Geometry
from jaxmodels.programs.compiling import run_compiled
from jaxmodels.training.curves import least_squares

SCANNED = np.linspace(-9.0, 16.0, 76)  # ln Fo
STARTS = 3
ITERATIONS = 150
SCANNED_BIOTS = (0.3, 3.0, 30.0)  # where that is fitted
LEAST_LN_BIOT, MOST_LN_BIOT = -12.0, 14.0
CONFIDENCE = 0.95  # with which the ends of the scan must fit worse

# Guards for curves that are fitted exactly, or that have a shape which is zero throughout.
RELATIVE_ROUNDING = 1e-13
LEAST_RIDGE = 1e-200
LEAST_WORSENING = 1e-24
LEAST_VARIANCE = 1e-300


class Curves(NamedTuple):
    """Each (curves, readings), padded to one length. Readings are scaled to about 1."""

    time: NumpyOrJax
    reading: NumpyOrJax
    weight: NumpyOrJax
    known: NumpyOrJax  # (curves, shapes): the amounts that are not to be fitted; NaN for the rest
    solid_to_liquid: NumpyOrJax  # (curves,)
    resistance: NumpyOrJax  # (curves,): 1/Bi, unless that is fitted


class Fits(NamedTuple):
    ln_fourier: np.ndarray
    amounts: np.ndarray  # of each shape
    resistance: np.ndarray
    stderr: np.ndarray  # of ln Fo, which is also the relative error of D
    unexplained: np.ndarray
    bounded: np.ndarray  # the readings rule out both a far larger and a far smaller D


class _Optimum(NamedTuple):
    ln_fourier: jax.Array
    amounts: jax.Array
    resistance: jax.Array
    curvature: jax.Array  # by each parameter
    unexplained: jax.Array
    unexplained_at_ends: jax.Array  # at the better end of the scan


def fit_curves(geometry: Geometry, curves: Curves, fits_biot: bool) -> Fits:
    """No starting guess is needed: LM starts from the best points of a scan over 11 decades."""
    with jax.enable_x64():
        best = jax.device_get(run_compiled(_fit_all, curves, geometry=geometry, fits_biot=fits_biot))
    is_fitted = np.column_stack([np.ones((len(best.amounts), 1 + fits_biot), bool), np.isnan(curves.known)])
    spare_readings = np.maximum(curves.weight.sum(axis=1) - is_fitted.sum(axis=1), 1)
    noise_variance = best.unexplained / spare_readings
    unit_variances = [
        _first_variance(curvature[np.ix_(fitted, fitted)])
        for curvature, fitted in zip(best.curvature, is_fitted, strict=True)
    ]
    significantly_worse = best.unexplained + noise_variance * fdtri(1, spare_readings, CONFIDENCE) + LEAST_WORSENING
    return Fits(
        ln_fourier=best.ln_fourier,
        amounts=best.amounts,
        resistance=best.resistance,
        stderr=np.sqrt(np.array(unit_variances) * np.maximum(noise_variance, LEAST_VARIANCE)),
        unexplained=best.unexplained,
        bounded=best.unexplained_at_ends > significantly_worse,
    )


def _fit_all(curves: Curves, geometry: Geometry, fits_biot: bool) -> _Optimum:
    return jax.vmap(partial(_fit_one, geometry, fits_biot))(curves)


def _fit_one(geometry: Geometry, fits_biot: bool, curve: Curves) -> _Optimum:
    """The parameters are one vector: ln Fo, ln Bi if that is fitted, and then the amounts."""
    time = jnp.asarray(curve.time)
    is_free = jnp.isnan(curve.known)
    fixed = jnp.nan_to_num(curve.known)

    def amounts_of(params: jax.Array) -> jax.Array:
        return jnp.where(is_free, params[1 + fits_biot :], fixed)

    def resistance_of(params: jax.Array) -> NumpyOrJax:
        return jnp.exp(-jnp.clip(params[1], LEAST_LN_BIOT, MOST_LN_BIOT)) if fits_biot else curve.resistance

    def shapes_of(params: jax.Array) -> jax.Array:
        return shapes(geometry, params[0], time, jnp, curve.solid_to_liquid, resistance_of(params))

    def residuals(params: jax.Array) -> jax.Array:
        amounts = amounts_of(params)
        return (shapes_of(params) @ amounts - curve.reading) * curve.weight

    def with_best_amounts(logs: jax.Array) -> tuple[jax.Array, jax.Array]:
        """Given the logarithms, the rest is linear least squares."""
        basis = shapes_of(logs) * curve.weight[:, None]
        to_explain = curve.reading * curve.weight - basis @ fixed
        free_basis = basis * is_free
        gram = free_basis.T @ free_basis
        ridge = jnp.diag(RELATIVE_ROUNDING * gram.diagonal() + LEAST_RIDGE)
        amounts = jnp.linalg.solve(gram + ridge, to_explain @ free_basis)
        params = jnp.append(logs, amounts)
        return params, jnp.sum(residuals(params) ** 2)

    grid = np.array(list(product(SCANNED, *[np.log(SCANNED_BIOTS)] * fits_biot)))
    scanned, costs = jax.lax.map(with_best_amounts, jnp.asarray(grid))
    starts = scanned[jnp.argsort(costs)[:STARTS]]
    fits = jax.vmap(lambda start: least_squares(residuals, start, ITERATIONS))(starts)
    best = jax.tree.map(lambda leaf: leaf[jnp.nanargmin(fits.sum_of_squares)], fits)
    return _Optimum(
        amounts=amounts_of(best.params),
        ln_fourier=best.params[0],
        resistance=jnp.asarray(resistance_of(best.params)),
        curvature=best.curvature,
        unexplained=best.sum_of_squares,
        unexplained_at_ends=costs.reshape(len(SCANNED), -1)[np.array([0, -1])].min(),
    )


def _first_variance(curvature: np.ndarray) -> float:
    """The first diagonal entry of the inverse; infinite if the other parameters can stand in for the first."""
    if not np.isfinite(curvature).all():
        return np.inf
    first, coupling, others = curvature[0, 0], curvature[0, 1:], curvature[1:, 1:]
    own = first - coupling @ np.linalg.pinv(others) @ coupling
    return float(1 / own) if own > RELATIVE_ROUNDING * first else np.inf
