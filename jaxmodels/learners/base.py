"""What a learner is."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from jaxmodels.arrays import Array
from jaxmodels.model.steps import Chain


class Examples(NamedTuple):
    """Standardised, without gaps."""

    x: np.ndarray
    y: np.ndarray


@dataclass(frozen=True, eq=False)
class Fit:
    chain: Chain  # empty when training failed
    status: str = "finished"
    weights: float = math.nan
    effective_weights: float = math.nan
    networks: int = 0
    epochs: int = 0  # summed over the networks
    seconds: float = 0.0
    curve: Array | None = None  # (points, 2): epoch, training MSE


class Learner(ABC):
    """A frozen dataclass of settings, with a `name` field."""

    name: str

    @abstractmethod
    def seconds(self, rows: int, columns: int) -> float:
        """A rough guess at the time of one fit on one core."""

    def most_columns(self, rows: int, columns: int) -> int:
        """How many columns to give it; a wider table is screened."""
        return columns

    def most_rows(self, columns: int) -> int:
        """How many rows to give it; a longer table is sampled."""
        return 20_000_000 // columns

    def fit(self, examples: Examples, seed: int) -> Fit:
        raise NotImplementedError

    @classmethod
    def fit_each(cls, learners: Sequence[Self], examples: Examples, watch: Examples | None, seed: int) -> list[Fit]:
        """Fit several at once, for learners that gain by it. `watch` holds rows to stop early on."""
        fits = []
        for learner in learners:
            began = time.perf_counter()
            fits.append(replace(learner.fit(examples, seed), seconds=time.perf_counter() - began))
        return fits
