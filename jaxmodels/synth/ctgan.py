"""A conditional tabular GAN (Xu and others, 2019).

It has the paper's conditional generator, training by sampling, Gumbel softmax, packed critic and gradient penalty.
Normal scores stand in for its mode-specific normalisation, whose extra channels are too much to learn from few rows.
"""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from jaxmodels.synth.coding import Coded, Sampler
from jaxmodels.synth.networks import CHUNK_ROWS, POOL_ROWS, Mlp, adam, descend, in_chunks, new_key, padded

STEPS, LATENT, HIDDEN = 4_000, 16, (96, 96)
PACK, TEMPERATURE, PENALTY = 2, 0.2, 1.0


def fit(real: Coded, rng: np.random.Generator) -> Sampler:
    counts = real.values.sum(axis=0) * real.is_level
    siblings = (real.owners[:, None] == real.owners) & real.is_level
    layout = padded(np.ones(len(counts))), padded(padded(siblings).T)
    conditions = _conditions(np.log1p(counts), POOL_ROWS, rng)  # rare levels are shown more often than they occur
    rows = rng.integers(len(real.values), size=POOL_ROWS)
    for level in np.flatnonzero(counts):
        asked = conditions[:, level] > 0
        rows[asked] = rng.choice(np.flatnonzero(real.values[:, level]), asked.sum())
    weights = _train((padded(real.values[rows]), conditions), layout, new_key(rng))

    def make_chunk() -> Any:
        return _generate(weights, _conditions(counts, CHUNK_ROWS, rng), layout, new_key(rng))[0]

    return lambda rows: in_chunks(make_chunk, rows, len(counts))


def _conditions(odds: np.ndarray, rows: int, rng: np.random.Generator) -> np.ndarray:
    """One level marked in each row; none in a table without categories."""
    return padded(rng.multinomial(1, odds / odds.sum(), rows) if odds.any() else np.zeros((rows, len(odds))))


@jax.jit
def _generate(weights: Any, conditions: jax.Array, layout: Any, key: jax.Array) -> tuple[jax.Array, jax.Array]:
    """Rows, and the cross-entropy of the levels that were asked for."""
    (used, siblings), (noise_key, gumbel_key) = layout, jax.random.split(key)
    noise = jax.random.normal(noise_key, (len(conditions), LATENT))
    raw = Mlp(HIDDEN, len(used)).run(weights, noise, conditions)

    def log_softmax(logits: jax.Array) -> jax.Array:
        logits = 30 * jnp.tanh(logits / 30)  # within what float32 can exponentiate
        return logits - jnp.log(jnp.exp(logits) @ siblings + 1 - siblings.diagonal())

    levels = jnp.exp(log_softmax((raw + jax.random.gumbel(gumbel_key, raw.shape)) / TEMPERATURE))
    rows = jnp.where(siblings.diagonal(), levels, raw) * used
    return rows, -(conditions * log_softmax(raw)).sum(axis=1).mean()


@jax.jit
def _train(pool: tuple[jax.Array, jax.Array], layout: Any, key: jax.Array) -> Any:
    critic, channels, fixed = Mlp(HIDDEN, 1), pool[0].shape[1], jax.lax.stop_gradient

    def loss(weights: Any, batch: Any, key: jax.Array) -> jax.Array:
        """Both players' losses; each sees the other as fixed."""
        (real, conditions), (fake_key, mix_key) = batch, jax.random.split(key)

        def score(rows: jax.Array, judge: Any = weights["critic"]) -> jax.Array:
            return critic.run(judge, jnp.hstack([rows, conditions]).reshape(len(rows) // PACK, -1)).sum()

        fake, disobedience = _generate(weights["generator"], conditions, layout, fake_key)
        packs = len(real) // PACK
        mix = jax.random.uniform(mix_key, (packs, 1)).repeat(PACK, axis=0)
        slopes = jax.grad(score)(mix * real + (1 - mix) * fixed(fake)).reshape(packs, -1)
        steepness = jnp.mean(jax.nn.relu(jnp.sqrt((slopes**2).sum(axis=1) + 1e-9) - 1) ** 2)
        wasserstein = score(fixed(fake)) - score(real) - score(fake, fixed(weights["critic"]))
        return jnp.asarray(wasserstein / packs + PENALTY * steepness + disobedience)

    keys = jax.random.split(key, 3)
    start = {
        "generator": Mlp(HIDDEN, channels).start(keys[0], LATENT + channels),
        "critic": critic.start(keys[1], 2 * PACK * channels),
    }
    rates = {"generator": 0.001, "critic": 0.005}  # a faster critic, in place of several critic steps
    players = {name: adam(rate, STEPS, b1=0.5, b2=0.9) for name, rate in rates.items()}
    optimiser = optax.partition(players, {name: name for name in players})
    return descend(loss, start, optimiser, STEPS, pool, keys[2])["generator"]
