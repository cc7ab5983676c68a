"""What a caller gives the function, checked: numbers and labels by name."""

from collections.abc import Collection, Mapping
from difflib import get_close_matches

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd

from jaxmodels.arrays import NumpyOrJax
from jaxmodels.errors import InputError, listing, suggest
from jaxmodels.model.inputs import Category
from jaxmodels.names import loose
from jaxmodels.tables.reading import from_frame

GAP = -1  # among the numbers of a category's levels, as in `Category.positions`
NO_SUCH_LEVEL = -2  # for a traced number, which cannot be refused
MISSPELLING = 0.6  # the likeness from which an unknown name is taken for a slip


class Given:
    """As in `predict`, case and spacing do not matter, and names that the model does not use are passed over."""

    def __init__(self, values: Mapping[str, object], known: Collection[str]) -> None:
        if not hasattr(values, "keys"):  # as a data frame and one of its rows have
            raise InputError(f"Give the inputs as a dict, by name: {listing(map(repr, known))}.")
        typed = {str(name): value for name, value in dict(values).items()}
        spellings = {loose(name): name for name in typed if name not in known}  # T is not t, if both are inputs
        matches = {name: name if name in typed else spellings.get(loose(name)) for name in known}
        self._values = {name: typed[match] for name, match in matches.items() if match is not None}
        self._unused = set(typed).difference(matches.values())

    def has(self, name: str) -> bool:
        return name in self._values

    def numbers(self, name: str) -> NumpyOrJax:
        """JAX's arrays stay as they are, and anything else becomes float64."""
        value = self._array(name)
        if isinstance(value, jax.Array):
            return value
        try:
            return np.where(pd.isna(value), np.nan, value).astype(float)
        except (TypeError, ValueError):
            raise InputError(f"{name!r} takes numbers, or NaN for a gap, not {listing(value.flat, 3)}.") from None

    def numbers_if_any(self, name: str) -> NumpyOrJax:
        if self.has(name):
            return self.numbers(name)
        self._refuse_misspelling(name)
        return np.array(np.nan)

    def labels(self, name: str) -> np.ndarray:
        """Text as `predict` reads it, with NaN for a gap."""
        value = self._array(name)
        if isinstance(value, jax.Array):
            raise InputError(f"{name!r} is read as text, which JAX cannot trace. Close over it, or give it as a list.")
        text = from_frame(pd.DataFrame({"label": value.ravel()})).text("label")
        return np.asarray(text, object).reshape(value.shape)

    def levels(self, category: Category) -> NumpyOrJax:
        """The number of each level, from its label or from that number."""
        value = self._array(category.name)
        if value.dtype.kind not in "iuf" or _has_numeric_label(category):
            return self._levels_of_labels(category)
        count = len(category.levels)
        xp = value.__array_namespace__()
        is_level = (value >= 0) & (value < count) & (value == xp.floor(value))
        levels: NumpyOrJax = xp.where(xp.isnan(value), GAP, xp.where(is_level, value, NO_SUCH_LEVEL)).astype("int32")
        if not isinstance(levels, jax.core.Tracer) and (levels == NO_SUCH_LEVEL).any():
            raise InputError(
                f"{category.name!r} takes a label ({listing(map(repr, category.levels))}) "
                f"or its number from 0 to {count - 1}, not {value[levels == NO_SUCH_LEVEL][0]}."
            )
        return levels

    def _levels_of_labels(self, category: Category) -> np.ndarray:
        labels = self.labels(category.name)
        levels = category.positions(labels.ravel()).reshape(labels.shape)
        if len(unknown := labels[(levels == GAP) & pd.notna(labels)]):
            raise InputError(f"{category.name!r} has no label {unknown[0]!r}. {suggest(unknown[0], category.levels)}")
        return levels

    def _array(self, name: str) -> NumpyOrJax:
        if not self.has(name):
            self._refuse_misspelling(name)
            raise InputError(f"The input {name!r} is missing. Give it a value, or NaN for a gap.")
        value = self._values[name]
        if any(isinstance(leaf, jax.Array) for leaf in jax.tree.leaves(value)):  # jit makes a list one of tracers
            return jnp.asarray(value)
        array = np.asarray(value)
        return np.asarray(value, object) if array.dtype.kind == "U" else array  # a NaN among labels is not "nan"

    def _refuse_misspelling(self, absent: str) -> None:
        if slips := get_close_matches(absent, self._unused, n=1, cutoff=MISSPELLING):
            raise InputError(f"There is no input {slips[0]!r}. Did you mean {absent!r}?")


def _has_numeric_label(category: Category) -> bool:
    """Then a number could mean a label or a level's place, and it is taken as a label."""
    return bool(pd.to_numeric(pd.Series(category.levels), errors="coerce").notna().any())
