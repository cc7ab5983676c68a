"""When a run passes each level of loss, told as the ramp that would pass it with the same exposure to heat.

That ramp has the same ∫exp(-E/RT)dt, and the same slope of that by E. So methods that were made for ramps take any
programme.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jaxmodels.physics import GAS_CONSTANT, SECONDS, ZERO_C
from jaxmodels.tga.ramp import Trace
from jaxmodels.tga.reactions import ln_exposure
from jaxmodels.tga.traces import on_losing

USUAL_ENERGY = 150.0  # kJ/mol
ENERGY_STEP = 0.5  # kJ/mol, over which slopes are taken
REFINEMENTS = 4  # each gains more than a digit


class Passing(NamedTuple):
    """Each (runs, levels), with NaN where a run never loses that much."""

    rates_K_min: np.ndarray
    kelvin: np.ndarray


def passing(traces: Sequence[Trace], loss_pct: np.ndarray, energy: np.ndarray | float = USUAL_ENERGY) -> Passing:
    """`loss_pct` is (runs, levels). The energy at each level need only be roughly right."""
    energies = np.broadcast_to(energy, loss_pct.shape[1:])
    found = [_of_one(trace, levels, energies) for trace, levels in zip(traces, loss_pct, strict=True)]
    return Passing(*map(np.array, zip(*found, strict=True)))


def _of_one(trace: Trace, loss_pct: np.ndarray, energy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    kelvin = on_losing(trace, loss_pct, trace.temperature_C) + ZERO_C
    if trace.rate_K_min:
        return np.where(np.isnan(kelvin), np.nan, trace.rate_K_min), kelvin
    exposure, further = (ln_exposure_on_losing(trace, loss_pct, each) for each in (energy, energy + ENERGY_STEP))
    kelvin = end_of_like_ramp(energy, further - exposure, kelvin)
    return SECONDS["min"] * np.exp(ln_ramp_integral(energy, kelvin) - exposure), kelvin


def end_of_like_ramp(energy: np.ndarray, fall: np.ndarray, guess_K: np.ndarray) -> np.ndarray:
    """The kelvin at which a ramp's ln exposure changes by `fall` over `ENERGY_STEP`, as some history's does."""
    kelvin = guess_K
    for _ in range(REFINEMENTS):
        kelvin = kelvin * (ln_ramp_integral(energy + ENERGY_STEP, kelvin) - ln_ramp_integral(energy, kelvin)) / fall
    return kelvin


def ln_exposure_on_losing(trace: Trace, loss_pct: np.ndarray, energy: np.ndarray) -> np.ndarray:
    """With an energy for each loss."""
    logs = ln_exposure(np.array(energy, float), trace.time_s, trace.temperature_C)
    times_s = on_losing(trace, loss_pct, trace.time_s)
    relative = np.exp(logs - logs[-1])
    reached = [np.interp(time_s, trace.time_s, each) for time_s, each in zip(times_s, relative.T, strict=True)]
    return np.asarray(np.log(np.maximum(reached, 1e-300)) + logs[-1])


def ln_ramp_integral(energy: np.ndarray, kelvin: np.ndarray) -> np.ndarray:
    """ln ∫ exp(-E/RT) dT from 0 K, by Senum and Yang's second rational approximation."""
    u = energy / GAS_CONSTANT / kelvin
    return np.asarray(np.log(kelvin * (u + 4) / (u**2 + 6 * u + 6)) - u)
