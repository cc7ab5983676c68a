"""Which reaction model a series follows, by the integral master plot: g(α) / g(0.5) = θ(α) / θ(0.5)."""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np

from jaxmodels.tga.passing import ln_exposure_on_losing
from jaxmodels.tga.ramp import Trace
from jaxmodels.tga.reaction_models import MODELS, tabled

HALF = 0.5


class RankedModel(TypedDict):
    model: str
    about: str
    rmse: float  # in conversion
    ea_kJ_mol: float
    ln_a_per_s: float


class MasterPoint(TypedDict):
    conversion: float
    g_ratio: float


def master_plot(
    curves: Sequence[Trace], whole_pct: np.ndarray, conversions: np.ndarray, energy: float
) -> tuple[list[RankedModel], list[MasterPoint]]:
    """The models, best first, and the measured points. Each curve is scaled at its own half, which cancels offsets."""
    at = np.append(conversions, HALF)
    pairs = zip(curves, whole_pct, strict=True)
    logs = np.array([ln_exposure_on_losing(curve, at * whole, np.full(len(at), energy)) for curve, whole in pairs])
    logs = logs[np.isfinite(logs[:, -1])]
    if not len(logs):
        return [], []
    ln_ratios, at_half = logs[:, :-1] - logs[:, -1:], logs[:, -1].mean()

    def ranked(code: str) -> RankedModel:
        ln_g_half = np.log(MODELS[code].g(np.array(HALF)))
        misses = np.interp(ln_ratios + ln_g_half, *tabled(code)) - conversions
        rmse = float(np.sqrt(np.nanmean(misses**2)))
        return RankedModel(
            model=code, about=MODELS[code].about, rmse=rmse, ea_kJ_mol=energy, ln_a_per_s=float(ln_g_half - at_half)
        )

    points = [
        MasterPoint(conversion=conversion, g_ratio=float(np.exp(np.nanmean(ratios))))
        for conversion, ratios in zip(conversions.tolist(), ln_ratios.T, strict=True)
        if np.isfinite(ratios).any()
    ]
    return sorted(map(ranked, MODELS), key=lambda model: model["rmse"]), points
