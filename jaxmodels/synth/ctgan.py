"""A conditional tabular GAN (Xu and others, 2019).

It has the paper's conditional generator, training by sampling, Gumbel softmax, packed critic and gradient penalty.
Normal scores stand in for its mode-specific normalisation, whose extra channels are too much to learn from few rows.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax.typing import VariableDict
from jax.lax import stop_gradient

from jaxmodels.arrays import NumpyOrJax
from jaxmodels.programs.compiling import run_compiled
from jaxmodels.synth.coding import Coded, Sampler
from jaxmodels.synth.networks import CHUNK_ROWS, POOL_ROWS, Mlp, adam, descend, in_chunks, lengths, new_key, padded

STEPS = 4_000
GENERATOR_RATE = 0.001
CRITIC_RATE = 0.005  # a faster critic, in place of several critic steps
ADAM_DECAYS = {"b1": 0.5, "b2": 0.9}  # a short memory, since each player's target moves
LATENT = 16
HIDDEN = (96, 96)
PACK = 2  # rows that the critic judges together, so that it notices a lack of variety
TEMPERATURE = 0.2  # of the Gumbel softmax
GRADIENT_PENALTY = 1.0
LARGEST_LOGIT = 30  # within what float32 can exponentiate


class _Layout(NamedTuple):
    """What the padded channels are."""

    used: NumpyOrJax  # (channels,): 0 for padding
    siblings: NumpyOrJax  # (channels, channels): 1 where both are levels of one category


class _Examples(NamedTuple):
    """Each (rows, channels)."""

    real: NumpyOrJax
    conditions: NumpyOrJax  # marks the level that each row was chosen for


class _Players(NamedTuple):
    critic: VariableDict
    generator: VariableDict


def fit(real: Coded, rng: np.random.Generator) -> Sampler:
    counts = real.values.sum(axis=0) * real.is_level  # each level's rows
    siblings = (real.owners[:, None] == real.owners) & real.is_level
    layout = _Layout(used=padded(np.ones(len(counts))), siblings=padded(padded(siblings).T))
    generator = run_compiled(_train, _pool(real, counts, rng), layout, new_key(rng))

    def make_chunk() -> jax.Array:
        chunk: jax.Array
        chunk, _ = run_compiled(_generate, generator, _conditions(counts, CHUNK_ROWS, rng), layout, new_key(rng))
        return chunk

    return lambda rows: in_chunks(make_chunk, rows, len(counts))


def _pool(real: Coded, counts: np.ndarray, rng: np.random.Generator) -> _Examples:
    """Training by sampling: rare levels are shown more often than they occur."""
    conditions = _conditions(np.log1p(counts), POOL_ROWS, rng)
    rows = rng.integers(len(real.values), size=POOL_ROWS)
    for level in np.flatnonzero(counts):
        asked = conditions[:, level] > 0
        rows[asked] = rng.choice(np.flatnonzero(real.values[:, level]), asked.sum())
    return _Examples(padded(real.values[rows]), conditions)


def _conditions(odds: np.ndarray, rows: int, rng: np.random.Generator) -> np.ndarray:
    """One level marked in each row; none in a table without categories."""
    if not odds.any():
        return padded(np.zeros((rows, len(odds))))
    return padded(rng.multinomial(1, odds / odds.sum(), rows))


def _generate(
    generator: VariableDict, conditions: jax.Array, layout: _Layout, key: jax.Array
) -> tuple[jax.Array, jax.Array]:
    """Rows, and the cross-entropy of the levels that were asked for."""
    noise_key, gumbel_key = jax.random.split(key)
    noise = jax.random.normal(noise_key, (len(conditions), LATENT))
    raw = Mlp(HIDDEN, len(layout.used)).run(generator, noise, conditions)
    sharpened = (raw + jax.random.gumbel(gumbel_key, raw.shape)) / TEMPERATURE
    levels = jnp.exp(_log_softmax(sharpened, layout))
    is_level = layout.siblings.diagonal()
    rows = jnp.where(is_level, levels, raw) * layout.used
    cross_entropy = -(conditions * _log_softmax(raw, layout)).sum(axis=1).mean()
    return rows, cross_entropy


def _log_softmax(logits: jax.Array, layout: _Layout) -> jax.Array:
    """Over each category's levels. The other channels are divided by 1."""
    logits = LARGEST_LOGIT * jnp.tanh(logits / LARGEST_LOGIT)
    totals = jnp.exp(logits) @ layout.siblings + 1 - layout.siblings.diagonal()
    return logits - jnp.log(totals)


def _loss(players: _Players, batch: _Examples, layout: _Layout, key: jax.Array) -> jax.Array:
    """Both players' losses; each sees the other as fixed."""

    def score(rows: NumpyOrJax, critic: VariableDict) -> jax.Array:
        packed = jnp.hstack([rows, batch.conditions]).reshape(packs, -1)
        return Mlp(HIDDEN, 1).run(critic, packed).sum()

    packs = len(batch.real) // PACK
    fake_key, mix_key = jax.random.split(key)
    fake, disobedience = _generate(players.generator, jnp.asarray(batch.conditions), layout, fake_key)

    real_share = jax.random.uniform(mix_key, (packs, 1)).repeat(PACK, axis=0)
    mixed = real_share * batch.real + (1 - real_share) * stop_gradient(fake)
    slopes = jax.grad(score)(mixed, players.critic).reshape(packs, -1)
    steepness = jnp.mean(jax.nn.relu(lengths(slopes) - 1) ** 2)

    critic_loss = score(stop_gradient(fake), players.critic) - score(batch.real, players.critic)
    generator_gain = score(fake, stop_gradient(players.critic))
    return jnp.asarray((critic_loss - generator_gain) / packs + GRADIENT_PENALTY * steepness + disobedience)


def _train(pool: _Examples, layout: _Layout, key: jax.Array) -> VariableDict:
    """The generator."""

    def loss(players: _Players, batch: _Examples, key: jax.Array) -> jax.Array:
        return _loss(players, batch, layout, key)

    channels = len(layout.used)
    generator_key, critic_key, descent_key = jax.random.split(key, 3)
    start = _Players(  # both also see the conditions, which have as many channels as the rows
        generator=Mlp(HIDDEN, channels).start(generator_key, inputs=LATENT + channels),
        critic=Mlp(HIDDEN, 1).start(critic_key, inputs=PACK * 2 * channels),
    )
    optimisers = {
        "generator": adam(GENERATOR_RATE, STEPS, **ADAM_DECAYS),
        "critic": adam(CRITIC_RATE, STEPS, **ADAM_DECAYS),
    }
    optimiser = optax.partition(optimisers, _Players._make(_Players._fields))  # each is labelled with its name
    return descend(loss, start, optimiser, STEPS, pool, descent_key).generator
