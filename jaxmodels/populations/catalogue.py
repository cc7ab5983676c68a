"""Which network is which: the labels along a population's axes, and the tables that are made with them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple, Self

import jax
import numpy as np
from numpy.typing import ArrayLike

from jaxmodels.nets.architecture import Architecture
from jaxmodels.nets.modules import Adapter, Module, adapt

if TYPE_CHECKING:
    import pandas as pd

Model = Architecture | Module
Shape = tuple[int, ...]  # (..., models, starts)

# Axes are counted from the end, since new ones go in front, as `vmap` puts them.
MODELS = -2
STARTS = -1
START = "start"
FOLD = "fold"


class Label(NamedTuple):
    """A value for each place along one axis."""

    name: str
    axis: int
    values: tuple[float | int | str, ...]

    def spread_over(self, shape: Shape) -> np.ndarray:
        return np.broadcast_to(np.reshape(self.values, along(self.axis)), shape)


def along(axis: int) -> Shape:
    """The shape in which a list of values broadcasts along this axis."""
    return (-1,) + (1,) * (-axis - 1)


def label_values(values: jax.Array | np.ndarray) -> tuple[float | int | str, ...]:
    """As they were typed: 0.01 and not its nearest float32. Values that `jit` hides are #0, #1 and so on."""
    if isinstance(values, jax.core.Tracer):
        return tuple(f"#{place}" for place in range(len(values)))
    values = np.asarray(values)
    return tuple(float(str(value)) for value in values) if values.dtype.kind == "f" else tuple(values.tolist())


@dataclass(frozen=True, repr=False)
class Catalogue:
    """The static part of a population, which its scores and its history share."""

    models: tuple[Model, ...]
    sizes: tuple[int, ...]  # each model's number of real weights
    inputs: int
    labels: tuple[Label, ...] = ()  # starts have none until some have been picked out

    def label(self, name: str) -> Label | None:
        return next((label for label in self.labels if label.name == name), None)

    def start_label(self, shape: Shape) -> Label:
        return self.label(START) or Label(START, STARTS, tuple(range(shape[STARTS])))

    def with_label(self, new: Label) -> Self:
        """One that had this name stays, as `earlier_…`."""
        if old := self.label(new.name):
            without = replace(self, labels=tuple(label for label in self.labels if label != old))
            return without.with_label(old._replace(name=f"earlier_{old.name}")).with_label(new)
        return replace(self, labels=(new, *self.labels))

    def cut(self, shape: Shape, places: Sequence[np.ndarray]) -> Self:
        """For the networks at these places along each axis."""
        labels = [
            label._replace(values=tuple(label.values[place] for place in places[label.axis]))
            for label in self._all_labels(shape)
        ]
        return self._of_models(places[MODELS], labels)

    def picked(self, shape: Shape, networks: tuple[np.ndarray, ...]) -> Self:
        """For a list of networks, each of which becomes a model with one start."""
        labels = [
            Label(label.name, MODELS, tuple(label.spread_over(shape)[networks].tolist()))
            for label in self._all_labels(shape)
        ]
        return self._of_models(networks[MODELS], labels)

    def names(self) -> list[str]:
        """Different models that are described alike are numbered."""
        described = {model: str(self._described(model)) for model in dict.fromkeys(self.models)}
        total, so_far = Counter(described.values()), Counter[str]()
        for model, name in described.items():
            so_far[name] += 1
            described[model] = f"{name} #{so_far[name]}" if total[name] > 1 else name
        return [described[model] for model in self.models]

    def describe(self, shape: Shape) -> str:
        """Such as "3 learning_rate × 972 models × 8 starts"."""
        names = {label.axis: label.name for label in self.labels}
        names |= {axis: noun + "s" * (shape[axis] > 1) for axis, noun in ((MODELS, "model"), (STARTS, START))}
        return " × ".join(f"{shape[axis]:,} {names.get(axis, 'mapped')}" for axis in range(-len(shape), 0))

    def frame(self, shape: Shape, columns: Mapping[str, ArrayLike]) -> "pd.DataFrame":
        """A row for each network, in the order of `ravel`. Each column is an array of this shape."""
        import pandas as pd

        each_model = pd.DataFrame([self._described(model).levels for model in self.models], dtype=object)
        each_model = each_model.convert_dtypes().assign(weights=self.sizes)
        each_model.insert(0, "model", self.names(), allow_duplicates=True)
        places = np.indices(shape).reshape(len(shape), -1)
        labels = self._all_labels(shape)
        labelled = {MODELS, STARTS, *(label.axis for label in labels)}
        own = {f"axis_{axis}": places[axis] for axis in range(len(shape)) if axis - len(shape) not in labelled}
        own |= {label.name: label.spread_over(shape).ravel() for label in labels}
        own |= {name: np.ravel(values) for name, values in columns.items()}
        return each_model.take(places[MODELS]).reset_index(drop=True).assign(**own)

    def _described(self, model: Model) -> Architecture | Adapter:
        return model if isinstance(model, Architecture) else adapt(model, self.inputs)

    def _all_labels(self, shape: Shape) -> list[Label]:
        return [*(label for label in self.labels if label.name != START), self.start_label(shape)]

    def _of_models(self, chosen: np.ndarray, labels: Sequence[Label]) -> Self:
        models, sizes = (tuple(each[index] for index in chosen) for each in (self.models, self.sizes))
        return replace(self, models=models, sizes=sizes, labels=tuple(labels))  # type: ignore[arg-type]
