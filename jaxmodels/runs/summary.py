"""What a sweep or a fit found, as `summary.json` holds it. A figure that is not defined is None."""

import math
from dataclasses import dataclass
from operator import not_
from typing import Annotated, Literal, SupportsFloat

from pydantic import Field

ScoredOn = Literal["train", "cross-validation", "validation", "test"]


def finite_or_none(figure: SupportsFloat) -> float | None:
    return float(figure) if math.isfinite(figure) else None


@dataclass(frozen=True, kw_only=True)
class SetScores:
    rmse: float | None
    mae: float | None
    r2: float | None
    pct_error: float | None
    squared_correlation: float | None
    rows: int


@dataclass(frozen=True)
class LackOfFit:
    f: float
    df: int
    pure_error_df: int
    p: float


@dataclass(frozen=True)
class AugmentationEffect:
    learner: str
    method: str
    rmse_without: float
    rmse_with: float | None
    helped: bool
    verdict: str  # helped, hurt, no clear change or failed


@dataclass(frozen=True, kw_only=True)
class DriftFound:
    order: str | None  # the column that numbers the rows; None for their order in the file
    rise: float
    later_rmse: float


@dataclass(frozen=True, kw_only=True)
class FittedParameter:
    name: str
    value: float
    stderr: float | None
    lo: float | None  # the ends of its 95% confidence interval
    hi: float | None


@dataclass(frozen=True, kw_only=True)
class FormulaFit:
    """Of the user's own formula, whether or not it is the model."""

    text: str
    rmse: float | None  # on the held-out rows
    residual_sd: float | None
    degrees_of_freedom: int
    reduced_chi_square: float | None  # against the stated errors, if there are any
    correlations: list[list[float | None]]
    doubts: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class TargetScores(SetScores):
    """Its own figures are those of the set that it was `scored_on`. A design's errors are those to expect inside it."""

    scored_on: ScoredOn
    model: str
    sets: dict[ScoredOn, SetScores]
    learned: bool
    single: str | None
    single_rmse: float | None = None  # on the held-out rows
    range: tuple[float | None, float | None] = (None, None)
    drift: DriftFound | None = None
    verdict: str
    lack_of_fit: LackOfFit | None
    augmentation: Annotated[tuple[AugmentationEffect, ...], Field(exclude_if=not_)] = ()
    parameters: Annotated[tuple[FittedParameter, ...], Field(exclude_if=not_)] = ()
    formula: Annotated[FormulaFit | None, Field(exclude_if=not_)] = None
    disputed: Annotated[tuple[str, ...], Field(exclude_if=not_)] = ()  # inputs whose stated direction the data deny


@dataclass(frozen=True, kw_only=True)
class ClassSetScores:
    log_loss: float
    accuracy: float
    balanced_accuracy: float
    rows: int


@dataclass(frozen=True, kw_only=True)
class Baseline:
    """Knowing only each class's share of the training rows."""

    commonest: str
    log_loss: float
    accuracy: float


@dataclass(frozen=True, kw_only=True)
class ClassTargetScores(ClassSetScores):
    """Its own figures are those of the set that it was `scored_on`."""

    scored_on: ScoredOn
    model: str
    sets: dict[ScoredOn, ClassSetScores]
    learned: bool
    single: str | None
    single_log_loss: float | None  # on the held-out rows
    labels: tuple[str, ...]
    confusion: list[list[int]]  # the rows of each true class, by the class that was likeliest
    baseline: Baseline
    verdict: str
    disputed: Annotated[tuple[str, ...], Field(exclude_if=not_)] = ()


AnyScores = TargetScores | ClassTargetScores


@dataclass(frozen=True, kw_only=True)
class Totals:
    rows: int
    backend: str
    device: str
    candidates: int
    networks_trained: int
    network_epochs: int
    train_seconds: float


@dataclass(frozen=True, kw_only=True)
class SweepSummary(Totals):
    scores: dict[str, AnyScores]
    inputs: dict[str, Literal["number", "category"]]
    folds_keep_together: str | None = None  # rows with this in common; None where the run did not record it
    notes: tuple[str, ...]
