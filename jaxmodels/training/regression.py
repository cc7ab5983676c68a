"""Fitting a network or a user's module to weighted rows, under any loss."""

from __future__ import annotations

import copy
from collections.abc import Callable
from typing import NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Float, Int, PRNGKeyArray, Scalar

from jaxmodels.arrays import NumpyOrJax, SameArray
from jaxmodels.nets import network
from jaxmodels.nets.modules import Adapter, PyTree, Variables
from jaxmodels.nets.network import Cells, Jacobian
from jaxmodels.nets.wiring import CONSTANT_SOURCE, Frame, Wiring
from jaxmodels.training.problem import Bounds, Problem, Slope, unflatten_like

Loss = Callable[[jax.Array, jax.Array], jax.Array]  # of (rows, outputs) predictions and targets, for each entry or row
LEAST_COUNT = 1e-9  # so that the loss is 0, not NaN, when every row has weight 0
LEAST_ERROR = 1e-3  # of standardised targets; under the absolute loss, an exact fit would weigh infinitely


class WeightedRows(NamedTuple):
    """Data with rows last. Padding, and rows of other folds, have weight 0."""

    x: Float[NumpyOrJax, "*folds inputs rows"]
    y: Float[NumpyOrJax, "*folds outputs rows"]
    weight: Float[NumpyOrJax, "*folds rows"]

    def take(self, chosen: Int[jax.Array, " chosen"]) -> WeightedRows:
        return WeightedRows(self.x[:, chosen], self.y[:, chosen], self.weight[chosen])

    def of_fold(self, fold: Int[NumpyOrJax, ""]) -> WeightedRows:
        """Each part may have an axis of folds, or be common to them all."""
        parts = zip(self, (2, 2, 1), strict=True)
        return WeightedRows(*(part[fold] if part.ndim > axes else part for part, axes in parts))

    def in_use(self, order: Int[jax.Array, " rows"], count: int) -> Int[jax.Array, " count"]:
        """The numbers of `count` rows that have weight, in this order, going round again if there are too few."""
        has_weight = self.weight[order] > 0
        (places,) = jnp.nonzero(has_weight, size=len(order))
        return order[places[jnp.arange(count) % jnp.maximum(has_weight.sum(), 1)]]


def as_targets(y: SameArray) -> SameArray:
    """As a caller's loss gets them: (rows, columns), or (rows,) if they are the numbers of classes."""
    targets: SameArray = y[0] if y.dtype.kind == "i" else y.T
    return targets


