"""The one driver that fits candidates to folds, as jobs."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from jaxmodels.learners.base import Ending, Fit, TableSize, Task
from jaxmodels.learners.candidate import Candidate, Transform
from jaxmodels.learners.knowledge import Knowledge, Sample
from jaxmodels.learners.trial import FoldResult, JointTrial, Trial
from jaxmodels.scoring import row_errors
from jaxmodels.selection.splits import Fold, Split, held_rows
from jaxmodels.workers.jobs import Failure, Shared

JOB_SECONDS = 0.6  # long enough to dwarf the cost of sending and storing a job
ACCELERATOR_SPEED = 1000  # in cores, generously: it is fastest on a whole bucket at once


class TrialRunner(Protocol):
    @property
    def has_accelerator(self) -> bool: ...

    def run(
        self, jobs: Sequence[Trial | JointTrial], shared: Shared[Sample]
    ) -> Sequence[list[FoldResult] | Failure]: ...


@dataclass(frozen=True, eq=False)
class Validated:
    """A candidate's results over some folds."""

    candidate: Candidate
    folds: tuple[FoldResult, ...]
    measured: np.ndarray  # the held rows' targets
    emphasis: np.ndarray | float = 1.0  # the roots of their weights

    @cached_property
    def predicted(self) -> np.ndarray:
        return np.concatenate([fold.predicted for fold in self.folds])

    @property
    def plain_errors(self) -> np.ndarray:
        return row_errors(self.measured, self.predicted)

    @cached_property
    def errors(self) -> np.ndarray:
        """What candidates are judged by. Each one's square is its row's weighted loss."""
        return np.asarray(self.plain_errors * self.emphasis)

    @cached_property
    def loss(self) -> float:
        """The mean squared error or the log loss, with the rows' weights."""
        with np.errstate(over="ignore"):
            return float(np.mean(self.errors**2))

    @property
    def sound(self) -> bool:
        return bool(np.isfinite([self.loss, *(fold.train_loss for fold in self.folds)]).all())

    @property
    def failure(self) -> str | None:
        """Why the first of its jobs that failed did so."""
        return next((fold.fit.reason for fold in self.folds if fold.fit.ending == Ending.FAILED), None)


@dataclass
class Spent:
    """The work that a search has done so far."""

    networks: int = 0
    epochs: int = 0
    seconds: float = 0.0
    jobs: int = 0

    def add(self, fit: Fit) -> None:
        self.networks += fit.networks
        self.epochs += fit.epochs
        self.seconds += fit.seconds


