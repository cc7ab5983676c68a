"""A variational autoencoder (Kingma and Welling, 2014).

On few rows the codes leave holes in the normal prior, which decode to nonsense. So new codes come from a Gaussian
mixture fitted to the real rows' codes (Ghosh and others, 2020).
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from sklearn.mixture import GaussianMixture

from jaxmodels.synth.coding import Coded, Sampler
from jaxmodels.synth.networks import CHUNK_ROWS, Mlp, adam, descend, in_chunks, new_key, padded, pool_of

STEPS, LATENT, HIDDEN = 3_000, 8, (96, 96)
NOISE = 0.2  # what the decoder may leave unexplained, in normal scores
CLUSTERS, CLUSTERED_ROWS = 16, 4_096

Penalty = Callable[[jax.Array, jax.Array], jax.Array]  # of a batch's codes and its last column


def fit(real: Coded, rng: np.random.Generator, penalty: Penalty | None = None) -> Sampler:
    pool = pool_of(real.values, rng)
    weights, codes = _train(pool, padded(real.owners == real.owners[-1]), new_key(rng), penalty)
    mixture = GaussianMixture(CLUSTERS, tol=0.02, reg_covar=1e-4, random_state=np.random.RandomState(rng.bit_generator))
    mixture.fit(np.asarray(codes, float))

    def make_chunk() -> Any:
        return _decode(weights, rng.permutation(mixture.sample(CHUNK_ROWS)[0]).astype(np.float32), pool.shape[1])

    return lambda rows: in_chunks(make_chunk, rows, len(real.owners))


@partial(jax.jit, static_argnames="penalty")
def _train(pool: jax.Array, last_column: jax.Array, key: jax.Array, penalty: Penalty | None) -> tuple[Any, jax.Array]:
    encoder, channels = Mlp(HIDDEN, 2 * LATENT), pool.shape[1]

    def encode(weights: Any, batch: jax.Array, key: jax.Array) -> tuple[jax.Array, jax.Array, jax.Array]:
        mean, log_variance = jnp.split(encoder.run(weights, batch), 2, axis=1)
        log_variance = jnp.clip(log_variance, -12, 4)
        return mean + jnp.exp(log_variance / 2) * jax.random.normal(key, mean.shape), mean, log_variance

    def loss(weights: Any, batch: jax.Array, key: jax.Array) -> jax.Array:
        codes, mean, log_variance = encode(weights[0], batch, key)
        misfit = ((_decode(weights[1], codes, channels) - batch) / NOISE) ** 2
        divergence = mean**2 + jnp.exp(log_variance) - log_variance - 1
        bound: jax.Array = (misfit.sum() + divergence.sum()) / (2 * len(batch))
        return bound + penalty(mean, batch * last_column) if penalty else bound

    keys = jax.random.split(key, 4)
    start = encoder.start(keys[0], channels), Mlp(HIDDEN, channels).start(keys[1], LATENT)
    weights = descend(loss, start, adam(0.004, STEPS), STEPS, pool, keys[2])
    return weights[1], encode(weights[0], pool[:CLUSTERED_ROWS], keys[3])[0]


@partial(jax.jit, static_argnames="channels")
def _decode(weights: Any, codes: jax.Array, channels: int) -> jax.Array:
    return Mlp(HIDDEN, channels).run(weights, codes)