class Regression(Problem):
    """A model to be fitted to weighted rows."""

    def __init__(self, rows: WeightedRows, own_loss: Loss | None = None, key: PRNGKeyArray | None = None) -> None:
        self.rows = rows
        self._shares = _shares(rows)
        self.own_loss = own_loss  # in place of the squared error
        self.key = key  # for batches and dropout
        self.emphasis: Float[jax.Array, "outputs rows"] | float = 1.0  # multiplies the squared errors

    def predict(self, params: PyTree) -> Float[jax.Array, "outputs rows"]:
        raise NotImplementedError

    def from_vector(self, vector: Float[jax.Array, " numbers"]) -> PyTree:
        """The parameters that `ravel_pytree` makes this vector of."""
        return vector

    def on(self, rows: WeightedRows) -> Self:
        """The same model on other rows."""
        return self._with(rows=rows, _shares=_shares(rows))

    def drawing(self, number: jax.Array) -> Self:
        """With the key for one epoch or batch."""
        assert self.key is not None
        return self._with(key=jax.random.fold_in(self.key, number))

    def residuals(self, params: PyTree) -> Float[jax.Array, " residuals"]:
        return self._weighted_errors(self.predict(params))

    def count(self, residuals: jax.Array) -> jax.Array | int:
        return jnp.maximum(jnp.sum(self.rows.weight) * len(self.rows.y), LEAST_COUNT)

    def loss(self, params: PyTree) -> Scalar:
        return self._mean_loss(self.predict(params))

    def as_least_squares(self, params: PyTree) -> Self:
        """Iteratively reweighted least squares: an error e is weighed by the loss's slope over 2e."""
        if not self.own_loss:
            return self
        y = jnp.asarray(self.rows.y)
        error = self.predict(params) - y
        error = jnp.where(jnp.abs(error) < LEAST_ERROR, jnp.copysign(LEAST_ERROR, error), error)
        slope = jax.grad(lambda predicted: jnp.sum(self._row_losses(predicted)))(y + error)
        return self._with(own_loss=None, emphasis=jnp.maximum(slope * len(y) / (2 * error), 0))

    @property
    def _scale(self) -> Float[jax.Array, "#outputs rows"]:
        return jnp.sqrt(self.rows.weight[None] * self.emphasis)

    def _weighted_errors(self, predicted: Float[jax.Array, "outputs rows"]) -> Float[jax.Array, " residuals"]:
        return jnp.ravel((predicted - self.rows.y) * self._scale)

    def _mean_loss(self, predicted: Float[jax.Array, "outputs rows"]) -> Scalar:
        return self._row_losses(predicted) @ self._shares

    def _row_losses(self, predicted: Float[jax.Array, "outputs rows"]) -> Float[jax.Array, " rows"]:
        y = jnp.asarray(self.rows.y)
        if not self.own_loss:
            return jnp.mean((predicted - y) ** 2, axis=0)
        return self.own_loss(predicted.T, as_targets(y)).reshape(y.shape[1], -1).mean(axis=1)

    def _with(self, **changes: object) -> Self:
        other = copy.copy(self)
        vars(other).update(changes)
        return other


class NetworkRegression(Regression):
    """An architecture in a padded frame. Its rows' x is `network.as_sources`."""

    def __init__(
        self, frame: Frame, wiring: Wiring, rows: WeightedRows, own_loss: Loss | None, key: PRNGKeyArray | None
    ) -> None:
        super().__init__(rows, own_loss, key)
        self.frame = frame
        self.wiring = wiring

    def predict(self, params: Cells) -> Float[jax.Array, "outputs rows"]:
        return network.outputs(self.frame, params, self.wiring, self.rows.x)

    def slope(self, params: Cells) -> Slope:
        def loss(cells: Cells) -> Scalar:
            predicted = network.outputs(self.frame, cells, self.wiring, self.rows.x, network.training_product)
            return self._mean_loss(predicted)

        value, gradient = jax.value_and_grad(loss)(params)
        return Slope(value, self.confine(gradient), with_trainable=lambda moved: moved)

    def flatten(self, params: Cells) -> Float[jax.Array, " slots"]:
        return network.pack(self.wiring, params)

    def unflatten(self, weights: Float[jax.Array, " slots"]) -> Cells:
        return network.unpack(self.wiring, weights)

    def linearise(self, weights: Float[jax.Array, " slots"]) -> tuple[Float[jax.Array, " residuals"], Jacobian]:
        cells = self.unflatten(weights)
        predicted, jacobian = network.linearise(self.frame, cells, self.wiring, self.rows.x, self._scale)
        return self._weighted_errors(predicted), jacobian

    def membership(self, weights: Float[jax.Array, " slots"]) -> Float[jax.Array, "groups slots"]:
        """Groups: the biases, each input's weights, weights between hidden layers, and those into the output."""
        source, sink = self.wiring.source, self.wiring.sink
        last_input = self.frame.inputs  # the constant and the inputs are numbered as sources
        between_hidden = last_input + 1
        into_output = last_input + 2
        hidden_group = jnp.where(sink >= self.frame.sinks[-1].start, into_output, between_hidden)
        group = jnp.where(source <= last_input, source, hidden_group)
        return (group == np.arange(into_output + 1)[:, None]) * (sink < self.frame.padding_sink).astype(weights.dtype)

    def obeying(self, signs: Float[NumpyOrJax, " inputs"]) -> Self:
        """With bounds under which every output rises with an input of sign 1, and falls with one of sign -1.

        Every transfer function rises, so it is enough that no weight from a hidden unit is negative.
        """
        of_sources = jnp.ones(self.frame.sources[-1].stop).at[CONSTANT_SOURCE].set(0)
        of_inputs = jnp.pad(jnp.asarray(signs), (0, self.frame.inputs - len(signs)))
        own = of_sources.at[self.frame.sources[0]].set(of_inputs)[self.wiring.source]
        return self._with(bounds=Bounds(jnp.where(own > 0, 0, -jnp.inf), jnp.where(own < 0, 0, jnp.inf)))

    def from_vector(self, vector: Cells) -> Cells:
        """A weight with the wrong sign is turned round, since at 0 it might never move."""
        return 2 * self.within_bounds(vector) - vector if self.bounds else vector

    def confine(self, change: Cells) -> Cells:
        """Not by a product: where training is differentiated, Adam's root of 0 would spread NaN through that."""
        return jnp.where(self.wiring.slot < self.frame.slots, change, 0)


