"""The forward pass of every architecture, as Flax modules."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, cast

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax.typing import DTypeLike

from jaxmodels.arrays import NumpyOrJax
from jaxmodels.nets.architecture import Architecture
from jaxmodels.nets.wiring import CONSTANT_SOURCE, Frame, Wiring, exact_frame, starting_spread, wire

Blocks = dict[str, jax.Array]  # a padded network's kernels and biases, by name
Jacobian = Callable[[slice], jax.Array]  # from a range of the flat weights to (weights, residuals)
Product = Callable[[jax.Array, jax.Array], jax.Array]


class Activations(NamedTuple):
    """Each (units, rows)."""

    outputs: jax.Array
    layers: list[jax.Array]  # the inputs, then every hidden layer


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


class PaddedNetwork(nn.Module):
    """Dense layers, each also linked to the output. An architecture is this with the links it lacks held at zero.

    Activations are (units, rows): on a CPU that is twice as fast as the usual (rows, units).
    """

    frame: Frame
    product: Product = jnp.matmul

    def __call__(self, x: jax.Array, gains: jax.Array, nudges: Sequence[jax.Array] = ()) -> Activations:
        """`nudges` are added to each layer's sums, to differentiate by."""
        params = self.variables["params"]
        height, steepness, offset, slope = gains
        layers = [x]
        for index in range(len(self.frame.widths)):
            z = self.product(params[f"kernel_{index}"], layers[-1]) + params[f"bias_{index}"]
            if nudges:
                z = z + nudges[index]
            if self.frame.relu:
                layers.append(nn.relu(z))
            else:
                layers.append(height * jnp.tanh(steepness * z) + offset + slope * z)

        z = params["output_bias"]
        for index, layer in enumerate(layers):
            z = z + params[f"output_{index}"] @ layer
        if nudges:
            z = z + nudges[-1]
        return Activations(nn.sigmoid(z) if self.frame.sigmoid_output else z, layers)


class Network(nn.Module):
    """One architecture as an ordinary Flax module, from (rows, inputs) to (rows, outputs), with no padding."""

    architecture: Architecture
    outputs: int = 1

    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        inputs = x.shape[-1]
        frame = exact_frame(self.architecture, inputs, self.outputs)
        spread = starting_spread(self.architecture, inputs, self.outputs)
        weights = self.param("weights", lambda key: jax.random.normal(key, spread.shape) * spread)
        wiring = wire(self.architecture, inputs, frame)
        return forward(frame, unpack(frame, wiring, weights), wiring, x.T).outputs.T


def forward(
    frame: Frame,
    params: Blocks,
    wiring: Wiring,
    x: NumpyOrJax,
    nudges: Sequence[jax.Array] = (),
    product: Product = jnp.matmul,
) -> Activations:
    """Apply the padded network to `x`, (inputs, rows)."""
    padded_x = jnp.pad(x, ((0, frame.inputs - len(x)), (0, 0)))
    module = PaddedNetwork(frame, product, parent=None)
    return cast(Activations, module.apply({"params": params}, padded_x, wiring.gains, nudges))


def unpack(frame: Frame, wiring: Wiring, weights: jax.Array) -> Blocks:
    """Flat weights as the padded network's parameters."""
    matrix = _blank(frame, weights.dtype).at[wiring.sink, wiring.source].set(weights)
    return {name: matrix[block] for name, block in _blocks(frame).items()}


def pack(frame: Frame, wiring: Wiring, params: Blocks) -> jax.Array:
    """The inverse of `unpack`; padding comes back as zero."""
    matrix = _blank(frame, params["output_bias"].dtype)
    for name, block in _blocks(frame).items():
        matrix = matrix.at[block].set(params[name])
    return matrix[wiring.sink, wiring.source]


def linearise(
    frame: Frame, params: Blocks, wiring: Wiring, x: NumpyOrJax, row_scale: jax.Array
) -> tuple[jax.Array, Jacobian]:
    """The outputs, and the derivative of outputs × `row_scale` by the flat weights.

    Rows are independent, so one backward pass per output gives every row's slope at every sink. A weight's
    derivative is that slope times its source's activation.
    """

    def nudged(nudges: list[jax.Array]) -> tuple[jax.Array, list[jax.Array]]:
        return forward(frame, params, wiring, x, nudges, training_product)

    rows = x.shape[1]
    no_nudges = [jnp.zeros((units, rows), x.dtype) for units in (*frame.widths, frame.outputs)]
    outputs, pull_back, layers = jax.vjp(nudged, no_nudges, has_aux=True)
    constant = jnp.ones((1, rows), x.dtype)
    slopes = []  # for each output, (sinks, rows)
    for one_output in jnp.eye(frame.outputs, dtype=x.dtype)[:, :, None] * row_scale:
        (at_real_sinks,) = pull_back(one_output)
        at_padding_sink = 0 * constant
        slopes.append(jnp.concatenate([*at_real_sinks, at_padding_sink]))
    activations = jnp.concatenate([constant, *layers])
    # Fused into the gathers, the backward pass would be redone for every weight.
    slopes, activations = jax.lax.optimization_barrier((slopes, activations))

    def jacobian(part: slice) -> jax.Array:
        return jnp.hstack([slope[wiring.sink[part]] * activations[wiring.source[part]] for slope in slopes])

    return outputs, jacobian


def _blank(frame: Frame, dtype: DTypeLike) -> jax.Array:
    return jnp.zeros((frame.padding_sink + 1, frame.sources[-1].stop), dtype)


def _blocks(frame: Frame) -> dict[str, tuple[slice, slice]]:
    """Each parameter's place in the (sinks, sources) matrix."""
    *hidden, output = frame.sinks
    constant = slice(CONSTANT_SOURCE, CONSTANT_SOURCE + 1)
    blocks = {"output_bias": (output, constant)}
    for index, source in enumerate(frame.sources):
        blocks[f"output_{index}"] = (output, source)
    for index, sink in enumerate(hidden):
        blocks[f"kernel_{index}"] = (sink, frame.sources[index])
        blocks[f"bias_{index}"] = (sink, constant)
    return blocks
