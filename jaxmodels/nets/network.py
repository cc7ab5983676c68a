"""The forward pass of every architecture, as Flax modules."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from typing import NamedTuple, TypeAlias, cast

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Float

from jaxmodels.arrays import NumpyOrJax
from jaxmodels.nets.architecture import Architecture
from jaxmodels.nets.wiring import Frame, Wiring, exact_frame, starting_spread, wire

Cells: TypeAlias = Float[jax.Array, " cells"]  # a padded network's kernels and biases
Jacobian = Callable[[slice], jax.Array]  # from a range of the flat weights to (weights, residuals)
Product = Callable[[jax.Array, jax.Array], jax.Array]


class Activations(NamedTuple):
    outputs: Float[jax.Array, "outputs rows"]
    layers: list[Float[jax.Array, "_units rows"]]  # the constant and the inputs, then every hidden layer


@jax.custom_vjp
def training_product(kernel: jax.Array, layer: jax.Array) -> jax.Array:
    """`kernel @ layer` with a backward pass in the layouts that XLA's CPU code is three times faster at."""
    return kernel @ layer


def _product_forward(kernel: jax.Array, layer: jax.Array) -> tuple[jax.Array, tuple[jax.Array, jax.Array]]:
    return kernel @ layer, (kernel, layer)


def _product_backward(saved: tuple[jax.Array, jax.Array], slope: jax.Array) -> tuple[jax.Array, jax.Array]:
    kernel, layer = saved
    by_kernel = jnp.inner(slope, layer)
    by_layer = jax.lax.optimization_barrier(kernel.T) @ slope  # or XLA would fold the transpose into the product
    return by_kernel, by_layer


training_product.defvjp(_product_forward, _product_backward)


@jax.custom_jvp
def _transfer(z: jax.Array, gains: jax.Array) -> jax.Array:
    """Its derivative is taken from its value, so that a layer keeps one array for the backward pass, not two."""
    height, steepness, offset, slope, _ = gains
    value: jax.Array = height * jnp.tanh(steepness * z) + offset + slope * z
    return value


@_transfer.defjvp
def _transfer_slope(
    at: tuple[jax.Array, jax.Array], change: tuple[jax.Array, jax.Array]
) -> tuple[jax.Array, jax.Array]:
    z, gains = at
    height, _, offset, slope, bend = gains
    value = _transfer(z, gains)
    centred = value - offset
    return value, change[0] * (slope + bend * (height - centred) * (height + centred))


class PaddedNetwork(nn.Module):
    """Dense layers, each also linked to the output. An architecture is this with the links it lacks held at zero.

    Activations are (units, rows): on a CPU that is twice as fast as the usual (rows, units).
    """

    frame: Frame
    product: Product = jnp.matmul

    def __call__(self, x: jax.Array, gains: jax.Array, nudges: Sequence[jax.Array] = ()) -> Activations:
        """`nudges` are added to each layer's sums, to differentiate by."""
        params = self.variables["params"]
        layers = [x]
        for index in range(len(self.frame.widths)):
            z = self.product(params[f"kernel_{index}"], layers[-1])
            if index:
                z = z + params[f"bias_{index}"]
            if nudges:
                z = z + nudges[index]
            layers.append(nn.relu(z) if self.frame.units == "relu" else _transfer(z, gains))

        z = reduce(jnp.add, (params[f"output_{index}"] @ layer for index, layer in enumerate(layers)))
        if nudges:
            z = z + nudges[-1]
        return Activations(_squashed(self.frame, z), layers)


class Network(nn.Module):
    """One `architecture` as an ordinary Flax module, from (rows, inputs) to (rows, `outputs`), with no padding.

    `name` and `parent` are Flax's own.
    """

    architecture: Architecture
    outputs: int = 1

    @nn.compact
    def __call__(self, x: Float[jax.Array, "rows inputs"]) -> Float[jax.Array, "rows outputs"]:
        inputs = x.shape[-1]
        frame = exact_frame(self.architecture, inputs, self.outputs)
        spread = starting_spread(self.architecture, inputs, self.outputs)
        weights = self.param("weights", lambda key: jax.random.normal(key, spread.shape) * spread)
        wiring = wire(self.architecture, inputs, frame)
        return forward(frame, unpack(wiring, weights), wiring, as_sources(frame, x.T)).outputs.T


