"""Fit any residual function by Levenberg-Marquardt."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.flatten_util import ravel_pytree
from jax.typing import ArrayLike
from jaxtyping import Float, Scalar

from jaxmodels.nets.modules import PyTree
from jaxmodels.training.lm import levenberg_marquardt
from jaxmodels.training.loop import Loop, Trainer
from jaxmodels.training.problem import Bounds, Problem
from jaxmodels.workers.devices import on_a_capable_device

ROUNDING_EPSILONS = 10  # a singular value within this many of the largest is rounding error


class CurveFit(NamedTuple):
    """The result of `least_squares`. The matrices are over the parameters in the order of their flattened pytree."""

    params: PyTree
    stderr: PyTree  # shaped like `params`; infinite for one that the data cannot tell from the others
    sum_of_squares: Scalar
    covariance: Float[jax.Array, "weights weights"]
    curvature: Float[jax.Array, "weights weights"]  # JᵀJ
    status: Scalar  # a `Status`
    iterations: Scalar

    def __repr__(self) -> str:
        return f"CurveFit(params={self.params}, stderr={self.stderr}, sum_of_squares={self.sum_of_squares})"


def least_squares(
    residuals: Callable[[PyTree], jax.Array],
    start: PyTree,
    iterations: int = 200,
    trainer: Trainer | None = None,
    axis_name: str | None = None,
    bounds: tuple[PyTree, PyTree] | None = None,
) -> CurveFit:
    """Find the parameters at which the sum of squares of the function `residuals` is least.

    start: any pytree. The fit is made in its precision.
    iterations: the most to take.
    trainer: by default, Levenberg-Marquardt with no penalty, and damping that suits each parameter's units.
    bounds: the lowest and the highest values, each shaped like `start`. An infinite one is no bound.

    The standard errors take the noise from the residuals, as if each were an independent measurement.
    Map it over starts or data sets with `jax.vmap`; give both the same `axis_name` to stop when all have converged.
    """
    with on_a_capable_device():
        start = jax.tree.map(_as_floats, start)
        problem = Problem(residuals, start, bounds and Bounds(*(ravel_pytree(each)[0] for each in bounds)))
        start = problem.within_bounds(start)
        trainer = trainer or levenberg_marquardt(regularise=False, scaled=True, tolerance=0.0)
        loop = Loop(problem, trainer, axis_name=axis_name)
        result = loop.run(loop.start(start), int(iterations))
        misses, jacobian = problem.linearise(problem.flatten(result.params))
        slopes = jacobian(slice(None))
        covariance = _covariance(slopes, misses)
        return CurveFit(
            params=result.params,
            stderr=problem.unflatten(jnp.sqrt(jnp.diag(covariance))),
            sum_of_squares=misses @ misses,
            covariance=covariance,
            curvature=slopes @ slopes.T,
            status=result.checkpoint.progress.status,
            iterations=result.checkpoint.progress.epochs,
        )


def _covariance(
    slopes: Float[jax.Array, "weights residuals"], misses: Float[jax.Array, " residuals"]
) -> Float[jax.Array, "weights weights"]:
    """From the Jacobian's singular values, since inverting JᵀJ would lose twice as many digits."""
    weights, count = slopes.shape
    if count <= weights:  # nothing is left over to show the noise
        return jnp.full((weights, weights), jnp.inf, slopes.dtype)
    lengths = jnp.linalg.norm(slopes, axis=1, keepdims=True)
    lengths = jnp.where(lengths > 0, lengths, 1)
    directions, strengths, _ = jnp.linalg.svd(slopes / lengths, full_matrices=False)
    epsilon = np.finfo(slopes.dtype).eps
    is_seen = strengths > ROUNDING_EPSILONS * epsilon * strengths[0]
    root = directions / lengths * is_seen / jnp.where(is_seen, strengths, 1)
    noise_variance = misses @ misses / (count - is_seen.sum())
    is_undetermined = directions**2 @ ~is_seen > jnp.sqrt(epsilon)
    return jnp.where(is_undetermined & is_undetermined[:, None], jnp.inf, noise_variance * root @ root.T)


def _as_floats(leaf: ArrayLike) -> jax.Array:
    floats = jnp.asarray(leaf, jnp.result_type(leaf, 1.0))
    return floats.astype(floats.dtype)  # a weak type would change inside the loop
