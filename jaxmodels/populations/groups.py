"""Sort a population's networks by the compiled program that serves them, and put their results back in order."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import jax
import numpy as np
from jaxtyping import Float, Int, PRNGKeyArray

from jaxmodels.arrays import NumpyOrJax
from jaxmodels.errors import InputError
from jaxmodels.nets.architecture import Architecture
from jaxmodels.nets.modules import Adapter, adapt
from jaxmodels.nets.network import as_sources
from jaxmodels.nets.wiring import Frame, Wiring, shared_frame, wire
from jaxmodels.populations.catalogue import FOLD, MODELS, Shape, along
from jaxmodels.populations.data import padded, padded_row_count
from jaxmodels.populations.namespace import namespace, resized
from jaxmodels.populations.population import Population
from jaxmodels.training.regression import Loss, ModuleRegression, NetworkRegression, Regression, WeightedRows

Form = Frame | Adapter  # what the networks of one compiled program share
_Tree = TypeVar("_Tree")


class Member(NamedTuple):
    """What is a network's own. In a `Group`, each array has one more axis in front."""

    vector: Float[NumpyOrJax, " numbers"]  # a frame's cells, or a module's variables end to end
    wiring: Wiring | None  # a Flax module has none
    fold: Int[NumpyOrJax, ""]

    def problem(
        self, form: Form, rows: WeightedRows, loss: Loss | None = None, key: PRNGKeyArray | None = None
    ) -> Regression:
        if isinstance(form, Adapter):
            return ModuleRegression(form, rows.of_fold(self.fold), loss, key)
        assert self.wiring is not None
        return NetworkRegression(form, self.wiring, rows.of_fold(self.fold), loss, key)


class Group(NamedTuple):
    """The networks of the models that have one form."""

    form: Form
    shape: Shape  # of the whole population
    places: Int[np.ndarray, " members"]  # in the population, flattened
    members: Member

    def own(self, values: NumpyOrJax) -> NumpyOrJax:
        """Its members' entries, from an array that broadcasts to the population's shape."""
        chosen: NumpyOrJax = namespace().broadcast_to(values, self.shape).reshape(-1)[self.places]
        return chosen

    def as_weights(self, vectors: Float[NumpyOrJax, "members numbers"]) -> Float[NumpyOrJax, "members slots"]:
        """From what the programs work on back to what a population holds."""
        wiring = self.members.wiring
        return _gathered(vectors, wiring.cell) if wiring else vectors

    def laid_out(self, rows: WeightedRows, batch_size: int | None = None) -> WeightedRows:
        """A module gets just the real rows: it may not be finite on padding, and has a program of its own anyway."""
        if isinstance(self.form, Adapter):
            return rows
        return padded(rows._replace(x=as_sources(self.form, rows.x)), batch_size)

    def bytes_each(self, rows: int, outputs: int, second_order: bool = False) -> int:
        """Roughly: the Jacobian or the activations, twice over; and the weights, their best, slopes and momentum."""
        weights = self.members.vector
        if second_order:
            numbers_per_row = 2 * (self.form.slots if isinstance(self.form, Frame) else weights.shape[1]) * outputs
        elif isinstance(self.form, Adapter):
            numbers_per_row = self.form.numbers_per_row
        else:
            hidden = 0 if self.form.units == "linear" else sum(self.form.widths)
            numbers_per_row = 2 * (self.form.inputs + hidden)
        return weights.itemsize * (rows * numbers_per_row + 4 * weights.shape[1])


def groups_of(population: Population, rows: WeightedRows, second_order: bool = False) -> list[Group]:
    row_count = padded_row_count(rows.weight.shape[-1])
    by_form: dict[Form, list[int]] = defaultdict(list)
    for index, model in enumerate(population.models):
        if isinstance(model, Architecture):
            by_form[shared_frame(model, population.inputs, population.outputs, row_count, second_order)].append(index)
        else:
            by_form[adapt(model, population.inputs)].append(index)
    return [_group(population, form, models) for form, models in by_form.items()]


def with_folds(population: Population, count: int | None, names: np.ndarray | None = None) -> Population:
    """With an axis for data that have this many folds. An axis that it has already must be for the same ones."""
    label = population.catalogue.label(FOLD)
    if count is None:
        return population
    if not label or label.axis >= MODELS:
        return population.with_axis(FOLD, np.arange(count) if names is None else names)
    if len(label.values) != count:
        raise InputError(f"The population was trained on {len(label.values)} folds, and these data have {count}.")
    return population


def in_population_order(results: Sequence[_Tree], groups: Sequence[Group]) -> _Tree:
    """The groups' results as one, whose arrays start with the population's axes."""
    order = np.argsort(np.concatenate([group.places for group in groups]))

    def join(*parts: NumpyOrJax) -> NumpyOrJax:
        networks: NumpyOrJax = namespace().concatenate(parts)[order]
        return networks.reshape(*groups[0].shape, *networks.shape[1:])

    joined: _Tree = jax.tree.map(join, *results)
    return joined


def _group(population: Population, form: Form, models: list[int]) -> Group:
    shape = population.shape
    places = np.arange(math.prod(shape)).reshape(shape)[..., models, :]
    weights = namespace().asarray(population.weights)[..., np.array(models), :, :].reshape(places.size, -1)

    def numbered(axis: int) -> np.ndarray:
        """Each member's place along an axis, among the group's own."""
        return np.broadcast_to(np.arange(places.shape[axis], dtype=np.int32).reshape(along(axis)), places.shape).ravel()

    if isinstance(form, Frame):
        wirings = [wire(population.models[index], population.inputs, form) for index in models]
        wiring = Wiring(*(np.stack(parts)[numbered(MODELS)] for parts in zip(*wirings, strict=True)))
        vectors = _gathered(resized(weights, form.slots), wiring.slot)
    else:
        if form.weights != population.sizes[models[0]]:
            raise InputError(f"{form.name} has changed its shape since this population was drawn.")
        wiring = None
        vectors = resized(weights, sum(leaf.size for leaf in jax.tree.leaves(form.shapes)))
    folds = population.catalogue.label(FOLD)
    fold = numbered(folds.axis) if folds else np.zeros(places.size, np.int32)
    return Group(form, shape, places.ravel(), Member(vectors, wiring, fold))


def _gathered(rows: NumpyOrJax, places: NumpyOrJax) -> NumpyOrJax:
    """Each row at its own places, of which the one past its end holds 0. On the host, this is nothing to compile."""
    gathered: NumpyOrJax = namespace().take_along_axis(resized(rows, rows.shape[1] + 1), places, axis=1)
    return gathered
