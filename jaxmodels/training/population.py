"""Many networks as one pytree: models × random starts."""

import math
import zlib
from collections.abc import Iterable

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from flax.typing import VariableDict
from jax.flatten_util import ravel_pytree

from jaxmodels.arrays import NumpyOrJax
from jaxmodels.errors import InputError
from jaxmodels.nets.architecture import Architecture
from jaxmodels.nets.network import Network
from jaxmodels.nets.wiring import starting_spread

Model = Architecture | nn.Module


class Population(struct.PyTreeNode):
    """`weights[m, s]` holds the real weights of model m from start s, followed by zeros."""

    weights: NumpyOrJax
    models: tuple[Model, ...] = struct.field(pytree_node=False)
    sizes: tuple[int, ...] = struct.field(pytree_node=False)  # each model's number of real weights
    inputs: int = struct.field(pytree_node=False)
    outputs: int = struct.field(pytree_node=False)

    def network(self, model: int, start: int) -> tuple[nn.Module, VariableDict]:
        """One member as a Flax module and its variables, ready for `module.apply(variables, x)`."""
        chosen = self.models[int(model)]
        module = Network(chosen, self.outputs) if isinstance(chosen, Architecture) else chosen
        _, unflatten = ravel_pytree(module.init(jax.random.key(0), jnp.zeros((1, self.inputs))))
        real_weights = self.weights[model, start, : self.sizes[int(model)]]
        return module, unflatten(jnp.asarray(real_weights))


def init_population(
    key: jax.Array | int, models: Model | Iterable[Model], inputs: int, outputs: int = 1, starts: int = 1
) -> Population:
    """Draw random starts for architectures or Flax modules, from a JAX key or a whole-number seed.

    A network's start depends on the key, its model and its start's number, never on what else is in the population.
    """
    models = (models,) if isinstance(models, Model) else tuple(models)
    if not models or min(inputs, outputs, starts) < 1:
        raise InputError("A population needs at least one model, one input, one output and one start.")
    sizes = tuple(_size(model, inputs, outputs) for model in models)
    identities = [_identity(model) for model in models]
    spread = np.zeros((len(models), 1, max(sizes)), jnp.result_type(float))
    for index, model in enumerate(models):
        if isinstance(model, Architecture):
            spread[index, 0, : sizes[index]] = starting_spread(model, inputs, outputs)

    if isinstance(key, int) and all(isinstance(model, Architecture) for model in models):  # nothing to compile
        noise = np.zeros((len(models), starts, max(sizes)), spread.dtype)
        for index, (identity, size) in enumerate(zip(identities, sizes, strict=True)):
            noise[index, :, :size] = np.random.default_rng([key, identity]).standard_normal((starts, size))
        return Population(noise * spread, models, sizes, inputs, outputs)

    root = jax.random.key(key) if isinstance(key, int) else key
    keys = _start_keys(root, np.array(identities, np.uint32), np.arange(starts))
    weights = _normal_noise(keys, max(sizes)) * spread
    for index, model in enumerate(models):
        if isinstance(model, nn.Module):
            weights = weights.at[index, :, : sizes[index]].set(_module_starts(model, keys[index], inputs))
    return Population(weights, models, sizes, inputs, outputs)


def _identity(model: Model) -> int:
    return model.identity if isinstance(model, Architecture) else zlib.crc32(type(model).__name__.encode())


def _size(model: Model, inputs: int, outputs: int) -> int:
    return model.weights(inputs, outputs) if isinstance(model, Architecture) else _module_size(model, inputs)


@jax.jit
def _start_keys(root: jax.Array, identities: jax.Array, starts: jax.Array) -> jax.Array:
    """(models, starts)"""
    fold_in_each = jax.vmap(jax.random.fold_in, in_axes=(None, 0))
    model_keys = fold_in_each(root, identities)
    return jax.vmap(fold_in_each, in_axes=(0, None))(model_keys, starts)


def _normal_noise(keys: jax.Array, size: int) -> jax.Array:
    """(models, starts, size)"""
    return jax.vmap(jax.vmap(lambda key: jax.random.normal(key, (size,))))(keys)


def _module_starts(module: nn.Module, keys: jax.Array, inputs: int) -> jax.Array:
    """(starts, weights), from the module's own initialisers."""

    def start(key: jax.Array) -> jax.Array:
        weights, _ = ravel_pytree(module.init(key, jnp.zeros((1, inputs))))
        return weights

    return jax.vmap(start)(keys)


def _module_size(module: nn.Module, inputs: int) -> int:
    variables = jax.eval_shape(module.init, jax.random.key(0), jnp.zeros((1, inputs)))
    if set(variables) != {"params"}:
        raise InputError(f"{type(module).__name__} must hold parameters only, but it holds {sorted(variables)}.")
    return sum(math.prod(leaf.shape) for leaf in jax.tree.leaves(variables))
