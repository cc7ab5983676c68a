"""Activation energy against conversion, by the four usual isoconversional methods, and by Kissinger's."""

from collections.abc import Sequence
from typing import Literal, NotRequired, TypedDict, get_args

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from jaxmodels.errors import InputError
from jaxmodels.physics import ZERO_C, arrhenius
from jaxmodels.runs.summary import finite_or_none
from jaxmodels.tga.analysis import dtg
from jaxmodels.tga.isoconversion import averaged, falling, temperature_at
from jaxmodels.tga.ramp import Ramp, by_rate
from jaxmodels.tga.reactions import ln_exposure

Method = Literal["kas", "ofw", "friedman", "vyazovkin"]
METHODS: tuple[Method, ...] = get_args(Method)
CONVERSIONS = np.arange(2, 19) / 20
AROUND = np.linspace(-0.02, 0.02, 9)  # the conversions over which a rate is taken
CURVE_POINTS = 4000
DOYLE = 1.052
TRIED_ENERGIES = np.geomspace(5, 2000, 1500)
LARGEST_EXPONENT = 300  # so that a product of two exponentials stays finite


class Energy(TypedDict):
    conversion: NotRequired[float]
    ea_kJ_mol: float | None
    stderr_kJ_mol: float | None
    ci95_kJ_mol: float | None
    r2: NotRequired[float | None]


class Energies(TypedDict):
    kas: list[Energy]
    ofw: list[Energy]
    friedman: list[Energy]
    vyazovkin: list[Energy]
    kissinger: Energy


def activation_energies(ramps: Sequence[Ramp]) -> Energies:
    """For each method a list over conversion, and `kissinger`. Conversion runs from each ramp's start to its end.

    Args:
        ramps: Curves at two or more heating rates: the `ramps` of `load_series`.
    """
    if len(by_rate(ramps)) < 2:
        raise InputError(
            f"Kinetics need two or more heating rates, and all these curves are at {ramps[0].rate_K_min:.3g} K/min."
        )
    if flat := [ramp.file for ramp in ramps if falling(ramp)[-1] <= 0]:
        raise InputError(f"{flat[0]} loses no mass in this range. Leave it out, or check --from-C and --to-C.")
    curves = [averaged([ramp], CURVE_POINTS) for ramp in ramps]
    rates_K_s = np.array([curve.rate_K_min / 60 for curve in curves])
    peaks_K = np.array([_steepest_C(curve) for curve in curves]) + ZERO_C
    kissinger = _by_regression(peaks_K, np.log(rates_K_s / peaks_K**2))
    found = Energies(kas=[], ofw=[], friedman=[], vyazovkin=[], kissinger=kissinger)
    for conversion in CONVERSIONS.tolist():
        for method, energy in _at_conversion(conversion, curves, rates_K_s).items():
            found[method].append({"conversion": conversion, **energy})
    if len(by_rate(ramps)) == 2:  # any line fits two rates, however many replicates there are
        for energy in (kissinger, *(each for method in METHODS for each in found[method])):
            energy["stderr_kJ_mol"] = energy["ci95_kJ_mol"] = None
    return found


def energies_table(energies: Energies, material: str = "") -> pd.DataFrame:
    return pd.DataFrame(
        {"material": material, "method": method, **row} for method in METHODS for row in energies[method]
    )


def _at_conversion(conversion: float, curves: Sequence[Ramp], rates_K_s: np.ndarray) -> dict[Method, Energy]:
    celsius = np.array([temperature_at(curve, (conversion + AROUND) * falling(curve)[-1]) for curve in curves])
    times = np.array([np.interp(at, c.temperature_C, c.time_s) for at, c in zip(celsius, curves, strict=True)])
    kelvin = celsius[:, len(AROUND) // 2] + ZERO_C
    seconds_per_conversion = np.polyfit(AROUND, times.T, 1)[0]
    return {
        "kas": _by_regression(kelvin, np.log(rates_K_s / kelvin**2)),
        "ofw": _by_regression(kelvin, np.log(rates_K_s) / DOYLE),
        "friedman": _by_regression(kelvin, -np.log(np.maximum(seconds_per_conversion, 1e-12))),
        "vyazovkin": _vyazovkin(times, celsius),
    }


def _by_regression(kelvin: np.ndarray, logs: np.ndarray) -> Energy:
    line = arrhenius(kelvin, logs)
    return {**_energy(line.energy, line.stderr, curves=len(logs)), "r2": finite_or_none(line.r2)}


def _vyazovkin(times: np.ndarray, celsius: np.ndarray) -> Energy:
    """The energy at which all curves have had the same exposure over a small step; its error by the jackknife."""
    exposures = np.array([ln_exposure(TRIED_ENERGIES, *history)[-1] for history in zip(times, celsius, strict=True)])
    count = len(exposures)
    stderr = np.nan
    if count > 2:
        without_each = [_most_even_energy(np.delete(exposures, row, axis=0)) for row in range(count)]
        stderr = float(np.std(without_each) * np.sqrt(count - 1))
    return _energy(_most_even_energy(exposures), stderr, count)


def _most_even_energy(ln_exposures: np.ndarray) -> float:
    relative = np.exp(np.clip(ln_exposures - ln_exposures.mean(axis=0), -LARGEST_EXPONENT, LARGEST_EXPONENT))
    unevenness = relative.sum(axis=0) * (1 / relative).sum(axis=0)
    return _vertex_near(int(unevenness.argmin()), TRIED_ENERGIES, unevenness)


def _steepest_C(curve: Ramp) -> float:
    celsius, loss = dtg(curve)
    return _vertex_near(int(loss.argmax()), celsius, loss)


def _vertex_near(at: int, x: np.ndarray, y: np.ndarray) -> float:
    """Of the parabola through a point and its neighbours. NaN at either end, where the true extreme lies beyond."""
    if not 0 < at < len(y) - 1:
        return np.nan
    three = slice(at - 1, at + 2)
    curvature, slope, _ = np.polyfit(x[three] - x[at], y[three], 2)
    return float(x[at] - slope / (2 * curvature))


def _energy(energy: float, stderr: float, curves: int) -> Energy:
    half_width = stderr * stdtrit(max(curves - 2, 1), 0.975)
    return Energy(
        ea_kJ_mol=finite_or_none(energy), stderr_kJ_mol=finite_or_none(stderr), ci95_kJ_mol=finite_or_none(half_width)
    )
