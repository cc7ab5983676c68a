"""What a TGA fit found, as `summary.json` holds it."""

from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from jaxmodels.tga.settings import Basis


@dataclass(frozen=True, kw_only=True)
class LeftOutRate:
    material: str
    programme: str = ""
    rate_K_min: float | None  # None unless it is a ramp
    curves: int
    rmse_pct: float
    baseline_rmse_pct: float | None  # the classical method takes only ramps


@dataclass(frozen=True, kw_only=True)
class ParallelStep:
    material: str
    step: int
    mass_fraction: float
    ln_a_per_s: float
    ea_kJ_mol: float
    model: str = "Fn"
    order: float | None  # under that model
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

    @property
    def verdict(self) -> str:
        if not self.left_out:
            return "There are too few programmes to leave one out, so the model is untested."
        compared = [each.rmse_pct for each in self.left_out if each.baseline_rmse_pct is not None]
        if len(compared) == len(self.left_out):
            return (
                f"A heating rate left out is predicted to {self.rmse_pct:.2f} mass % (RMSE); "
                f"the classical method gets {self.baseline_rmse_pct:.2f}."
            )
        said = f"A programme left out is predicted to {self.rmse_pct:.2f} mass % (RMSE)."
        if compared:
            said += f" On ramps it is {fmean(compared):.2f}; the classical method gets {self.baseline_rmse_pct:.2f}."
        return said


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
