"""Run and score a whole population. Both are pure, and work inside `jit`, `vmap` and `grad`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jaxtyping import Float
from numpy.typing import ArrayLike

from jaxmodels import scoring
from jaxmodels.arrays import NumpyOrJax
from jaxmodels.errors import InputError
from jaxmodels.populations import data
from jaxmodels.populations.catalogue import FOLD, MODELS, Catalogue, along
from jaxmodels.populations.groups import Form, Member, groups_of, in_population_order, with_folds
from jaxmodels.populations.namespace import is_known, namespace
from jaxmodels.populations.population import Population
from jaxmodels.programs.tiles import Batch, run_batches
from jaxmodels.training.regression import WeightedRows

if TYPE_CHECKING:
    import pandas as pd


class PopulationScores(struct.PyTreeNode):
    """Those of `Scores`, for each network. `networks` stands for the population's axes: (..., models, starts)."""

    mse: Float[NumpyOrJax, "*networks"]
    rmse: Float[NumpyOrJax, "*networks"]
    mae: Float[NumpyOrJax, "*networks"]
    pct_error: Float[NumpyOrJax, "*networks"]
    r2: Float[NumpyOrJax, "*networks"]
    squared_correlation: Float[NumpyOrJax, "*networks"]
    aic: Float[NumpyOrJax, "*networks"]
    mdl: Float[NumpyOrJax, "*networks"]
    catalogue: Catalogue = struct.field(pytree_node=False)

    def to_frame(self) -> pd.DataFrame:
        """A row for each network: its model's fields, its settings, its `start` and its scores."""
        return self.catalogue.frame(self.mse.shape, {name: getattr(self, name) for name in scoring.Scores._fields})

    def __repr__(self) -> str:
        if not is_known(self.mse):
            return f"PopulationScores(mse={self.mse!r})"
        low, high = np.fmin.reduce(self.mse, axis=None), np.fmax.reduce(self.mse, axis=None)
        return f"PopulationScores({self.catalogue.describe(self.mse.shape)}; mse from {low:.3g} to {high:.3g})"


@dataclass(frozen=True)
class _PredictOne:
    form: Form

    def __call__(self, member: Member, rows: WeightedRows) -> Float[jax.Array, "rows outputs"]:
        problem = member.problem(self.form, rows)
        return problem.predict(problem.from_vector(jnp.asarray(member.vector))).T


def predict(
    population: Population, x: Float[ArrayLike, "*folds rows inputs"]
) -> Float[NumpyOrJax, "*networks rows outputs"]:
    """Each network of the `population` on the rows of `x`, with dropout off and batch statistics held."""
    x = data.checked_x(population, x)
    count = x.shape[-2]
    rows = data.weighted_rows(population, x, y=np.zeros((*x.shape[:-1], population.outputs)))
    groups = groups_of(with_folds(population, data.fold_count(rows)), rows)
    batches = [
        Batch(_PredictOne(group.form), group.members, group.laid_out(rows), group.bytes_each(count, population.outputs))
        for group in groups
    ]
    return in_population_order([predicted[:, :count] for predicted in run_batches(batches)], groups)


def score(
    population: Population,
    x: Float[ArrayLike, "rows inputs"],
    y: Float[ArrayLike, "rows outputs"],
    *,
    folds: int | ArrayLike | None = None,
) -> PopulationScores:
    """Score each network of the `population` on the rows of `x` and `y`. R² is about each output's own mean.

    folds: as they were given to `train`. Each network is then scored on the rows that its fold held out.
    """
    x = data.checked_x(population, x)
    if x.ndim > 2:
        raise InputError(f"x must have the shape (rows, {population.inputs}), not {x.shape}.")
    measured = data.checked_y(population, y, x)
    if namespace() is np and not np.isfinite(measured).all():
        raise InputError("y must be finite: fill or drop the gaps first.")
    predicted = predict(population, x)
    sizes = np.reshape(population.sizes, along(MODELS))
    if folds is None:
        return PopulationScores(*_measure(measured, predicted, sizes), population.catalogue)

    names, is_held = data.held_out(folds, len(x))
    label = population.catalogue.label(FOLD)
    if not label or label.axis >= MODELS or not set(label.values) <= set(names.tolist()):
        raise InputError("`folds` needs the population's own axis of these folds, which `best` does not keep.")
    xp, held_by = namespace(), dict(zip(names.tolist(), is_held, strict=True))
    by_fold = xp.moveaxis(predicted, label.axis + predicted.ndim - 2, 0)
    each = [
        _measure(measured[held_by[name]], own[..., held_by[name], :], sizes)
        for name, own in zip(label.values, by_fold, strict=True)
    ]
    stacked: scoring.Scores = jax.tree.map(lambda *parts: xp.stack(parts, label.axis), *each)
    return PopulationScores(*stacked, population.catalogue)


def _measure(
    measured: Float[NumpyOrJax, "rows outputs"],
    predicted: Float[NumpyOrJax, "*networks rows outputs"],
    sizes: np.ndarray,
) -> scoring.Scores:
    flat = (*predicted.shape[:-2], -1)
    centre = measured.mean(axis=0)
    with np.errstate(over="ignore", invalid="ignore"):  # of a network that diverged
        scores = scoring.measure(measured.ravel(), predicted.reshape(flat))
        centred = scoring.measure((measured - centre).ravel(), (predicted - centre).reshape(flat))
    return scores._replace(
        r2=centred.r2,
        squared_correlation=centred.squared_correlation,
        aic=scoring.aic(scores.mse, len(measured), sizes),
        mdl=scoring.mdl(scores.mse, len(measured), sizes),
    )
