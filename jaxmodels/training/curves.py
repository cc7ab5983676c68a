"""Fit any residual function by Levenberg-Marquardt."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from jaxmodels.nets.network import Params
from jaxmodels.training.lm import levenberg_marquardt
from jaxmodels.training.loop import Trainer, minimise
from jaxmodels.training.problem import Problem


class CurveFit(NamedTuple):
    params: Params
    sum_of_squares: jax.Array
    curvature: jax.Array  # JᵀJ over the flattened parameters; its inverse times the noise variance is their covariance
    status: jax.Array
    iterations: jax.Array


def least_squares(
    residuals: Callable[[Params], Any],
    start: Params,
    iterations: int = 200,
    trainer: Trainer | None = None,
    axis_name: str | None = None,
) -> CurveFit:
    """Minimise the sum of `residuals(params)` squared, in the precision of `start`, which is any pytree.

    Map it over starts or data sets with `jax.vmap`; give both the same `axis_name` to stop when all have converged.
    """
    start = jax.tree.map(lambda leaf: jnp.asarray(leaf, jnp.result_type(leaf, 1.0)), start)
    start = jax.tree.map(lambda leaf: leaf.astype(leaf.dtype), start)  # a weak type would change inside the loop
    problem = Problem(residuals, start)
    trainer = trainer or levenberg_marquardt(regularise=False, scaled=True, tolerance=0.0)
    outcome = minimise(problem, start, trainer, iterations, axis_name=axis_name)
    left, jacobian = problem.linearise(problem.flatten(outcome.params))
    slopes = jacobian(slice(None))
    return CurveFit(outcome.params, left @ left, slopes @ slopes.T, outcome.status, outcome.epochs)
