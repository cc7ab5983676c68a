"""The mean, a linear model and a quadratic response surface."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from jaxmodels.learners.base import LONG_TABLE, AsSingle, Examples, Family, Fit, Learner, TableSize, Task
from jaxmodels.learners.constrained import nearest_allowed
from jaxmodels.learners.logistic import Logistic, logistic_candidates
from jaxmodels.learners.options import LearnerOptions
from jaxmodels.learners.reduced import MOST_INPUTS, Reduced
from jaxmodels.model.steps import Chain, Clip, Dense, Products, through

MOST_LINEAR_INPUTS = 2_000
MOST_QUADRATIC_INPUTS = 24
FEWEST_QUADRATIC_INPUTS = 3
# With fewer rows to spare, least squares is so wild that even a small share of it spoils a blend.
ROWS_PER_UNSHRUNK_TERM = 1.4
NEGLIGIBLE_SINGULAR_VALUE = 1e-7  # of the largest
PENALTIES_PER_ROW = np.logspace(-7, 4, 67)  # six to a decade
MOST_CORNERS = 200
ROUNDING = 1e-9  # of a slope, in standard deviations


@dataclass(frozen=True)
class Mean(Learner):
    """What every model has to beat. For classes, their shares of the rows."""

    CLASSIFIES = OBEYS_SIGNS = True

    name: str = "mean"

    def seconds(self, size: TableSize) -> float:
        return 1e-3

    def fit(self, examples: Examples, seed: int) -> Fit:
        answers = examples.indicators if examples.classes else examples.y[:, None]
        usual = np.average(answers, axis=0, weights=examples.weights)
        constant = Dense(np.zeros((len(usual), examples.x.shape[1])), usual)
        return Fit((constant,), weights=1, effective_weights=1)


@dataclass(frozen=True)
class Polynomial(Learner):
    TRANSFORMS_TRIED = sys.maxsize  # it is cheap, and gains most from the right one
    MAY_STOP_EARLY = False
    OBEYS_SIGNS = True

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
        x, weights = examples.x, examples.row_weights
        expand: Chain = (Products(*np.triu_indices(x.shape[1])),) if self.name == "quadratic" else ()
        terms = through(expand, x)
        centre, level = np.average(terms, axis=0, weights=weights), np.average(examples.y, weights=weights)
        y = np.sqrt(weights) * (examples.y - level)
        left, singular, right = np.linalg.svd(np.sqrt(weights)[:, None] * (terms - centre), full_matrices=False)
        rank = int(np.sum(singular > NEGLIGIBLE_SINGULAR_VALUE * singular[0]))
        left, singular, right = left[:, :rank], singular[:rank], right[:rank]
        projected = left.T @ y
        is_saturated = rank >= len(y) - 1
        if is_saturated and self._is_better_reduced(examples):
            return Reduced().fit(examples, seed)
        shrunk = self.ridge or is_saturated
        penalty = _likeliest_penalty(singular, projected, y) if shrunk and rank else 0
        kept = singular**2 / (singular**2 + penalty)
        slopes = right.T @ (kept * projected / singular)
        if examples.signs is not None and examples.signs.any():
            box = Clip(x.min(axis=0), x.max(axis=0))
            slopes = _monotone(slopes, right.T / np.sqrt(singular**2 + penalty), examples.signs, box)
            expand = (box, *expand) if expand else ()  # beyond the data a parabola would turn
        line = Dense(slopes[None], np.array([level - centre @ slopes]))
        return Fit((*expand, line), weights=rank + 1, effective_weights=kept.sum() + 1)

    def _is_better_reduced(self, examples: Examples) -> bool:
        """Where the terms use up a two-level design, all penalties are as likely, so tests must choose the terms."""
        is_plain_quadratic = self.name == "quadratic" and not self.ridge and examples.signs is None
        return is_plain_quadratic and _is_two_level(examples.x)


def _monotone(coefficients: np.ndarray, root: np.ndarray, signs: np.ndarray, box: Clip) -> np.ndarray:
    """The likeliest whose slopes have these signs all over the box. A slope is least at a corner, so those that
    fail are added to the limits until none does."""
    signed = np.flatnonzero(signs).tolist()
    found, limits = coefficients, np.empty((0, len(coefficients)))
    for _ in range(MOST_CORNERS):
        worst = np.array([_least_slope(found, column, signs[column], box) for column in signed])
        if not len(failing := worst[worst @ found < -ROUNDING]):
            break
        limits = np.vstack([limits, failing])
        found = nearest_allowed(coefficients, root, limits)
    for column in signed:  # what rounding has left
        found[column] -= signs[column] * min(0, _least_slope(found, column, signs[column], box) @ found)
    return found


def _least_slope(coefficients: np.ndarray, column: int, sign: int, box: Clip) -> np.ndarray:
    """What to multiply the coefficients by, for sign × the slope by one column at the corner where that is least."""
    inputs = len(box.low)
    left, right = np.array(np.triu_indices(inputs))[:, : len(coefficients) - inputs]
    each = np.eye(inputs)
    by_input = sign * ((left == column)[:, None] * each[right] + (right == column)[:, None] * each[left])
    corner = np.where(coefficients[inputs:] @ by_input > 0, box.low, box.high)
    return np.concatenate([sign * each[column], by_input @ corner])


def _is_two_level(x: np.ndarray) -> bool:
    return x.shape[1] <= MOST_INPUTS and all(len(np.unique(column)) == 2 for column in x.T)


def _likeliest_penalty(singular: np.ndarray, projected: np.ndarray, y: np.ndarray) -> float:
    """By marginal likelihood, which is steadier on few rows than leaving one out."""
    penalties = len(y) * PENALTIES_PER_ROW
    inflation = 1 + singular**2 / penalties[:, None]
    beyond_the_terms = max(y @ y - projected @ projected, 1e-12)
    unexplained = beyond_the_terms + (projected**2 / inflation).sum(axis=1)
    deviance = (len(y) - 1) * np.log(unexplained) + np.log(inflation).sum(axis=1)
    return float(penalties[np.argmin(deviance)])


def _family(name: Literal["linear", "quadratic"], about: str) -> Family:
    def candidates(options: LearnerOptions, task: Task) -> Sequence[Learner]:
        if task.classes:
            return logistic_candidates(name, task)
        terms = math.comb(task.columns + 2, 2) if name == "quadratic" else task.columns + 1
        if ROWS_PER_UNSHRUNK_TERM * terms < task.rows <= LONG_TABLE:  # on a long table the two are the same
            return [Polynomial(name, ridge=True), Polynomial(name)]
        return [Polynomial(name, ridge=True)]

    def alone(options: LearnerOptions, task: Task) -> Learner:
        return Logistic(name) if task.classes else Polynomial(name)

    return Family(about, alone, candidates)


LINEAR = _family("linear", about="linear regression")
QUADRATIC = _family("quadratic", about="a quadratic response surface")
