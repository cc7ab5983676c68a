"""What physics says against a curve as it was read, and copies among several."""

from collections.abc import Iterator, Sequence

import numpy as np

from jaxmodels.errors import InputError
from jaxmodels.physics import SECONDS
from jaxmodels.tga.curve import Curve
from jaxmodels.tga.hold import is_isothermal
from jaxmodels.tga.ramp import main_ramp, on_first_reaching

ROOM_K = (283, 313)
USUAL_RATES_K_MIN = (0.05, 300)
LOWEST_PCT, HIGHEST_PCT = -2, 110  # drift and buoyancy reach no further
MOST_GAIN_PCT = 400  # boron, which gains most on burning, comes to 322%
RATE_PARTS = 16
OTHER_STEP = 2.5  # a rate this far from that of the main ramp is another step of the programme
STEADY_RATE = 1.4  # between the fastest and the slowest part of a ramp
COPY_TOLERANCE = 1e-4  # of a column's range: rounding, and far below the scatter between two real runs


def doubts(curve: Curve) -> Iterator[str]:
    """A figure that nothing could explain is refused."""
    if curve.mass[0] > 0:
        low_pct, high_pct = 100 * curve.mass.min() / curve.mass[0], 100 * curve.mass.max() / curve.mass[0]
        if high_pct > MOST_GAIN_PCT:
            raise InputError(
                f"{curve.file}: the mass in {curve.columns['mass']!r} rises to {high_pct:,.0f}% of its first value, "
                "which is impossible. Check --mass-column."
            )
        if high_pct > HIGHEST_PCT:
            yield f"Its mass rises to {high_pct:.0f}%. Unless the sample takes up gas, check --mass-column and --blank."
        if low_pct < LOWEST_PCT:
            yield f"Its mass falls to {low_pct:.1f}%, which is impossible. The balance drifted; --blank may mend that."
    if is_isothermal(curve):
        return
    if ROOM_K[0] < curve.temperature_C[0] < ROOM_K[1]:
        yield f"It starts at {curve.temperature_C[0]:.0f} °C, like a run in kelvin. If so, give --temperature-unit K."
    yield from _of_the_rate(curve)


def _of_the_rate(curve: Curve) -> Iterator[str]:
    try:
        rows = main_ramp(curve)
    except InputError:  # which whatever needs a ramp will say
        return
    hottest_C = np.maximum.accumulate(curve.temperature_C)
    levels_C = np.linspace(hottest_C[0], hottest_C[-1], RATE_PARTS + 1)[2:-1]  # at its ends, any furnace lags
    minutes = np.diff(on_first_reaching(levels_C, hottest_C, curve.time_s)) / SECONDS["min"]
    rates = np.diff(levels_C) / np.maximum(minutes, 1e-9)
    usual = np.ptp(curve.temperature_C[rows]) / np.ptp(curve.time_s[rows]) * SECONDS["min"]
    rates = rates[(rates > usual / OTHER_STEP) & (rates < usual * OTHER_STEP)]
    if not USUAL_RATES_K_MIN[0] < usual < USUAL_RATES_K_MIN[1]:
        yield f"Hardly any balance heats at {usual:.3g} K/min. Check the unit of its time, or give --time-unit."
    elif len(rates) and rates.max() > STEADY_RATE * rates.min():
        yield f"Its heating rate wanders from {rates.min():.3g} to {rates.max():.3g} K/min."


def without_copies(curves: Sequence[Curve]) -> tuple[list[Curve], list[str]]:
    """Also gives notes. A copy would count as a replicate that agrees perfectly."""
    kept: list[Curve] = []
    notes = []
    for curve in curves:
        if original := next((each for each in kept if is_copy(curve, each)), None):
            notes.append(f"{curve.file} is a copy of {original.file}, so it is counted once.")
        else:
            kept.append(curve)
    return kept, notes


def is_copy(curve: Curve, other: Curve) -> bool:
    """In any unit of mass, and from any start of the clock."""
    if len(curve.mass) != len(other.mass) or not (curve.mass[0] and other.mass[0]):
        return False
    pairs = (
        (curve.time_s - curve.time_s[0], other.time_s - other.time_s[0]),
        (curve.temperature_C, other.temperature_C),
        (curve.mass / curve.mass[0], other.mass / other.mass[0]),
    )
    return all(np.abs(a - b).max() <= COPY_TOLERANCE * np.abs(a).max() for a, b in pairs)
