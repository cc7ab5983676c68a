"""Levenberg-Marquardt, with optional Bayesian regularisation (MacKay, 1992; Foresee and Hagan, 1997).

It minimises |r|² + Σ penalty·w². An iteration tries one step, and Nielsen's rule then moves the damping.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax.scipy.linalg import cho_solve, solve_triangular

from jaxmodels.nets.network import Jacobian, Params
from jaxmodels.training.loop import Step
from jaxmodels.training.problem import Problem

FIRST_PENALTY = 0.03
FREE_ITERATIONS = 10  # judged before it has learned anything, a network is penalised into a constant
REGULARISE_EVERY = 3
POOLING = 1.0  # imagined weights that draw each group's penalty towards the common one
CALM_STEPS = 2 * REGULARISE_EVERY  # this many negligible steps in a row is convergence


class State(NamedTuple):
    damping: jax.Array
    growth: jax.Array  # the damping's multiplier after the next failed step
    scale: jax.Array  # (weights,) each weight's share of the damping
    penalty: jax.Array  # (weights,)
    effective_weights: jax.Array
    calm_steps: jax.Array


class LevenbergMarquardt(struct.PyTreeNode):
    """See `levenberg_marquardt`."""

    damping: Any
    tolerance: Any
    caution: Any
    regularise: bool = struct.field(pytree_node=False)
    scaled: bool = struct.field(pytree_node=False)

    @property
    def second_order(self) -> bool:
        return True

    def init(self, problem: Problem, params: Params) -> State:
        weights = problem.flatten(params)
        one, ones = jnp.ones((), weights.dtype), jnp.ones_like(weights)
        scale = ones * (np.finfo(weights.dtype).tiny ** 0.5 if self.scaled else 1)
        penalty = ones * (FIRST_PENALTY if self.regularise else 0)
        return State(one * self.damping, 2 * one, scale, penalty, one * jnp.nan, jnp.int32(0))

    def step(self, problem: Problem, params: Params, state: State, epoch: jax.Array) -> Step:
        weights = problem.flatten(params)
        residuals, jacobian = problem.linearise(weights)
        scale = jnp.maximum(state.scale, jnp.sum(jacobian(slice(None)) ** 2, axis=1)) if self.scaled else state.scale
        pull = state.penalty * weights
        system = (_WeightSystem if len(weights) <= len(residuals) else _RowSystem)(residuals, jacobian, len(weights))
        change = system.solve(state.penalty + state.damping * scale, pull)

        trial = weights + change
        error, trial_error = jnp.sum(residuals**2), jnp.sum(problem.residuals(problem.unflatten(trial)) ** 2)
        cost = error + pull @ weights
        gain = cost - trial_error - (state.penalty * trial) @ trial
        promised = change @ (state.damping * scale * change - system.gradient - pull)
        accepted = gain > 0  # false too when the factorisation failed
        agreement = jnp.where(accepted, gain, 0) / jnp.where(accepted & (promised > 0), promised, 1)
        damping = state.damping * jnp.where(accepted, jnp.maximum(1 / 3, 1 - (2 * agreement - 1) ** 3), state.growth)
        limits = np.finfo(weights.dtype)
        tolerance = jnp.maximum(self.tolerance, 4 * limits.eps) * cost + limits.tiny
        state = state._replace(
            damping=jnp.clip(damping, limits.eps**2, limits.eps**-2),
            growth=jnp.where(accepted, 2, jnp.minimum(2 * state.growth, 64)),
            scale=scale,
            calm_steps=jnp.where(jnp.abs(promised) <= tolerance, state.calm_steps + 1, 0),
        )
        weights, count = jnp.where(accepted, trial, weights), problem.count(residuals)
        if self.regularise:
            kept_error = jnp.where(accepted, trial_error, error)
            state = jax.lax.cond(
                (epoch % REGULARISE_EVERY == REGULARISE_EVERY - 1) & (epoch >= FREE_ITERATIONS),
                lambda: self._reweigh(
                    state, system.determined(state.penalty), problem.membership(weights), weights, kept_error, count
                ),
                lambda: state,
            )
        converged = state.calm_steps >= CALM_STEPS
        return Step(problem.unflatten(weights), state, error / count, converged, state.effective_weights)

    def _reweigh(
        self, state: State, determined: jax.Array, groups: jax.Array, weights: jax.Array, error: jax.Array, count: Any
    ) -> State:
        """Each group's penalty becomes the noise variance over the variance of its well-determined weights."""
        effective, size = groups @ jnp.clip(determined, 0, 1), groups @ weights**2
        total = jnp.sum(effective)
        # The generalised cross-validation error. MacKay's error/(N - γ) lets a large network sink into interpolation.
        noise = self.caution * error * count / jnp.maximum(count - total, 1) ** 2
        common_variance = jnp.sum(size) / total
        variance = (size + POOLING * common_variance) / (effective + POOLING)
        penalty = jnp.clip(noise / variance, 1e-9, 1e6) @ groups + (1 - jnp.sum(groups, axis=0))
        usable = jnp.all(jnp.isfinite(penalty))  # in float32 this factorisation sometimes fails
        return state._replace(
            penalty=jnp.where(usable, penalty, state.penalty),
            effective_weights=jnp.where(usable, total, state.effective_weights),
        )


