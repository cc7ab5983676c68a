"""A sample's mass, from a column that gives its loss or its change."""

import re
from dataclasses import replace

import numpy as np

from jaxmodels.errors import InputError
from jaxmodels.tables.sheets import Lines
from jaxmodels.tga.curve import Curve
from jaxmodels.units import convert

_STATED_MASS = re.compile(
    r"(?im)^\W*(?:(?:sample|initial|specimen) ?(?:mass|weight|size)|size|einwaage)"
    r"[ /(\[]*(?P<before>[mµμu]?g)?[\])]?[\s:;,=\"]+(?P<amount>\d+(?:[.,]\d+)?)[ \t;,\"\[(]*(?P<after>[mµμu]?g\b)?"
)
_SETTINGS_LINES = 300
_NEAR_ZERO = 0.1  # of the whole, or of the largest change; a column that starts below this is not the mass itself
_LOSS = re.compile(r"(?i)los[st]|verlust|perte|conver|volatil")


def stated_mass_mg(lines: Lines) -> float | None:
    """From a line of settings such as Sample Weight: 10.2 mg."""
    for found in _STATED_MASS.finditer("\n".join(lines[:_SETTINGS_LINES])):
        amount, unit = np.array([float(found["amount"].replace(",", "."))]), found["before"] or found["after"]
        if unit and (mg := convert(amount, unit.lower(), "mg")) is not None and mg[0] > 0:
            return float(mg[0])
    return None


def as_mass(curve: Curve, whole_mg: float | None) -> Curve:
    """The values decide, since instruments call all three TG or Mass, and people call a mass in % its loss."""
    if not _starts_near_zero(curve, whole_mg):
        return curve
    label, is_share = curve.columns["mass"], curve.mass_unit == "%"
    whole = np.array([100.0]) if is_share else convert(np.array([whole_mg or np.nan]), "mg", curve.mass_unit)
    if whole is None or np.isnan(whole[0]):
        raise InputError(
            f"{curve.file}: {label!r} starts near zero, so it is a change of mass. "
            "Give the sample's mass in mg with --sample-mass, or choose another --mass-column."
        )
    is_loss = bool(_LOSS.search(label)) and curve.mass.max() >= -curve.mass.min()
    note = f"{label} is a {'loss' if is_loss else 'change'} of mass, from an initial {whole[0]:g} {curve.mass_unit}."
    return replace(curve, mass=whole + (-curve.mass if is_loss else curve.mass), notes=(*curve.notes, note))


def _starts_near_zero(curve: Curve, whole_mg: float | None) -> bool:
    first, largest = curve.mass[0], np.abs(curve.mass).max()
    if curve.mass_unit == "%":
        is_a_fraction = abs(first - 1) < _NEAR_ZERO and largest < 1 + _NEAR_ZERO
        return bool(abs(first) < _NEAR_ZERO * 100 and not is_a_fraction)
    stated = whole_mg if whole_mg and curve.mass_unit == "mg" else 0  # a small change may never get far from its start
    return bool(abs(first) < _NEAR_ZERO * max(largest, stated))
