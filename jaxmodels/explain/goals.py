"""What is wanted of each target, and how well predictions meet it (Derringer and Suich, 1980)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from jaxmodels.model.fitted import Predictor

ROUNDING = 0.02  # of the corner where a desirability would reach 0


@dataclass(frozen=True, eq=False)
class Goal:
    name: str
    aim: Literal["maximize", "minimize"] | float
    predictor: Predictor
    measured: np.ndarray  # for each row of the run; NaN where the model was not made from it

    @property
    def ideal(self) -> float:
        if isinstance(self.aim, str):
            return np.inf if self.aim == "maximize" else -np.inf
        return self.aim

    def met(self, y: np.ndarray) -> np.ndarray:
        """0 at the worst measured value, 1 at the best or at the aim, and linear beyond both."""
        low, high = np.nanmin(self.measured), np.nanmax(self.measured)
        if isinstance(self.aim, str):
            above_worst = y - low if self.aim == "maximize" else high - y
            return np.asarray(above_worst / (high - low))
        worst_miss = max(high - self.aim, self.aim - low)
        return np.asarray(1 - np.abs(y - self.aim) / worst_miss)


def desirability(met: Sequence[np.ndarray]) -> np.ndarray:
    """The geometric mean of a smooth max(met, 0). It is never flat, so it ranks points beyond the measured range."""
    logs = np.arcsinh(np.array(met) / ROUNDING)  # well above the corner, log(2 · met / ROUNDING)
    return np.asarray(ROUNDING / 2 * np.exp(logs.mean(axis=0)))
