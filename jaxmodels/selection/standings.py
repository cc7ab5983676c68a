"""Where each candidate stands: its figures, and its rank by a criterion."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from statistics import fmean
from typing import Literal

import numpy as np

from jaxmodels import scoring
from jaxmodels.errors import InputError, WorkError
from jaxmodels.learners.base import Ending
from jaxmodels.learners.candidate import Candidate
from jaxmodels.nets.architecture import Architecture
from jaxmodels.selection.cross_validation import Validated

RankBy = Literal["cv", "mse", "aic", "mdl"]


class Stage(StrEnum):
    """Figures of the two stages are from different rows, and cannot be compared."""

    FINAL = "final"
    RACE = "heat"  # as leaderboards spell it


@dataclass(frozen=True, kw_only=True)
class Figures:
    """On the held rows, unless named for training."""

    mse: float
    rmse: float
    mae: float
    pct_error: float
    r2: float
    squared_correlation: float
    train_mse: float
    train_rows: int
    effective_weights: float


@dataclass(frozen=True, kw_only=True)
class ClassFigures:
    log_loss: float
    accuracy: float
    balanced_accuracy: float
    train_log_loss: float
    train_rows: int

    @property
    def train_mse(self) -> float:
        """What gives AIC and MDL their usual form: its logarithm is the deviance of a row."""
        return math.exp(2 * self.train_log_loss)


@dataclass(frozen=True, kw_only=True)
class Standing:
    candidate: Candidate
    stage: Stage
    ending: Ending
    weights: float
    figures: Figures | ClassFigures | None = None  # None if it diverged or failed
    loss: float = math.inf  # as `Validated.loss`
    reason: str = ""  # of a failure
    same_as: Architecture | None = None  # the equivalent network that raced in its place
    blend_weight: float = math.nan

    def criterion(self, name: Literal["aic", "mdl"]) -> float:
        if not self.figures:
            return math.nan
        formula = scoring.aic if name == "aic" else scoring.mdl
        return float(formula(np.asarray(self.figures.train_mse), self.figures.train_rows, self.weights))

    def merit(self, rank_by: RankBy) -> float:
        """Lower is better; infinite if it cannot be ranked. AIC and MDL reward interpolation once k nears N."""
        if rank_by != "aic" and rank_by != "mdl":
            return self.loss
        if self.figures and self.weights < self.figures.train_rows - 1:
            return self.criterion(rank_by)
        return math.inf


def standings_of(validated: Sequence[Validated], stage: Stage = Stage.FINAL) -> list[Standing]:
    """Of candidates that were tried on the same folds, and so are scored at once."""
    measured = validated[0].measured
    if validated[0].predicted.ndim > 1:
        return [_standing(each, _class_figures(each), stage) for each in validated]
    with np.errstate(all="ignore"):  # of those that are not sound
        scores = scoring.measure(measured, np.stack([each.predicted for each in validated]))
    by_candidate = zip(validated, *scores, strict=True)
    return [_standing(each, _figures(each, scoring.Scores(*own)), stage) for each, *own in by_candidate]


def _figures(validated: Validated, scores: scoring.Scores) -> Figures:
    return Figures(
        mse=float(scores.mse),
        rmse=float(scores.rmse),
        mae=float(scores.mae),
        pct_error=float(scores.pct_error),
        r2=float(scores.r2),
        squared_correlation=float(scores.squared_correlation),
        train_mse=fmean(fold.train_loss for fold in validated.folds),
        train_rows=round(fmean(fold.train_rows for fold in validated.folds)),
        effective_weights=fmean(fold.fit.effective_weights for fold in validated.folds),
    )


def _class_figures(validated: Validated) -> ClassFigures:
    return ClassFigures(
        **scoring.measure_classes(validated.measured, validated.predicted)._asdict(),
        train_log_loss=fmean(fold.train_loss for fold in validated.folds),
        train_rows=round(fmean(fold.train_rows for fold in validated.folds)),
    )


def _standing(validated: Validated, figures: Figures | ClassFigures, stage: Stage) -> Standing:
    fits = [fold.fit for fold in validated.folds]
    if not validated.sound:
        return Standing(
            candidate=validated.candidate,
            stage=stage,
            ending=Ending.FAILED if validated.failure else Ending.DIVERGED,
            reason=validated.failure or "",
            weights=fits[0].weights,
        )
    endings = [fit.ending for fit in fits]
    return Standing(
        candidate=validated.candidate,
        stage=stage,
        ending=max(sorted(set(endings)), key=endings.count),
        weights=float(np.max([fit.weights for fit in fits])),
        figures=figures,
        loss=validated.loss,
    )


def require_rankable(standings: Sequence[Standing], rank_by: RankBy, target: str) -> None:
    if not any(each.figures for each in standings):
        if standings[0].ending == Ending.DIVERGED and standings[0].candidate.learner.UNSCALED:
            raise InputError(
                f"The formula for {target!r} is not defined on every row for any parameters that were tried. Look for "
                "a division by 0, or a logarithm or root of less than 0, or give a --guess."
            )
        if standings[0].ending == Ending.DIVERGED:
            raise InputError(f"Every network for {target!r} diverged. Lower --learning-rate.")
        raise WorkError(f"Every candidate for {target!r} failed: {standings[0].reason}")
    if all(each.merit(rank_by) == math.inf for each in standings):
        raise InputError(
            f"No candidate for {target!r} has fewer weights than training rows, so {rank_by.upper()} cannot "
            "rank them. Use --rank-by mse."
        )
