"""Activation energy against conversion, by the four usual isoconversional methods, and by Kissinger's."""

from collections.abc import Sequence
from itertools import compress
from typing import Literal, NotRequired, TypedDict, get_args

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from jaxmodels.errors import InputError
from jaxmodels.physics import GAS_CONSTANT, SECONDS, ZERO_C, Arrhenius, arrhenius
from jaxmodels.runs.summary import finite_or_none
from jaxmodels.tga.analysis import dtg
from jaxmodels.tga.master_plots import MasterPoint, RankedModel, master_plot
from jaxmodels.tga.passing import USUAL_ENERGY, passing
from jaxmodels.tga.ramp import Trace, by_rate
from jaxmodels.tga.reaction_models import rate_factor
from jaxmodels.tga.reactions import ln_exposure
from jaxmodels.tga.traces import averaged, by_programme, falling, on_losing, programme_name, ramps_among, whole_losses

Method = Literal["kas", "ofw", "friedman", "vyazovkin"]
METHODS: tuple[Method, ...] = get_args(Method)
CONVERSIONS = np.arange(2, 19) / 20
AROUND = np.linspace(-0.02, 0.02, 9)  # the conversions over which a rate is taken
CURVE_POINTS = 4000
DOYLE = 1.052
TRIED_ENERGIES = np.geomspace(5, 2000, 1500)
LARGEST_EXPONENT = 300  # so that a product of two exponentials stays finite
ONE_STEP_RANGE = 0.2  # of the mean energy; ICTAC advises that a wider range is of several steps


class Energy(TypedDict):
    conversion: NotRequired[float]
    ea_kJ_mol: float | None
    stderr_kJ_mol: float | None
    ci95_kJ_mol: float | None
    r2: NotRequired[float | None]
    # Friedman's alone give ln(A f(α)), and ln A under the best reaction model.
    ln_af_per_s: NotRequired[float | None]
    ln_a_per_s: NotRequired[float | None]


class Energies(TypedDict):
    kas: list[Energy]
    ofw: list[Energy]
    friedman: list[Energy]
    vyazovkin: list[Energy]
    kissinger: Energy
    reaction_models: list[RankedModel]
    master_plot: list[MasterPoint]


def activation_energies(ramps: Sequence[Trace]) -> Energies:
    """For each method a list over conversion; `kissinger`; and `reaction_models`, best first, with their `master_plot`.

    Args:
        ramps: Curves of two or more heating rates, holds or other programmes: the `ramps` of `load_series`.
    """
    groups = by_programme(ramps)
    if len(groups) < 2:
        raise InputError(
            f"Kinetics need two or more heating rates or holds, and all these curves are at {programme_name(ramps[0])}."
        )
    if flat := [ramp.file for ramp in ramps if falling(ramp)[-1] <= 0]:
        raise InputError(f"{flat[0]} loses no mass in this range. Leave it out, or check --from-C and --to-C.")
    curves = [averaged([trace], CURVE_POINTS) for group in groups for trace in group]
    whole_pct = whole_losses(curves, own_if_cut_short=True)
    programmes = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    found = Energies(
        kas=[],
        ofw=[],
        friedman=[],
        vyazovkin=[],
        kissinger=_kissinger(ramps_among(curves)),
        reaction_models=[],
        master_plot=[],
    )
    for conversion in CONVERSIONS.tolist():
        for method, energy in _at_conversion(conversion, curves, whole_pct, programmes).items():
            found[method].append({"conversion": conversion, **energy})
    if energies := _known_energies(found):
        models, found["master_plot"] = master_plot(curves, whole_pct, CONVERSIONS, float(np.median(energies)))
        found["reaction_models"] = models
        for row in found["friedman"] if models else ():
            ln_f = np.log(rate_factor(models[0]["model"], np.array(row["conversion"])))
            row["ln_a_per_s"] = row["ln_af_per_s"] and float(row["ln_af_per_s"] - ln_f)
    return found


def caveats(found: Energies) -> list[str]:
    energies = _known_energies(found)
    if not energies:
        return ["No two programmes reach the same conversion, so no energy is known. Hold for longer, or hotter."]
    if np.ptp(energies) <= ONE_STEP_RANGE * np.mean(energies):
        return []
    return [
        f"The energy runs from {min(energies):.0f} to {max(energies):.0f} kJ/mol, so there are several steps, and no "
        "one reaction model or A describes them."
    ]


def _known_energies(found: Energies) -> list[float]:
    return [row["ea_kJ_mol"] for row in found["vyazovkin"] if row["ea_kJ_mol"]]


