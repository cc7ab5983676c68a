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
    scores: dict[str, TargetScores]
    inputs: dict[str, Literal["number", "category"]]
    folds_keep_together: str | None = None  # rows with this in common; None where the run did not record it
    notes: tuple[str, ...]
