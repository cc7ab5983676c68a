"""The three ways to model a target: a default sweep, the whole grid on one split, and one learner."""

from dataclasses import dataclass, replace

import numpy as np

from jaxmodels.errors import InputError
from jaxmodels.learners.base import Learner, Task
from jaxmodels.learners.grid import raced_architectures, unraced_networks
from jaxmodels.learners.knowledge import Knowledge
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
    formula: Learner | None

    def select(self, validator: CrossValidator, split: Split) -> Selection:
        return run_tournament(
            validator, split, self.groups, self.spec, replace(_rules(self.spec), formula=self.formula)
        )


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
        rules = Rules(log_target=self.spec.log_target and not self.learner.UNSCALED)
        if not split.is_cross_validation and len(split.test):  # validation rows to stop on, and others to score on
            return select_on_one_split(validator, split, self.groups, [self.learner], rules)
        return fit_alone(validator, split, self.learner, rules)


SearchProtocol = Tournament | Exhaustive | OneLearner


def protocol_for(spec: ModelSpec, dataset: Dataset, known: Knowledge, formula: Learner | None) -> SearchProtocol:
    """Refuses networks that are too many or too large for this table, and learners that cannot do what is asked."""
    task = Task(len(dataset.x), dataset.x.shape[1], known.classes, bool(known.signs))
    if isinstance(spec, FitSpec):
        return OneLearner(spec, dataset.groups, formula or learner_of(spec, task))
    if spec.exhaustive:
        return Exhaustive(spec, dataset.groups, list(unraced_networks(spec, task)))
    if spec.includes_grid:
        raced_architectures(spec, task.columns)
    for name in spec.learners:
        if name != GRID:
            _require_suited(load_family(name).alone(spec, task), task)
    return Tournament(spec, dataset.groups, formula)


def learner_of(spec: FitSpec, task: Task) -> Learner:
    (name,) = spec.learners or (GRID,)
    learner = load_family(name).alone(spec, task)
    _require_suited(learner, task)
    return learner


def _require_suited(learner: Learner, task: Task) -> None:
    if not learner.suits(task):
        is_for_numbers = not learner.suits(task._replace(is_monotone=False))
        asked = "predict classes" if is_for_numbers else "keep to --increasing and --decreasing here"
        raise InputError(f"The learner {learner.name} cannot {asked}. Choose another, such as nets or xgboost.")


def _rules(spec: SweepSpec) -> Rules:
    return Rules(
        rank_by=spec.rank_by,
        log_target=spec.log_target,
        keep_outliers=spec.keep_outliers,
        augment=spec.augment,
        augment_rows=spec.augment_rows,
    )
