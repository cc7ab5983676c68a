"""The default model: at each level of mass loss, the Arrhenius line through the measured heating rates.

Each level becomes one sharp reaction, so the model inherits the virtues of `reactions`. Real lines bend a little, so
the rates nearest to the conditions being predicted count most.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import isotonic_regression

from jaxmodels.arrays import Array
from jaxmodels.physics import GAS_CONSTANT, SECONDS, ZERO_C
from jaxmodels.reprs import short_repr
from jaxmodels.tga.ramp import Ramp, by_rate, on_first_reaching
from jaxmodels.tga.reactions import Reactions, ln_exposure, lost_pct

LEVELS = (np.arange(200) + 0.5) / 200  # the middles of equal shares of the loss
STARINK = 1.92  # ln(β / T^1.92) is the straightest in 1/T
USUAL_ENERGY = 150.0  # kJ/mol, assumed where only one rate reaches a level
LOWEST_ENERGY = 30.0  # beyond these two, a line follows noise and not chemistry
HIGHEST_ENERGY = 800.0
LEAST_RATE_VARIANCE = 1e-3  # of their logs, for the rates that reach a level to fix its energy
SHARPNESS_PER_GAP = 1.5  # so that neighbouring reactions just overlap
SHARPEST = 12.0
BASELINE_CONVERSIONS = np.linspace(0.001, 0.999, 300)
# A curve has levelled off if the last of this many parts loses less than this share of what the steepest loses.
LEVELLING_PARTS = 40
LEVELLED_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class Isoconversional:
    start_pct: float
    loss_pct: float
    rates_K_min: Array
    kelvin: Array  # (rates, levels): where each curve passes each level; NaN if it never does

    __repr__ = short_repr

    def mass_pct(self, time_s: np.ndarray, temperature_C: np.ndarray) -> np.ndarray:
        overall = self._reactions(np.ones_like(self.kelvin))
        nearby = self._reactions(self._nearness(overall, time_s, temperature_C))
        return np.asarray(np.maximum(self.start_pct - lost_pct(nearby, time_s, temperature_C), 0))

    def _nearness(self, overall: Reactions, time_s: np.ndarray, temperature_C: np.ndarray) -> np.ndarray:
        """(rates, levels): how near each rate is to the one that passes the level where this history does."""
        passed = overall.ln_a + ln_exposure(overall.energy, time_s, temperature_C) > 0
        reached_C = np.where(passed.any(axis=0), temperature_C[passed.argmax(axis=0)], temperature_C.max())
        ln_integral = _ln_ramp_integral(np.asarray(overall.energy), reached_C + ZERO_C)
        ln_equivalent = np.log(SECONDS["min"]) + overall.ln_a + ln_integral
        ln_measured = np.log(self.rates_K_min)[:, None]
        ln_equivalent = np.clip(ln_equivalent, ln_measured.min(), ln_measured.max())
        return np.asarray(np.exp(-np.abs(ln_measured - ln_equivalent)))

    def _reactions(self, weights: np.ndarray) -> Reactions:
        """From each level's line of z = ln(β / T^1.92) and 1/T, through the rates with these weights."""
        weights = np.where(np.isnan(self.kelvin), 0, weights)
        weights = weights / weights.sum(axis=0)
        kelvin = np.nan_to_num(self.kelvin, nan=1.0)  # any number will do at weight 0
        inverse_K = 1 / kelvin
        z = np.log(self.rates_K_min[:, None] / SECONDS["min"] / kelvin**STARINK)
        mean_inverse_K = (weights * inverse_K).sum(axis=0)
        mean_z = (weights * z).sum(axis=0)
        z_variance = (weights * (z - mean_z) * (z - mean_z)).sum(axis=0)
        covariance = (weights * (z - mean_z) * (inverse_K - mean_inverse_K)).sum(axis=0)

        energy = _energies(z_variance, covariance)
        sharpness = _sharpness(energy, mean_inverse_K)
        ln_rate_K_s = mean_z - STARINK * np.log(mean_inverse_K)
        # Euler's constant puts the reaction's mean, and not its peak, at the level's temperature.
        ln_a = ln_rate_K_s - _ln_ramp_integral(energy, 1 / mean_inverse_K) - np.euler_gamma / sharpness
        return Reactions(
            loss_pct=np.full(len(LEVELS), self.loss_pct / len(LEVELS)),
            ln_a=ln_a,
            energy=energy,
            order=np.ones(len(LEVELS)),
            sharpness=sharpness,
        )


