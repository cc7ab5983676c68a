"""Levenberg-Marquardt, with optional Bayesian regularisation (MacKay, 1992; Foresee and Hagan, 1997).

It minimises |r|² + Σ penalty·w². An iteration tries one step, and Nielsen's rule then moves the damping.
Under a robust loss, each iteration first weighs the residuals anew. Under bounds, a weight that presses on one
sits the step out, and the others stop at theirs.
"""

import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax.scipy.linalg import cho_solve, solve_triangular
from jax.typing import ArrayLike
from jaxtyping import Float

from jaxmodels.arrays import round_up
from jaxmodels.nets.modules import PyTree
from jaxmodels.nets.network import Jacobian
from jaxmodels.training.gradient import Setting, as_setting
from jaxmodels.training.loop import EpochResult
from jaxmodels.training.problem import Problem

FIRST_PENALTY = 0.03  # mild, for standardised data
PENALTY_RANGE = (1e-9, 1e6)  # the row system divides by the penalty, and an idle input's would grow without end
FREE_ITERATIONS = 10  # judged before it has learned anything, a network is penalised into a constant
REGULARISE_EVERY = 3  # each time costs another factorisation
POOLING = 1.0  # imagined weights that draw each group's penalty towards the common one
CALM_STEPS = 2 * REGULARISE_EVERY  # this many negligible steps in a row is convergence
ROUNDING_EPSILONS = 4  # a gain within this many of the cost is rounding error, whatever the tolerance
IMMOVABLE = 0.75  # a weight stays still when damped by the largest number to this power

# Nielsen's rule: a good step divides the damping by up to 3, and failures in a row multiply it by 2, 4, 8 and so on.
FASTEST_EASING = 1 / 3
FIRST_GROWTH = 2
MOST_GROWTH = 64

# The Jacobian is multiplied in strips of weights, which stay in the processor's cache.
STRIPS = 4
STRIP_MULTIPLE = 32
NARROWEST_STRIP = 64


class State(NamedTuple):
    damping: jax.Array
    growth: jax.Array  # the damping's multiplier after the next failed step
    scale: Float[jax.Array, " weights"]  # each weight's share of the damping
    penalty: Float[jax.Array, " weights"]
    effective_weights: jax.Array
    calm_steps: jax.Array


class _Attempt(NamedTuple):
    """A step that has been tried. An error is a sum of squares, and a cost includes the penalty."""

    system: "_WeightSystem | _RowSystem"
    weights: jax.Array
    error_before: jax.Array
    error_after: jax.Array
    cost_before: jax.Array
    gain: jax.Array  # the fall in cost
    promised: jax.Array  # the fall that the linearised problem predicts
    accepted: jax.Array