class ModuleRegression(Regression):
    """Any Flax module from (rows, inputs) to (rows, outputs) or (rows,)."""

    def __init__(self, module: Adapter, rows: WeightedRows, own_loss: Loss | None, key: PRNGKeyArray | None) -> None:
        super().__init__(rows, own_loss, key)
        self.module = module
        self.is_stochastic = module.is_stochastic

    def predict(self, params: Variables) -> Float[jax.Array, "outputs rows"]:
        return _rows_last(self.module.predict(params, jnp.asarray(self.rows.x).T), self.rows.x)

    def from_vector(self, vector: Float[jax.Array, " numbers"]) -> Variables:
        return self.unflatten(vector)

    def trainable(self, params: Variables) -> PyTree:
        return params.trainable

    def slope(self, params: Variables) -> Slope:
        x = jnp.asarray(self.rows.x)
        if self.module.has_statistics:  # rows that are held out must not shape them
            places = jnp.arange(x.shape[1])
            x = jnp.where(self.rows.weight > 0, x, x[:, self.rows.in_use(places, len(places))])

        def loss(trainable: PyTree) -> tuple[Scalar, PyTree]:
            assert self.key is not None
            predicted, statistics = self.module.predict_in_training(params._replace(trainable=trainable), x.T, self.key)
            return self._mean_loss(_rows_last(predicted, x)), statistics

        (value, statistics), gradient = jax.value_and_grad(loss, has_aux=True)(params.trainable)
        return Slope(value, gradient, with_trainable=lambda moved: Variables(moved, statistics))

    def unflatten(self, weights: Float[jax.Array, " weights"]) -> Variables:
        variables: Variables = unflatten_like(self.module.shapes, weights)
        return variables

    def linearise(self, weights: Float[jax.Array, " weights"]) -> tuple[Float[jax.Array, " residuals"], Jacobian]:
        """Rows are independent, so each is differentiated alone."""

        def predict_row(weights: jax.Array, row: jax.Array) -> jax.Array:
            return jnp.ravel(self.module.predict(self.unflatten(weights), row[None]))

        slopes = jax.vmap(jax.jacrev(predict_row), in_axes=(None, 1), out_axes=2)(weights, self.rows.x)
        slopes = slopes * self._scale[:, None]  # (outputs, weights, rows)
        residuals = self.residuals(self.unflatten(weights))
        jacobian = slopes.swapaxes(0, 1).reshape(weights.size, -1)
        return residuals, lambda part: jacobian[part]


def _shares(rows: WeightedRows) -> Float[jax.Array, " rows"]:
    return jnp.asarray(rows.weight) / jnp.maximum(jnp.sum(rows.weight), LEAST_COUNT)


def _rows_last(predicted: jax.Array, x: Float[NumpyOrJax, "inputs rows"]) -> Float[jax.Array, "outputs rows"]:
    return jnp.reshape(predicted, (x.shape[1], -1)).T
