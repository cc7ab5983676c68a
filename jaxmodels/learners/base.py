"""What a learner is, and what a family of them must say for itself."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum, StrEnum
from typing import ClassVar, Literal, NamedTuple, Self

import numpy as np

from jaxmodels.arrays import Array
from jaxmodels.equations.estimates import Estimates
from jaxmodels.learners.options import Effort, LearnerOptions
from jaxmodels.model.steps import Chain
from jaxmodels.nets.architecture import Architecture

# The rows up to which a table is tiny or short, and beyond which it is long. Learners suit their candidates to that.
TINY_TABLE = 60
SHORT_TABLE = 200
LONG_TABLE = 2_000
MOST_CELLS = 20_000_000  # that one fit holds in memory

Keep = Literal["best", "median"]  # what to make of several random starts


class TableSize(NamedTuple):
    rows: int
    columns: int


class Task(NamedTuple):
    """What a family suits its candidates to."""

    rows: int
    columns: int
    classes: int = 0  # 0 for a target that is a number
    is_monotone: bool = False  # the model must rise or fall with some inputs

    @property
    def size(self) -> TableSize:
        return TableSize(self.rows, self.columns)


class Examples(NamedTuple):
    """Rows of coded inputs, and their target. Those that a learner gets are standardised and have no gaps."""

    x: np.ndarray
    y: np.ndarray  # a number, or the place of a class
    weights: np.ndarray | None = None  # about 1 on average
    classes: int = 0  # if there are any, each has a row here, and the fitted chain must give their probabilities
    signs: np.ndarray | None = None  # for each column: 1 if the model must rise with it, -1 if fall, and otherwise 0

    @property
    def row_weights(self) -> np.ndarray:
        return np.ones(len(self.y)) if self.weights is None else self.weights

    @property
    def indicators(self) -> np.ndarray:
        """(rows, classes), with 1 for each row's own."""
        return np.asarray(np.eye(self.classes)[self.y.astype(int)])

    def only(self, rows: np.ndarray) -> "Examples":
        weights = None if self.weights is None else self.weights[rows]
        return self._replace(x=self.x[rows], y=self.y[rows], weights=weights)


class Lesson(NamedTuple):
    """What learners are fitted to in one fold."""

    examples: Examples
    watch: Examples | None  # rows to stop early on
    seed: int
    table_rows: int = 0  # of the whole table, which other lessons will have shares of


class Ending(StrEnum):
    """How a fit ended."""

    FINISHED = "finished"
    CONVERGED = "converged"
    STOPPED_EARLY = "stopped early"
    DIVERGED = "diverged"
    FAILED = "failed"  # its job raised an error, or kept killing its worker


class AsSingle(IntEnum):
    """How well a learner would serve as a run's one small model."""

    NEVER = 0
    IF_BETTER = 1  # than the network that would otherwise serve
    IF_AS_GOOD = 2  # a short formula
    IF_NEED_BE = 3  # a network
    GLADLY = 4


@dataclass(frozen=True, eq=False)
class Fit:
    chain: Chain  # empty when training failed
    ending: Ending = Ending.FINISHED
    reason: str = ""  # of a failure
    weights: float = math.nan
    effective_weights: float = math.nan
    networks: int = 0
    epochs: int = 0  # summed over the networks
    seconds: float = 0.0
    curve: Array | None = None  # (points, 2): epoch, training loss
    estimates: Estimates | None = None  # of a user's formula


class Learner(ABC):
    """A frozen dataclass of settings, with a `name` field that holds its family's name."""

    name: str
    ACCELERATED: ClassVar[bool] = False
    # How many of the most promising transforms a sweep tries it on. 0 is for one that is blind to them.
    TRANSFORMS_TRIED: ClassVar[int] = 2
    MAY_STOP_EARLY: ClassVar[bool] = True  # whether a sweep may give it up after a few folds, if it is far behind
    POOLED: ClassVar[bool] = False  # whether those of a short table share one weight in the blend
    CLASSIFIES: ClassVar[bool] = False  # whether it also takes examples that have classes
    OBEYS_SIGNS: ClassVar[bool] = False
    UNSCALED: ClassVar[bool] = False  # whether it takes the inputs, gaps and all, and the target as they were measured

    @abstractmethod
    def seconds(self, size: TableSize) -> float:
        """A rough guess at the time of one fit on one core."""

    def fit(self, examples: Examples, seed: int) -> Fit:
        """Override this, or else `fit_each`."""
        raise NotImplementedError

    @classmethod
    def fit_each(cls, learners: Sequence[Self], lessons: Sequence[Lesson]) -> list[list[Fit]]:
        """For each lesson, the fits of several learners with the same `batch`."""

        def timed(learner: Self, lesson: Lesson) -> Fit:
            began = time.perf_counter()
            return replace(learner.fit(lesson.examples, lesson.seed), seconds=time.perf_counter() - began)

        return [[timed(learner, lesson) for learner in learners] for lesson in lessons]

    def suits(self, task: Task) -> bool:
        return (self.CLASSIFIES or not task.classes) and (self.OBEYS_SIGNS or not task.is_monotone)

    def transforms_tried(self, size: TableSize) -> int:
        return self.TRANSFORMS_TRIED

    def details(self) -> list[str]:
        """What sets it apart from others of its family, each in a word or three."""
        return []

    def most_columns(self, size: TableSize) -> int:
        """How many columns to give it; a wider table is screened."""
        return size.columns

    def most_rows(self, columns: int) -> int:
        """How many rows to give it; a longer table is sampled."""
        return MOST_CELLS // columns

    def program(self, size: TableSize) -> Hashable:
        """The same for learners that run the same code, and so do well in one job."""
        return type(self)

    def batch(self) -> Hashable:
        """The same for learners that one call of `fit_each` can take."""
        return type(self)

    def for_refit(self, keep: Keep) -> Self:
        """Itself as it should be fitted to all rows, once cross-validation has chosen it."""
        return self

    def standing_alone(self) -> Self:
        """Itself as one formula, where it would otherwise pool several."""
        return self

    def as_single(self) -> AsSingle:
        return AsSingle.NEVER

    def network(self) -> Architecture | None:
        return None


@dataclass(frozen=True)
class Family:
    """One name of `--learners`."""

    about: str  # for the methods paragraph: "…, using Gaussian processes"
    alone: Callable[[LearnerOptions, Task], Learner]  # what `fit` trains
    candidates: Callable[[LearnerOptions, Task], Sequence[Learner]]  # what a sweep tries, of those that suit the task
    in_default_sweep: Callable[[Task], bool] = lambda task: True
    # Whether it takes part under another effort than the normal one, whatever the task.
    under_effort: Mapping[Effort, bool] = field(default_factory=dict)

    def takes_part(self, task: Task, effort: Effort) -> bool:
        return self.under_effort.get(effort, self.in_default_sweep(task))
