"""One target of a fitted model, as a function of a dict of inputs."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd

from jaxmodels.arrays import NumpyOrJax
from jaxmodels.errors import listing
from jaxmodels.features.deriving import check_known
from jaxmodels.model.derived import Derived
from jaxmodels.model.fitted import Model
from jaxmodels.model.inputs import Category
from jaxmodels.runs.as_jax.columns import columns_for, source_names, worked_out
from jaxmodels.runs.as_jax.float64 import Float64Function
from jaxmodels.runs.as_jax.given import Given
from jaxmodels.runs.as_jax.rounding import Unrounding
from jaxmodels.runs.as_jax.steps import through


class _Layout(NamedTuple):
    """What a call's program depends on. The first three name the columns of a `Float64Function`'s parts."""

    varied: tuple[str, ...]
    fixed: tuple[str, ...]
    levels: tuple[str, ...]
    pending: tuple[Derived, ...]
    dtype: np.dtype


class JaxModel:
    """A fitted model for `jax.jit`, `jax.vmap` and `jax.grad`, from `Run.as_jax`.

    `target` is what it predicts, `inputs` are the names that it takes, and `levels` has each category's labels in the
    order of their numbers.
    """

    def __init__(self, model: Model, data: pd.DataFrame, target: str | None, single: bool) -> None:
        check_known(model.derived)
        chosen = model.target(target)
        self.target = chosen.name
        self.inputs = source_names(model)
        self.levels = {column.name: column.levels for column in model.inputs if isinstance(column, Category)}
        self._model = model
        self._chain = chosen.predictor(single).chain
        self._measured = data.select_dtypes("number")
        self._known = dict.fromkeys([*self.inputs, *(column.name for column in model.inputs)])
        self._functions: dict[_Layout, Float64Function] = {}  # kept, so that calls without jit compile only once

    def __repr__(self) -> str:
        return f"<JaxModel of {self.target!r} from {listing(map(repr, self.inputs))}>"

    def __call__(self, inputs: Mapping[str, object]) -> jax.Array:
        """The prediction for `inputs`: numbers, labels or arrays of them by name, which broadcast together."""
        columns = columns_for(self._model, Given(inputs, self._known))
        shape = columns.shape
        varied = {name: values for name, values in columns.numbers.items() if isinstance(values, jax.Array)}
        fixed = {name: values for name, values in columns.numbers.items() if isinstance(values, np.ndarray)}
        layout = _Layout((*varied,), (*fixed,), (*columns.levels,), (*columns.pending,), jnp.result_type(float))
        if layout not in self._functions:
            self._functions[layout] = self._function_for(layout)

        predicted = self._functions[layout](
            _jax_matrix(list(varied.values()), shape, jnp.result_type(float, *varied.values())),
            _numpy_matrix(list(fixed.values()), shape),
            _jax_matrix(list(columns.levels.values()), shape, np.dtype("int32")),
        )
        return predicted.reshape(shape) * jnp.where(columns.unusable(), jnp.nan, 1)  # so its slopes are NaN too

    def _function_for(self, layout: _Layout) -> Float64Function:
        measured = self._measured.reindex(columns=list(layout.varied)).to_numpy(float)
        return Float64Function(partial(self._of_row, layout), Unrounding.of(measured), layout.dtype)

    def _of_row(self, layout: _Layout, varied: jax.Array, fixed: jax.Array, levels: jax.Array) -> jax.Array:
        names = [*layout.varied, *layout.fixed]
        row = jnp.concatenate([varied, fixed])
        row = jnp.where(jnp.isinf(row), jnp.nan, row)  # as a table is read
        for derived in layout.pending:
            made = worked_out(derived, dict(zip(names, row, strict=True)))
            names += made
            row = jnp.append(row, jnp.stack(list(made.values())))

        # One gather puts the terms in order, since a model of molecules has too many to place one by one.
        places = {name: [place] for place, name in enumerate(names)}
        for column in self._model.inputs:
            if isinstance(column, Category):
                terms = column.code_positions(levels[layout.levels.index(column.name), None])[0]
                places[column.name] = list(range(len(row), len(row) + len(terms)))
                row = jnp.append(row, terms)
        order = np.concatenate([places[column.name] for column in self._model.inputs])
        return through(self._chain, row[order])[0]


def _jax_matrix(columns: Sequence[NumpyOrJax], shape: tuple[int, ...], dtype: np.dtype) -> jax.Array:
    flat = [jnp.broadcast_to(column, shape).ravel() for column in columns]
    return jnp.array(flat, dtype).reshape(len(columns), math.prod(shape)).T


def _numpy_matrix(columns: Sequence[np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
    flat = [np.broadcast_to(column, shape).ravel() for column in columns]
    return np.array(flat, float).reshape(len(columns), math.prod(shape)).T
