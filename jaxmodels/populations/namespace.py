"""Array work that is done on the host when it can be, and is traced when it must be."""

from collections.abc import Callable, Hashable
from types import ModuleType

import jax
import jax.numpy as jnp
import numpy as np

from jaxmodels.arrays import NumpyOrJax
from jaxmodels.programs.compiling import run_compiled
from jaxmodels.programs.tiles import is_tracing


def namespace() -> ModuleType:
    """NumPy when the values are known, since each small JAX operation would be compiled."""
    return jnp if is_tracing() else np


def computed(function: Callable[..., jax.Array], *arrays: NumpyOrJax, **static: Hashable) -> NumpyOrJax:
    """A JAX function's result, as an array of `namespace`."""
    return function(*arrays, **static) if is_tracing() else np.asarray(run_compiled(function, *arrays, **static))


def is_known(leaf: object) -> bool:
    """Whether it is an array with values, and not a tracer or something else that JAX has put in a pytree."""
    return isinstance(leaf, np.ndarray | jax.Array) and not isinstance(leaf, jax.core.Tracer)


def resized(array: NumpyOrJax, length: int) -> NumpyOrJax:
    """Cut the last axis to `length`, or fill it up with zeros."""
    xp, cut = namespace(), array[..., :length]
    filled: NumpyOrJax = xp.concatenate([cut, xp.zeros((*cut.shape[:-1], length - cut.shape[-1]), cut.dtype)], axis=-1)
    return filled
