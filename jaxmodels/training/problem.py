"""What a trainer sees: a loss, and residuals, as functions of parameters."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax.flatten_util import ravel_pytree
from jaxtyping import Float, Scalar

from jaxmodels.nets.modules import PyTree
from jaxmodels.nets.network import Jacobian


class Slope(NamedTuple):
    """What one step of descent needs to know of some parameters."""

    loss: Scalar
    gradient: PyTree  # by their trainable part
    with_trainable: Callable[[PyTree], PyTree]  # the parameters after the step, given that part's new values


class Bounds(NamedTuple):
    """On the flat weights. Either end may be infinite."""

    low: Float[jax.Array, " weights"]
    high: Float[jax.Array, " weights"]


class Problem:
    """Least squares over any pytree of parameters shaped like `template`."""

    is_stochastic = False  # whether the loss in training is a matter of luck
    bounds: Bounds | None = None

    def __init__(
        self, residuals: Callable[[PyTree], jax.Array], template: PyTree, bounds: Bounds | None = None
    ) -> None:
        self._residuals = residuals
        self._template = template
        self.bounds = bounds

    def residuals(self, params: PyTree) -> Float[jax.Array, " residuals"]:
        return jnp.ravel(self._residuals(params))

    def count(self, residuals: jax.Array) -> jax.Array | int:
        """How many of the residuals are real."""
        return residuals.size

    def loss(self, params: PyTree) -> Scalar:
        """The mean squared residual."""
        residuals = self.residuals(params)
        return jnp.sum(residuals**2) / self.count(residuals)

    def trainable(self, params: PyTree) -> PyTree:
        """The part that an optimiser moves."""
        return params

    def slope(self, params: PyTree) -> Slope:
        loss, gradient = jax.value_and_grad(self.loss)(params)
        return Slope(loss, gradient, with_trainable=lambda moved: moved)

    def as_least_squares(self, params: PyTree) -> "Problem":
        """A problem whose sum of squares has the same slope as this one's loss, at these parameters."""
        return self

    def flatten(self, params: PyTree) -> Float[jax.Array, " weights"]:
        return ravel_pytree(params)[0]

    def unflatten(self, weights: Float[jax.Array, " weights"]) -> PyTree:
        return unflatten_like(self._template, weights)

    def linearise(self, weights: Float[jax.Array, " weights"]) -> tuple[Float[jax.Array, " residuals"], Jacobian]:
        """The residuals and their Jacobian."""
        residuals, push_forward = jax.linearize(lambda w: self.residuals(self.unflatten(w)), weights)
        jacobian = jax.vmap(push_forward)(jnp.eye(weights.size, dtype=weights.dtype))
        return residuals, lambda part: jacobian[part]

    def membership(self, weights: Float[jax.Array, " weights"]) -> Float[jax.Array, "groups weights"]:
        """1 where a weight is in a group that shares a penalty. Padding is in none."""
        return jnp.ones((1, weights.size), weights.dtype)

    def confine(self, change: PyTree) -> PyTree:
        """A gradient or an update without the parts that would move padding."""
        return change

    def within_bounds(self, params: PyTree) -> PyTree:
        return self.unflatten(jnp.clip(self.flatten(params), *self.bounds)) if self.bounds else params


def unflatten_like(template: PyTree, weights: Float[jax.Array, " weights"]) -> PyTree:
    """The template needs only shapes and types. Its floats take the precision of `weights`."""

    def zeros(leaf: jax.Array) -> jax.Array:
        return jnp.zeros(leaf.shape, weights.dtype if jnp.issubdtype(leaf.dtype, jnp.floating) else leaf.dtype)

    flat, unravel = ravel_pytree(jax.tree.map(zeros, template))
    return unravel(weights[: flat.size])
