"""What is known of a model's errors."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from jaxmodels.arrays import column_ends

LEAST_RELEVANCE = 0.15  # of an input that seems to have no effect, against one that has all: the model may be wrong


@dataclass(frozen=True, eq=False, kw_only=True)
class TrainingRows:
    x: np.ndarray
    y: np.ndarray
    groups: np.ndarray
    is_category: np.ndarray  # for each column
    effects: np.ndarray  # for each column, the share of the predictions' variance that its input accounts for

    @cached_property
    def low(self) -> np.ndarray:
        return column_ends(self.x)[0]

    @cached_property
    def high(self) -> np.ndarray:
        return column_ends(self.x)[1]

    @cached_property
    def ranges(self) -> np.ndarray:
        """Never 0, so that they can be divided by."""
        spans = self.high - self.low
        return np.asarray(np.where(spans > 0, spans, np.where(self.high == 0, 1, np.abs(self.high))))

    @property
    def relevance(self) -> np.ndarray:
        """For each column, about how far it moves the target, in the target's standard deviations."""
        return np.asarray(np.sqrt(np.minimum(self.effects, 1) + LEAST_RELEVANCE**2 / np.sqrt(len(self.effects))))

    def leading(self, most: int) -> np.ndarray:
        """The columns that vary and matter most, in their own order."""
        varying = np.flatnonzero(self.high > self.low)
        return np.sort(varying[np.argsort(-self.effects[varying], kind="stable")[:most]])


@dataclass(frozen=True, eq=False, kw_only=True)
class HeldOut:
    """Rows, each predicted by a model that had not seen its fold."""

    x: np.ndarray
    predicted: np.ndarray
    errors: np.ndarray  # predicted less measured
    folds: np.ndarray  # a number for each row
    groups: np.ndarray

    @property
    def measured(self) -> np.ndarray:
        return np.asarray(self.predicted - self.errors)

    @property
    def with_predictions(self) -> np.ndarray:
        """What a spread's chains take."""
        return np.column_stack([self.predicted, self.x])

    def only(self, rows: np.ndarray) -> "HeldOut":
        return HeldOut(**{name: values[rows] for name, values in vars(self).items()})
