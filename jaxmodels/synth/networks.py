"""What the neural synthesisers share: a network, fixed shapes so that tables share programs, and a training loop."""

from collections.abc import Callable
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax

from jaxmodels.training.tiles import keep_compiled_programs

POOL_ROWS = 16_384  # a shorter table is repeated, and a longer one sampled
BATCH_ROWS = 128
CHUNK_ROWS = 1_024


class Mlp(nn.Module):
    hidden: tuple[int, ...]
    outputs: int

    @nn.compact
    def __call__(self, *parts: jax.Array) -> jax.Array:
        x = jnp.concatenate(parts, axis=-1)
        for width in self.hidden:
            x = nn.silu(nn.Dense(width)(x))
        return nn.Dense(self.outputs)(x)

    def start(self, key: jax.Array, inputs: int) -> Any:
        return self.init(key, jnp.zeros(inputs))

    def run(self, weights: Any, *parts: jax.Array) -> jax.Array:
        return jnp.asarray(self.apply(weights, *parts))


def padded(values: np.ndarray) -> np.ndarray:
    """With zeros up to a multiple of 8 along the last axis."""
    return np.pad(values.astype(np.float32), [(0, 0)] * (values.ndim - 1) + [(0, -values.shape[-1] % 8)])


def pool_of(values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return padded(values[np.resize(rng.permutation(len(values)), POOL_ROWS)])


def new_key(rng: np.random.Generator) -> jax.Array:
    keep_compiled_programs()  # every synthesiser needs a key before it compiles anything
    return jax.random.key(int(rng.integers(2**31)))


def adam(rate: float, steps: int, **decays: float) -> Any:
    return optax.adam(optax.cosine_decay_schedule(rate, steps), **decays)


def descend(
    loss: Callable[[Any, Any, jax.Array], jax.Array],
    weights: Any,
    optimiser: Any,
    steps: int,
    pool: Any,
    key: jax.Array,
) -> Any:
    """The weights that minimise `loss(weights, batch, key)` over minibatches of `pool`."""

    def step(carried: Any, drawn: Any) -> tuple[Any, None]:
        (weights, state), (rows, key) = carried, drawn
        batch = jax.tree.map(lambda values: values[rows], pool)
        updates, state = optimiser.update(jax.grad(loss)(weights, batch, key), state)
        return (optax.apply_updates(weights, updates), state), None

    row_key, step_key = jax.random.split(key)
    drawn = jax.random.randint(row_key, (steps, BATCH_ROWS), 0, POOL_ROWS), jax.random.split(step_key, steps)
    return jax.lax.scan(step, (weights, optimiser.init(weights)), drawn)[0][0]


def in_chunks(make_chunk: Callable[[], Any], rows: int, channels: int) -> np.ndarray:
    return np.concatenate([np.asarray(make_chunk()) for _ in range(0, rows, CHUNK_ROWS)])[:rows, :channels]
