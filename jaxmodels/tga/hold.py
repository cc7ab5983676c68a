"""Isothermal runs: the hold in which a sample loses most of what it loses."""

from dataclasses import dataclass

import numpy as np

from jaxmodels.errors import InputError
from jaxmodels.tga.curve import Curve
from jaxmodels.tga.ramp import main_ramp, on_first_reaching

_NEAR_K, _STEADY_K = 8.0, 2.0
_STEADY_SHARE = 0.7  # of the time spent near a temperature; a ramp spends a quarter
_SHORTEST_S = 120
_BRIEF_HEATING = 0.05  # of the hold's time: only a jump to its temperature


@dataclass(frozen=True)
class Hold:
    """Times count from the first reading."""

    temperature_C: float
    reached_s: float  # when the sample came within 2 K of it
    ends_s: float
    loss5_s: float | None  # when 5% of the first mass was gone
    loss50_s: float | None


def main_hold(curve: Curve) -> Hold | None:
    """None unless the run is held at the temperature by which half of its loss is over."""
    elapsed_s = curve.time_s - curve.time_s[0]
    durations_s = np.gradient(elapsed_s)
    losses = -np.diff(np.minimum.accumulate(curve.mass), prepend=curve.mass[0])
    weights = losses if losses.any() else durations_s
    if not weights.any():
        return None
    middle_C = np.quantile(curve.temperature_C, 0.5, weights=weights, method="inverted_cdf")
    is_near = np.abs(curve.temperature_C - middle_C) < _NEAR_K
    level_C = float(np.median(curve.temperature_C[is_near]))
    is_steady = np.abs(curve.temperature_C - level_C) < _STEADY_K
    if durations_s[is_steady].sum() < max(_SHORTEST_S, _STEADY_SHARE * durations_s[is_near].sum()):
        return None

    def falls_to_s(share: float) -> float | None:
        level = share * curve.mass[0]
        if curve.mass.min() > level:
            return None
        return float(on_first_reaching(np.array([-level]), -curve.mass, elapsed_s)[0])

    steady_s = elapsed_s[is_steady]
    return Hold(level_C, float(steady_s[0]), float(steady_s[-1]), falls_to_s(0.95), falls_to_s(0.5))


def is_isothermal(curve: Curve) -> bool:
    """Whether it has a main hold, and no ramp to speak of."""
    if not (hold := main_hold(curve)):
        return False
    try:
        heating_s = np.ptp(curve.time_s[main_ramp(curve)])
    except InputError:
        return True
    return bool(heating_s < _BRIEF_HEATING * (hold.ends_s - hold.reached_s))
