"""A VAE with a triplet loss (Ishfaq and others, 2018): rows alike in the last column get codes close together."""

import jax
import jax.numpy as jnp
import numpy as np

from jaxmodels.synth import vae
from jaxmodels.synth.coding import Coded, Sampler
from jaxmodels.synth.networks import lengths

MARGIN = 0.5  # by which the positive's code should be the nearer
WEIGHT = 4.0  # against the VAE's own loss


def fit(real: Coded, rng: np.random.Generator) -> Sampler:
    return vae.fit(real, rng, triplet_loss)


def triplet_loss(codes: jax.Array, labels: jax.Array) -> jax.Array:
    """Each row is an anchor. Of the two rows before it, the one with the nearer label is its positive."""
    order = jnp.sign(_lead(labels))
    is_decided = jnp.abs(order)  # 0 for a tie
    return WEIGHT * jnp.mean(is_decided * jax.nn.relu(MARGIN - order * _lead(codes)))


def _lead(values: jax.Array) -> jax.Array:
    """How much farther each row is from the one before it than from the one before that."""
    to_first = lengths(values - jnp.roll(values, 1, axis=0))
    to_second = lengths(values - jnp.roll(values, 2, axis=0))
    return to_first - to_second
