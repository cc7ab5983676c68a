"""What the neural synthesisers share: a network, fixed shapes so that tables share programs, and a training loop."""

from collections.abc import Callable
from typing import TypeVar

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax.typing import VariableDict

POOL_ROWS = 16_384  # a shorter table is repeated, and a longer one sampled
BATCH_ROWS = 128
CHUNK_ROWS = 1_024  # new rows are made this many at a time, whatever is asked for
CHANNELS_MULTIPLE = 8

Weights = TypeVar("Weights")
Pool = TypeVar("Pool")  # arrays that each have POOL_ROWS rows


class Mlp(nn.Module):
    hidden: tuple[int, ...]
    outputs: int

    @nn.compact
    def __call__(self, *parts: jax.Array) -> jax.Array:
        x = jnp.concatenate(parts, axis=-1)
        for width in self.hidden:
            x = nn.silu(nn.Dense(width)(x))
        return nn.Dense(self.outputs)(x)

    def start(self, key: jax.Array, inputs: int) -> VariableDict:
        return self.init(key, jnp.zeros(inputs))

    def run(self, weights: VariableDict, *parts: jax.Array) -> jax.Array:
        return jnp.asarray(self.apply(weights, *parts))


def padded(values: np.ndarray) -> np.ndarray:
    """With zeros after the last channel, up to a round number of them."""
    other_axes = [(0, 0)] * (values.ndim - 1)
    missing = -values.shape[-1] % CHANNELS_MULTIPLE
    return np.pad(values.astype(np.float32), [*other_axes, (0, missing)])


def lengths(rows: jax.Array) -> jax.Array:
    """Each row's Euclidean length, with a slope that is finite at zero."""
    return jnp.sqrt((rows**2).sum(axis=1) + 1e-9)


def pool_of(values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    chosen = np.resize(rng.permutation(len(values)), POOL_ROWS)
    return padded(values[chosen])


def new_key(rng: np.random.Generator) -> jax.Array:
    return jax.random.key(int(rng.integers(2**31)))


def adam(rate: float, steps: int, **decays: float) -> optax.GradientTransformation:
    return optax.adam(optax.cosine_decay_schedule(rate, steps), **decays)


def descend(
    loss: Callable[[Weights, Pool, jax.Array], jax.Array],
    start: Weights,
    optimiser: optax.GradientTransformation,
    steps: int,
    pool: Pool,
    key: jax.Array,
) -> Weights:
    """The weights that minimise `loss(weights, batch, key)` over minibatches of `pool`."""

    def step(
        carry: tuple[Weights, optax.OptState], drawn: tuple[jax.Array, jax.Array]
    ) -> tuple[tuple[Weights, optax.OptState], None]:
        weights, state = carry
        rows, key = drawn
        batch = jax.tree.map(lambda values: values[rows], pool)
        gradient = jax.grad(loss)(weights, batch, key)
        updates, state = optimiser.update(gradient, state)
        return (optax.apply_updates(weights, updates), state), None

    row_key, step_key = jax.random.split(key)
    rows_by_step = jax.random.randint(row_key, (steps, BATCH_ROWS), 0, POOL_ROWS)
    keys_by_step = jax.random.split(step_key, steps)
    (trained, _), _ = jax.lax.scan(step, (start, optimiser.init(start)), (rows_by_step, keys_by_step))
    return trained


def in_chunks(make_chunk: Callable[[], jax.Array], rows: int, channels: int) -> np.ndarray:
    """That many rows, without their padding."""
    chunks = [np.asarray(make_chunk()) for _ in range(0, rows, CHUNK_ROWS)]
    return np.concatenate(chunks)[:rows, :channels]
