"""What a trainer sees: residuals as a function of parameters."""

from collections.abc import Callable
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jax.flatten_util import ravel_pytree

from jaxmodels.nets import network
from jaxmodels.nets.network import Jacobian, Params
from jaxmodels.nets.wiring import Frame, Wiring


class Rows(NamedTuple):
    """Data with rows last. Padding, and rows of other folds, have weight 0."""

    x: Any  # (inputs, rows)
    y: Any  # (outputs, rows)
    weight: Any  # (rows,)


class Problem:
    """Least squares over any pytree of parameters shaped like `template`."""

    groups = 1  # sets of weights that Bayesian regularisation may treat apart

    def __init__(self, residuals: Callable[[Params], jax.Array], template: Params) -> None:
        self._residuals = residuals
        self._template = template

    def residuals(self, params: Params) -> jax.Array:
        return jnp.ravel(self._residuals(params))

    def count(self, residuals: jax.Array) -> Any:
        """How many of the residuals are real."""
        return residuals.size

    def loss(self, params: Params) -> jax.Array:
        """The mean squared residual."""
        residuals = self.residuals(params)
        return jnp.asarray(jnp.sum(residuals**2) / self.count(residuals))

    def loss_and_gradient(self, params: Params) -> tuple[jax.Array, Params]:
        return jax.value_and_grad(self.loss)(params)

    def flatten(self, params: Params) -> jax.Array:
        return ravel_pytree(params)[0]

    def unflatten(self, weights: jax.Array) -> Params:
        zeros = jax.tree.map(lambda leaf: jnp.zeros(jnp.shape(leaf), weights.dtype), self._template)
        return ravel_pytree(zeros)[1](weights)

    def linearise(self, weights: jax.Array) -> tuple[jax.Array, Jacobian]:
        """The residuals and their Jacobian."""
        residuals, push_forward = jax.linearize(lambda w: self.residuals(self.unflatten(w)), weights)
        return residuals, jax.vmap(push_forward)(jnp.eye(weights.size, dtype=weights.dtype)).__getitem__

    def membership(self, weights: jax.Array) -> jax.Array:
        """(groups, weights): 1 where a weight belongs to a group. Padding belongs to none."""
        return jnp.ones((1, weights.size), weights.dtype)

    def confine(self, change: Params) -> Params:
        """A gradient or an update without the parts that would move padding."""
        return change


class Regression(Problem):
    """A model to be fitted to weighted rows."""

    rows: Rows

    def predict(self, params: Params) -> jax.Array:
        """(outputs, rows)"""
        raise NotImplementedError

    def on(self, rows: Rows) -> "Regression":
        """The same model on other rows."""
        other = object.__new__(type(self))
        vars(other).update(vars(self), rows=rows)
        return other

    def residuals(self, params: Params) -> jax.Array:
        return self._weighted_errors(self.predict(params))

    def count(self, residuals: jax.Array) -> Any:
        return jnp.maximum(jnp.sum(self.rows.weight) * len(self.rows.y), 1e-9)

    def _weighted_errors(self, predicted: jax.Array) -> jax.Array:
        return jnp.ravel((predicted - self.rows.y) * jnp.sqrt(self.rows.weight))


class NetworkRegression(Regression):
    """An architecture in a padded frame."""

    def __init__(self, frame: Frame, wiring: Wiring, rows: Rows) -> None:
        self.frame, self.wiring, self.rows = frame, wiring, rows
        self.groups = frame.inputs + 3
        self._real = (wiring.sink < frame.sinks[-1].stop).astype(rows.x.dtype)
        self._mask = self.unflatten(self._real)

    def predict(self, params: Params) -> jax.Array:
        return network.forward(self.frame, params, self.wiring, self.rows.x)[0]

    def loss_and_gradient(self, params: Params) -> tuple[jax.Array, Params]:
        def loss(params: Params) -> jax.Array:
            predicted, _ = network.forward(self.frame, params, self.wiring, self.rows.x, (), network.training_product)
            return jnp.sum((predicted - self.rows.y) ** 2 * (self.rows.weight / self.count(predicted)))

        value, gradient = jax.value_and_grad(loss)(params)
        return value, self.confine(gradient)

    def flatten(self, params: Params) -> jax.Array:
        return network.pack(self.frame, self.wiring, params)

    def unflatten(self, weights: jax.Array) -> Params:
        return network.unpack(self.frame, self.wiring, weights)

    def linearise(self, weights: jax.Array) -> tuple[jax.Array, Jacobian]:
        scale = jnp.sqrt(self.rows.weight)
        predicted, jacobian = network.linearise(self.frame, self.unflatten(weights), self.wiring, self.rows.x, scale)
        return self._weighted_errors(predicted), jacobian

    def membership(self, weights: jax.Array) -> jax.Array:
        """Groups: the biases, each input's weights, weights between hidden layers, and those into the output."""
        source, sink, _ = self.wiring
        into_output = sink >= self.frame.sinks[-1].start
        group = jnp.where(source <= self.frame.inputs, source, self.frame.inputs + 1 + into_output)
        return jnp.asarray((group == np.arange(self.groups)[:, None]) * self._real)

    def confine(self, change: Params) -> Params:
        return jax.tree.map(jnp.multiply, change, self._mask)


class ModuleRegression(Regression):
    """Any Flax module from (rows, inputs) to (rows, outputs) or (rows,)."""

    def __init__(self, module: nn.Module, rows: Rows) -> None:
        self.module, self.rows = module, rows
        self._template = jax.eval_shape(module.init, jax.random.key(0), rows.x.T)

    def predict(self, params: Params) -> jax.Array:
        return self._apply(params, self.rows.x)

    def linearise(self, weights: jax.Array) -> tuple[jax.Array, Jacobian]:
        slopes = jax.jacrev(lambda w, row: self._apply(self.unflatten(w), row[:, None])[:, 0])
        by_row = jax.vmap(slopes, (None, 1), 2)(weights, self.rows.x) * jnp.sqrt(self.rows.weight)
        return self.residuals(self.unflatten(weights)), by_row.swapaxes(0, 1).reshape(weights.size, -1).__getitem__

    def _apply(self, params: Params, x: jax.Array) -> jax.Array:
        return jnp.reshape(self.module.apply(params, x.T), (x.shape[1], -1)).T  # type: ignore[arg-type]
