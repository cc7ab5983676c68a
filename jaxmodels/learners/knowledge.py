"""A table's rows as trials share them, and what the scientist has said of its targets."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from jaxmodels.model.spread import Limits


class Sample(NamedTuple):
    """The data that all trials on one table share."""

    x: np.ndarray
    targets: dict[str, np.ndarray]  # numbers, or the places of classes
    widths: tuple[int, ...] = ()  # the coded columns of each input, for synthetic rows; default: one each
    limits: Mapping[str, Limits] = {}  # by target
    variances: Mapping[str, np.ndarray] = {}  # by target, for those whose rows count unequally: 1 / weight


@dataclass(frozen=True, kw_only=True)
class Knowledge:
    """Of one target."""

    classes: int = 0
    graded: bool = False
    signs: tuple[int, ...] = ()  # as `Examples.signs`, for each coded column; empty if there are none
    has_errors: bool = False  # its `variances` are those of the measurements, in their own units
    further_variance: float = 0.0  # that every row has beyond its own

    @property
    def needs_grading(self) -> bool:
        """Of more than two grades, only the chance of reaching each can be held to signs."""
        return self.classes > 2 and bool(self.signs)

    def weights(self, sample: Sample, target: str) -> np.ndarray | None:
        """For each row, and 1 on average. None if all count alike."""
        if target not in sample.variances:
            return None
        weights = 1 / (sample.variances[target] + self.further_variance)
        return np.asarray(weights / weights.mean())
