"""Ramps and other programmes alike: grouping them, evening them out, and where each has lost so much."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import isotonic_regression

from jaxmodels.errors import InputError
from jaxmodels.tga.curve import Curve
from jaxmodels.tga.hold import main_hold
from jaxmodels.tga.ramp import USUAL_DRY_C, Trace, by_rate, main_ramp, on_first_reaching, window
from jaxmodels.tga.settings import Basis

RAMP_SHARE = 0.7  # of the loss above the dry temperature, which a run's main ramp must hold for the run to be a ramp
SAME_PROGRAMME_K = 1.5  # between the temperatures at which two runs lose their mass, on average
WAVERING_K = 2  # by which a hold may pass the end of the range
POINTS = 600
# A curve has levelled off if the last of this many parts loses less than this share of what the steepest loses.
LEVELLING_PARTS = 40
LEVELLED_SHARE = 0.1
NEARLY_ALL = 0.9  # of the largest loss; a hold that levels off below it has only finished a first step
# A hold has levelled off if it loses less than the first share of its loss after the second share of its time.
LEVELLED_IN_A_HOLD = 0.01
LATE_IN_A_HOLD = 0.8


def trace_of(curve: Curve, from_C: float | None, to_C: float | None, basis: Basis) -> Trace:
    """Between two temperatures; None stands for that end of the run."""
    if is_ramp(curve):
        return window(curve, from_C, to_C, basis)
    return _whole_programme(curve, -np.inf if from_C is None else from_C, np.inf if to_C is None else to_C, basis)


def is_ramp(curve: Curve) -> bool:
    """Otherwise it is isothermal, stepwise or the like, and is used with its whole measured history."""
    if main_hold(curve):
        return False
    try:
        rows = main_ramp(curve)
    except InputError:
        return False
    dry_mass = curve.mass[np.argmax(curve.temperature_C >= min(USUAL_DRY_C, curve.temperature_C[rows.start]))]
    in_ramp = curve.mass[rows.start] - curve.mass[rows.stop - 1]
    return bool(in_ramp >= RAMP_SHARE * (dry_mass - curve.mass.min()) or in_ramp <= 0)


def _whole_programme(curve: Curve, from_C: float, to_C: float, basis: Basis) -> Trace:
    """From when it first reaches one temperature, if it does, until it passes the other."""
    hottest_C = np.maximum.accumulate(curve.temperature_C)
    first = int(np.argmax(hottest_C >= from_C))
    rows = slice(first, int(np.searchsorted(hottest_C, to_C + WAVERING_K, "right")))
    if len(curve.mass[rows]) < 2:
        raise InputError(
            f"{curve.file} is never between {from_C:.0f} and {to_C:.0f} °C. Leave it out, or change those."
        )
    mass_pct = 100 * curve.mass[rows] / curve.mass[first if basis == "dry" else 0]
    return Trace(curve.file, curve.time_s[rows] - curve.time_s[first], curve.temperature_C[rows], mass_pct, None)


def ramps_among(traces: Sequence[Trace]) -> list[Trace]:
    return [trace for trace in traces if trace.rate_K_min]


def by_programme(traces: Sequence[Trace]) -> list[list[Trace]]:
    """Replicates together: the ramps, slowest first, and then the others, coldest first."""
    others: list[list[Trace]] = []
    for trace in sorted((trace for trace in traces if not trace.rate_K_min), key=typical_C):
        if not others or typical_C(trace) > typical_C(others[-1][0]) + SAME_PROGRAMME_K:
            others.append([])
        others[-1].append(trace)
    return [*by_rate(ramps_among(traces)), *others]


def typical_C(trace: Trace) -> float:
    """The temperature at which it spends most of its time."""
    return float(np.quantile(trace.temperature_C, 0.5, weights=np.gradient(trace.time_s), method="inverted_cdf"))


def programme_name(trace: Trace) -> str:
    return f"{trace.rate_K_min:.3g} K/min" if trace.rate_K_min else f"{typical_C(trace):.0f} °C"


def without_replicates(traces: Sequence[Trace], points: int = POINTS) -> list[Trace]:
    """Replicate ramps are averaged. Other programmes may differ in their steps, so each stands alone."""
    ramps = [averaged(same, points) for same in by_rate(ramps_among(traces))]
    return [*ramps, *(averaged([trace], points) for trace in traces if not trace.rate_K_min)]


def averaged(traces: Sequence[Trace], points: int = POINTS) -> Trace:
    """The mean of some ramps, at evenly spaced temperatures. Any other programme must come alone."""
    if not traces[0].rate_K_min:
        (trace,) = traces
        return _thinned(trace, points)
    from_C = max(ramp.temperature_C[0] for ramp in traces)
    to_C = min(ramp.temperature_C[-1] for ramp in traces)
    grid = np.linspace(from_C, to_C, points)
    time_s = np.mean([on_first_reaching(grid, ramp.temperature_C, ramp.time_s) for ramp in traces], axis=0)
    mass_pct = np.mean([on_first_reaching(grid, ramp.temperature_C, ramp.mass_pct) for ramp in traces], axis=0)
    return Trace(
        traces[0].file, time_s - time_s[0], grid, mass_pct, float(np.mean([ramp.rate_K_min or 0 for ramp in traces]))
    )


def _thinned(trace: Trace, points: int) -> Trace:
    """Its points are shared between time, loss and change of temperature, so that a brief heating keeps its shape."""
    travelled_K = np.cumsum(np.abs(np.diff(trace.temperature_C.round(), prepend=trace.temperature_C[0].round())))
    progress = np.sum([each / (each[-1] or 1) for each in (trace.time_s, falling(trace), travelled_K)], axis=0)
    time_s = np.interp(np.linspace(0, progress[-1], points), progress, trace.time_s)
    celsius, mass_pct = (np.interp(time_s, trace.time_s, each) for each in (trace.temperature_C, trace.mass_pct))
    return replace(trace, time_s=time_s, temperature_C=celsius, mass_pct=mass_pct)


def falling(trace: Trace) -> np.ndarray:
    """The mass lost, as the nearest curve that never goes back."""
    return np.asarray(np.maximum(isotonic_regression(trace.mass_pct[0] - trace.mass_pct).x, 0))


def on_losing(trace: Trace, loss_pct: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Values along the curve where it has lost that much; NaN if it never does."""
    lost = falling(trace)
    strictly_rising = lost + 1e-9 * np.arange(len(lost))  # as interpolation needs
    return np.asarray(np.interp(loss_pct, strictly_rising, values, right=np.nan))


