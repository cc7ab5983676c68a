"""What `fire fit` found, as `summary.json` holds it."""

from dataclasses import dataclass, field
from typing import Literal

Way = Literal["shuffled", "by polymer", "95/5"]  # of dealing the tests into folds


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """One learner's score on one target. The figures are None if it failed."""

    target: str
    learner: str
    split: Way
    dft: bool = False
    mse: float | None = None
    rmse: float | None = None
    mae: float | None = None
    r2: float | None = None
    status: str = "finished"


@dataclass(frozen=True, kw_only=True)
class NewPolymerScore:
    rmse: float | None
    mae: float | None
    r2: float | None
    scored_on: str = "polymers left out"


@dataclass(frozen=True, kw_only=True)
class TopDescriptor:
    descriptor: str
    importance: float
    meaning: str


@dataclass(frozen=True, kw_only=True)
class FireSummary:
    rows: int
    polymers: int
    scores: dict[str, NewPolymerScore]  # of the physical model
    comparison: list[Comparison]
    top_descriptors: list[TopDescriptor]  # over all the targets
    top_by_target: dict[str, list[TopDescriptor]] = field(default_factory=dict)
    # On the paper's 5% of the tests, averaged over the targets.
    paper_split: list[Comparison] = field(default_factory=list)
    coefficients: dict[str, dict[str, float]]  # by target, then term
    elements: list[str]
    notes: list[str]