class LevenbergMarquardt(struct.PyTreeNode):
    """See `levenberg_marquardt`."""

    damping: ArrayLike
    tolerance: ArrayLike
    caution: ArrayLike
    regularise: bool = struct.field(pytree_node=False)
    scaled: bool = struct.field(pytree_node=False)

    @property
    def second_order(self) -> bool:
        return True

    def init(self, problem: Problem, params: PyTree) -> State:
        weights = problem.flatten(params)
        one = jnp.ones((), weights.dtype)
        ones = jnp.ones_like(weights)
        almost_zero = np.finfo(weights.dtype).tiny ** 0.5  # a scale only ever grows
        return State(
            scale=ones * (almost_zero if self.scaled else 1),
            penalty=ones * (FIRST_PENALTY if self.regularise else 0),
            damping=one * self.damping,
            growth=FIRST_GROWTH * one,
            effective_weights=one * jnp.nan,
            calm_steps=jnp.int32(0),
        )

    def step(self, problem: Problem, params: PyTree, state: State, epoch: jax.Array) -> EpochResult:
        weights = problem.flatten(params)
        squares = problem.as_least_squares(params)
        residuals, jacobian = squares.linearise(weights)
        if self.scaled:
            own_curvature = jnp.sum(jacobian(slice(None)) ** 2, axis=1)
            state = state._replace(scale=jnp.maximum(state.scale, own_curvature))
        attempt = _try_step(squares, weights, residuals, jacobian, state)
        state = self._adapt(state, attempt)
        weights = jnp.where(attempt.accepted, attempt.weights, weights)
        count = problem.count(residuals)
        if self.regularise:
            error = jnp.where(attempt.accepted, attempt.error_after, attempt.error_before)

            def reweigh() -> State:
                determined = attempt.system.determined(state.penalty)
                return self._reweigh(state, determined, problem.membership(weights), weights, error, count)

            is_due = (epoch % REGULARISE_EVERY == REGULARISE_EVERY - 1) & (epoch >= FREE_ITERATIONS)
            state = jax.lax.cond(is_due, reweigh, lambda: state)
        return EpochResult(
            converged=state.calm_steps >= CALM_STEPS,
            params=problem.unflatten(weights),
            state=state,
            loss=attempt.error_before / count if squares is problem else problem.loss(params),
            effective_weights=state.effective_weights,
        )

    def _adapt(self, state: State, attempt: _Attempt) -> State:
        """Move the damping by Nielsen's rule, and count the steps in a row that promised next to nothing."""
        accepted, promised = attempt.accepted, attempt.promised
        agreement = jnp.where(accepted, attempt.gain, 0) / jnp.where(accepted & (promised > 0), promised, 1)
        easing = jnp.maximum(FASTEST_EASING, 1 - (2 * agreement - 1) ** 3)
        damping = state.damping * jnp.where(accepted, easing, state.growth)
        limits = np.finfo(attempt.weights.dtype)
        tolerance = jnp.maximum(self.tolerance, ROUNDING_EPSILONS * limits.eps)
        negligible = tolerance * attempt.cost_before + limits.tiny
        return state._replace(
            damping=jnp.clip(damping, limits.eps**2, limits.eps**-2),
            growth=jnp.where(accepted, FIRST_GROWTH, jnp.minimum(2 * state.growth, MOST_GROWTH)),
            calm_steps=jnp.where(jnp.abs(promised) <= negligible, state.calm_steps + 1, 0),
        )

    def _reweigh(
        self,
        state: State,
        determined: jax.Array,
        groups: jax.Array,
        weights: jax.Array,
        error: jax.Array,
        count: jax.Array | int,
    ) -> State:
        """Each group's penalty becomes the noise variance over the variance of its well-determined weights."""
        effective = groups @ jnp.clip(determined, 0, 1)
        squared_size = groups @ weights**2
        total = jnp.sum(effective)
        # The generalised cross-validation error. MacKay's error/(N - γ) lets a large network sink into interpolation.
        noise = self.caution * error * count / jnp.maximum(count - total, 1) ** 2
        common_variance = jnp.sum(squared_size) / total
        variance = (squared_size + POOLING * common_variance) / (effective + POOLING)
        real_penalty = jnp.clip(noise / variance, *PENALTY_RANGE) @ groups
        padding_penalty = 1 - jnp.sum(groups, axis=0)  # keeps the system solvable
        penalty = real_penalty + padding_penalty
        usable = jnp.all(jnp.isfinite(penalty))  # in float32 this factorisation sometimes fails
        return state._replace(
            penalty=jnp.where(usable, penalty, state.penalty),
            effective_weights=jnp.where(usable, total, state.effective_weights),
        )


def levenberg_marquardt(
    *,
    regularise: bool = True,
    scaled: bool = False,
    damping: Setting = 1.0,
    tolerance: Setting = 1e-6,
    caution: Setting = 1.5,
) -> LevenbergMarquardt:
    """The trainer of choice for up to about a thousand weights.

    regularise: penalise large weights, by amounts inferred from the data for each input and layer.
    scaled: damp each parameter by its own curvature (Marquardt), for parameters with different units.
    damping: its first value.
    tolerance: steps that promise less than this fraction of the cost count as converged.
    caution: multiplies the inferred penalty. Noisy data likes more, and an ensemble less.
    """
    return LevenbergMarquardt(as_setting(damping), as_setting(tolerance), as_setting(caution), regularise, scaled)


