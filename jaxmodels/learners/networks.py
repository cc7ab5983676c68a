"""Networks as a learner: their settings, and what they cost."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Self

from jaxmodels.learners.base import AsSingle, Fit, Keep, Learner, Lesson, TableSize
from jaxmodels.learners.options import TrainerName
from jaxmodels.nets.architecture import Architecture
from jaxmodels.nets.wiring import shared_frame

LM_WORK = 3e9  # rows × weights² in one iteration
LM_MOST_WEIGHTS = 3_000
# Of a wider table LM gets the most useful inputs: as many as its rows can support, within these limits.
MOST_INPUTS = 24
FEWEST_INPUTS = 12
ROWS_PER_INPUT = 12


@dataclass(frozen=True, kw_only=True)
class Training:
    trainer: TrainerName = "lm"
    epochs: int = 60
    starts: int = 1
    patience: int = 0
    learning_rate: float | None = None
    momentum: float = 0.7
    batch_size: int | None = None
    anneal: bool = False  # lower Adam's learning rate to zero along a cosine
    penalty: float = 0.0  # under Adam, each weight's prior precision
    keep: Keep = "best"


@dataclass(frozen=True)
class Net(Learner):
    ACCELERATED = True
    TRANSFORMS_TRIED = 1
    CLASSIFIES = OBEYS_SIGNS = True

    architecture: Architecture
    training: Training
    name: str = field(kw_only=True)
    frugal: bool = True  # under LM, screen wide tables and sample long ones
    widest: int | None = None  # screen to this many columns, whatever the trainer

    def details(self) -> list[str]:
        penalty = self.training.penalty
        return [str(self.architecture), *([f"penalty {penalty:g}"] if penalty else [])]

    def network(self) -> Architecture:
        return self.architecture

    def as_single(self) -> AsSingle:
        return AsSingle.IF_NEED_BE

    def seconds(self, size: TableSize) -> float:
        weights = self.architecture.weights(size.columns)
        if self._second_order:  # a fixed cost, the Jacobian, and its product with itself
            epoch = 1e-5 + 1.5e-9 * weights * size.rows + 1.3e-11 * weights * size.rows * min(weights, size.rows)
        else:
            epoch = 1e-10 * (weights + 100) * size.rows
        return epoch * self.training.epochs * self.training.starts

    def most_columns(self, size: TableSize) -> int:
        if self._second_order and self.frugal and size.columns > MOST_INPUTS:
            return min(MOST_INPUTS, max(FEWEST_INPUTS, size.rows // ROWS_PER_INPUT))
        return min(size.columns, self.widest or size.columns)

    def most_rows(self, columns: int) -> int:
        if not (self._second_order and self.frugal):
            return super().most_rows(columns)
        affordable = LM_WORK / self.architecture.weights(min(columns, MOST_INPUTS)) ** 2
        power_of_two = 1 << int(math.log2(affordable))  # so that networks of like size share a program
        return min(super().most_rows(columns), power_of_two)

    def program(self, size: TableSize) -> Hashable:
        return shared_frame(self.architecture, size.columns, 1, size.rows, self._second_order)

    def batch(self) -> Hashable:
        return self.training

    @property
    def _second_order(self) -> bool:
        return self.training.trainer == "lm"

    @classmethod
    def fit_each(cls, learners: Sequence[Self], lessons: Sequence[Lesson]) -> list[list[Fit]]:
        from jaxmodels.learners.network_fits import fit_networks  # loads JAX

        return fit_networks([net.architecture for net in learners], learners[0].training, lessons)
