"""Many networks as one pytree: models × random starts."""

import math
import zlib
from collections.abc import Iterable
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax.flatten_util import ravel_pytree

from jaxmodels.errors import InputError
from jaxmodels.nets.architecture import Architecture
from jaxmodels.nets.network import Network
from jaxmodels.nets.wiring import starting_spread

Model = Architecture | nn.Module


class Population(struct.PyTreeNode):
    """`weights[m, s]` holds the real weights of model m from start s, followed by zeros."""

    weights: Any
    models: tuple[Model, ...] = struct.field(pytree_node=False)
    sizes: tuple[int, ...] = struct.field(pytree_node=False)  # each model's number of real weights
    inputs: int = struct.field(pytree_node=False)
    outputs: int = struct.field(pytree_node=False)

    def network(self, model: int, start: int) -> tuple[nn.Module, Any]:
        """One member as a Flax module and its variables, ready for `module.apply(variables, x)`."""
        chosen = self.models[int(model)]
        module = Network(chosen, self.outputs) if isinstance(chosen, Architecture) else chosen
        unflatten = ravel_pytree(module.init(jax.random.key(0), jnp.zeros((1, self.inputs))))[1]
        return module, unflatten(jnp.asarray(self.weights[model, start, : self.sizes[int(model)]]))


def init_population(
    key: jax.Array | int, models: Model | Iterable[Model], inputs: int, outputs: int = 1, starts: int = 1
) -> Population:
    """Draw random starts for architectures or Flax modules, from a JAX key or a whole-number seed.

    A network's start depends on the key, its model and its start's number, never on what else is in the population.
    """
    models = (models,) if isinstance(models, Model) else tuple(models)
    if not models or min(inputs, outputs, starts) < 1:
        raise InputError("A population needs at least one model, one input, one output and one start.")
    architectures = [model for model in models if isinstance(model, Architecture)]
    spreads = {model: starting_spread(model, inputs, outputs) for model in architectures}
    sizes = tuple(len(spreads[m]) if isinstance(m, Architecture) else _module_size(m, inputs) for m in models)
    spread = np.zeros((len(models), 1, max(sizes)), jnp.result_type(float))
    for index, model in enumerate(models):
        if isinstance(model, Architecture):
            spread[index, 0, : sizes[index]] = spreads[model]
    identities = [m.identity if isinstance(m, Architecture) else zlib.crc32(type(m).__name__.encode()) for m in models]

    if isinstance(key, int) and len(architectures) == len(models):  # nothing to compile
        noise = np.zeros((len(models), starts, max(sizes)), spread.dtype)
        for row, identity, size in zip(noise, identities, sizes, strict=True):
            row[:, :size] = np.random.default_rng([key, identity]).standard_normal((starts, size))
        return Population(noise * spread, models, sizes, inputs, outputs)

    root = jax.random.key(key) if isinstance(key, int) else key
    keys = _start_keys(root, np.array(identities, np.uint32), np.arange(starts))
    weights = jax.vmap(jax.vmap(lambda k: jax.random.normal(k, (max(sizes),))))(keys) * spread
    for index, model in enumerate(models):
        if isinstance(model, nn.Module):
            drawn = jax.vmap(lambda k, m=model: ravel_pytree(m.init(k, jnp.zeros((1, inputs))))[0])(keys[index])
            weights = weights.at[index, :, : sizes[index]].set(drawn)
    return Population(weights, models, sizes, inputs, outputs)


@jax.jit
def _start_keys(root: jax.Array, identities: jax.Array, starts: jax.Array) -> jax.Array:
    fold_each = jax.vmap(jax.random.fold_in, (None, 0))
    return jax.vmap(fold_each, (0, None))(fold_each(root, identities), starts)


def _module_size(module: nn.Module, inputs: int) -> int:
    variables = jax.eval_shape(module.init, jax.random.key(0), jnp.zeros((1, inputs)))
    if set(variables) != {"params"}:
        raise InputError(f"{type(module).__name__} must hold parameters only, but it holds {sorted(variables)}.")
    return sum(math.prod(leaf.shape) for leaf in jax.tree.leaves(variables))