def as_sources(frame: Frame, x: Float[NumpyOrJax, "*folds inputs rows"]) -> Float[NumpyOrJax, "*folds sources rows"]:
    """What the functions below take: the constant 1, the inputs, and zeros for any more that the frame has."""
    xp = x.__array_namespace__()
    *folds, inputs, rows = x.shape
    parts = [xp.ones((*folds, 1, rows), x.dtype), x, xp.zeros((*folds, frame.inputs - inputs, rows), x.dtype)]
    sources: NumpyOrJax = xp.concat(parts, axis=-2)
    return sources


def forward(
    frame: Frame,
    cells: Cells,
    wiring: Wiring,
    x: Float[NumpyOrJax, "sources rows"],
    nudges: Sequence[jax.Array] = (),
    product: Product = jnp.matmul,
) -> Activations:
    """Apply the padded network."""
    module = PaddedNetwork(frame, product, parent=None)
    return cast(Activations, module.apply({"params": _as_blocks(frame, cells)}, x, wiring.gains, nudges))


def outputs(
    frame: Frame, cells: Cells, wiring: Wiring, x: Float[NumpyOrJax, "sources rows"], product: Product = jnp.matmul
) -> Float[jax.Array, "outputs rows"]:
    """Those of `forward`. A linear network is first multiplied out, so that no hidden unit meets the rows."""
    if frame.units != "linear":
        return forward(frame, cells, wiring, x, product=product).outputs
    params = _as_blocks(frame, cells)
    depth = len(frame.widths)
    slopes, intercept = params[f"output_{depth}"], jnp.zeros((), cells.dtype)
    for index in reversed(range(depth)):
        if index:
            intercept = intercept + slopes @ params[f"bias_{index}"]
        slopes = slopes @ params[f"kernel_{index}"] + params[f"output_{index}"]
    return _squashed(frame, slopes @ x + intercept)


def unpack(wiring: Wiring, weights: Float[jax.Array, " slots"]) -> Cells:
    """Flat weights in their cells, with zero in all others."""
    return weights.at[wiring.slot].get(mode="fill", fill_value=0)


def pack(wiring: Wiring, cells: Cells) -> Float[jax.Array, " slots"]:
    """The inverse of `unpack`; padding comes back as zero."""
    return cells.at[wiring.cell].get(mode="fill", fill_value=0)


def linearise(
    frame: Frame,
    cells: Cells,
    wiring: Wiring,
    x: Float[NumpyOrJax, "sources rows"],
    scale: Float[jax.Array, "#outputs rows"],
) -> tuple[Float[jax.Array, "outputs rows"], Jacobian]:
    """The outputs, and the derivative of outputs × `scale` by the flat weights.

    Rows are independent, so one backward pass per output gives every row's slope at every sink. A weight's
    derivative is that slope times its source's activation.
    """

    def nudged(nudges: list[jax.Array]) -> tuple[jax.Array, list[jax.Array]]:
        return forward(frame, cells, wiring, x, nudges, training_product)

    rows = x.shape[1]
    no_nudges = [jnp.zeros((units, rows), x.dtype) for units in (*frame.widths, frame.outputs)]
    predicted, pull_back, layers = jax.vjp(nudged, no_nudges, has_aux=True)
    at_padding_sink = jnp.zeros((1, rows), x.dtype)
    slopes = []  # for each output, (sinks, rows)
    for one_output in jnp.eye(frame.outputs, dtype=x.dtype)[:, :, None] * scale:
        (at_real_sinks,) = pull_back(one_output)
        slopes.append(jnp.concatenate([*at_real_sinks, at_padding_sink]))
    activations = jnp.concatenate(layers)
    # Fused into the gathers, the backward pass would be redone for every weight.
    slopes, activations = jax.lax.optimization_barrier((slopes, activations))

    def jacobian(part: slice) -> jax.Array:
        return jnp.hstack([slope[wiring.sink[part]] * activations[wiring.source[part]] for slope in slopes])

    return predicted, jacobian


def _as_blocks(frame: Frame, cells: Cells) -> dict[str, jax.Array]:
    parts = jax.lax.split(cells, [block.size for block in frame.blocks.values()])
    return {name: part.reshape(block.shape) for (name, block), part in zip(frame.blocks.items(), parts, strict=True)}


def _squashed(frame: Frame, z: jax.Array) -> jax.Array:
    return nn.sigmoid(z) if frame.sigmoid_output else z
