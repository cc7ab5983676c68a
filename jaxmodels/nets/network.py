"""The forward pass of every architecture, as Flax modules."""

from collections.abc import Callable, Sequence
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp

from jaxmodels.nets.architecture import Architecture
from jaxmodels.nets.wiring import Frame, Wiring, exact_frame, starting_spread, wire

Params = Any
Jacobian = Callable[[slice], jax.Array]  # from a range of the flat weights to (weights, residuals)
Product = Callable[[jax.Array, jax.Array], jax.Array]


@jax.custom_vjp
def training_product(kernel: jax.Array, layer: jax.Array) -> jax.Array:
    """`kernel @ layer` with a backward pass in the layouts that XLA's CPU code is three times faster at."""
    return kernel @ layer


training_product.defvjp(
    lambda kernel, layer: (kernel @ layer, (kernel, layer)),
    lambda saved, slope: (jnp.inner(slope, saved[1]), jax.lax.optimization_barrier(saved[0].T) @ slope),
)


class PaddedNetwork(nn.Module):
    """Dense layers, each also linked to the output. An architecture is this with the links it lacks held at zero.

    Activations are (units, rows): on a CPU that is twice as fast as the usual (rows, units).
    """

    frame: Frame
    product: Product = jnp.matmul

    def __call__(
        self, x: jax.Array, gains: jax.Array, nudges: Sequence[jax.Array] = ()
    ) -> tuple[jax.Array, list[jax.Array]]:
        """The outputs and every layer's activations. `nudges` are added to each layer's sums, to differentiate by."""
        params = self.variables["params"]
        a, b, c, d = gains
        layers = [x]
        for index in range(len(self.frame.widths)):
            z = self.product(params[f"kernel_{index}"], layers[-1]) + params[f"bias_{index}"]
            z = z + nudges[index] if nudges else z
            layers.append(nn.relu(z) if self.frame.relu else a * jnp.tanh(b * z) + c + d * z)
        z = sum((params[f"output_{index}"] @ layer for index, layer in enumerate(layers)), params["output_bias"])
        z = z + nudges[-1] if nudges else z
        return nn.sigmoid(z) if self.frame.sigmoid_output else z, layers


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
        return forward(frame, unpack(frame, wiring, weights), wiring, x.T)[0].T


def forward(
    frame: Frame,
    params: Params,
    wiring: Wiring,
    x: jax.Array,
    nudges: Sequence[jax.Array] = (),
    product: Product = jnp.matmul,
) -> tuple[jax.Array, list[jax.Array]]:
    """Apply the padded network to `x`, (inputs, rows)."""
    x = jnp.pad(x, ((0, frame.inputs - len(x)), (0, 0)))
    return PaddedNetwork(frame, product, parent=None).apply({"params": params}, x, wiring.gains, nudges)  # type: ignore[return-value]


def unpack(frame: Frame, wiring: Wiring, weights: jax.Array) -> Params:
    """Flat weights as the padded network's parameters."""
    matrix = _blank(frame, weights.dtype).at[wiring.sink, wiring.source].set(weights)
    return {name: matrix[block] for name, block in _blocks(frame).items()}


def pack(frame: Frame, wiring: Wiring, params: Params) -> jax.Array:
    """The inverse of `unpack`; padding comes back as zero."""
    matrix = _blank(frame, params["output_bias"].dtype)
    for name, block in _blocks(frame).items():
        matrix = matrix.at[block].set(params[name])
    return matrix[wiring.sink, wiring.source]


def linearise(
    frame: Frame, params: Params, wiring: Wiring, x: jax.Array, row_scale: jax.Array
) -> tuple[jax.Array, Jacobian]:
    """The outputs, and the derivative of outputs × `row_scale` by the flat weights.

    Rows are independent, so one backward pass per output gives every row's slope at every sink. A weight's
    derivative is that slope times its source's activation.
    """
    rows = x.shape[1]
    nudges = [jnp.zeros((units, rows), x.dtype) for units in (*frame.widths, frame.outputs)]
    outputs, pull_back, layers = jax.vjp(
        lambda n: forward(frame, params, wiring, x, n, training_product), nudges, has_aux=True
    )
    ones = jnp.ones((1, rows), x.dtype)
    selectors = jnp.eye(frame.outputs, dtype=x.dtype)[:, :, None] * row_scale
    slopes = [jnp.concatenate([*pull_back(selector)[0], 0 * ones]) for selector in selectors]
    # Fused into the gathers, the backward pass would be redone for every weight.
    slopes, activations = jax.lax.optimization_barrier((slopes, jnp.concatenate([ones, *layers])))

    def jacobian(part: slice) -> jax.Array:
        return jnp.hstack([slope[wiring.sink[part]] * activations[wiring.source[part]] for slope in slopes])

    return outputs, jacobian


def _blank(frame: Frame, dtype: Any) -> jax.Array:
    return jnp.zeros((frame.sinks[-1].stop + 1, frame.sources[-1].stop), dtype)


def _blocks(frame: Frame) -> dict[str, tuple[slice, slice]]:
    """Each parameter's place in the (sinks, sources) matrix."""
    *hidden, output = frame.sinks
    constant = slice(0, 1)
    blocks = {"output_bias": (output, constant)}
    blocks |= {f"output_{index}": (output, source) for index, source in enumerate(frame.sources)}
    for index, sink in enumerate(hidden):
        blocks |= {f"kernel_{index}": (sink, frame.sources[index]), f"bias_{index}": (sink, constant)}
    return blocks
