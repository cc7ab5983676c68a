"""Random starts. Each depends on the key, its model and its number, never on what else is in the population."""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Sequence
from functools import partial
from numbers import Integral

import jax
import jax.numpy as jnp
import numpy as np
from jax.flatten_util import ravel_pytree
from jaxtyping import Float, PRNGKeyArray, UInt32

from jaxmodels.arrays import NumpyOrJax
from jaxmodels.errors import InputError
from jaxmodels.nets.architecture import Architecture
from jaxmodels.nets.modules import Adapter, adapt, has_own_weights, hashable
from jaxmodels.nets.wiring import starting_spread
from jaxmodels.populations.catalogue import Catalogue, Model
from jaxmodels.populations.namespace import computed, namespace, resized
from jaxmodels.populations.population import Population


def init_population(
    key: PRNGKeyArray | int, models: Model | Iterable[Model], inputs: int, outputs: int = 1, starts: int = 1
) -> Population:
    """Draw `starts` random starts of each model, for tables with this many `inputs` and `outputs`.

    key: a JAX key, or a whole number, from which architectures are drawn with nothing to compile.
    models: architectures, Linen modules, and functions that build an NNX module from `rngs`.
    """
    listed = as_tuple(models)
    if not listed or min(inputs, outputs, starts) < 1:
        raise InputError("A population needs at least one model, one input, one output and one start.")
    catalogue = catalogue_of(listed, inputs, outputs)
    architectures = [model for model in catalogue.models if isinstance(model, Architecture)]
    drawn = dict(zip(architectures, _architecture_starts(key, architectures, inputs, outputs, starts), strict=True))
    each = [
        drawn[model] if model in drawn else _module_starts(key, model, inputs, starts) for model in catalogue.models
    ]
    longest = max(weights.shape[1] for weights in each)
    return Population(namespace().stack([resized(weights, longest) for weights in each]), catalogue, outputs)


def as_tuple(models: Model | Iterable[Model]) -> tuple[Model, ...]:
    return tuple(models) if isinstance(models, Iterable) and not isinstance(models, str) else (models,)


def catalogue_of(models: Sequence[Model], inputs: int, outputs: int) -> Catalogue:
    checked = tuple(model if isinstance(model, Architecture) else hashable(model) for model in models)
    return Catalogue(checked, tuple(_size(model, inputs, outputs) for model in checked), inputs)


def _size(model: Model, inputs: int, outputs: int) -> int:
    if isinstance(model, Architecture):
        return model.weights(inputs, outputs)
    module = adapt(model, inputs)
    module.check(outputs)
    return module.weights


def _architecture_starts(
    key: PRNGKeyArray | int, architectures: Sequence[Architecture], inputs: int, outputs: int, starts: int
) -> Sequence[Float[NumpyOrJax, "starts _weights"]]:
    spreads = [starting_spread(each, inputs, outputs).astype(jnp.result_type(float)) for each in architectures]
    if isinstance(key, Integral) or not architectures:
        generators = (np.random.default_rng([int(key), each.identity]) for each in architectures)
        noises = (rng.standard_normal((starts, len(spread))) for rng, spread in zip(generators, spreads, strict=True))
        return [noise.astype(spread.dtype) * spread for noise, spread in zip(noises, spreads, strict=True)]
    longest = max(map(len, spreads))
    keys = _start_keys(as_key(key), np.array([each.identity for each in architectures], np.uint32), starts)
    scale = np.stack([np.pad(spread, (0, longest - len(spread))) for spread in spreads])
    return list(namespace().asarray(_normal_noise(keys, longest)) * scale[:, None])


def _module_starts(key: PRNGKeyArray | int, model: Model, inputs: int, starts: int) -> Float[NumpyOrJax, "starts _"]:
    assert not isinstance(model, Architecture)
    module = adapt(model, inputs)
    if has_own_weights(model) and starts > 1:
        raise InputError(
            f"This {module.name} has its weights already, so its {starts} starts would be alike. "
            f"Give a function that builds it, as in `lambda rngs: {module.name}(..., rngs=rngs)`."
        )
    (keys,) = _start_keys(as_key(key), np.array([zlib.crc32(module.name.encode())], np.uint32), starts)
    return computed(_initialised, keys, module=module)


def as_key(key: PRNGKeyArray | int) -> PRNGKeyArray:
    """From a key in either of JAX's forms, or from a seed, which may be traced."""
    is_typed = isinstance(key, jax.Array) and jnp.issubdtype(key.dtype, jax.dtypes.prng_key)
    if np.ndim(key) > (0 if is_typed else 1):
        raise InputError("Give one key, not several. Each start gets its own from it.")
    return jnp.asarray(key) if is_typed or np.ndim(key) else jax.random.key(key)


@partial(jax.jit, static_argnums=2)
def _start_keys(root: PRNGKeyArray, identities: UInt32[jax.Array, " models"], starts: int) -> PRNGKeyArray:
    """(models, starts)"""
    fold_in_each = jax.vmap(jax.random.fold_in, in_axes=(None, 0))
    return jax.vmap(fold_in_each, in_axes=(0, None))(fold_in_each(root, identities), jnp.arange(starts))


def _normal_noise(keys: PRNGKeyArray, size: int) -> Float[jax.Array, "models starts size"]:
    return jax.vmap(jax.vmap(lambda key: jax.random.normal(key, (size,))))(keys)


def _initialised(keys: PRNGKeyArray, module: Adapter) -> Float[jax.Array, "starts weights"]:
    """By the module's own initialisers."""
    return jax.vmap(lambda key: ravel_pytree(module.init(key))[0])(keys)
