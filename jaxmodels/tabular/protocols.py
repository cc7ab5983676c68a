"""The three ways to model a target: a default sweep, the whole grid on one split, and one learner."""

from dataclasses import dataclass

import numpy as np

from jaxmodels.learners.base import Learner, TableSize
from jaxmodels.learners.grid import raced_architectures, unraced_networks
from jaxmodels.learners.options import GRID
from jaxmodels.learners.registry import load_family
from jaxmodels.selection.alone import fit_alone
from jaxmodels.selection.cross_validation import CrossValidator
from jaxmodels.selection.one_split import select_on_one_split
from jaxmodels.selection.records import Rules, Selection
from jaxmodels.selection.splits import Split
from jaxmodels.selection.tournament import run_tournament
from jaxmodels.tables.dataset import Dataset
from jaxmodels.tabular.spec import FitSpec, ModelSpec, SweepSpec


@dataclass(frozen=True)
class Tournament:
    spec: SweepSpec
    groups: np.ndarray

    def select(self, validator: CrossValidator, split: Split) -> Selection:
        return run_tournament(validator, split, self.groups, self.spec, _rules(self.spec))


@dataclass(frozen=True)
class Exhaustive:
    spec: SweepSpec
    groups: np.ndarray
    networks: list[Learner]

    def select(self, validator: CrossValidator, split: Split) -> Selection:
        return select_on_one_split(validator, split, self.groups, self.networks, _rules(self.spec))


@dataclass(frozen=True)
class OneLearner:
    spec: FitSpec
    groups: np.ndarray
    learner: Learner

    def select(self, validator: CrossValidator, split: Split) -> Selection:
        rules = Rules(log_target=self.spec.log_target)
        if not split.is_cross_validation and len(split.test):  # validation rows to stop on, and others to score on
            return select_on_one_split(validator, split, self.groups, [self.learner], rules)
        return fit_alone(validator, split, self.learner, rules)


SearchProtocol = Tournament | Exhaustive | OneLearner


def protocol_for(spec: ModelSpec, dataset: Dataset) -> SearchProtocol:
    """Refuses networks that are too many, or too large for this table."""
    size = TableSize(*dataset.x.shape)
    if isinstance(spec, FitSpec):
        return OneLearner(spec, dataset.groups, learner_of(spec, size))
    if spec.exhaustive:
        return Exhaustive(spec, dataset.groups, list(unraced_networks(spec, size.columns)))
    if spec.includes_grid:
        raced_architectures(spec, size.columns)
    return Tournament(spec, dataset.groups)


def learner_of(spec: FitSpec, size: TableSize) -> Learner:
    (name,) = spec.learners or (GRID,)
    return load_family(name).alone(spec, size)


def _rules(spec: SweepSpec) -> Rules:
    return Rules(
        rank_by=spec.rank_by,
        log_target=spec.log_target,
        keep_outliers=spec.keep_outliers,
        augment=spec.augment,
        augment_rows=spec.augment_rows,
    )
