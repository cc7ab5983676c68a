"""Array work that is done on the host when it can be, and is traced when it must be."""

from types import ModuleType

import jax.numpy as jnp
import numpy as np

from jaxmodels.arrays import NumpyOrJax
from jaxmodels.programs.tiles import is_tracing


def namespace() -> ModuleType:
    """NumPy when the values are known, since each small JAX operation would be compiled."""
    return jnp if is_tracing() else np


def resized(array: NumpyOrJax, length: int) -> NumpyOrJax:
    """Cut the last axis to `length`, or fill it up with zeros."""
    xp, cut = namespace(), array[..., :length]
    filled: NumpyOrJax = xp.concatenate([cut, xp.zeros((*cut.shape[:-1], length - cut.shape[-1]), cut.dtype)], axis=-1)
    return filled