@dataclass(frozen=True, kw_only=True)
class CrossValidator:
    """For one target of a table."""

    sample: Shared[Sample]
    target: str
    seed: int
    runner: TrialRunner
    knowledge: Knowledge = field(default_factory=Knowledge)
    seed_each_fold: bool = True  # otherwise every fold draws the same random starts
    spent: Spent = field(default_factory=Spent)

    @property
    def x(self) -> np.ndarray:
        return self.sample.data.x

    @property
    def y(self) -> np.ndarray:
        return self.sample.data.targets[self.target]

    @property
    def columns(self) -> int:
        return int(self.x.shape[1])

    def task(self, split: Split) -> Task:
        return Task(len(split.usable), self.columns, self.knowledge.classes, bool(self.knowledge.signs))

    def knowing(self, **changes: Any) -> "CrossValidator":
        """With changes to its `knowledge`. It adds to the same `spent`."""
        return replace(self, knowledge=replace(self.knowledge, **changes))

    def plain_transform(self, log_target: bool) -> Transform:
        return Transform(log_target=log_target and not self.knowledge.classes, by_grade=self.knowledge.needs_grading)

    def emphasis(self, rows: np.ndarray) -> np.ndarray | float:
        weights = self.knowledge.weights(self.sample.data, self.target)
        return 1.0 if weights is None else np.sqrt(weights[rows])

    def some_of(self, rows: np.ndarray, most: int) -> np.ndarray:
        """At random. Setting one row aside changes the choice by one row at most."""
        luck = np.random.default_rng(self.seed).random(len(self.y))
        return np.sort(rows[np.argsort(luck[rows])[:most]])

    def validate(
        self,
        candidates: Sequence[Candidate],
        folds: tuple[Fold, ...],
        *,
        watch_held: bool = False,
        keep_models: bool = False,
        first_fold: int = 0,
    ) -> list[Validated]:
        """Fit every candidate to every fold. `first_fold` numbers them; the other keywords are those of `Trial`."""
        trials = []
        for number, fold in enumerate(folds, start=first_fold):
            everything = Trial(
                candidates=tuple(dict.fromkeys(candidates)),
                target=self.target,
                train=fold.train,
                held=fold.held,
                columns=self.columns,
                seed=self._seed_of(number),
                knowledge=self.knowledge,
                watch_held=watch_held,
                keep_models=keep_models,
            )
            trials += self._divided(everything)

        jobs = self._joined(trials)
        results: dict[tuple[Trial, Candidate], FoldResult] = {}
        for job, outcome in zip(jobs, self.runner.run(jobs, self.sample), strict=True):
            self.spent.jobs += 1
            results |= _as_results(job, outcome)
        by_candidate = defaultdict(list)
        for trial in trials:  # which are in the order of their folds
            for candidate in trial.candidates:
                by_candidate[candidate].append(results[trial, candidate])
                self.spent.add(results[trial, candidate].fit)
        measured, emphasis = self.y[held_rows(folds)], self.emphasis(held_rows(folds))
        return [Validated(candidate, tuple(by_candidate[candidate]), measured, emphasis) for candidate in candidates]

    def refit(self, candidates: Sequence[Candidate], rows: np.ndarray) -> list[Validated]:
        """Fit each to all these rows, and keep its model. One row is predicted, to show that the model works."""
        return self.validate(candidates, (Fold(rows, rows[:1]),), keep_models=True)

    def _seed_of(self, fold: int) -> int:
        return int(np.random.default_rng([self.seed, fold]).integers(2**31)) if self.seed_each_fold else self.seed

    def _divided(self, everything: Trial) -> list[Trial]:
        """Jobs whose candidates share a program. They do not depend on the number of workers."""
        size = TableSize(len(everything.train), self.columns)
        by_program = defaultdict(list)
        for candidate in everything.candidates:
            if not candidate.augment:
                by_program[candidate.program(size)].append(candidate)
        trials = []
        for alike in map(tuple, by_program.values()):
            each = self._candidates_per_job(replace(everything, candidates=alike))
            trials += [replace(everything, candidates=alike[at : at + each]) for at in range(0, len(alike), each)]
        if augmented := tuple(candidate for candidate in everything.candidates if candidate.augment):
            trials.append(replace(everything, candidates=augmented))  # one job, so that the rows are made once
        return trials

    def _joined(self, trials: Sequence[Trial]) -> list[Trial | JointTrial]:
        """An accelerator trains a candidate's folds as quickly as it trains one."""
        together: dict[Hashable, list[Trial]] = defaultdict(list)
        for trial in trials:
            together[trial.candidates if self._is_accelerated(trial) else trial].append(trial)
        return [JointTrial(tuple(parts)) if len(parts) > 1 else parts[0] for parts in together.values()]

    def _is_accelerated(self, trial: Trial) -> bool:
        return trial.accelerated and self.runner.has_accelerator

    def _candidates_per_job(self, alike: Trial) -> int:
        speed = ACCELERATOR_SPEED if self._is_accelerated(alike) else 1
        count = len(alike.candidates)
        affordable = max(1, int(count * JOB_SECONDS * speed / alike.seconds))
        if affordable >= count:
            return count
        return 1 << (affordable.bit_length() - 1)  # a power of two fills whole tiles


def _as_results(
    job: Trial | JointTrial, outcome: list[FoldResult] | Failure
) -> dict[tuple[Trial, Candidate], FoldResult]:
    fitted = [(part, candidate) for part in job.parts for candidate in part.candidates]
    if isinstance(outcome, Failure):
        failed = Fit((), Ending.FAILED, outcome.reason)
        outcome = [FoldResult(failed, part.unpredicted()) for part, _ in fitted]
    return dict(zip(fitted, outcome, strict=True))
