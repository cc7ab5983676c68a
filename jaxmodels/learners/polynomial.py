"""The mean, a linear model and a quadratic response surface."""

import math
import sys
from dataclasses import dataclass
from typing import Literal

import numpy as np

from jaxmodels.learners.base import LONG_TABLE, AsSingle, Examples, Family, Fit, Learner, TableSize
from jaxmodels.learners.options import LearnerOptions
from jaxmodels.learners.reduced import MOST_INPUTS, Reduced
from jaxmodels.model.steps import Chain, Dense, Products, through

MOST_LINEAR_INPUTS = 2_000
MOST_QUADRATIC_INPUTS = 24
FEWEST_QUADRATIC_INPUTS = 3
# With fewer rows to spare, least squares is so wild that even a small share of it spoils a blend.
ROWS_PER_UNSHRUNK_TERM = 1.4
NEGLIGIBLE_SINGULAR_VALUE = 1e-7  # of the largest
PENALTIES_PER_ROW = np.logspace(-7, 4, 67)  # six to a decade


@dataclass(frozen=True)
class Mean(Learner):
    """What every model has to beat."""

    name: str = "mean"

    def seconds(self, size: TableSize) -> float:
        return 1e-3

    def fit(self, examples: Examples, seed: int) -> Fit:
        constant = Dense(np.zeros((1, examples.x.shape[1])), np.array([examples.y.mean()]))
        return Fit((constant,), weights=1, effective_weights=1)


@dataclass(frozen=True)
class Polynomial(Learner):
    TRANSFORMS_TRIED = sys.maxsize  # it is cheap, and gains most from the right one
    MAY_STOP_EARLY = False

    name: Literal["linear", "quadratic"]
    ridge: bool = False  # shrink by the amount with most evidence; always done when terms outnumber rows

    def details(self) -> list[str]:
        return ["ridge"] if self.ridge else []

    def as_single(self) -> AsSingle:
        return AsSingle.IF_BETTER

    def seconds(self, size: TableSize) -> float:
        terms = size.columns**2 / 2 if self.name == "quadratic" else size.columns
        return 1e-3 + 2e-10 * size.rows * terms * min(size.rows, terms)

    def most_columns(self, size: TableSize) -> int:
        if self.name == "quadratic" and size.columns > MOST_QUADRATIC_INPUTS:
            supported = int(math.sqrt(size.rows / 2))  # which leaves about four rows to a term
            return min(MOST_QUADRATIC_INPUTS, max(FEWEST_QUADRATIC_INPUTS, supported))
        return min(size.columns, MOST_LINEAR_INPUTS)

    def fit(self, examples: Examples, seed: int) -> Fit:
        x, y = examples
        expand: Chain = (Products(*np.triu_indices(x.shape[1])),) if self.name == "quadratic" else ()
        terms = through(expand, x)
        centre = terms.mean(axis=0)
        left, singular, right = np.linalg.svd(terms - centre, full_matrices=False)
        rank = int(np.sum(singular > NEGLIGIBLE_SINGULAR_VALUE * singular[0]))
        left, singular, right = left[:, :rank], singular[:rank], right[:rank]
        projected = left.T @ (y - y.mean())
        is_saturated = rank >= len(y) - 1
        if is_saturated and self == Polynomial("quadratic") and _is_two_level(x):  # all penalties are then as likely
            return Reduced().fit(examples, seed)
        shrunk = self.ridge or is_saturated
        penalty = _likeliest_penalty(singular, projected, y) if shrunk and rank else 0
        kept = singular**2 / (singular**2 + penalty)
        slopes = right.T @ (kept * projected / singular)
        line = Dense(slopes[None], np.array([y.mean() - centre @ slopes]))
        return Fit((*expand, line), weights=rank + 1, effective_weights=kept.sum() + 1)


def _is_two_level(x: np.ndarray) -> bool:
    return x.shape[1] <= MOST_INPUTS and all(len(np.unique(column)) == 2 for column in x.T)


def _likeliest_penalty(singular: np.ndarray, projected: np.ndarray, y: np.ndarray) -> float:
    """By marginal likelihood, which is steadier on few rows than leaving one out."""
    penalties = len(y) * PENALTIES_PER_ROW
    inflation = 1 + singular**2 / penalties[:, None]
    beyond_the_terms = max(len(y) * y.var() - projected @ projected, 1e-12)
    unexplained = beyond_the_terms + (projected**2 / inflation).sum(axis=1)
    deviance = (len(y) - 1) * np.log(unexplained) + np.log(inflation).sum(axis=1)
    return float(penalties[np.argmin(deviance)])


def _family(name: Literal["linear", "quadratic"], about: str) -> Family:
    def candidates(options: LearnerOptions, size: TableSize) -> list[Polynomial]:
        terms = math.comb(size.columns + 2, 2) if name == "quadratic" else size.columns + 1
        if ROWS_PER_UNSHRUNK_TERM * terms < size.rows <= LONG_TABLE:  # on a long table the two are the same
            return [Polynomial(name, ridge=True), Polynomial(name)]
        return [Polynomial(name, ridge=True)]

    return Family(about, alone=lambda options, size: Polynomial(name), candidates=candidates)


LINEAR = _family("linear", about="linear regression")
QUADRATIC = _family("quadratic", about="a quadratic response surface")
