"""Logistic regression, on the inputs or on their squares and products too."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import scipy  # its parts load on first use

from jaxmodels.learners.base import AsSingle, Examples, Fit, Learner, TableSize, Task
from jaxmodels.model.chances import scores_needed, softmax
from jaxmodels.model.steps import Chain, Dense, Products, through

MOST_INPUTS = {"linear": 2_000, "quadratic": 16}
PENALTIES = {"linear": (0.02, 0.15, 1.0, 10.0), "quadratic": (3.0,)}
MOST_EVALUATIONS = 300


@dataclass(frozen=True)
class Logistic(Learner):
    MAY_STOP_EARLY = False
    CLASSIFIES = True

    name: Literal["linear", "quadratic"]
    penalty: float = 1.0  # each coefficient's prior precision

    def suits(self, task: Task) -> bool:
        return self.name == "linear" or not task.is_monotone

    def details(self) -> list[str]:
        return ["logistic", f"penalty {self.penalty:g}"]

    def as_single(self) -> AsSingle:
        return AsSingle.IF_AS_GOOD if self.name == "linear" else AsSingle.IF_BETTER

    def seconds(self, size: TableSize) -> float:
        terms = size.columns**2 / 2 if self.name == "quadratic" else size.columns
        return 0.01 + 1e-7 * size.rows * (terms + 20)

    def most_columns(self, size: TableSize) -> int:
        return min(size.columns, MOST_INPUTS[self.name])

    def fit(self, examples: Examples, seed: int) -> Fit:
        expand: Chain = (Products(*np.triu_indices(examples.x.shape[1])),) if self.name == "quadratic" else ()
        line = likeliest_scores(examples._replace(x=through(expand, examples.x)), self.penalty)
        return Fit((*expand, line, *softmax(examples.classes)), weights=line.weights.size + line.bias.size)


def logistic_candidates(name: Literal["linear", "quadratic"], task: Task) -> list[Logistic]:
    return [Logistic(name, penalty) for penalty in PENALTIES[name]]


def likeliest_scores(examples: Examples, penalty: float) -> Dense:
    """The layer for `softmax` that fits best, with a ridge on all but its biases."""
    design = np.column_stack([np.ones(len(examples.y)), examples.x])
    shape = (design.shape[1], scores_needed(examples.classes))
    precision = np.append(0, np.full(examples.x.shape[1], penalty))[:, None]
    found_at, weights = examples.indicators * examples.row_weights[:, None], examples.row_weights[:, None]
    to_all = np.eye(examples.classes)[-shape[1] :]  # of two classes, the first has a score of 0

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        coefficients = flat.reshape(shape)
        logs = log_softmax(design @ coefficients @ to_all)
        slope = design.T @ (weights * np.exp(logs) - found_at) @ to_all.T + precision * coefficients
        return np.sum(precision * coefficients**2) / 2 - np.vdot(found_at, logs), slope.ravel()

    bounds = None
    if examples.signs is not None:
        signs = np.append(0, examples.signs)
        bounds = scipy.optimize.Bounds(np.where(signs > 0, 0, -np.inf), np.where(signs < 0, 0, np.inf))
    options = {"maxfun": MOST_EVALUATIONS, "ftol": 1e-8}
    found = scipy.optimize.minimize(
        objective, np.zeros(shape).ravel(), jac=True, method="L-BFGS-B", bounds=bounds, options=options
    )
    bias, *slopes = found.x.reshape(shape)
    return Dense(np.transpose(slopes), bias)


def log_softmax(scores: np.ndarray) -> np.ndarray:
    """Of each row. SciPy's own takes several times as long on a small table."""
    lowered = scores - scores.max(axis=1, keepdims=True)
    return np.asarray(lowered - np.log(np.exp(lowered).sum(axis=1, keepdims=True)))