def _try_step(problem: Problem, weights: jax.Array, residuals: jax.Array, jacobian: Jacobian, state: State) -> _Attempt:
    pull = state.penalty * weights  # of the penalty, towards zero
    smaller_system = _WeightSystem if len(weights) <= len(residuals) else _RowSystem
    system = smaller_system(residuals, jacobian, len(weights))
    diagonal = state.penalty + state.damping * state.scale
    if problem.bounds:
        is_pressing = jnp.where(
            system.gradient + pull > 0, weights <= problem.bounds.low, weights >= problem.bounds.high
        )
        diagonal = jnp.where(is_pressing, np.finfo(weights.dtype).max ** IMMOVABLE, diagonal)
    change = system.solve(diagonal, pull)

    moved = jnp.clip(weights + change, *problem.bounds) if problem.bounds else weights + change
    error_before = jnp.sum(residuals**2)
    error_after = jnp.sum(problem.residuals(problem.unflatten(moved)) ** 2)
    cost_before = error_before + pull @ weights
    gain = cost_before - error_after - (state.penalty * moved) @ moved
    promised = change @ (state.damping * state.scale * change - system.gradient - pull)
    accepted = gain > 0  # false too when the factorisation failed
    return _Attempt(system, moved, error_before, error_after, cost_before, gain, promised, accepted)


class _WeightSystem:
    """The normal equations, weights × weights."""

    def __init__(self, residuals: jax.Array, jacobian: Jacobian, weights: int) -> None:
        width = max(NARROWEST_STRIP, round_up(math.ceil(weights / STRIPS), STRIP_MULTIPLE))
        strips = [jacobian(slice(first, first + width)) for first in range(0, weights, width)]
        strips = jax.lax.optimization_barrier(strips)
        self.gradient = jnp.concatenate([strip @ residuals for strip in strips])

        def block(row: int, column: int) -> jax.Array:
            if column > row:  # Cholesky does not read the upper triangle
                return jnp.zeros((len(strips[row]), len(strips[column])), strips[row].dtype)
            return jnp.inner(strips[row], strips[column])

        places = range(len(strips))
        self.curvature = jnp.block([[block(row, column) for column in places] for row in places])

    def solve(self, diagonal: jax.Array, pull: jax.Array) -> jax.Array:
        """The change for which (J Jᵀ + diagonal) change = -(J r + pull)."""
        return -_solve(_factor(self.curvature, diagonal), self.gradient + pull)

    def determined(self, penalty: jax.Array) -> jax.Array:
        """How far the data, rather than the penalty, determine each weight: from 0 to 1."""
        inverse_diagonal = jnp.sum(_inverse(_factor(self.curvature, penalty)) ** 2, axis=0)
        return 1 - penalty * inverse_diagonal


class _RowSystem:
    """The same answers from the rows × rows system, which is the smaller when there are more weights than rows."""

    def __init__(self, residuals: jax.Array, jacobian: Jacobian, weights: int) -> None:
        self.residuals = residuals
        self.jacobian = jacobian(slice(weights))
        self.gradient = self.jacobian @ residuals

    def solve(self, diagonal: jax.Array, pull: jax.Array) -> jax.Array:
        root, whitened, factor = self._whiten(diagonal)
        drift = pull * root
        return -root * (drift + whitened @ _solve(factor, self.residuals - drift @ whitened))

    def determined(self, penalty: jax.Array) -> jax.Array:
        _, whitened, factor = self._whiten(penalty)
        return jnp.sum((whitened @ _inverse(factor).T) ** 2, axis=1)

    def _whiten(self, diagonal: jax.Array) -> tuple[jax.Array, jax.Array, jax.Array]:
        """1/√diagonal, the Jacobian times that, and the factor that Woodbury's identity needs."""
        root = jax.lax.rsqrt(diagonal)
        whitened = self.jacobian * root[:, None]
        return root, whitened, _factor(whitened.T @ whitened, jnp.ones_like(whitened[0]))


def _factor(matrix: jax.Array, diagonal: jax.Array) -> jax.Array:
    """The lower Cholesky factor of their sum."""
    return jax.lax.linalg.cholesky(matrix + jnp.diag(diagonal), symmetrize_input=False)


def _solve(factor: jax.Array, right_side: jax.Array) -> jax.Array:
    is_lower = True
    return cho_solve((factor, is_lower), right_side)


def _inverse(factor: jax.Array) -> jax.Array:
    return solve_triangular(factor, jnp.eye(len(factor), dtype=factor.dtype), lower=True)
