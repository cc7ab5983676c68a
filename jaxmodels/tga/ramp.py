"""The main heating ramp of a run, and the part of it between two temperatures."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from operator import attrgetter
from typing import TypeVar

import numpy as np

from jaxmodels.errors import InputError
from jaxmodels.tga.curve import Curve, Floats
from jaxmodels.tga.settings import Basis

T = TypeVar("T")

USUAL_DRY_C = 120.0
SAME_RATE = 1.05
_LEAST_RISE_K = 5.0
_COOLING_K = 50.0  # a burning sample overshoots and falls back by less
_BREAK_K = 10.0  # a hold, or another rate, puts a ramp this far off its schedule
_QUIET_PCT_K = 0.05


@dataclass(frozen=True, eq=False)
class Ramp:
    file: str
    time_s: Floats
    temperature_C: Floats
    mass_pct: Floats
    rate_K_min: float


def by_rate(runs: Sequence[T], rate: Callable[[T], float] = attrgetter("rate_K_min")) -> list[list[T]]:
    """Replicates together, slowest first."""
    groups: list[list[T]] = []
    for run in sorted(runs, key=rate):
        if not groups or rate(run) > SAME_RATE * rate(groups[-1][0]):
            groups.append([])
        groups[-1].append(run)
    return groups


def main_ramp(curve: Curve) -> slice:
    """The rows of the stretch of steady heating that loses most mass; with no loss, of the widest."""
    rises = {
        (first, last): curve.temperature_C[last] - curve.temperature_C[first]
        for leg in _heating_legs(curve.temperature_C)
        for first, last in _steady_stretches(curve, leg)
        if curve.time_s[last] > curve.time_s[first]
    }
    if not rises or (widest := max(rises.values())) < _LEAST_RISE_K:
        raise InputError(f"{curve.file} has no heating ramp. Give a run that heats, or check --temperature-column.")
    wide = [ends for ends, rise in rises.items() if rise >= 0.15 * widest]
    first, last = max(wide, key=lambda ends: (max(curve.mass[ends[0]] - curve.mass[ends[1]], 0), rises[ends]))
    return slice(first, last + 1)


def _heating_legs(temperature_C: Floats) -> Iterator[slice]:
    """From each trough to the peak before the next cooling."""
    values = temperature_C.tolist()
    trough = peak = 0
    for row, value in enumerate(values):
        if value > values[peak]:
            peak = row
        elif value < values[trough] or value < values[peak] - _COOLING_K:
            if values[peak] - values[trough] >= _LEAST_RISE_K:
                yield slice(trough, peak + 1)
            trough = peak = row
    if values[peak] - values[trough] >= _LEAST_RISE_K:
        yield slice(trough, peak + 1)


def _steady_stretches(curve: Curve, leg: slice) -> Iterator[tuple[int, int]]:
    """First and last rows between holds and changes of rate, found from the time spent on each degree or two."""
    highest = np.maximum.accumulate(curve.temperature_C[leg])
    levels, step_K = np.linspace(highest[0], highest[-1], min(int(np.ptp(highest)), 400) + 1, retstep=True)
    dwell_s = np.diff(on_first_reaching(levels, highest, curve.time_s[leg]))
    loss = np.abs(np.diff(on_first_reaching(levels, highest, curve.mass[leg])))
    # The rate that counts is the one at which mass is lost; the cap keeps a hold from outvoting the ramp.
    weights = np.minimum(loss / (np.quantile(loss, 0.9) or 1), 1) + 1e-3
    usual_s = np.quantile(dwell_s, 0.5, weights=weights, method="inverted_cdf")
    if usual_s <= 0:
        return
    pace = dwell_s / usual_s
    steady = (pace > 0.625) & (pace < 1.6)
    reach = int(30 / step_K)  # far enough to see self-heating run ahead and then wait
    for start, stop in _runs(~steady):
        behind_K = step_K * (pace[max(start - reach, 0) : stop + reach] - 1).sum()
        own_K = step_K * (pace[start:stop] - 1).sum()
        steady[start:stop] = start > 0 and stop < len(pace) and min(abs(behind_K), abs(own_K)) < _BREAK_K
    for start, stop in _runs(steady):
        first, last = np.searchsorted(highest, levels[start], "right") - 1, np.searchsorted(highest, levels[stop])
        yield leg.start + int(first), leg.start + int(last)


def _runs(flags: np.typing.NDArray[np.bool_]) -> list[tuple[int, int]]:
    return list(pairwise(np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()))[::2]


def on_first_reaching(levels: Floats, rising: Floats, values: Floats) -> Floats:
    """`values` at the moments when `rising`, which may waver, first reaches each level."""
    highest = np.maximum.accumulate(rising)
    levels = np.clip(levels, highest[0], highest[-1])
    after = np.searchsorted(highest, levels)
    before = np.maximum(after - 1, 0)
    share = (levels - rising[before]) / np.where(after > 0, rising[after] - rising[before], 1)
    return values[before] + share * (values[after] - values[before])


def heating_rate_K_min(curve: Curve) -> float:
    """The slope of the main ramp, less the ends, where the furnace is catching up or easing off."""
    return _slope_K_min(curve, main_ramp(curve))


def _slope_K_min(curve: Curve, rows: slice) -> float:
    time_s, temperature_C = curve.time_s[rows], curve.temperature_C[rows]
    levels = temperature_C[0] + np.linspace(0.15, 0.9, 200) * (temperature_C[-1] - temperature_C[0])
    return 60 / float(np.polyfit(levels, on_first_reaching(levels, temperature_C, time_s), 1)[0])


def dry_temperature_C(curves: Sequence[Curve]) -> float:
    """Where moisture has gone and decomposition has not begun: 120 °C, unless the curves say otherwise."""
    ramps = [window(curve, None, None, "as-read") for curve in curves]
    start = max(float(ramp.temperature_C[0]) for ramp in ramps)
    end = min(float(ramp.temperature_C[-1]) for ramp in ramps)
    if start >= USUAL_DRY_C or end < USUAL_DRY_C + 30:
        return start

    def loss_pct_K(at_C: float) -> float:
        ends = np.array([max(at_C - 5, start), at_C + 5])
        masses = np.mean([on_first_reaching(ends, ramp.temperature_C, ramp.mass_pct) for ramp in ramps], axis=0)
        return float((masses[0] - masses[1]) / (ends[1] - ends[0]))

    # Walk down the loss rate: to higher temperatures off the tail of drying, to lower ones off a decomposition.
    dry_C = USUAL_DRY_C
    while loss_pct_K(dry_C) > _QUIET_PCT_K:
        nearby = [at_C for at_C in (dry_C, max(dry_C - 5, start), dry_C + 5) if at_C <= min(end - 30, 200)]
        if (quietest := min(nearby, key=loss_pct_K)) == dry_C:
            break
        dry_C = quietest
    return dry_C


def window(curve: Curve, from_C: float | None, to_C: float | None, basis: Basis) -> Ramp:
    """The main ramp between two temperatures; None, or one beyond the ramp, stands for that end of it.

    100% is the file's first reading, or on the dry basis the mass at `from_C` (without one, at the dry temperature).
    """
    rows = main_ramp(curve)
    time_s, temperature_C, mass = curve.time_s[rows], curve.temperature_C[rows], curve.mass[rows]
    start, end = temperature_C[0], temperature_C[-1]
    ends = np.array([start if from_C is None else max(from_C, start), end if to_C is None else min(to_C, end)])
    if ends[1] - ends[0] < 1:
        raise InputError(f"{curve.file} heats from {start:.0f} to {end:.0f} °C. Put --from-C and --to-C in that range.")
    whole = curve.mass[0]
    if basis == "dry":
        dry_C = dry_temperature_C([curve]) if from_C is None else from_C
        whole = on_first_reaching(np.array([dry_C]), temperature_C, mass)[0]
    if whole <= 1e-3 * np.abs(curve.mass).max():
        remedy = "Lower --from-C." if basis == "dry" else "Give the sample's mass, not its change; see --mass-column."
        raise InputError(f"{curve.file} has a mass of {whole:.3g} {curve.mass_unit} where it should be 100%. {remedy}")
    first_s, last_s = on_first_reaching(ends, temperature_C, time_s)
    inside = (time_s > first_s) & (time_s < last_s)

    def cut(values: Floats) -> Floats:
        first, last = on_first_reaching(ends, temperature_C, values)
        return np.concatenate([[first], values[inside], [last]])

    return Ramp(
        curve.file, cut(time_s) - first_s, cut(temperature_C), cut(mass) / whole * 100, _slope_K_min(curve, rows)
    )