def _energies(z_variance: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """Each level's own where its line has a slope, and otherwise its neighbours'."""
    known = z_variance > LEAST_RATE_VARIANCE
    if not known.any():
        return np.full(len(LEVELS), USUAL_ENERGY)
    r_over_e = -covariance[known] / z_variance[known]
    r_over_e = np.clip(r_over_e, GAS_CONSTANT / HIGHEST_ENERGY, GAS_CONSTANT / LOWEST_ENERGY)
    return np.asarray(np.interp(LEVELS, LEVELS[known], GAS_CONSTANT / r_over_e))


def _sharpness(energy: np.ndarray, inverse_K: np.ndarray) -> np.ndarray:
    """A reaction is as broad as the gap to its neighbours, so that a slow tail does not turn into stairs."""
    gap = energy / GAS_CONSTANT * np.abs(np.gradient(inverse_K)) + 1e-9  # in ln θ, and never quite 0
    return np.asarray(np.clip(SHARPNESS_PER_GAP / gap, 1, SHARPEST))


def fit_isoconversional(ramps: Sequence[Ramp]) -> Isoconversional:
    """Curves that have levelled off are compared by conversion, which cancels the scatter in their residues."""
    curves = [averaged(same) for same in by_rate(ramps)]
    losses = np.array([falling(curve)[-1] for curve in curves])
    if not all(_has_levelled_off(curve) for curve in curves):
        losses = np.full(len(losses), losses.max())
    kelvin = [temperature_at(curve, LEVELS * loss) + ZERO_C for curve, loss in zip(curves, losses, strict=True)]
    start_pct = min(100.0, float(np.mean([curve.mass_pct[0] for curve in curves])))
    return Isoconversional(
        start_pct=start_pct,
        loss_pct=min(start_pct, float(losses.mean())),
        rates_K_min=np.array([curve.rate_K_min for curve in curves]),
        kelvin=np.array(kelvin),
    )


def baseline_mass_pct(ramps: Sequence[Ramp], rate_K_min: float, temperature_C: np.ndarray) -> np.ndarray:
    """The classical prediction: at each conversion, 1/T as a straight line in the logarithm of the rate."""
    curves = [averaged(same) for same in by_rate(ramps)]
    passing_C = np.array([temperature_at(curve, BASELINE_CONVERSIONS * falling(curve)[-1]) for curve in curves])
    ln_rates = np.log([curve.rate_K_min for curve in curves])
    slope, intercept = np.polyfit(ln_rates, 1 / (passing_C + ZERO_C), 1)
    predicted_C = 1 / (slope * np.log(rate_K_min) + intercept) - ZERO_C
    conversion = np.interp(temperature_C, np.maximum.accumulate(predicted_C), BASELINE_CONVERSIONS, left=0, right=1)
    start_pct, loss_pct = np.mean([(curve.mass_pct[0], falling(curve)[-1]) for curve in curves], axis=0)
    return np.asarray(start_pct - loss_pct * conversion)


def averaged(ramps: Sequence[Ramp], points: int = 600) -> Ramp:
    """The mean of some curves, at evenly spaced temperatures."""
    from_C = max(ramp.temperature_C[0] for ramp in ramps)
    to_C = min(ramp.temperature_C[-1] for ramp in ramps)
    grid = np.linspace(from_C, to_C, points)
    time_s = np.mean([on_first_reaching(grid, ramp.temperature_C, ramp.time_s) for ramp in ramps], axis=0)
    mass_pct = np.mean([on_first_reaching(grid, ramp.temperature_C, ramp.mass_pct) for ramp in ramps], axis=0)
    return Ramp(
        file=ramps[0].file,
        time_s=time_s - time_s[0],
        temperature_C=grid,
        mass_pct=mass_pct,
        rate_K_min=float(np.mean([ramp.rate_K_min for ramp in ramps])),
    )


def falling(ramp: Ramp) -> np.ndarray:
    """The mass lost, as the nearest curve that never goes back."""
    return np.asarray(np.maximum(isotonic_regression(ramp.mass_pct[0] - ramp.mass_pct).x, 0))


def temperature_at(ramp: Ramp, loss_pct: np.ndarray) -> np.ndarray:
    """Where the curve has lost that much; NaN if it never does."""
    lost = falling(ramp)
    strictly_rising = lost + 1e-9 * np.arange(len(lost))  # as interpolation needs
    return np.asarray(np.interp(loss_pct, strictly_rising, ramp.temperature_C, right=np.nan))


def _has_levelled_off(ramp: Ramp) -> bool:
    points_per_part = len(ramp.mass_pct) // LEVELLING_PARTS
    losses = np.diff(falling(ramp)[::points_per_part])
    return bool(losses[-1] < LEVELLED_SHARE * losses.max())


def _ln_ramp_integral(energy: np.ndarray, kelvin: np.ndarray) -> np.ndarray:
    """ln ∫ exp(-E/RT) dT from 0 K, by Senum and Yang's second rational approximation."""
    u = energy / GAS_CONSTANT / kelvin
    return np.asarray(np.log(kelvin * (u + 4) / (u**2 + 6 * u + 6)) - u)
