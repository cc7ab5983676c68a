"""The float64 number that a float32 one stands for.

A tree often cuts at 0.2, midway between 0.1 and 0.3, and a row that has 0.2 must go the way it does in `predict`. JAX
has by then made it 0.200000003.
"""

from dataclasses import dataclass
from typing import Self

import jax
import jax.numpy as jnp
import numpy as np

SURE_DIGITS = 6  # a decimal of so many significant digits can always be had back from its float32
POWERS_OF_TEN = np.array([float(10**power) for power in range(23)])  # all that float64 holds exactly


@dataclass(frozen=True, eq=False)
class Unrounding:
    """A number becomes the training value or else the short decimal that rounds to it, if there is one."""

    measured: np.ndarray  # (columns, values), each column's rising and padded with infinity

    @classmethod
    def of(cls, training_rows: np.ndarray) -> Self:
        distinct = [np.unique(column[np.isfinite(column)]) for column in training_rows.T]
        measured = np.full((len(distinct), 1 + max(map(len, distinct), default=0)), np.inf)
        for padded, values in zip(measured, distinct, strict=True):
            padded[: len(values)] = values
        return cls(measured)

    def __call__(self, row: jax.Array) -> jax.Array:
        wide = row.astype(jnp.float64)
        if row.dtype != jnp.float32:
            return wide
        for meant in (_short_decimal(wide), jax.vmap(_first_not_below)(jnp.asarray(self.measured), row)):
            wide = jnp.where(meant.astype(jnp.float32) == row, meant, wide)
        return wide


def _first_not_below(rising: jax.Array, rounded: jax.Array) -> jax.Array:
    return rising[jnp.searchsorted(rising.astype(jnp.float32), rounded)]


def _short_decimal(x: jax.Array) -> jax.Array:
    places = SURE_DIGITS - 1 - jnp.floor(jnp.log10(jnp.abs(x)))
    power = jnp.take(POWERS_OF_TEN, jnp.abs(places).astype(int), mode="clip")
    return jnp.where(places > 0, jnp.round(x * power) / power, jnp.round(x / power) * power)
