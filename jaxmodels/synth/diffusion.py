"""A denoising diffusion model that predicts velocity (Salimans and Ho, 2022), sampled by DDIM."""

import jax
import jax.numpy as jnp
import numpy as np
from flax.typing import VariableDict

from jaxmodels.programs.compiling import run_compiled
from jaxmodels.synth.coding import Coded, Sampler
from jaxmodels.synth.networks import CHUNK_ROWS, Mlp, adam, descend, in_chunks, new_key, padded, pool_of

STEPS = 5_000
LEARNING_RATE = 0.005
HIDDEN = (128, 128, 128)
DENOISING_STEPS = 24
FREQUENCIES = 4  # of the sines and cosines that tell the network the angle


def fit(real: Coded, rng: np.random.Generator) -> Sampler:
    used = padded(np.ones(len(real.owners)))  # 0 for padding
    weights = run_compiled(_train, pool_of(real.values, rng), used, new_key(rng))
    return lambda rows: in_chunks(lambda: run_compiled(_denoise, weights, used, new_key(rng)), rows, len(real.owners))


def _velocity(weights: VariableDict, noisy: jax.Array, angle: jax.Array) -> jax.Array:
    """`noisy` is cos(angle) rows + sin(angle) noise; its velocity is its derivative by the angle."""
    phases = angle * 2.0 ** jnp.arange(FREQUENCIES)
    return Mlp(HIDDEN, noisy.shape[1]).run(weights, noisy, jnp.sin(phases), jnp.cos(phases))


def _train(pool: jax.Array, used: jax.Array, key: jax.Array) -> VariableDict:
    def loss(weights: VariableDict, batch: jax.Array, key: jax.Array) -> jax.Array:
        angle_key, noise_key = jax.random.split(key)
        angle = jax.random.uniform(angle_key, (len(batch), 1), maxval=jnp.pi / 2)
        noise = jax.random.normal(noise_key, batch.shape) * used
        cos, sin = jnp.cos(angle), jnp.sin(angle)
        predicted = _velocity(weights, cos * batch + sin * noise, angle)
        true_velocity = cos * noise - sin * batch
        return jnp.mean(used * (predicted - true_velocity) ** 2)

    start_key, descent_key = jax.random.split(key)
    start = Mlp(HIDDEN, len(used)).start(start_key, inputs=len(used) + 2 * FREQUENCIES)
    return descend(loss, start, adam(LEARNING_RATE, STEPS), STEPS, pool, descent_key)


def _denoise(weights: VariableDict, used: jax.Array, key: jax.Array) -> jax.Array:
    turn = jnp.pi / 2 / DENOISING_STEPS

    def step(noisy: jax.Array, angle: jax.Array) -> tuple[jax.Array, None]:
        velocity = _velocity(weights, noisy, jnp.full((CHUNK_ROWS, 1), angle))
        return (jnp.cos(turn) * noisy - jnp.sin(turn) * velocity) * used, None

    noise = jax.random.normal(key, (CHUNK_ROWS, len(used))) * used
    angles = turn * jnp.arange(DENOISING_STEPS, 0, -1)
    rows, _ = jax.lax.scan(step, noise, angles)
    return rows
