"""Solutions of Fick's second law, fitted to many curves at once.

Time is in units of each curve's longest, so one parameter, ln Fo = ln(D t_max / x²), carries D whatever its size. The
reading is a linear mix of shapes that depend on it.
"""

from functools import partial
from types import ModuleType
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from scipy.special import fdtri, jn_zeros

from jaxmodels.arrays import NumpyOrJax, SameArray
from jaxmodels.diffusion.spec import Geometry
from jaxmodels.programs.compiling import run_compiled
from jaxmodels.training.curves import least_squares

SCANNED = np.linspace(-9.0, 16.0, 76)  # ln Fo
STARTS = 3
ITERATIONS = 150
TERMS = np.arange(1, 61)  # enough for the series from SHORT_TIME on
ROOTS = {"slab": (TERMS - 0.5) * np.pi, "cylinder": jn_zeros(0, len(TERMS)), "sphere": TERMS * np.pi}
DIMENSIONS = {"slab": 1, "cylinder": 2, "sphere": 3}
SHORT_TIME = 0.002  # below this Fo the series converges slowly, and Crank's short-time forms are exact
LATER_TERMS = {"slab": 0, "cylinder": 1, "sphere": 0}  # only the cylinder's short-time form goes on after Fo¹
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


class Fits(NamedTuple):
    ln_fourier: np.ndarray
    amounts: np.ndarray  # of each shape
    stderr: np.ndarray  # of ln Fo, which is also the relative error of D
    unexplained: np.ndarray
    bounded: np.ndarray  # the readings rule out both a far larger and a far smaller D


class _Optimum(NamedTuple):
    ln_fourier: jax.Array
    amounts: jax.Array
    curvature: jax.Array  # by ln Fo and then the amounts
    unexplained: jax.Array
    unexplained_at_ends: jax.Array  # at the better end of the scan


def shapes(geometry: Geometry, ln_fourier: NumpyOrJax | float, time: SameArray, xp: ModuleType = jnp) -> SameArray:
    """(readings, shapes). A plane source has one, relative to time 1. A solid has its start's and its end's."""
    fourier = xp.exp(ln_fourier)
    begun = time > 0
    safe_time = xp.where(begun, time, 1)
    if geometry == "plane-source":
        pulse: SameArray = begun * xp.exp((1 - 1 / safe_time) / (4 * fourier)) / xp.sqrt(safe_time)
        return pulse[:, None]
    left = xp.where(begun, _share_left(geometry, fourier * safe_time, xp), 1)
    start_and_end: SameArray = xp.stack([left, 1 - left], axis=1)
    return start_and_end


def _share_left(solid: Geometry, fourier: NumpyOrJax, xp: ModuleType) -> NumpyOrJax:
    """How much of the whole change is still to come at each Fourier number."""
    n, roots = DIMENSIONS[solid], ROOTS[solid]
    series = xp.exp(-fourier[:, None] * roots**2) @ (2 * n / roots**2)
    first_terms = 1 - 2 * n * xp.sqrt(fourier / np.pi) + n * (n - 1) / 2 * fourier
    early = first_terms + LATER_TERMS[solid] * (xp.sqrt(fourier**3 / np.pi) / 3 + fourier**2 / 8)
    left: NumpyOrJax = xp.where(fourier < SHORT_TIME, early, series)
    return left


def fit_curves(geometry: Geometry, curves: Curves) -> Fits:
    """No starting guess is needed: LM starts from the best points of a scan over 11 decades."""
    with jax.enable_x64():
        best = jax.device_get(run_compiled(_fit_all, curves, geometry=geometry))
    is_fitted = np.column_stack([np.ones(len(best.amounts), bool), np.isnan(curves.known)])  # ln Fo always is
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
        stderr=np.sqrt(np.array(unit_variances) * np.maximum(noise_variance, LEAST_VARIANCE)),
        unexplained=best.unexplained,
        bounded=best.unexplained_at_ends > significantly_worse,
    )


def _fit_all(curves: Curves, geometry: Geometry) -> _Optimum:
    return jax.vmap(partial(_fit_one, geometry))(curves)


def _fit_one(geometry: Geometry, curve: Curves) -> _Optimum:
    """The parameters are one vector: ln Fo, and then the amounts."""
    time = jnp.asarray(curve.time)
    is_free = jnp.isnan(curve.known)
    fixed = jnp.nan_to_num(curve.known)

    def amounts_of(params: jax.Array) -> jax.Array:
        return jnp.where(is_free, params[1:], fixed)

    def residuals(params: jax.Array) -> jax.Array:
        amounts = amounts_of(params)
        return (shapes(geometry, params[0], time) @ amounts - curve.reading) * curve.weight

    def with_best_amounts(ln_fourier: jax.Array) -> tuple[jax.Array, jax.Array]:
        """Given ln Fo, the rest is linear least squares."""
        basis = shapes(geometry, ln_fourier, time) * curve.weight[:, None]
        to_explain = curve.reading * curve.weight - basis @ fixed
        free_basis = basis * is_free
        gram = free_basis.T @ free_basis
        ridge = jnp.diag(RELATIVE_ROUNDING * gram.diagonal() + LEAST_RIDGE)
        amounts = jnp.linalg.solve(gram + ridge, to_explain @ free_basis)
        params = jnp.append(ln_fourier, amounts)
        return params, jnp.sum(residuals(params) ** 2)

    scanned, costs = jax.lax.map(with_best_amounts, jnp.asarray(SCANNED))
    starts = scanned[jnp.argsort(costs)[:STARTS]]
    fits = jax.vmap(lambda start: least_squares(residuals, start, ITERATIONS))(starts)
    best = jax.tree.map(lambda leaf: leaf[jnp.nanargmin(fits.sum_of_squares)], fits)
    return _Optimum(
        amounts=amounts_of(best.params),
        ln_fourier=best.params[0],
        curvature=best.curvature,
        unexplained=best.sum_of_squares,
        unexplained_at_ends=jnp.minimum(costs[0], costs[-1]),
    )


def _first_variance(curvature: np.ndarray) -> float:
    """The first diagonal entry of the inverse; infinite if the other parameters can stand in for the first."""
    if not np.isfinite(curvature).all():
        return np.inf
    first, coupling, others = curvature[0, 0], curvature[0, 1:], curvature[1:, 1:]
    own = first - coupling @ np.linalg.pinv(others) @ coupling
    return float(1 / own) if own > RELATIVE_ROUNDING * first else np.inf
