"""The main heating ramp of a run, and the part of it between two temperatures."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from jaxmodels.errors import InputError
from jaxmodels.physics import SECONDS
from jaxmodels.reprs import short_repr
from jaxmodels.tga.curve import Curve, Floats
from jaxmodels.tga.settings import Basis

T = TypeVar("T")

SAME_RATE = 1.05  # runs whose rates are within this ratio are replicates

# Finding the main ramp
_LEAST_RISE_K = 5.0  # less is a hold that wavers
_COOLING_K = 50.0  # a burning sample overshoots and falls back by less
_LEAST_SHARE_OF_WIDEST = 0.15  # a narrower stretch is not the main ramp, whatever it loses
_MOST_BANDS = 400  # of temperature, in each of which the time spent is measured
_STEADY_PACE = 1.6  # a band takes within this factor of the usual time
_BREAK_K = 10.0  # a hold, or another rate, puts a ramp this far off its schedule
_SELF_HEATING_K = 30  # far enough to see self-heating run ahead and then wait
_FULL_VOTE_QUANTILE = 0.9  # of the bands' losses; the cap keeps a hold from outvoting the ramp
_LEAST_VOTE = 1e-3  # so that a run which loses nothing has a rate too
_SLOPE_SHARES = np.linspace(0.15, 0.9, 200)  # of the way up; at the ends the furnace is catching up or easing off

# Finding the dry temperature
USUAL_DRY_C = 120.0
HOTTEST_DRY_C = 200  # what leaves above this is not moisture
_LEAST_DRY_SPAN_K = 30  # of the ramp must lie above it
_DRY_STEP_K = 5
_QUIET_PCT_K = 0.05  # a slower loss is neither drying nor decomposition

_NARROWEST_WINDOW_K = 1
_LEAST_WHOLE = 1e-3  # of the largest reading; a smaller mass cannot be the whole sample


@dataclass(frozen=True, eq=False)
class Trace:
    """The part of a run that is modelled."""

    file: str
    time_s: Floats
    temperature_C: Floats
    mass_pct: Floats
    rate_K_min: float | None  # None for a hold, or any other programme than a ramp

    __repr__ = short_repr


class _Stretch(NamedTuple):
    """Rows, both included."""

    first: int
    last: int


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

    def rise_K(stretch: _Stretch) -> float:
        return float(curve.temperature_C[stretch.last] - curve.temperature_C[stretch.first])

    def loss(stretch: _Stretch) -> float:
        return max(float(curve.mass[stretch.first] - curve.mass[stretch.last]), 0)

    stretches = [
        stretch
        for leg in _heating_legs(curve.temperature_C)
        for stretch in _steady_stretches(curve, leg)
        if curve.time_s[stretch.last] > curve.time_s[stretch.first]
    ]
    widest_K = max(map(rise_K, stretches), default=0)
    if widest_K < _LEAST_RISE_K:
        raise InputError(f"{curve.file} has no heating ramp. Give a run that heats, or check --temperature-column.")
    wide = [stretch for stretch in stretches if rise_K(stretch) >= _LEAST_SHARE_OF_WIDEST * widest_K]
    main = max(wide, key=lambda stretch: (loss(stretch), rise_K(stretch)))
    return slice(main.first, main.last + 1)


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


def _steady_stretches(curve: Curve, leg: slice) -> Iterator[_Stretch]:
    """The stretches between holds and changes of rate, found from the time spent on each degree or two."""
    highest_C = np.maximum.accumulate(curve.temperature_C[leg])
    bands = min(int(np.ptp(highest_C)), _MOST_BANDS)
    edges_C, band_K = np.linspace(highest_C[0], highest_C[-1], bands + 1, retstep=True)
    dwell_s = np.diff(on_first_reaching(edges_C, highest_C, curve.time_s[leg]))
    loss = np.abs(np.diff(on_first_reaching(edges_C, highest_C, curve.mass[leg])))
    usual_s = _usual_dwell_s(dwell_s, loss)
    if usual_s <= 0:
        return
    for start, stop in _spans(_is_steady(dwell_s / usual_s, float(band_K))):
        first = np.searchsorted(highest_C, edges_C[start], "right") - 1
        last = np.searchsorted(highest_C, edges_C[stop])
        yield _Stretch(leg.start + int(first), leg.start + int(last))


def _usual_dwell_s(dwell_s: Floats, loss: Floats) -> float:
    """A weighted median, since the rate that counts is the one at which mass is lost."""
    full_vote = np.quantile(loss, _FULL_VOTE_QUANTILE) or 1
    votes = np.minimum(loss / full_vote, 1) + _LEAST_VOTE
    return float(np.quantile(dwell_s, 0.5, weights=votes, method="inverted_cdf"))


def _is_steady(pace: Floats, band_K: float) -> NDArray[np.bool_]:
    """Which bands keep to the schedule, given their times over the usual one. A lapse that costs little is forgiven."""
    steady = (pace > 1 / _STEADY_PACE) & (pace < _STEADY_PACE)
    reach = int(_SELF_HEATING_K / band_K)
    for start, stop in _spans(~steady):
        own_delay_K = band_K * (pace[start:stop] - 1).sum()
        delay_around_K = band_K * (pace[max(start - reach, 0) : stop + reach] - 1).sum()
        is_inside = start > 0 and stop < len(pace)
        steady[start:stop] = is_inside and min(abs(delay_around_K), abs(own_delay_K)) < _BREAK_K
    return steady


def _spans(flags: NDArray[np.bool_]) -> list[tuple[int, int]]:
    """The start and stop of each unbroken series of true flags."""
    changes = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return list(zip(changes[::2], changes[1::2], strict=True))


def on_first_reaching(levels: Floats, rising: Floats, values: Floats) -> Floats:
    """`values` at the moments when `rising`, which may waver, first reaches each level."""
    highest = np.maximum.accumulate(rising)
    levels = np.clip(levels, highest[0], highest[-1])
    after = np.searchsorted(highest, levels)
    before = np.maximum(after - 1, 0)
    share = (levels - rising[before]) / np.where(after > 0, rising[after] - rising[before], 1)
    return values[before] + share * (values[after] - values[before])


def _slope_K_min(time_s: Floats, temperature_C: Floats) -> float:
    levels_C = temperature_C[0] + _SLOPE_SHARES * (temperature_C[-1] - temperature_C[0])
    seconds_per_K, _ = np.polyfit(levels_C, on_first_reaching(levels_C, temperature_C, time_s), 1)
    return SECONDS["min"] / float(seconds_per_K)


def dry_temperature_C(curves: Sequence[Curve]) -> float:
    """Where moisture has gone and decomposition has not begun: 120 °C, unless the curves say otherwise."""
    ramps = [window(curve, from_C=None, to_C=None, basis="as-read") for curve in curves]
    start_C = max(float(ramp.temperature_C[0]) for ramp in ramps)
    end_C = min(float(ramp.temperature_C[-1]) for ramp in ramps)
    if start_C >= USUAL_DRY_C or end_C < USUAL_DRY_C + _LEAST_DRY_SPAN_K:
        return start_C
    hottest_C = min(end_C - _LEAST_DRY_SPAN_K, HOTTEST_DRY_C)

    def either_side(at_C: float) -> tuple[float, float]:
        return max(at_C - _DRY_STEP_K, start_C), at_C + _DRY_STEP_K

    def loss_pct_K(at_C: float) -> float:
        ends_C = np.array(either_side(at_C))
        masses = np.mean([on_first_reaching(ends_C, ramp.temperature_C, ramp.mass_pct) for ramp in ramps], axis=0)
        return float((masses[0] - masses[1]) / (ends_C[1] - ends_C[0]))

    # Walk down the loss rate: to higher temperatures off the tail of drying, to lower ones off a decomposition.
    dry_C = USUAL_DRY_C
    while loss_pct_K(dry_C) > _QUIET_PCT_K:
        nearby = [at_C for at_C in (dry_C, *either_side(dry_C)) if at_C <= hottest_C]
        quietest_C = min(nearby, key=loss_pct_K)
        if quietest_C == dry_C:
            break
        dry_C = quietest_C
    return dry_C


def window(curve: Curve, from_C: float | None, to_C: float | None, basis: Basis) -> Trace:
    """The main ramp between two temperatures; None, or one beyond the ramp, stands for that end of it.

    100% is the file's first reading, or on the dry basis the mass at `from_C` (without one, at the dry temperature).
    """
    rows = main_ramp(curve)
    time_s, temperature_C = curve.time_s[rows], curve.temperature_C[rows]
    ends_C = _ends_C(curve.file, temperature_C, from_C, to_C)
    whole = _whole_mass(curve, rows, from_C, basis)
    first_s, last_s = on_first_reaching(ends_C, temperature_C, time_s)
    inside = (time_s > first_s) & (time_s < last_s)

    def cut(values: Floats) -> Floats:
        first, last = on_first_reaching(ends_C, temperature_C, values)
        return np.concatenate([[first], values[inside], [last]])

    return Trace(
        file=curve.file,
        time_s=cut(time_s) - first_s,
        temperature_C=cut(temperature_C),
        mass_pct=cut(curve.mass[rows]) / whole * 100,
        rate_K_min=_slope_K_min(time_s, temperature_C),
    )


def _ends_C(file: str, ramp_C: Floats, from_C: float | None, to_C: float | None) -> Floats:
    start, end = ramp_C[0], ramp_C[-1]
    lowest = start if from_C is None else max(from_C, start)
    highest = end if to_C is None else min(to_C, end)
    if highest - lowest < _NARROWEST_WINDOW_K:
        raise InputError(f"{file} heats from {start:.0f} to {end:.0f} °C. Put --from-C and --to-C in that range.")
    return np.array([lowest, highest])


def _whole_mass(curve: Curve, rows: slice, from_C: float | None, basis: Basis) -> float:
    """The mass that counts as 100%."""
    whole = curve.mass[0]
    if basis == "dry":
        dry_C = dry_temperature_C([curve]) if from_C is None else from_C
        whole = on_first_reaching(np.array([dry_C]), curve.temperature_C[rows], curve.mass[rows])[0]
    if whole <= _LEAST_WHOLE * np.abs(curve.mass).max():
        remedy = "Lower --from-C." if basis == "dry" else "Give the sample's mass, not its change; see --mass-column."
        raise InputError(f"{curve.file} has a mass of {whole:.3g} {curve.mass_unit} where it should be 100%. {remedy}")
    return float(whole)
