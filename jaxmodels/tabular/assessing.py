"""From a chosen model to a predictor that knows how sure it is."""

from dataclasses import dataclass

import numpy as np

from jaxmodels.explain.importance import importance
from jaxmodels.model.domain import Domain
from jaxmodels.model.fitted import Predictor, Target
from jaxmodels.selection.records import Chosen, Selection
from jaxmodels.selection.splits import Split
from jaxmodels.tables.dataset import Dataset
from jaxmodels.tabular.study import Study
from jaxmodels.uncertainty.domain import fit_domain
from jaxmodels.uncertainty.drift import Drift, find_drift
from jaxmodels.uncertainty.evidence import HeldOut, TrainingRows
from jaxmodels.uncertainty.spread import Setup, fit_spread


@dataclass(frozen=True)
class Assessment:
    target: Target
    drift: Drift | None
    inside_rmse: float | None  # of a design: the error to expect between its runs


def assess(study: Study, name: str, selection: Selection) -> Assessment:
    """Test rows take no part."""
    dataset, split = study.dataset, selection.split
    rows, held = _training_rows(dataset, name, selection), _held_out(dataset, split, selection.best)
    drift = find_drift(held, dataset.order.positions[split.held], is_file_order=dataset.order.column is None)
    setup = Setup(
        rows=rows,
        domain=fit_domain(rows, held),
        limits=study.limits[name],
        log_target=study.spec.log_target,
        is_design=dataset.is_design and split.is_cross_validation and not selection.is_mean,
        drift=drift.added_error if drift else 0.0,
        seed=study.spec.seed,
    )
    spread, inside_rmse = fit_spread(setup, held, brief=selection.single is selection.best)
    best = Predictor(selection.best.description, selection.best.chain, spread)
    single = None
    if selection.single is selection.best:
        single = best
    elif own := selection.single:
        own_spread, _ = fit_spread(setup, _held_out(dataset, split, own), brief=True)
        single = Predictor(own.description, own.chain, own_spread)
    return Assessment(Target(name, dataset.units[name], best, single, setup.domain), drift, inside_rmse)


def domain_of(study: Study, name: str, selection: Selection) -> Domain:
    """For a target that needs no spread."""
    dataset = study.dataset
    return fit_domain(_training_rows(dataset, name, selection), _held_out(dataset, selection.split, selection.best))


def _training_rows(dataset: Dataset, name: str, selection: Selection) -> TrainingRows:
    usable = selection.split.usable
    x = dataset.x[usable]
    return TrainingRows(
        x=x,
        y=dataset.targets[name][usable],
        groups=dataset.groups[usable],
        is_category=dataset.is_category,
        effects=_effects(dataset, selection.best, x),
    )


def _held_out(dataset: Dataset, split: Split, chosen: Chosen) -> HeldOut:
    return HeldOut(
        x=dataset.x[split.held],
        predicted=chosen.held_predictions,
        errors=chosen.held_errors,
        folds=np.repeat(np.arange(len(split.folds)), [len(fold.held) for fold in split.folds]),
        groups=dataset.groups[split.held],
    )


def _effects(dataset: Dataset, chosen: Chosen, x: np.ndarray) -> np.ndarray:
    """For each coded column. A category's share is divided among its columns."""
    shares = importance(chosen.chain, dataset.inputs, x)
    per_term = [shares.get(column.name, 0.0) * min(1, 2 / len(column.terms)) for column in dataset.inputs]
    return np.repeat(per_term, [len(column.terms) for column in dataset.inputs])
