"""What a TGA fit found, as `summary.json` holds it."""

from dataclasses import dataclass
from typing import Literal

from jaxmodels.tga.settings import Basis


@dataclass(frozen=True, kw_only=True)
class LeftOutRate:
    material: str
    rate_K_min: float
    curves: int
    rmse_pct: float
    baseline_rmse_pct: float


@dataclass(frozen=True, kw_only=True)
class ParallelStep:
    material: str
    step: int
    mass_fraction: float
    ln_a_per_s: float
    ea_kJ_mol: float
    order: float
    fit_rmse_pct: float


@dataclass(frozen=True, kw_only=True)
class BlendScore:
    material: str
    rate_K_min: float
    left_out_rmse_pct: float | None  # None if the other compositions cannot be mixed into this one
    departure_pct: float | None  # the largest, from the rule of mixtures; None without the pure components
    departure_at_C: float | None


@dataclass(frozen=True, kw_only=True)
class _Shared:
    model: str
    curves: int
    from_C: float
    to_C: float
    basis: Basis


@dataclass(frozen=True, kw_only=True)
class KineticSummary(_Shared):
    model: Literal["kinetic"] = "kinetic"
    rmse_pct: float | None  # None if no rate could be left out
    baseline_rmse_pct: float | None
    left_out: list[LeftOutRate]
    steps: list[ParallelStep]
    blends: list[BlendScore]
    band_K: float
    band_pct: float
    notes: list[str]


@dataclass(frozen=True, kw_only=True)
class PaperFigures:
    network: str
    points: int
    epochs: int
    cost: float
    approximate_error_pct: float
    true_error_pct: float


@dataclass(frozen=True, kw_only=True)
class PaperSummary(PaperFigures, _Shared):
    model: Literal["paper"] = "paper"
    raw_points_rmse_pct: float
    notes: list[str]


def range_in_words(from_C: float, to_C: float, basis: str) -> str:
    return f"From {from_C:.1f} to {to_C:.1f} °C, {basis} basis."
