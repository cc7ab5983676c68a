"""Solutions of Fick's second law, fitted to many curves at once.

Time is in units of each curve's longest, so one parameter, ln Fo = ln(D t_max / x²), carries D whatever its size. The
reading is a linear mix of shapes that depend on it.
"""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from scipy.special import fdtri, jn_zeros

from jaxmodels.diffusion.spec import Geometry
from jaxmodels.training.curves import least_squares
from jaxmodels.training.tiles import keep_compiled_programs

SCANNED = np.linspace(-9.0, 16.0, 76)  # ln Fo
STARTS = 3
TERMS = np.arange(1, 61)
ROOTS = {"slab": (TERMS - 0.5) * np.pi, "cylinder": jn_zeros(0, len(TERMS)), "sphere": TERMS * np.pi}
DIMENSIONS = {"slab": 1, "cylinder": 2, "sphere": 3}
SHORT_TIME = 0.002  # below this Fo the series converges slowly, and Crank's short-time forms are exact


class Curves(NamedTuple):
    """Each (curves, readings), padded to one length. Readings are scaled to about 1."""

    time: Any
    reading: Any
    weight: Any
    known: Any  # (curves, shapes): the amounts that are not to be fitted; NaN for the rest


class Fits(NamedTuple):
    ln_fourier: Any
    amounts: Any  # of each shape
    stderr: Any  # of ln Fo, which is also the relative error of D
    unexplained: Any
    bounded: Any  # the readings rule out both a far larger and a far smaller D


def shapes(geometry: Geometry, ln_fourier: Any, time: Any, xp: Any = jnp) -> Any:
    """(readings, shapes). A plane source has one, relative to time 1. A solid has its start's and its end's."""
    fourier, begun = xp.exp(ln_fourier), time > 0
    time = xp.where(begun, time, 1)
    if geometry == "plane-source":
        return (begun * xp.exp((1 - 1 / time) / (4 * fourier)) / xp.sqrt(time))[:, None]
    age, n, roots = fourier * time, DIMENSIONS[geometry], ROOTS[geometry]
    series = xp.exp(-age[:, None] * roots**2) @ (2 * n / roots**2)
    early = (
        1 - 2 * n * xp.sqrt(age / np.pi) + n * (n - 1) / 2 * age + (n == 2) * (xp.sqrt(age**3 / np.pi) / 3 + age**2 / 8)
    )
    left = xp.where(begun, xp.where(age < SHORT_TIME, early, series), 1)
    return xp.stack([left, 1 - left], axis=1)


def fit_curves(geometry: Geometry, curves: Curves) -> Fits:
    """No starting guess is needed: LM starts from the best points of a scan over 11 decades."""
    keep_compiled_programs()
    with jax.enable_x64():
        *fit, ends = jax.device_get(_fit_all(geometry, curves))
    ln_fourier, amounts, curvature, unexplained = fit
    free = np.column_stack([np.ones(len(amounts), bool), np.isnan(curves.known)])
    spare = np.maximum(curves.weight.sum(axis=1) - free.sum(axis=1), 1)
    variance = unexplained / spare
    stderr = np.array(
        [_first_variance(matrix[np.ix_(kept, kept)]) for matrix, kept in zip(curvature, free, strict=True)]
    )
    bounded = ends > unexplained + variance * fdtri(1, spare, 0.95) + 1e-24
    return Fits(ln_fourier, amounts, np.sqrt(stderr * np.maximum(variance, 1e-300)), unexplained, bounded)


@partial(jax.jit, static_argnums=0)
def _fit_all(geometry: Geometry, curves: Curves) -> tuple[jax.Array, ...]:
    def fit_one(curve: Curves) -> tuple[jax.Array, ...]:
        free, fixed = jnp.isnan(curve.known), jnp.nan_to_num(curve.known)

        def residuals(params: jax.Array) -> jax.Array:
            amounts = jnp.where(free, params[1:], fixed)
            return jnp.asarray((shapes(geometry, params[0], curve.time) @ amounts - curve.reading) * curve.weight)

        def with_best_amounts(ln_fourier: jax.Array) -> tuple[jax.Array, jax.Array]:
            basis = shapes(geometry, ln_fourier, curve.time) * curve.weight[:, None]
            left, basis = curve.reading * curve.weight - basis @ fixed, basis * free
            gram = basis.T @ basis
            amounts = jnp.linalg.solve(gram + jnp.diag(1e-13 * gram.diagonal() + 1e-200), left @ basis)
            params = jnp.append(ln_fourier, amounts)
            return params, jnp.sum(residuals(params) ** 2)

        starts, costs = jax.lax.map(with_best_amounts, jnp.asarray(SCANNED))
        fits = jax.vmap(lambda start: least_squares(residuals, start, 150))(starts[jnp.argsort(costs)[:STARTS]])
        best = jax.tree.map(lambda leaf: leaf[jnp.nanargmin(fits.sum_of_squares)], fits)
        amounts = jnp.where(free, best.params[1:], fixed)
        return best.params[0], amounts, best.curvature, best.sum_of_squares, jnp.minimum(costs[0], costs[-1])

    return jax.vmap(fit_one)(curves)


def _first_variance(curvature: np.ndarray) -> float:
    """The first diagonal entry of the inverse; infinite if the other parameters can stand in for the first."""
    if not np.isfinite(curvature).all():
        return np.inf
    own = curvature[0, 0] - curvature[0, 1:] @ np.linalg.pinv(curvature[1:, 1:]) @ curvature[0, 1:]
    return float(1 / own) if own > 1e-13 * curvature[0, 0] else np.inf
