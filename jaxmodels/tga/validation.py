"""Judge the model on whole curves that it has not seen, and size its band from how it misses them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from jaxmodels.scoring import COVERAGE
from jaxmodels.tga.isoconversion import Isoconversional, averaged, baseline_mass_pct, fit_isoconversional
from jaxmodels.tga.model import Band, shares_of
from jaxmodels.tga.ramp import Ramp, by_rate

UNTESTED_BAND = Band(10.0, 2.0)  # about the spread between laboratories


class Miss(NamedTuple):
    curve: Ramp  # one run, as measured
    predicted: np.ndarray


def rmse(errors: np.ndarray) -> float:
    return float(np.sqrt(np.mean(errors**2)))


def leave_out_rates(ramps: Sequence[Ramp]) -> tuple[list[dict[str, Any]], list[Miss]]:
    """Each rate is predicted from the others, with its replicates averaged. It takes three rates."""
    groups, scores, misses = by_rate(ramps), [], []
    for group in groups if len(groups) >= 3 else ():
        others = [ramp for ramp in ramps if ramp not in group]
        model, mean = fit_isoconversional(others), averaged(group)
        predicted = model.mass_pct(mean.time_s, mean.temperature_C)
        baseline = baseline_mass_pct(others, mean.rate_K_min, mean.temperature_C)
        errors = {"rmse_pct": rmse(predicted - mean.mass_pct), "baseline_rmse_pct": rmse(baseline - mean.mass_pct)}
        scores.append({"rate_K_min": mean.rate_K_min, "curves": len(group), **errors})
        misses += [Miss(averaged([ramp]), predicted) for ramp in group]
    return scores, misses


def compare_blends(
    fractions: np.ndarray, groups: Sequence[Sequence[Ramp]], materials: Sequence[Isoconversional]
) -> tuple[list[dict[str, Any]], list[tuple[Ramp, np.ndarray]]]:
    """Each blend against the rule of mixtures, and against the model without that composition."""
    pure, scores, mixtures = fractions.max(axis=1) == 1, [], []
    for index in np.flatnonzero(~pure).tolist():
        for mean in map(averaged, by_rate(groups[index])):
            curves = np.array([material.mass_pct(mean.time_s, mean.temperature_C) for material in materials])
            score: dict[str, Any] = {"material": int(index), "rate_K_min": mean.rate_K_min}
            score |= dict.fromkeys(("left_out_rmse_pct", "departure_pct", "departure_at_C"))
            others = np.arange(len(fractions)) != index
            if others.any() and (shares := shares_of(fractions[others], fractions[index])) is not None:
                score["left_out_rmse_pct"] = rmse(shares @ curves[others] - mean.mass_pct)
            if pure.any() and (shares := shares_of(fractions[pure], fractions[index])) is not None:
                departure = mean.mass_pct - shares @ curves[pure]
                worst = np.abs(departure).argmax()
                score |= {"departure_pct": float(departure[worst]), "departure_at_C": float(mean.temperature_C[worst])}
                mixtures.append((mean, departure))
            scores.append(score)
    return scores, mixtures


def fit_band(misses: Sequence[Miss]) -> Band:
    """Misses where the curve is flat are put down to mass, and the rest to temperature."""
    if not misses:
        return UNTESTED_BAND
    size = np.concatenate([np.abs(miss.predicted - miss.curve.mass_pct) for miss in misses])
    slope = np.concatenate([np.abs(np.gradient(miss.predicted, miss.curve.temperature_C)) for miss in misses])
    steep = slope >= 0.15 * slope.max()
    shape = Band(0, 1).mass_width(100 - np.concatenate([miss.predicted for miss in misses]))
    mass = float(np.quantile((size / shape)[~steep], COVERAGE)) if not steep.all() else 0.0
    return Band(float(np.quantile(np.maximum(size - mass * shape, 0)[steep] / (slope[steep] + 1e-12), COVERAGE)), mass)
