"""A trainer's settings, spread over a population."""

import jax

from jaxmodels.arrays import NumpyOrJax
from jaxmodels.errors import InputError
from jaxmodels.populations.catalogue import along
from jaxmodels.populations.namespace import namespace
from jaxmodels.populations.population import Population
from jaxmodels.training.loop import Trainer


def with_settings(population: Population, trainer: Trainer) -> tuple[Population, Trainer]:
    """Each list of values becomes an axis of the population. Every setting then broadcasts to its shape."""
    named, structure = jax.tree.flatten_with_path(trainer)
    settings = [(jax.tree_util.keystr(path[-1:], simple=True), leaf) for path, leaf in named]
    for name, values in reversed(settings):
        if namespace().ndim(values) == 1:
            if not len(values):
                raise InputError(f"{name} has no values.")
            population = population.with_axis(name, values)
    return population, jax.tree.unflatten(structure, [_spread(population, name, values) for name, values in settings])


def _spread(population: Population, name: str, setting: NumpyOrJax) -> NumpyOrJax:
    xp = namespace()
    values: NumpyOrJax = xp.asarray(setting)
    if values.dtype.kind == "f":
        values = values.astype(population.weights.dtype)
    if values.ndim == 1 and (label := population.catalogue.label(name)):
        values = values.reshape(along(label.axis))
    try:
        spread: NumpyOrJax = xp.broadcast_to(values, population.shape)
    except ValueError:
        raise InputError(
            f"{name} must be a number, a list, or an array that broadcasts to {population.shape}, not {values.shape}."
        ) from None
    return spread