def has_levelled_off(trace: Trace) -> bool:
    lost = falling(trace)
    if not trace.rate_K_min:
        lost_late = lost[-1] - np.interp(LATE_IN_A_HOLD * trace.time_s[-1], trace.time_s, lost)
        return bool(lost_late < LEVELLED_IN_A_HOLD * lost[-1])
    losses = np.diff(lost[:: len(lost) // LEVELLING_PARTS])
    return bool(losses[-1] < LEVELLED_SHARE * losses.max())


def whole_losses(traces: Sequence[Trace], own_if_cut_short: bool = False) -> np.ndarray:
    """What each would lose in the end, which is a conversion of 1. A hold may stop anywhere short of that.

    Curves that have levelled off keep their own, which cancels the scatter in their residues.
    """
    losses = np.array([falling(trace)[-1] for trace in traces])
    is_ramp = np.array([bool(trace.rate_K_min) for trace in traces])
    has_ended = np.array([has_levelled_off(trace) for trace in traces])
    if not is_ramp.any():
        return np.where(has_ended & (losses > NEARLY_ALL * losses.max()), losses, losses.max())
    if not (own_if_cut_short or has_ended[is_ramp].all()):
        losses[is_ramp] = losses[is_ramp].max()
    return np.where(is_ramp, losses, np.maximum(losses, losses[is_ramp].mean()))
