"""Fit any residual function by Levenberg-Marquardt."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax.typing import ArrayLike

from jaxmodels.training.lm import levenberg_marquardt
from jaxmodels.training.loop import Trainer, minimise
from jaxmodels.training.problem import Problem, PyTree


class CurveFit(NamedTuple):
    params: PyTree
    sum_of_squares: jax.Array
    curvature: jax.Array  # JᵀJ over the flattened parameters; its inverse times the noise variance is their covariance
    status: jax.Array
    iterations: jax.Array


def least_squares(
    residuals: Callable[[PyTree], jax.Array],
    start: PyTree,
    iterations: int = 200,
    trainer: Trainer | None = None,
    axis_name: str | None = None,
) -> CurveFit:
    """Minimise the sum of `residuals(params)` squared, in the precision of `start`, which is any pytree.

    Map it over starts or data sets with `jax.vmap`; give both the same `axis_name` to stop when all have converged.
    """
    start = jax.tree.map(_as_floats, start)
    problem = Problem(residuals, start)
    trainer = trainer or levenberg_marquardt(regularise=False, scaled=True, tolerance=0.0)
    result = minimise(problem, start, trainer, iterations, axis_name=axis_name)
    misses, jacobian = problem.linearise(problem.flatten(result.params))
    slopes = jacobian(slice(None))
    return CurveFit(
        params=result.params,
        sum_of_squares=misses @ misses,
        curvature=slopes @ slopes.T,
        status=result.status,
        iterations=result.epochs,
    )


def _as_floats(leaf: ArrayLike) -> jax.Array:
    floats = jnp.asarray(leaf, jnp.result_type(leaf, 1.0))
    return floats.astype(floats.dtype)  # a weak type would change inside the loop
