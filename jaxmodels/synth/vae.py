"""A variational autoencoder (Kingma and Welling, 2014).

On few rows the codes leave holes in the normal prior, which decode to nonsense. So new codes come from a Gaussian
mixture fitted to the real rows' codes (Ghosh and others, 2020).
"""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax.typing import VariableDict
from sklearn.mixture import GaussianMixture

from jaxmodels.programs.compiling import run_compiled
from jaxmodels.synth.coding import Coded, Sampler
from jaxmodels.synth.networks import CHUNK_ROWS, Mlp, adam, descend, in_chunks, new_key, padded, pool_of

STEPS = 3_000
LEARNING_RATE = 0.004
LATENT = 8
HIDDEN = (96, 96)
NOISE = 0.2  # what the decoder may leave unexplained, in normal scores
LOG_VARIANCE_RANGE = (-12, 4)  # an early large step would otherwise overflow
CLUSTERS = 16
CLUSTERED_ROWS = 4_096

Penalty = Callable[[jax.Array, jax.Array], jax.Array]  # of a batch's codes and its last column


class _Weights(NamedTuple):
    encoder: VariableDict
    decoder: VariableDict


class _Codes(NamedTuple):
    drawn: jax.Array
    mean: jax.Array
    log_variance: jax.Array


def fit(real: Coded, rng: np.random.Generator, penalty: Penalty | None = None) -> Sampler:
    pool = pool_of(real.values, rng)
    in_last_column = padded(real.owners == real.owners[-1])
    decoder, real_codes = run_compiled(_train, pool, in_last_column, new_key(rng), penalty=penalty)
    mixture = GaussianMixture(CLUSTERS, tol=0.02, reg_covar=1e-4, random_state=np.random.RandomState(rng.bit_generator))
    mixture.fit(np.asarray(real_codes, float))

    def make_chunk() -> jax.Array:
        by_cluster, _ = mixture.sample(CHUNK_ROWS)
        codes = rng.permutation(by_cluster).astype(np.float32)
        chunk: jax.Array = run_compiled(_decode, decoder, codes, channels=pool.shape[1])
        return chunk

    return lambda rows: in_chunks(make_chunk, rows, len(real.owners))


def _train(
    pool: jax.Array, in_last_column: jax.Array, key: jax.Array, penalty: Penalty | None
) -> tuple[VariableDict, jax.Array]:
    """The decoder, and the codes of some real rows."""
    channels = pool.shape[1]

    def loss(weights: _Weights, batch: jax.Array, key: jax.Array) -> jax.Array:
        codes = _encode(weights.encoder, batch, key)
        misfit = ((_decode(weights.decoder, codes.drawn, channels) - batch) / NOISE) ** 2
        divergence = codes.mean**2 + jnp.exp(codes.log_variance) - codes.log_variance - 1
        bound: jax.Array = (misfit.sum() + divergence.sum()) / (2 * len(batch))
        if penalty is None:
            return bound
        return bound + penalty(codes.mean, batch * in_last_column)

    encoder_key, decoder_key, descent_key, code_key = jax.random.split(key, 4)
    start = _Weights(
        encoder=Mlp(HIDDEN, 2 * LATENT).start(encoder_key, inputs=channels),
        decoder=Mlp(HIDDEN, channels).start(decoder_key, inputs=LATENT),
    )
    weights = descend(loss, start, adam(LEARNING_RATE, STEPS), STEPS, pool, descent_key)
    return weights.decoder, _encode(weights.encoder, pool[:CLUSTERED_ROWS], code_key).drawn


def _encode(encoder: VariableDict, rows: jax.Array, key: jax.Array) -> _Codes:
    mean, log_variance = jnp.split(Mlp(HIDDEN, 2 * LATENT).run(encoder, rows), 2, axis=1)
    log_variance = jnp.clip(log_variance, *LOG_VARIANCE_RANGE)
    drawn = mean + jnp.exp(log_variance / 2) * jax.random.normal(key, mean.shape)
    return _Codes(drawn, mean, log_variance)


def _decode(decoder: VariableDict, codes: jax.Array, channels: int) -> jax.Array:
    return Mlp(HIDDEN, channels).run(decoder, codes)