def levenberg_marquardt(
    *, regularise: bool = True, scaled: bool = False, damping: Any = 1.0, tolerance: Any = 1e-6, caution: Any = 1.5
) -> LevenbergMarquardt:
    """The trainer of choice for up to about a thousand weights.

    regularise: penalise large weights, by amounts inferred from the data for each input and layer.
    scaled: damp each parameter by its own curvature (Marquardt), for parameters with different units.
    damping: its first value.
    tolerance: steps that promise less than this fraction of the cost count as converged.
    caution: multiplies the inferred penalty. Noisy data likes more, and an ensemble less.
    """
    return LevenbergMarquardt(damping, tolerance, caution, regularise, scaled)


class _WeightSystem:
    """The normal equations, weights × weights."""

    def __init__(self, residuals: jax.Array, jacobian: Jacobian, weights: int) -> None:
        # In strips, which stay in cache and skip the upper triangle: Cholesky does not read it.
        width = max(64, 32 * -(-weights // 128))
        strips = jax.lax.optimization_barrier([jacobian(slice(at, at + width)) for at in range(0, weights, width)])
        self.gradient = jnp.concatenate([strip @ residuals for strip in strips])
        self.curvature = jnp.block(
            [
                [jnp.inner(a, b) if j <= i else jnp.zeros((len(a), len(b)), a.dtype) for j, b in enumerate(strips)]
                for i, a in enumerate(strips)
            ]
        )

    def solve(self, diagonal: jax.Array, pull: jax.Array) -> jax.Array:
        """The change for which (J Jᵀ + diagonal) change = -(J r + pull)."""
        return -cho_solve((_factor(self.curvature, diagonal), True), self.gradient + pull)

    def determined(self, penalty: jax.Array) -> jax.Array:
        """How far the data, rather than the penalty, determine each weight: from 0 to 1."""
        return 1 - penalty * jnp.sum(_inverse(_factor(self.curvature, penalty)) ** 2, axis=0)


class _RowSystem:
    """The same answers from the rows × rows system, which is the smaller when there are more weights than rows."""

    def __init__(self, residuals: jax.Array, jacobian: Jacobian, weights: int) -> None:
        self.residuals, self.jacobian = residuals, jacobian(slice(weights))
        self.gradient = self.jacobian @ residuals

    def solve(self, diagonal: jax.Array, pull: jax.Array) -> jax.Array:
        root, whitened, factor = self._whiten(diagonal)
        drift = pull * root
        return -root * (drift + whitened @ cho_solve((factor, True), self.residuals - drift @ whitened))

    def determined(self, penalty: jax.Array) -> jax.Array:
        _, whitened, factor = self._whiten(penalty)
        return jnp.sum((whitened @ _inverse(factor).T) ** 2, axis=1)

    def _whiten(self, diagonal: jax.Array) -> tuple[jax.Array, jax.Array, jax.Array]:
        root = jax.lax.rsqrt(diagonal)
        whitened = self.jacobian * root[:, None]
        return root, whitened, _factor(whitened.T @ whitened, jnp.ones_like(whitened[0]))


def _factor(matrix: jax.Array, diagonal: jax.Array) -> jax.Array:
    return jax.lax.linalg.cholesky(matrix + jnp.diag(diagonal), symmetrize_input=False)


def _inverse(factor: jax.Array) -> jax.Array:
    return solve_triangular(factor, jnp.eye(len(factor), dtype=factor.dtype), lower=True)
