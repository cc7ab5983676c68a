"""Activation energy against conversion, by the four usual isoconversional methods, and by Kissinger's."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import stdtrit

from jaxmodels.errors import InputError
from jaxmodels.physics import ZERO_C, arrhenius
from jaxmodels.tga.analysis import dtg
from jaxmodels.tga.isoconversion import averaged, falling, temperature_at
from jaxmodels.tga.ramp import Ramp, by_rate
from jaxmodels.tga.reactions import ln_exposure

METHODS = ("kas", "ofw", "friedman", "vyazovkin")
CONVERSIONS = np.arange(2, 19) / 20
AROUND = np.linspace(-0.02, 0.02, 9)  # the conversions over which a rate is taken
DOYLE = 1.052
TRIED_ENERGIES = np.geomspace(5, 2000, 1500)


def activation_energies(ramps: Sequence[Ramp]) -> dict[str, Any]:
    """For each method a list over conversion, and `kissinger`. Conversion runs from each ramp's start to its end."""
    if len(by_rate(ramps)) < 2:
        raise InputError(
            f"Kinetics need two or more heating rates, and all these curves are at {ramps[0].rate_K_min:.3g} K/min."
        )
    if flat := [ramp.file for ramp in ramps if falling(ramp)[-1] <= 0]:
        raise InputError(f"{flat[0]} loses no mass in this range. Leave it out, or check --from-C and --to-C.")
    curves = [averaged([ramp], 4000) for ramp in ramps]
    rates = np.array([curve.rate_K_min / 60 for curve in curves])
    found: dict[str, Any] = {method: [] for method in METHODS}
    for conversion in CONVERSIONS:
        celsius = np.array([temperature_at(curve, (conversion + AROUND) * falling(curve)[-1]) for curve in curves])
        times = np.array([np.interp(at, c.temperature_C, c.time_s) for at, c in zip(celsius, curves, strict=True)])
        kelvin = celsius[:, len(AROUND) // 2] + ZERO_C
        seconds_per_conversion = np.polyfit(AROUND, times.T, 1)[0]
        estimates = {
            "kas": _arrhenius(kelvin, np.log(rates / kelvin**2)),
            "ofw": _arrhenius(kelvin, np.log(rates) / DOYLE),
            "friedman": _arrhenius(kelvin, -np.log(np.maximum(seconds_per_conversion, 1e-12))),
            "vyazovkin": _vyazovkin(times, celsius),
        }
        for method, estimate in estimates.items():
            found[method].append({"conversion": float(conversion), **estimate})
    peaks = np.array([_steepest_C(curve) for curve in curves]) + ZERO_C
    return found | {"kissinger": _arrhenius(peaks, np.log(rates / peaks**2))}


def _arrhenius(kelvin: np.ndarray, logs: np.ndarray) -> dict[str, float | None]:
    line = arrhenius(kelvin, logs)
    return _estimate(line.energy, line.stderr, len(logs) - 2) | {"r2": float(line.r2) if np.isfinite(line.r2) else None}


def _vyazovkin(times: np.ndarray, celsius: np.ndarray) -> dict[str, float | None]:
    """The energy at which all curves have had the same exposure over a small step; its error by the jackknife."""
    exposures = np.array([ln_exposure(TRIED_ENERGIES, *history)[-1] for history in zip(times, celsius, strict=True)])

    def best(rows: np.ndarray) -> float:
        relative = np.exp(np.clip(rows - rows.mean(axis=0), -300, 300))
        unevenness = relative.sum(axis=0) * (1 / relative).sum(axis=0)
        at = int(unevenness.argmin())
        return (
            _vertex(TRIED_ENERGIES[at - 1 : at + 2], unevenness[at - 1 : at + 2])
            if 0 < at < len(unevenness) - 1
            else np.nan
        )

    count = len(exposures)
    without_each = [best(np.delete(exposures, row, axis=0)) for row in range(count)] if count > 2 else [np.nan]
    return _estimate(best(exposures), float(np.std(without_each) * np.sqrt(count - 1)), count - 2)


def _steepest_C(curve: Ramp) -> float:
    celsius, loss = dtg(curve)
    at = int(loss.argmax())
    return _vertex(celsius[at - 1 : at + 2], loss[at - 1 : at + 2]) if 0 < at < len(loss) - 1 else np.nan


def _vertex(x: np.ndarray, y: np.ndarray) -> float:
    curvature, slope, _ = np.polyfit(x - x[1], y, 2)
    return float(x[1] - slope / (2 * curvature))


def _estimate(energy: float, error: float, spare: int) -> dict[str, float | None]:
    figures = {"ea_kJ_mol": energy, "stderr_kJ_mol": error, "ci95_kJ_mol": error * stdtrit(max(spare, 1), 0.975)}
    return {name: float(value) if np.isfinite(value) else None for name, value in figures.items()}
