"""Taking out buoyancy and drift with a run of the empty pan."""

from dataclasses import replace

import numpy as np

from jaxmodels.errors import InputError
from jaxmodels.tga.curve import Curve, Floats
from jaxmodels.tga.ramp import main_ramp, on_first_reaching
from jaxmodels.units import convert

_SLACK_K = 15.0  # a sample lags an empty pan by less
_AGREEING_SHARE = 0.98  # of the rows; self-heating may part the two for a moment


def subtract_blank(curve: Curve, blank: Curve) -> Curve:
    """Less the blank's change of mass: at the same time if it ran the same programme, else at the same temperature."""
    blank_mass = convert(blank.mass, blank.mass_unit, curve.mass_unit)
    if blank_mass is None or curve.mass_unit == "%":
        raise InputError(
            f"{curve.file} is in {curve.mass_unit!r} and the blank {blank.file} in {blank.mass_unit!r}. "
            "Export both in mg, or choose columns with --mass-column."
        )
    blank = replace(blank, mass=blank_mass)
    matched, apparent = "time", _at_same_times(curve, blank)
    if apparent is None:
        matched, apparent = "temperature", _at_same_temperatures(curve, blank)
    note = f"Subtracted the blank {blank.file}, matched by {matched}."
    return replace(curve, mass=curve.mass - (apparent - apparent[0]), notes=(*curve.notes, note))


def _at_same_times(curve: Curve, blank: Curve) -> Floats | None:
    """The blank's mass for each of the curve's rows; None if it ran another programme."""
    elapsed_s = curve.time_s - curve.time_s[0]
    blank_s = blank.time_s - blank.time_s[0]
    apart_K = np.abs(np.interp(elapsed_s, blank_s, blank.temperature_C) - curve.temperature_C)
    if np.quantile(apart_K, _AGREEING_SHARE) >= _SLACK_K:
        return None
    return np.asarray(np.interp(elapsed_s, blank_s, blank.mass))


def _at_same_temperatures(curve: Curve, blank: Curve) -> Floats:
    rows = main_ramp(blank)
    blank_C = blank.temperature_C[rows]
    needed_C = curve.temperature_C[main_ramp(curve)]
    if blank_C[0] > needed_C[0] + _SLACK_K or blank_C[-1] < needed_C[-1] - _SLACK_K:
        raise InputError(
            f"The blank {blank.file} heats from {blank_C[0]:.0f} to {blank_C[-1]:.0f} °C, but {curve.file} from "
            f"{needed_C[0]:.0f} to {needed_C[-1]:.0f} °C. Give --blank a run of the same programme."
        )
    return on_first_reaching(curve.temperature_C, blank_C, blank.mass[rows])
