"""The mean, a linear model and a quadratic response surface."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from jaxmodels.learners.base import Examples, Fit, Learner
from jaxmodels.model.steps import Chain, Dense, Products, through

MOST_QUADRATIC_INPUTS = 24


@dataclass(frozen=True)
class Polynomial(Learner):
    name: Literal["mean", "linear", "quadratic"] = "linear"
    ridge: bool = False  # shrink by the amount with most evidence; always done when terms outnumber rows

    def seconds(self, rows: int, columns: int) -> float:
        terms = columns**2 / 2 if self.name == "quadratic" else columns
        return 1e-3 + 2e-10 * rows * terms * min(rows, terms)

    def most_columns(self, rows: int, columns: int) -> int:
        if self.name == "quadratic" and columns > MOST_QUADRATIC_INPUTS:
            return min(MOST_QUADRATIC_INPUTS, max(3, int(math.sqrt(rows / 2))))
        return min(columns, 2_000)

    def fit(self, examples: Examples, seed: int) -> Fit:
        x, y = examples
        if self.name == "mean":
            return Fit((Dense(np.zeros((1, x.shape[1])), np.array([y.mean()])),), weights=1, effective_weights=1)
        expand: Chain = (Products(*np.triu_indices(x.shape[1])),) if self.name == "quadratic" else ()
        terms = through(expand, x)
        centre = terms.mean(axis=0)
        left, singular, right = np.linalg.svd(terms - centre, full_matrices=False)
        rank = int(np.sum(singular > 1e-7 * singular[0]))
        left, singular, right = left[:, :rank], singular[:rank], right[:rank]
        projected = left.T @ (y - y.mean())
        shrunk = self.ridge or rank >= len(y) - 1
        penalty = _likeliest_penalty(singular, projected, y) if shrunk and rank else 0
        kept = singular**2 / (singular**2 + penalty)
        slopes = right.T @ (kept * projected / singular)
        line = Dense(slopes[None], np.array([y.mean() - centre @ slopes]))
        return Fit((*expand, line), weights=rank + 1, effective_weights=kept.sum() + 1)


def _likeliest_penalty(singular: np.ndarray, projected: np.ndarray, y: np.ndarray) -> float:
    """By marginal likelihood, which is steadier on few rows than leaving one out."""
    penalties = len(y) * np.logspace(-7, 4, 67)
    inflation = 1 + singular**2 / penalties[:, None]
    unexplained = max(len(y) * y.var() - projected @ projected, 1e-12) + (projected**2 / inflation).sum(axis=1)
    return float(penalties[np.argmin((len(y) - 1) * np.log(unexplained) + np.log(inflation).sum(axis=1))])
