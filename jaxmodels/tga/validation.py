"""Judge the model on whole curves that it has not seen, and size its band from how it misses them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jaxmodels.scoring import COVERAGE
from jaxmodels.tga.isoconversion import Isoconversional, averaged, baseline_mass_pct, fit_isoconversional
from jaxmodels.tga.model import Band, band_shape, shares_of
from jaxmodels.tga.ramp import Ramp, by_rate
from jaxmodels.tga.summary import BlendScore, LeftOutRate

UNTESTED_BAND = Band(kelvin=10.0, mass_pct=2.0)  # about the spread between laboratories
STEEP = 0.15  # of the steepest slope


class Miss(NamedTuple):
    curve: Ramp  # one run, as measured
    predicted: np.ndarray


class Departure(NamedTuple):
    curve: Ramp  # of a blend
    by_pct: np.ndarray  # from the rule of mixtures


def rmse(errors: np.ndarray) -> float:
    return float(np.sqrt(np.mean(errors**2)))


def leave_out_rates(material: str, ramps: Sequence[Ramp]) -> tuple[list[LeftOutRate], list[Miss]]:
    """Each of three or more rates is predicted from the others, with its replicates averaged."""
    scores, misses = [], []
    for replicates in by_rate(ramps):
        others = [ramp for ramp in ramps if ramp not in replicates]
        mean = averaged(replicates)
        predicted = fit_isoconversional(others).mass_pct(mean.time_s, mean.temperature_C)
        baseline = baseline_mass_pct(others, mean.rate_K_min, mean.temperature_C)
        score = LeftOutRate(
            material=material,
            rate_K_min=mean.rate_K_min,
            curves=len(replicates),
            rmse_pct=rmse(predicted - mean.mass_pct),
            baseline_rmse_pct=rmse(baseline - mean.mass_pct),
        )
        scores.append(score)
        misses += [Miss(averaged([ramp]), predicted) for ramp in replicates]
    return scores, misses


def compare_blends(
    names: Sequence[str], fractions: np.ndarray, groups: Sequence[Sequence[Ramp]], materials: Sequence[Isoconversional]
) -> tuple[list[BlendScore], list[Departure]]:
    """Each blend against the rule of mixtures, and against the model without that composition."""

    def excess_over_mixture(of: np.ndarray, blend: int, curve: Ramp) -> np.ndarray | None:
        shares = shares_of(fractions[of], fractions[blend]) if len(of) else None
        if shares is None:
            return None
        parts = np.array([materials[index].mass_pct(curve.time_s, curve.temperature_C) for index in of])
        return np.asarray(curve.mass_pct - shares @ parts)

    is_pure = fractions.max(axis=1) == 1
    scores, departures = [], []
    for blend in np.flatnonzero(~is_pure).tolist():
        for curve in map(averaged, by_rate(groups[blend])):
            misses = excess_over_mixture(np.delete(np.arange(len(names)), blend), blend, curve)
            largest_pct = largest_at_C = None
            if (departure := excess_over_mixture(np.flatnonzero(is_pure), blend, curve)) is not None:
                departures.append(Departure(curve, departure))
                largest = np.abs(departure).argmax()
                largest_pct, largest_at_C = float(departure[largest]), float(curve.temperature_C[largest])
            score = BlendScore(
                material=names[blend],
                rate_K_min=curve.rate_K_min,
                left_out_rmse_pct=None if misses is None else rmse(misses),
                departure_pct=largest_pct,
                departure_at_C=largest_at_C,
            )
            scores.append(score)
    return scores, departures


def fit_band(misses: Sequence[Miss]) -> Band:
    """Misses where the curve is flat are put down to mass, and the rest to temperature."""
    if not misses:
        return UNTESTED_BAND
    size = np.concatenate([np.abs(miss.predicted - miss.curve.mass_pct) for miss in misses])
    slope = np.concatenate([np.abs(np.gradient(miss.predicted, miss.curve.temperature_C)) for miss in misses])
    steep = slope >= STEEP * slope.max()
    shape = band_shape(100 - np.concatenate([miss.predicted for miss in misses]))
    mass_pct = 0.0 if steep.all() else float(np.quantile((size / shape)[~steep], COVERAGE))
    shifts_K = np.maximum(size - mass_pct * shape, 0)[steep] / (slope[steep] + 1e-12)
    return Band(kelvin=float(np.quantile(shifts_K, COVERAGE)), mass_pct=mass_pct)
