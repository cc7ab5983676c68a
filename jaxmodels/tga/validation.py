"""Judge the model on whole curves that it has not seen, and size its band from how it misses them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from jaxmodels.scoring import COVERAGE
from jaxmodels.tga.isoconversion import Isoconversional, baseline_mass_pct, fit_isoconversional
from jaxmodels.tga.model import Band, band_shape, shares_of
from jaxmodels.tga.ramp import Trace, by_rate
from jaxmodels.tga.summary import BlendScore, LeftOutRate
from jaxmodels.tga.traces import averaged, by_programme, programme_name, ramps_among, without_replicates

UNTESTED_BAND = Band(kelvin=10.0, mass_pct=2.0)  # about the spread between laboratories
STEEP = 0.15  # of the steepest slope


class Miss(NamedTuple):
    curve: Trace  # one run, as measured
    predicted: np.ndarray
    pct_K: np.ndarray  # how far the prediction moves if the whole run is 1 K off


class Departure(NamedTuple):
    curve: Trace  # of a blend
    by_pct: np.ndarray  # from the rule of mixtures


def rmse(errors: np.ndarray) -> float:
    return float(np.sqrt(np.mean(errors**2)))


def miss_of(curve: Trace, predict: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> Miss:
    """`predict` takes times and temperatures."""
    usual, colder, hotter = (predict(curve.time_s, curve.temperature_C + shift) for shift in (0, -0.5, 0.5))
    return Miss(curve, usual, np.abs(colder - hotter))


def leave_out_programmes(material: str, traces: Sequence[Trace]) -> tuple[list[LeftOutRate], list[Miss]]:
    """Each of three or more is predicted from the others. Replicate ramps are averaged for its score."""
    scores, misses = [], []
    for replicates in by_programme(traces):
        others = [trace for trace in traces if trace not in replicates]
        model, means = fit_isoconversional(others), without_replicates(replicates)
        errors = [model.mass_pct(mean.time_s, mean.temperature_C) - mean.mass_pct for mean in means]
        rate, baseline = means[0].rate_K_min, None
        if rate and len(by_rate(ramps_among(others))) > 1:
            baseline = rmse(baseline_mass_pct(ramps_among(others), rate, means[0].temperature_C) - means[0].mass_pct)
        score = LeftOutRate(
            material=material,
            programme=programme_name(means[0]),
            rate_K_min=rate,
            curves=len(replicates),
            rmse_pct=rmse(np.concatenate(errors)),
            baseline_rmse_pct=baseline,
        )
        scores.append(score)
        misses += [miss_of(averaged([trace]), model.mass_pct) for trace in replicates]
    return scores, misses


def compare_blends(
    names: Sequence[str], fractions: np.ndarray, groups: Sequence[Sequence[Trace]], materials: Sequence[Isoconversional]
) -> tuple[list[BlendScore], list[Departure]]:
    """Each blend against the rule of mixtures, and against the model without that composition."""

    def excess_over_mixture(of: np.ndarray, blend: int, curve: Trace) -> np.ndarray | None:
        shares = shares_of(fractions[of], fractions[blend]) if len(of) else None
        if shares is None:
            return None
        parts = np.array([materials[index].mass_pct(curve.time_s, curve.temperature_C) for index in of])
        return np.asarray(curve.mass_pct - shares @ parts)

    is_pure = fractions.max(axis=1) == 1
    scores, departures = [], []
    for blend in np.flatnonzero(~is_pure).tolist():
        for curve in map(averaged, by_rate(ramps_among(groups[blend]))):
            misses = excess_over_mixture(np.delete(np.arange(len(names)), blend), blend, curve)
            largest_pct = largest_at_C = None
            if (departure := excess_over_mixture(np.flatnonzero(is_pure), blend, curve)) is not None:
                departures.append(Departure(curve, departure))
                largest = np.abs(departure).argmax()
                largest_pct, largest_at_C = float(departure[largest]), float(curve.temperature_C[largest])
            score = BlendScore(
                material=names[blend],
                rate_K_min=curve.rate_K_min or 0,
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
    slope = np.concatenate([miss.pct_K for miss in misses])
    steep = slope >= STEEP * slope.max()
    shape = band_shape(100 - np.concatenate([miss.predicted for miss in misses]))
    mass_pct = 0.0 if steep.all() else float(np.quantile((size / shape)[~steep], COVERAGE))
    shifts_K = np.maximum(size - mass_pct * shape, 0)[steep] / (slope[steep] + 1e-12)
    return Band(kelvin=float(np.quantile(shifts_K, COVERAGE)), mass_pct=mass_pct)
