"""The steps of `model/steps.py` in JAX, for one row. Derivatives are finite wherever the value is."""

from typing import assert_never

import jax
import jax.numpy as jnp
import numpy as np

from jaxmodels.equations.in_jax import worked_out
from jaxmodels.model import steps

TRANSFERS = {
    "linear": lambda z: z,
    "tanh": jnp.tanh,
    "sigmoid": jax.nn.sigmoid,
    "relu": jax.nn.relu,
    "silu": jax.nn.silu,
}


def through(chain: steps.Chain, x: jax.Array) -> jax.Array:
    """Pass one row through each step in turn."""
    for step in chain:
        x = _apply(step, x)
    return x


def _apply(step: steps.Step, x: jax.Array) -> jax.Array:
    match step:
        case steps.Scale():
            return _scale(step, x)
        case steps.Dense():
            z = TRANSFERS[step.transfer](jnp.dot(step.weights, x) + step.bias)
            return jnp.concatenate([x, z]) if step.carry else z
        case steps.Products():
            return jnp.concatenate([x, x[step.left] * x[step.right]])
        case steps.Trees():
            return _trees(step, x)
        case steps.Kernel():
            return _kernel(step, x)
        case steps.Exp():
            return jnp.exp(jnp.minimum(x, step.ceiling))
        case steps.Clip():
            return jnp.clip(x, step.low, step.high)
        case steps.Piecewise():
            return jax.vmap(jnp.interp)(x, step.knots, step.values)
        case steps.Nearest():
            return _root(_squared_distances(x, step.points).min(keepdims=True))
        case steps.Beyond():
            return _beyond(step, x)
        case steps.Above():
            return (x > step.limit).astype(x.dtype)
        case steps.Arithmetic():
            return jnp.stack([worked_out(each, list(x)) for each in step.results])
        case steps.Join():
            return _side_by_side(step, x)
        case steps.Sum():
            return _side_by_side(step, x).sum(keepdims=True)
        case steps.Blend():
            return jnp.dot(step.weights, _side_by_side(step, x).reshape(len(step.members), -1))
        case steps.Median():
            return jnp.median(_side_by_side(step, x), keepdims=True)
    assert_never(step)


def _side_by_side(step: steps.Nesting, x: jax.Array) -> jax.Array:
    return jnp.concatenate([through(member, x) for member in step.members])


def _scale(step: steps.Scale, x: jax.Array) -> jax.Array:
    x = x[step.columns]
    x = jnp.where(jnp.isnan(x), step.fill, x)
    skewed = step.knee > 0
    if skewed.any():
        x = jnp.where(skewed, jnp.arcsinh(x / np.where(skewed, step.knee, 1)), x)
    # XLA would multiply by a constant's reciprocal, and that last bit can take a row across a tree's threshold.
    spread: jax.Array = jax.lax.optimization_barrier(step.spread)
    return (x - step.centre) / spread


def _trees(step: steps.Trees, x: jax.Array) -> jax.Array:
    feature, threshold, left, right = map(jnp.asarray, (step.feature, step.threshold, step.left, step.right))
    x = jax.lax.stop_gradient(x)

    def descend(_: int, nodes: jax.Array) -> jax.Array:
        return jnp.where(x[feature[nodes]] > threshold[nodes], right[nodes], left[nodes])

    depth = len(step.levels()) - 1
    leaves = jax.lax.fori_loop(0, depth, descend, jnp.asarray(step.roots, left.dtype))
    return jnp.asarray(step.value)[leaves].sum(keepdims=True)


def _beyond(step: steps.Beyond, x: jax.Array) -> jax.Array:
    outside = jnp.maximum(step.low - x, x - step.high)
    in_hole = jnp.minimum(x - step.hole_low, step.hole_high - x)
    return jnp.where(jnp.isnan(x), step.gap, jnp.maximum(jnp.maximum(outside, in_hole), 0))


def _kernel(step: steps.Kernel, x: jax.Array) -> jax.Array:
    squared = _squared_distances(x / step.lengths, step.points)
    likeness = _matern_52(5 * squared) if step.smoothness == "5/2" else _matern_32(3 * squared)
    return jnp.dot(likeness, step.weights)[None]


def _squared_distances(x: jax.Array, points: np.ndarray) -> jax.Array:
    return jnp.square(x - points).sum(axis=1)


def _root(squared: jax.Array) -> jax.Array:
    """A square root whose slope at 0 is 0, not infinite."""
    is_zero = squared == 0
    return jnp.where(is_zero, 0, jnp.sqrt(jnp.where(is_zero, 1, squared)))


# The kernels are smooth at a training point, though the root inside them is not. Giving each its slope in r² keeps
# second derivatives right there.
@jax.custom_jvp
def _matern_52(r_squared: jax.Array) -> jax.Array:
    r = jnp.sqrt(r_squared)
    return (1 + r + r_squared / 3) * jnp.exp(-r)


@jax.custom_jvp
def _matern_32(r_squared: jax.Array) -> jax.Array:
    r = jnp.sqrt(r_squared)
    return (1 + r) * jnp.exp(-r)


_matern_52.defjvps(lambda change, _, r_squared: -change * _matern_32(r_squared) / 6)
_matern_32.defjvps(lambda change, _, r_squared: -change * jnp.exp(-_root(r_squared)) / 2)
