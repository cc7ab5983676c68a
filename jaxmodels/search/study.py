"""One target's rows, their division into folds, and the running of candidates on them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from jaxmodels.errors import InputError
from jaxmodels.learners.base import Fit
from jaxmodels.learners.trial import Candidate, Result, Trial
from jaxmodels.search.spec import Spec
from jaxmodels.tables.dataset import Dataset
from jaxmodels.tables.folds import Part, deal
from jaxmodels.workers.jobs import Failure
from jaxmodels.workers.runner import Runner, Shared

JOB_SECONDS = 0.6  # long enough to dwarf the cost of sending and storing a job
ACCELERATOR_SPEED = 1000  # in cores, generously: it is fastest on a whole bucket at once
PAPER_SPLIT = (50, 30, 20)
FEWEST_TRAINING_ROWS = 4


class Fold(NamedTuple):
    train: np.ndarray
    held: np.ndarray


@dataclass(frozen=True)
class Design:
    """Which rows train, which rank, and which are kept for the final test."""

    folds: tuple[Fold, ...]
    test: np.ndarray

    @cached_property
    def held(self) -> np.ndarray:
        return np.concatenate([fold.held for fold in self.folds])

    @cached_property
    def usable(self) -> np.ndarray:
        return np.union1d(*self.folds[0])

    def without(self, rows: np.ndarray, still_predicted: bool = False) -> "Design":
        folds = [Fold(np.setdiff1d(t, rows), h if still_predicted else np.setdiff1d(h, rows)) for t, h in self.folds]
        return Design(tuple(fold for fold in folds if len(fold.held)), self.test)


@dataclass(frozen=True, eq=False)
class Entry:
    """A candidate's results over a design's folds."""

    candidate: Candidate
    results: tuple[Result, ...]
    measured: np.ndarray  # the held rows' targets

    @cached_property
    def predicted(self) -> np.ndarray:
        return np.concatenate([result.predicted for result in self.results])

    @cached_property
    def mse(self) -> float:
        with np.errstate(over="ignore"):
            return float(np.mean((self.predicted - self.measured) ** 2))

    @property
    def sound(self) -> bool:
        return bool(np.isfinite([self.mse, *(result.train_mse for result in self.results)]).all())


@dataclass
class Effort:
    networks: int = 0
    epochs: int = 0
    seconds: float = 0.0
    jobs: int = 0


@dataclass(frozen=True)
class Study:
    spec: Spec
    dataset: Dataset
    target: str
    runner: Runner
    shared: Shared
    effort: Effort = field(default_factory=Effort)

    @property
    def y(self) -> np.ndarray:
        return self.dataset.targets[self.target]

    @property
    def columns(self) -> int:
        return int(self.dataset.x.shape[1])

    def sample(self, rows: np.ndarray, most: int) -> np.ndarray:
        """Some of these rows, at random. Setting one row aside changes the choice by one row at most."""
        luck = np.random.default_rng(self.spec.seed).random(len(self.y))
        return np.sort(rows[np.argsort(luck[rows])[:most]])

    def evaluate(self, candidates: Sequence[Candidate], folds: Sequence[Fold], **how: bool) -> list[Entry]:
        """Fit every candidate to every fold."""
        trials = [(n, trial) for n, fold in enumerate(folds) for trial in self._trials(candidates, fold, n)]
        results: dict[tuple[Candidate, int], Result] = {}
        outcomes = self.runner.run([replace(trial, **how) for _, trial in trials], self.shared)  # type: ignore[arg-type]
        for (number, trial), outcome in zip(trials, outcomes, strict=True):
            if isinstance(outcome, Failure):
                failed = Result(Fit((), f"failed: {outcome.reason}"), np.full(len(trial.held), np.nan))
                outcome = [failed] * len(trial.candidates)
            for candidate, result in zip(trial.candidates, outcome, strict=True):
                results[candidate, number] = result
                self.effort.networks += result.fit.networks
                self.effort.epochs += result.fit.epochs
                self.effort.seconds += result.fit.seconds
        self.effort.jobs += len(trials)
        measured = self.y[np.concatenate([fold.held for fold in folds])]
        return [Entry(c, tuple(results[c, number] for number in range(len(folds))), measured) for c in candidates]

    def _trials(self, candidates: Sequence[Candidate], fold: Fold, number: int) -> list[Trial]:
        """Jobs in which networks share a program. They do not depend on the number of workers."""
        alike = defaultdict(list)
        for candidate in dict.fromkeys(c for c in candidates if not c.augment):
            alike[candidate.program(len(fold.train), self.columns)].append(candidate)
        seed = int(np.random.default_rng([self.spec.seed, number]).integers(2**31))
        trials = []
        for members in alike.values():
            whole = Trial(tuple(members), self.target, *fold, self.columns, seed)
            on_accelerator = whole.accelerated and self.runner.workers.device.backend != "cpu"
            size = max(
                1, int(len(members) * JOB_SECONDS * (ACCELERATOR_SPEED if on_accelerator else 1) / whole.seconds)
            )
            size = size if size >= len(members) else 1 << size.bit_length() - 1  # powers of two fill whole tiles
            trials += [replace(whole, candidates=tuple(members[at : at + size])) for at in range(0, len(members), size)]
        if augmented := tuple(dict.fromkeys(c for c in candidates if c.augment)):  # one job, so rows are made once
            widths = tuple(len(column.terms) for column in self.dataset.inputs)
            trials.append(Trial(augmented, self.target, *fold, self.columns, seed, widths=widths))
        return trials


def design_for(spec: Spec, dataset: Dataset, target: str) -> Design:
    """Cross-validation, unless the user has asked for validation rows. Test rows take no part in either."""
    rows = np.flatnonzero(~np.isnan(dataset.targets[target]))
    groups = dataset.groups[rows]
    shares = spec.split or (PAPER_SPLIT if spec.exhaustive else (1, 0, 0))
    shares = shares if len(shares) == 3 else (shares[0], 0, shares[1])
    parts = deal(groups, shares, spec.seed) if dataset.parts is None else dataset.parts[rows]
    untested = parts != Part.TEST
    if spec.exhaustive and Part.VALIDATION not in parts:
        parts[untested] = deal(groups[untested], PAPER_SPLIT[:2], spec.seed)
    if spec.exhaustive and untested.all():  # the rows that chose the winner cannot score it
        parts[parts == Part.TRAIN] = deal(groups[parts == Part.TRAIN], (80, 0, 20), spec.seed)
    train, validation, test = (rows[parts == part] for part in Part)
    if len(validation):
        folds = [Fold(train, validation)]
    else:
        count = spec.folds or (10 if len(train) <= 200 else 5 if len(train) <= 5_000 else 3)
        hands = deal(dataset.groups[train], [1] * count, spec.seed)
        folds = [Fold(train[hands != hand], train[hands == hand]) for hand in np.unique(hands)]
    fewest = min((len(fold.train) for fold in folds), default=0)
    if fewest < FEWEST_TRAINING_ROWS or ((spec.exhaustive or spec.split or spec.test) and not len(test)):
        raise InputError(
            f"{dataset.source}: this split leaves {fewest} rows of {target!r} to train on and {len(test)} to test on. "
            f"Training needs at least {FEWEST_TRAINING_ROWS}: change the split or the groups, or add rows."
        )
    return Design(tuple(folds), test)
