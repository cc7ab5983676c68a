"""Array work that is done on the host when it can be, and is traced when it must be."""

from types import ModuleType

import jax.numpy as jnp
import numpy as np

from jaxmodels.arrays import NumpyOrJax
from jaxmodels.programs.tiles import is_tracing


def namespace() -> ModuleType:
    """NumPy when the values are known, since each small JAX operation would be compiled."""
    return jnp if is_tracing() else np


def resized(array: NumpyOrJax, length: int, axis: int = -1) -> NumpyOrJax:
    """Cut an axis to `length`, or fill it up with zeros."""
    xp = namespace()
    cut = xp.moveaxis(array, axis, -1)[..., :length]
    other_axes = [(0, 0)] * (cut.ndim - 1)
    filled: NumpyOrJax = xp.moveaxis(xp.pad(cut, [*other_axes, (0, length - cut.shape[-1])]), -1, axis)
    return filled