def energies_table(energies: Energies, material: str = "") -> pd.DataFrame:
    return pd.DataFrame(
        {"material": material, "method": method, **row} for method in METHODS for row in energies[method]
    )


def _kissinger(ramps: Sequence[Trace]) -> Energy:
    rates_K_s = np.array([ramp.rate_K_min for ramp in ramps], float) / SECONDS["min"]
    peaks_K = np.array([_steepest_C(ramp) for ramp in ramps]) + ZERO_C
    return _by_regression(peaks_K, np.log(rates_K_s / peaks_K**2), programmes=len(by_rate(ramps)))


def _at_conversion(
    conversion: float, every: Sequence[Trace], whole_pct: np.ndarray, numbers: np.ndarray
) -> dict[Method, Energy]:
    """From the curves that get so far. `numbers` says which are replicates of one programme."""
    losses = np.outer(whole_pct, conversion + AROUND)
    gets_there = np.array([falling(curve)[-1] >= own[-1] for curve, own in zip(every, losses, strict=True)])
    curves, losses = list(compress(every, gets_there)), losses[gets_there]
    programmes = len(set(numbers[gets_there]))
    if programmes < 2:
        return {method: _energy(np.nan, np.nan, 0) for method in METHODS} | {
            "friedman": _friedman(np.zeros(0), np.zeros(0), 0)
        }
    times = np.array([on_losing(curve, own, curve.time_s) for curve, own in zip(curves, losses, strict=True)])
    celsius = np.array([np.interp(at, c.time_s, c.temperature_C) for at, c in zip(times, curves, strict=True)])
    middle = len(AROUND) // 2
    vyazovkin = _vyazovkin(times, celsius, programmes)
    energy = vyazovkin["ea_kJ_mol"] or USUAL_ENERGY
    as_ramps = passing(curves, losses[:, [middle]], energy)
    rates_K_s, kelvin = as_ramps.rates_K_min[:, 0] / SECONDS["min"], as_ramps.kelvin[:, 0]
    seconds = np.maximum(times[:, -1] - times[:, 0], 1e-12)
    # The steady temperature with the same effect, since a programme may jump within the step.
    exposures = np.array(
        [ln_exposure(np.array([energy]), *history)[-1, 0] for history in zip(times, celsius, strict=True)]
    )
    steady_K = energy / GAS_CONSTANT / (np.log(seconds) - exposures)
    return {
        "kas": _by_regression(kelvin, np.log(rates_K_s / kelvin**2), programmes),
        "ofw": _by_regression(kelvin, np.log(rates_K_s) / DOYLE, programmes),
        "friedman": _friedman(steady_K, np.log(np.ptp(AROUND) / seconds), programmes),
        "vyazovkin": vyazovkin,
    }


def _friedman(kelvin: np.ndarray, ln_rates: np.ndarray, programmes: int) -> Energy:
    found = _by_regression(kelvin, ln_rates, programmes)
    energy = found["ea_kJ_mol"]
    return {**found, "ln_af_per_s": energy and float(np.mean(ln_rates + energy / GAS_CONSTANT / kelvin))}


def _by_regression(kelvin: np.ndarray, logs: np.ndarray, programmes: int) -> Energy:
    """Any line fits two programmes, however many replicates there are, so they say nothing of its error."""
    line = arrhenius(kelvin, logs) if programmes > 1 else Arrhenius(np.nan, np.nan, np.nan)
    stderr = line.stderr if programmes > 2 else np.nan
    return {**_energy(line.energy, stderr, curves=len(logs)), "r2": finite_or_none(line.r2)}


def _vyazovkin(times: np.ndarray, celsius: np.ndarray, programmes: int) -> Energy:
    """The energy at which all curves have had the same exposure over a small step; its error by the jackknife."""
    exposures = np.array([ln_exposure(TRIED_ENERGIES, *history)[-1] for history in zip(times, celsius, strict=True)])
    count = len(exposures)
    stderr = np.nan
    if programmes > 2:
        without_each = [_most_even_energy(np.delete(exposures, row, axis=0)) for row in range(count)]
        stderr = float(np.std(without_each) * np.sqrt(count - 1))
    return _energy(_most_even_energy(exposures), stderr, count)


def _most_even_energy(ln_exposures: np.ndarray) -> float:
    relative = np.exp(np.clip(ln_exposures - ln_exposures.mean(axis=0), -LARGEST_EXPONENT, LARGEST_EXPONENT))
    unevenness = relative.sum(axis=0) * (1 / relative).sum(axis=0)
    return _vertex_near(int(unevenness.argmin()), TRIED_ENERGIES, unevenness)


def _steepest_C(curve: Trace) -> float:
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
