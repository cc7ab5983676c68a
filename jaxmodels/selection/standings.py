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
class Standing:
    candidate: Candidate
    stage: Stage
    ending: Ending
    weights: float
    figures: Figures | None = None  # None if it diverged or failed
    reason: str = ""  # of a failure
    same_as: Architecture | None = None  # the equivalent network that raced in its place
    blend_weight: float = math.nan

    @property
    def mse(self) -> float:
        return self.figures.mse if self.figures else math.inf

    def criterion(self, name: Literal["aic", "mdl"]) -> float:
        if not self.figures:
            return math.nan
        formula = scoring.aic if name == "aic" else scoring.mdl
        return float(formula(np.asarray(self.figures.train_mse), self.figures.train_rows, self.weights))

    def merit(self, rank_by: RankBy) -> float:
        """Lower is better; infinite if it cannot be ranked. AIC and MDL reward interpolation once k nears N."""
        if rank_by != "aic" and rank_by != "mdl":
            return self.mse
        if self.figures and self.weights < self.figures.train_rows - 1:
            return self.criterion(rank_by)
        return math.inf


def standings_of(validated: Sequence[Validated], stage: Stage = Stage.FINAL) -> list[Standing]:
    """Of candidates that were tried on the same folds, and so are scored at once."""
    with np.errstate(all="ignore"):  # of those that are not sound
        scores = scoring.measure(validated[0].measured, np.stack([each.predicted for each in validated]))
    return [_standing(each, scoring.Scores(*own), stage) for each, *own in zip(validated, *scores, strict=True)]


def _standing(validated: Validated, scores: scoring.Scores, stage: Stage) -> Standing:
    fits = [fold.fit for fold in validated.folds]
    if not validated.sound:
        return Standing(
            candidate=validated.candidate,
            stage=stage,
            ending=Ending.FAILED if validated.failure else Ending.DIVERGED,
            reason=validated.failure or "",
            weights=fits[0].weights,
        )
    figures = Figures(
        mse=float(scores.mse),
        rmse=float(scores.rmse),
        mae=float(scores.mae),
        pct_error=float(scores.pct_error),
        r2=float(scores.r2),
        squared_correlation=float(scores.squared_correlation),
        train_mse=fmean(fold.train_mse for fold in validated.folds),
        train_rows=round(fmean(fold.train_rows for fold in validated.folds)),
        effective_weights=fmean(fit.effective_weights for fit in fits),
    )
    endings = [fit.ending for fit in fits]
    return Standing(
        candidate=validated.candidate,
        stage=stage,
        ending=max(sorted(set(endings)), key=endings.count),
        weights=float(np.max([fit.weights for fit in fits])),
        figures=figures,
    )


def require_rankable(standings: Sequence[Standing], rank_by: RankBy, target: str) -> None:
    if not any(each.figures for each in standings):
        if standings[0].ending == Ending.DIVERGED:
            raise InputError(f"Every network for {target!r} diverged. Lower --learning-rate.")
        raise WorkError(f"Every candidate for {target!r} failed: {standings[0].reason}")
    if all(each.merit(rank_by) == math.inf for each in standings):
        raise InputError(
            f"No candidate for {target!r} has fewer weights than training rows, so {rank_by.upper()} cannot "
            "rank them. Use --rank-by mse."
        )
