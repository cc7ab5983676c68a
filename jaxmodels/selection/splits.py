"""Which rows train, which rank the candidates, and which are kept for the final test."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from jaxmodels.tables.folds import deal


class Fold(NamedTuple):
    """Row numbers."""

    train: np.ndarray
    held: np.ndarray


@dataclass(frozen=True)
class Split:
    folds: tuple[Fold, ...]  # only one, if the user has named validation rows
    test: np.ndarray

    @cached_property
    def held(self) -> np.ndarray:
        return held_rows(self.folds)

    @cached_property
    def usable(self) -> np.ndarray:
        """The rows that a model may learn from."""
        return np.union1d(*self.folds[0])

    @property
    def is_cross_validation(self) -> bool:
        return len(self.folds) > 1

    @property
    def trained(self) -> np.ndarray:
        """The rows that some fold trains on."""
        return self.usable if self.is_cross_validation else self.folds[0].train

    def without(self, rows: np.ndarray, still_predicted: bool = False) -> "Split":
        folds = [
            Fold(np.setdiff1d(fold.train, rows), fold.held if still_predicted else np.setdiff1d(fold.held, rows))
            for fold in self.folds
        ]
        return Split(tuple(fold for fold in folds if len(fold.held)), self.test)


def deal_folds(
    rows: np.ndarray, groups: np.ndarray, count: int, seed: int, classes: np.ndarray | None = None
) -> tuple[Fold, ...]:
    """`groups`, and any `classes`, have a number for each of `rows`. With fewer groups than `count`, each is a fold."""
    hands = deal(groups, [1] * count, seed, classes)
    return tuple(Fold(rows[hands != hand], rows[hands == hand]) for hand in np.unique(hands))


def held_rows(folds: tuple[Fold, ...]) -> np.ndarray:
    return np.concatenate([fold.held for fold in folds])
