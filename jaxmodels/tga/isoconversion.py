"""The default model: at each level of mass loss, the Arrhenius line through the measured heating rates.

Each level becomes one sharp reaction, so the model inherits the virtues of `reactions`. Real lines bend a little, so
the rates nearest to the conditions being predicted count most.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import isotonic_regression

from jaxmodels.arrays import Array
from jaxmodels.physics import GAS_CONSTANT, ZERO_C
from jaxmodels.tga.ramp import Ramp, by_rate, on_first_reaching
from jaxmodels.tga.reactions import Reactions, ln_exposure, lost_pct

LEVELS = (np.arange(200) + 0.5) / 200
STARINK = 1.92  # ln(β / T^1.92) is the straightest in 1/T
USUAL_ENERGY = 150.0  # kJ/mol, assumed where only one rate reaches a level
ENERGY_RANGE = (30.0, 800.0)
SHARPEST = 12.0


@dataclass(frozen=True, eq=False)
class Isoconversional:
    start_pct: float
    loss_pct: float
    rates_K_min: Array
    kelvin: Array  # (rates, levels): where each curve passes each level; NaN if it never does

    def mass_pct(self, time_s: np.ndarray, temperature_C: np.ndarray) -> np.ndarray:
        everywhere = self._reactions(np.ones_like(self.kelvin))
        passed = everywhere.ln_a + ln_exposure(everywhere.energy, time_s, temperature_C) > 0
        reached_K = np.where(passed.any(axis=0), temperature_C[passed.argmax(axis=0)], temperature_C.max()) + ZERO_C
        # The heating rate that would reach each level at that temperature says which curves are nearest.
        ln_rate = np.log(60) + everywhere.ln_a + _ln_ramp_integral(everywhere.energy, reached_K)
        ln_rates = np.log(self.rates_K_min)[:, None]
        nearby = self._reactions(np.exp(-np.abs(ln_rates - np.clip(ln_rate, ln_rates.min(), ln_rates.max()))))
        return np.asarray(np.maximum(self.start_pct - lost_pct(nearby, time_s, temperature_C), 0))

    def _reactions(self, weights: np.ndarray) -> Reactions:
        weights = weights * ~np.isnan(self.kelvin)
        weights, kelvin = weights / weights.sum(axis=0), np.nan_to_num(self.kelvin, nan=1.0)
        x, z = 1 / kelvin, np.log(self.rates_K_min[:, None] / 60 / kelvin**STARINK)
        x_mean, z_mean = (weights * x).sum(axis=0), (weights * z).sum(axis=0)
        spread, covariance = ((weights * (z - z_mean) * other).sum(axis=0) for other in (z - z_mean, x - x_mean))
        known = spread > 1e-3
        slope = np.clip(-covariance[known] / spread[known], *(GAS_CONSTANT / np.array(ENERGY_RANGE[::-1])))
        energy = np.interp(LEVELS, LEVELS[known], GAS_CONSTANT / slope) if known.any() else LEVELS * 0 + USUAL_ENERGY
        # A reaction is as broad as the gap to its neighbours, so that a slow tail does not turn into stairs.
        sharpness = np.clip(1.5 / (energy / GAS_CONSTANT * np.abs(np.gradient(x_mean)) + 1e-9), 1, SHARPEST)
        ln_rate = z_mean - STARINK * np.log(x_mean)
        ln_a = ln_rate - _ln_ramp_integral(energy, 1 / x_mean) - np.euler_gamma / sharpness
        return Reactions(np.full(len(LEVELS), self.loss_pct / len(LEVELS)), ln_a, energy, LEVELS * 0 + 1, sharpness)


def fit_isoconversional(ramps: Sequence[Ramp]) -> Isoconversional:
    """Curves that have levelled off are compared by conversion, which cancels the scatter in their residues."""
    curves = [averaged(same) for same in by_rate(ramps)]
    losses = np.array([falling(curve)[-1] for curve in curves])
    settled = all(_has_levelled_off(curve) for curve in curves)
    scales = losses if settled else np.full(len(losses), losses.max())
    kelvin = [temperature_at(curve, LEVELS * scale) + ZERO_C for curve, scale in zip(curves, scales, strict=True)]
    start = min(100.0, float(np.mean([curve.mass_pct[0] for curve in curves])))
    rates = np.array([curve.rate_K_min for curve in curves])
    return Isoconversional(start, min(start, float(scales.mean())), rates, np.array(kelvin))


def baseline_mass_pct(ramps: Sequence[Ramp], rate_K_min: float, temperature_C: np.ndarray) -> np.ndarray:
    """The classical prediction: at each conversion, 1/T as a straight line in the logarithm of the rate."""
    curves = [averaged(same) for same in by_rate(ramps)]
    conversions = np.linspace(0.001, 0.999, 300)
    inverse = [1 / (temperature_at(curve, conversions * falling(curve)[-1]) + ZERO_C) for curve in curves]
    slope, intercept = np.polyfit(np.log([curve.rate_K_min for curve in curves]), inverse, 1)
    reached_C = np.maximum.accumulate(1 / (slope * np.log(rate_K_min) + intercept) - ZERO_C)
    start, loss = np.mean([(curve.mass_pct[0], falling(curve)[-1]) for curve in curves], axis=0)
    return np.asarray(start - loss * np.interp(temperature_C, reached_C, conversions, left=0, right=1))


def averaged(ramps: Sequence[Ramp], points: int = 600) -> Ramp:
    """The mean of some curves, at evenly spaced temperatures."""
    grid = np.linspace(max(r.temperature_C[0] for r in ramps), min(r.temperature_C[-1] for r in ramps), points)
    time_s, mass_pct = (
        np.mean([on_first_reaching(grid, r.temperature_C, getattr(r, name)) for r in ramps], axis=0)
        for name in ("time_s", "mass_pct")
    )
    return Ramp(ramps[0].file, time_s - time_s[0], grid, mass_pct, float(np.mean([r.rate_K_min for r in ramps])))


def falling(ramp: Ramp) -> np.ndarray:
    """The mass lost, as the nearest curve that never goes back."""
    return np.asarray(np.maximum(isotonic_regression(ramp.mass_pct[0] - ramp.mass_pct).x, 0))


def temperature_at(ramp: Ramp, loss_pct: np.ndarray) -> np.ndarray:
    lost = falling(ramp)
    return np.asarray(np.interp(loss_pct, lost + 1e-9 * np.arange(len(lost)), ramp.temperature_C, right=np.nan))


def _has_levelled_off(ramp: Ramp) -> bool:
    falls = np.diff(falling(ramp)[:: len(ramp.mass_pct) // 40])
    return bool(falls[-1] < 0.1 * falls.max())


def _ln_ramp_integral(energy: np.ndarray, kelvin: np.ndarray) -> np.ndarray:
    """ln ∫ exp(-E/RT) dT from 0 K, by Senum and Yang's second rational approximation."""
    u = energy / GAS_CONSTANT / kelvin
    return np.asarray(np.log(kelvin * (u + 4) / (u**2 + 6 * u + 6)) - u)
