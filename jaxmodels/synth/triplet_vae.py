"""A VAE with a triplet loss (Ishfaq and others, 2018): rows alike in the last column get codes close together."""

import jax
import jax.numpy as jnp
import numpy as np

from jaxmodels.synth import vae
from jaxmodels.synth.coding import Coded, Sampler

MARGIN, WEIGHT = 0.5, 4.0


def fit(real: Coded, rng: np.random.Generator) -> Sampler:
    return vae.fit(real, rng, triplet_loss)


def triplet_loss(codes: jax.Array, labels: jax.Array) -> jax.Array:
    """Each row is an anchor. Of the two rows before it, the one with the nearer label is its positive."""

    def lead(values: jax.Array) -> jax.Array:
        first, second = (jnp.sqrt(((values - jnp.roll(values, by, 0)) ** 2).sum(axis=1) + 1e-9) for by in (1, 2))
        return first - second

    order = jnp.sign(lead(labels))
    return WEIGHT * jnp.mean(jnp.abs(order) * jax.nn.relu(MARGIN - order * lead(codes)))
