"""What a search is told, and what it hands back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from jaxmodels.equations.estimates import Estimates
from jaxmodels.learners.base import Learner
from jaxmodels.learners.candidate import Candidate
from jaxmodels.model.steps import Chain
from jaxmodels.selection.splits import Split
from jaxmodels.selection.standings import RankBy, Standing
from jaxmodels.synth.spec import Method


@dataclass(frozen=True, kw_only=True)
class Rules:
    rank_by: RankBy = "cv"
    log_target: bool = False
    keep_outliers: bool = False
    augment: Method | None = None
    augment_rows: int | None = None
    formula: Learner | None = None  # the user's own, to be tried with the others


class Outlier(NamedTuple):
    row: int
    expected: float  # what the other rows suggest


@dataclass(frozen=True, kw_only=True)
class SyntheticComparison:
    """A candidate with synthetic rows, against itself without them."""

    candidate: Candidate
    rmse_without: float
    rmse_with: float | None  # None if that failed
    helped: bool
    hurt: bool


class Chosen(NamedTuple):
    """A model of all the usable rows, and what the same recipe made of rows that it had not seen."""

    description: str
    chain: Chain
    held_predictions: np.ndarray  # for `split.held`
    held_errors: np.ndarray  # of those, corrected for the luck of having been chosen
    estimates: Estimates | None = None  # of a user's formula


@dataclass(frozen=True, kw_only=True)
class Selection:
    split: Split  # less the outliers
    best: Chosen
    single: Chosen | None
    formula: Chosen | None = None  # the user's own, however it did
    standings: Sequence[Standing]
    rank_by: RankBy
    curves: Mapping[str, np.ndarray]  # of the networks in the model, by description
    outliers: Sequence[Outlier] = ()
    is_mean: bool = False  # nothing beat it
    synthetic: Sequence[SyntheticComparison] = ()
    disputed: Sequence[int] = ()  # the coded columns whose signs the data go against
