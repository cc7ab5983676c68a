"""Many networks as one pytree: models × random starts, behind any axes of settings and folds."""

from __future__ import annotations

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import jax.numpy as jnp
import numpy as np
from flax import struct
from jaxtyping import Float
from numpy.typing import ArrayLike

from jaxmodels.arrays import NumpyOrJax
from jaxmodels.errors import InputError
from jaxmodels.nets.architecture import Architecture
from jaxmodels.nets.modules import PyTree, adapt
from jaxmodels.nets.network import Network
from jaxmodels.populations.catalogue import MODELS, Catalogue, Label, Model, Shape, label_values
from jaxmodels.populations.namespace import namespace
from jaxmodels.training.problem import unflatten_like

if TYPE_CHECKING:
    import pandas as pd


class Population(struct.PyTreeNode):
    """`weights[..., m, s]` holds the real weights of model m from start s, then any batch statistics, then zeros."""

    weights: Float[NumpyOrJax, "*settings models starts longest"]
    catalogue: Catalogue = struct.field(pytree_node=False)
    outputs: int = struct.field(pytree_node=False)

    @property
    def models(self) -> tuple[Model, ...]:
        return self.catalogue.models

    @property
    def sizes(self) -> tuple[int, ...]:
        """Each model's number of real weights."""
        return self.catalogue.sizes

    @property
    def inputs(self) -> int:
        return self.catalogue.inputs

    @property
    def shape(self) -> Shape:
        """(..., models, starts)"""
        return self.weights.shape[:-1]

    def __len__(self) -> int:
        """The number of networks."""
        return math.prod(self.shape)

    __iter__ = None  # `len` counts networks and an index picks along an axis, so a loop could mean either

    def __getitem__(self, index: Any) -> Self:
        """The networks at a number, slice, list or mask along each axis of `shape`. Every axis stays."""
        places = _places(index, self.shape)
        if not all(map(len, places)):
            raise InputError("That index picks no network.")
        return self.replace(weights=self.weights[np.ix_(*places)], catalogue=self.catalogue.cut(self.shape, places))

    def __repr__(self) -> str:
        if not hasattr(self.weights, "shape"):  # JAX puts other things in a pytree's leaves
            return f"Population({self.weights!r})"
        return f"Population({self.catalogue.describe(self.shape)}; inputs={self.inputs}, outputs={self.outputs})"

    def best(self, by: ArrayLike, count: int = 1) -> Self:
        """The `count` networks that are lowest in `by`, such as `scores.mse`, best first: (count, 1), with labels."""
        errors = np.asarray(by)
        if errors.shape != self.shape or count < 1:
            raise InputError(f"`best` takes a value for each network, {self.shape}, and a count of 1 or more.")
        networks = np.unravel_index(np.argsort(errors, axis=None, kind="stable")[:count], self.shape)  # NaN goes last
        catalogue = self.catalogue.picked(self.shape, networks)
        return self.replace(weights=self.weights[networks][:, None], catalogue=catalogue)

    def network(self, *place: int) -> tuple[Any, PyTree]:
        """The one at (..., model, start), for `module.apply(variables, x)`; or, of NNX, for `nnx.merge(*those)`."""
        if len(place) != len(self.shape):
            raise InputError(f"Give a number for each axis of {self.catalogue.describe(self.shape)}.")
        number = int(place[MODELS])
        model, weights = self.models[number], jnp.asarray(self.weights[place])
        if isinstance(model, Architecture):
            return Network(model, self.outputs), {"params": {"weights": weights[: self.sizes[number]]}}
        module = adapt(model, self.inputs)
        return module.as_flax(unflatten_like(module.shapes, weights))

    def to_frame(self) -> pd.DataFrame:
        """A row for each network, with its model's fields, its settings and its start."""
        return self.catalogue.frame(self.shape, {})

    def save(self, path: str | Path) -> None:
        """Write one .npz file of plain data, for `load_population`."""
        from jaxmodels.populations.saving import save_population

        save_population(self, path)

    def with_axis(self, name: str, values: NumpyOrJax) -> Self:
        """A copy of every network for each value, on a new first axis; or itself, if it has just that axis."""
        label = Label(name, -len(self.shape) - 1, label_values(values))
        if (old := self.catalogue.label(name)) and old.axis < MODELS and old.values == label.values:
            return self
        copies = namespace().broadcast_to(self.weights, (len(values), *self.weights.shape))
        return self.replace(weights=copies, catalogue=self.catalogue.with_label(label))


def _places(index: Any, shape: Shape) -> list[np.ndarray]:
    parts = list(index) if isinstance(index, tuple) else [index]
    gap = next((place for place, part in enumerate(parts) if part is Ellipsis), len(parts))
    before, after = parts[:gap], parts[gap + 1 :]
    if len(before) + len(after) > len(shape) or any(np.ndim(part) > 1 for part in before + after):
        raise IndexError(f"Give a number, slice or list for each axis of {shape}. To pick networks singly, use `best`.")
    whole = [slice(None)] * (len(shape) - len(before) - len(after))
    return [np.atleast_1d(np.arange(size)[part]) for size, part in zip(shape, before + whole + after, strict=True)]
