"""What a trainer sees: residuals as a function of parameters."""

import copy
from collections.abc import Callable
from typing import Any, NamedTuple, Self, TypeAlias, cast

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jax.flatten_util import ravel_pytree

from jaxmodels.arrays import NumpyOrJax
from jaxmodels.nets import network
from jaxmodels.nets.network import Blocks, Jacobian
from jaxmodels.nets.wiring import Frame, Wiring

PyTree: TypeAlias = Any  # arrays nested as a user's module, curve or optimiser pleases
LEAST_COUNT = 1e-9  # so that the loss is 0, not NaN, when every row has weight 0


class WeightedRows(NamedTuple):
    """Data with rows last. Padding, and rows of other folds, have weight 0."""

    x: NumpyOrJax  # (inputs, rows)
    y: NumpyOrJax  # (outputs, rows)
    weight: NumpyOrJax  # (rows,)

    def take(self, chosen: jax.Array) -> "WeightedRows":
        return WeightedRows(self.x[:, chosen], self.y[:, chosen], self.weight[chosen])


class Problem:
    """Least squares over any pytree of parameters shaped like `template`."""

    def __init__(self, residuals: Callable[[PyTree], jax.Array], template: PyTree) -> None:
        self._residuals = residuals
        self._template = template

    def residuals(self, params: PyTree) -> jax.Array:
        return jnp.ravel(self._residuals(params))

    def count(self, residuals: jax.Array) -> jax.Array | int:
        """How many of the residuals are real."""
        return residuals.size

    def loss(self, params: PyTree) -> jax.Array:
        """The mean squared residual."""
        residuals = self.residuals(params)
        return jnp.sum(residuals**2) / self.count(residuals)

    def loss_and_gradient(self, params: PyTree) -> tuple[jax.Array, PyTree]:
        return jax.value_and_grad(self.loss)(params)

    def flatten(self, params: PyTree) -> jax.Array:
        return ravel_pytree(params)[0]

    def unflatten(self, weights: jax.Array) -> PyTree:
        zeros = jax.tree.map(lambda leaf: jnp.zeros(jnp.shape(leaf), weights.dtype), self._template)
        _, unravel = ravel_pytree(zeros)
        return unravel(weights)

    def linearise(self, weights: jax.Array) -> tuple[jax.Array, Jacobian]:
        """The residuals and their Jacobian."""
        residuals, push_forward = jax.linearize(lambda w: self.residuals(self.unflatten(w)), weights)
        jacobian = jax.vmap(push_forward)(jnp.eye(weights.size, dtype=weights.dtype))
        return residuals, lambda part: jacobian[part]

    def membership(self, weights: jax.Array) -> jax.Array:
        """(groups, weights): 1 where a weight is in a group that shares a penalty. Padding is in none."""
        return jnp.ones((1, weights.size), weights.dtype)

    def confine(self, change: PyTree) -> PyTree:
        """A gradient or an update without the parts that would move padding."""
        return change


class Regression(Problem):
    """A model to be fitted to weighted rows."""

    rows: WeightedRows

    def predict(self, params: PyTree) -> jax.Array:
        """(outputs, rows)"""
        raise NotImplementedError

    def on(self, rows: WeightedRows) -> Self:
        """The same model on other rows."""
        other = copy.copy(self)
        other.rows = rows
        return other

    def residuals(self, params: PyTree) -> jax.Array:
        return self._weighted_errors(self.predict(params))

    def count(self, residuals: jax.Array) -> jax.Array | int:
        return jnp.maximum(jnp.sum(self.rows.weight) * len(self.rows.y), LEAST_COUNT)

    def _weighted_errors(self, predicted: jax.Array) -> jax.Array:
        return jnp.ravel((predicted - self.rows.y) * jnp.sqrt(self.rows.weight))


class NetworkRegression(Regression):
    """An architecture in a padded frame."""

    def __init__(self, frame: Frame, wiring: Wiring, rows: WeightedRows) -> None:
        self.frame = frame
        self.wiring = wiring
        self.rows = rows
        self._is_real = jnp.asarray(wiring.sink < frame.padding_sink).astype(rows.x.dtype)
        self._mask = self.unflatten(self._is_real)

    def predict(self, params: Blocks) -> jax.Array:
        return network.forward(self.frame, params, self.wiring, self.rows.x).outputs

    def loss_and_gradient(self, params: Blocks) -> tuple[jax.Array, Blocks]:
        x, y, weight = self.rows

        def loss(params: Blocks) -> jax.Array:
            predicted = network.forward(self.frame, params, self.wiring, x, product=network.training_product).outputs
            return jnp.sum((predicted - y) ** 2 * (weight / self.count(predicted)))

        value, gradient = jax.value_and_grad(loss)(params)
        return value, self.confine(gradient)

    def flatten(self, params: Blocks) -> jax.Array:
        return network.pack(self.frame, self.wiring, params)

    def unflatten(self, weights: jax.Array) -> Blocks:
        return network.unpack(self.frame, self.wiring, weights)

    def linearise(self, weights: jax.Array) -> tuple[jax.Array, Jacobian]:
        scale = jnp.sqrt(self.rows.weight)
        predicted, jacobian = network.linearise(self.frame, self.unflatten(weights), self.wiring, self.rows.x, scale)
        return self._weighted_errors(predicted), jacobian

    def membership(self, weights: jax.Array) -> jax.Array:
        """Groups: the biases, each input's weights, weights between hidden layers, and those into the output."""
        source, sink, _ = self.wiring
        last_input = self.frame.inputs  # the constant and the inputs are numbered as sources
        between_hidden = last_input + 1
        into_output = last_input + 2
        hidden_group = jnp.where(sink >= self.frame.sinks[-1].start, into_output, between_hidden)
        group = jnp.where(source <= last_input, source, hidden_group)
        return (group == np.arange(into_output + 1)[:, None]) * self._is_real

    def confine(self, change: Blocks) -> Blocks:
        return {name: change[name] * self._mask[name] for name in sorted(change)}


class ModuleRegression(Regression):
    """Any Flax module from (rows, inputs) to (rows, outputs) or (rows,)."""

    def __init__(self, module: nn.Module, rows: WeightedRows) -> None:
        self.module = module
        self.rows = rows
        self._template = jax.eval_shape(module.init, jax.random.key(0), rows.x.T)

    def predict(self, params: PyTree) -> jax.Array:
        return self._apply(params, self.rows.x)

    def linearise(self, weights: jax.Array) -> tuple[jax.Array, Jacobian]:
        """Rows are independent, so each is differentiated alone."""

        def predict_row(weights: jax.Array, row: jax.Array) -> jax.Array:
            return self._apply(self.unflatten(weights), row[:, None])[:, 0]

        slopes = jax.vmap(jax.jacrev(predict_row), in_axes=(None, 1), out_axes=2)(weights, self.rows.x)
        slopes = slopes * jnp.sqrt(self.rows.weight)  # (outputs, weights, rows)
        residuals = self.residuals(self.unflatten(weights))
        jacobian = slopes.swapaxes(0, 1).reshape(weights.size, -1)
        return residuals, lambda part: jacobian[part]

    def _apply(self, params: PyTree, x: NumpyOrJax) -> jax.Array:
        predicted = cast(jax.Array, self.module.apply(params, x.T))
        return jnp.reshape(predicted, (x.shape[1], -1)).T
