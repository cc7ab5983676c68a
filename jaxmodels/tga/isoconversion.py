"""The default model: at each level of mass loss, the Arrhenius line through the measured heating rates.

Each level becomes one sharp reaction, so the model inherits the virtues of `reactions`. Real lines bend a little, so
the rates nearest to the conditions being predicted count most.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from jaxmodels.arrays import Array
from jaxmodels.physics import GAS_CONSTANT, SECONDS, ZERO_C
from jaxmodels.reprs import short_repr
from jaxmodels.tga.passing import ENERGY_STEP, USUAL_ENERGY, end_of_like_ramp, ln_ramp_integral, passing
from jaxmodels.tga.ramp import Trace
from jaxmodels.tga.reactions import Reactions, ln_exposure, lost_pct
from jaxmodels.tga.traces import falling, on_losing, ramps_among, whole_losses, without_replicates

LEVELS = (np.arange(200) + 0.5) / 200  # the middles of equal shares of the loss
STARINK = 1.92  # ln(β / T^1.92) is the straightest in 1/T
LOWEST_ENERGY = 30.0  # beyond these two, a line follows noise and not chemistry
HIGHEST_ENERGY = 800.0
LEAST_RATE_VARIANCE = 1e-3  # of their logs, for the rates that reach a level to fix its energy
SHARPNESS_PER_GAP = 1.5  # so that neighbouring reactions just overlap
SHARPEST = 12.0
BASELINE_CONVERSIONS = np.linspace(0.001, 0.999, 300)


@dataclass(frozen=True, eq=False)
class Isoconversional:
    start_pct: float
    loss_pct: float
    rates_K_min: Array  # (runs,), or (runs, levels) if any is not a ramp: those of `passing`
    kelvin: Array  # (runs, levels): where each passes each level; NaN if it never does

    __repr__ = short_repr

    def mass_pct(self, time_s: np.ndarray, temperature_C: np.ndarray, haste: float = 0) -> np.ndarray:
        """`haste` speeds each level up by that power of the factor by which its rate lies beyond those measured."""
        equivalent = self._ln_equivalent_rates(time_s, temperature_C)
        nearest = np.clip(equivalent, *self._ln_measured_range)
        nearby = self._reactions(np.exp(-np.abs(self._ln_rates - nearest)))
        hastened = nearby._replace(ln_a=nearby.ln_a + haste * np.abs(equivalent - nearest))
        return np.asarray(np.maximum(self.start_pct - lost_pct(hastened, time_s, temperature_C), 0))

    def reach(self, time_s: np.ndarray, temperature_C: np.ndarray) -> np.ndarray:
        """For each level, the log of the factor by which this history is slower or faster than any measured."""
        equivalent = self._ln_equivalent_rates(time_s, temperature_C)
        return np.asarray(np.abs(equivalent - np.clip(equivalent, *self._ln_measured_range)))

    @cached_property
    def overall(self) -> Reactions:
        return self._reactions(np.ones_like(self.kelvin))

    @cached_property
    def _ln_rates(self) -> np.ndarray:
        """(runs, levels). Where a run never arrives any number will do, since it gets no weight."""
        rates = np.nan_to_num(self.rates_K_min.reshape(len(self.kelvin), -1), nan=1)
        return np.broadcast_to(np.log(rates), self.kelvin.shape)

    @cached_property
    def _ln_measured_range(self) -> tuple[np.ndarray, np.ndarray]:
        measured = np.where(np.isnan(self.kelvin), np.nan, self._ln_rates)
        return np.fmin.reduce(measured), np.fmax.reduce(measured)

    def _ln_equivalent_rates(self, time_s: np.ndarray, temperature_C: np.ndarray) -> np.ndarray:
        """For each level, of the ramp that passes it as this history does, or as its end does if it falls short."""
        overall, levels = self.overall, np.arange(len(LEVELS))
        energy = np.asarray(overall.energy)
        exposure, further = (ln_exposure(each, time_s, temperature_C) for each in (energy, energy + ENERGY_STEP))
        passed = overall.ln_a + exposure > 0
        row = np.where(passed.any(axis=0), np.maximum(passed.argmax(axis=0), 1), len(time_s) - 1)
        kelvin = end_of_like_ramp(energy, np.asarray(further - exposure)[row, levels], temperature_C[row] + ZERO_C)
        return np.asarray(np.log(SECONDS["min"]) + overall.ln_a + ln_ramp_integral(energy, kelvin))

    def _reactions(self, weights: np.ndarray) -> Reactions:
        """From each level's line of z = ln(β / T^1.92) and 1/T, through the rates with these weights."""
        weights = np.where(np.isnan(self.kelvin), 0, weights)
        weights = weights / weights.sum(axis=0)
        kelvin = np.nan_to_num(self.kelvin, nan=1.0)  # any number will do at weight 0
        inverse_K = 1 / kelvin
        z = self._ln_rates - np.log(SECONDS["min"] * kelvin**STARINK)
        mean_inverse_K = (weights * inverse_K).sum(axis=0)
        mean_z = (weights * z).sum(axis=0)
        z_variance = (weights * (z - mean_z) * (z - mean_z)).sum(axis=0)
        covariance = (weights * (z - mean_z) * (inverse_K - mean_inverse_K)).sum(axis=0)

        energy = _energies(z_variance, covariance)
        sharpness = _sharpness(energy, mean_inverse_K)
        ln_rate_K_s = mean_z - STARINK * np.log(mean_inverse_K)
        # Euler's constant puts the reaction's mean, and not its peak, at the level's temperature.
        ln_a = ln_rate_K_s - ln_ramp_integral(energy, 1 / mean_inverse_K) - np.euler_gamma / sharpness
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


def fit_isoconversional(traces: Sequence[Trace]) -> Isoconversional:
    curves = without_replicates(traces)
    losses = whole_losses(curves)
    start_pct = min(100.0, float(np.mean([curve.mass_pct[0] for curve in curves])))

    def assuming(energy: np.ndarray | float) -> Isoconversional:
        rates_K_min, kelvin = passing(curves, np.outer(losses, LEVELS), energy)
        return Isoconversional(start_pct, min(start_pct, float(losses.mean())), rates_K_min, kelvin)

    rough = assuming(USUAL_ENERGY)
    return rough if len(ramps_among(curves)) == len(curves) else assuming(np.asarray(rough.overall.energy))


def baseline_mass_pct(ramps: Sequence[Trace], rate_K_min: float, temperature_C: np.ndarray) -> np.ndarray:
    """The classical prediction: at each conversion, 1/T as a straight line in the logarithm of the rate."""
    curves = without_replicates(ramps)
    passing_C = np.array(
        [on_losing(curve, BASELINE_CONVERSIONS * falling(curve)[-1], curve.temperature_C) for curve in curves]
    )
    ln_rates = np.log([curve.rate_K_min or np.nan for curve in curves])
    slope, intercept = np.polyfit(ln_rates, 1 / (passing_C + ZERO_C), 1)
    predicted_C = 1 / (slope * np.log(rate_K_min) + intercept) - ZERO_C
    conversion = np.interp(temperature_C, np.maximum.accumulate(predicted_C), BASELINE_CONVERSIONS, left=0, right=1)
    start_pct, loss_pct = np.mean([(curve.mass_pct[0], falling(curve)[-1]) for curve in curves], axis=0)
    return np.asarray(start_pct - loss_pct * conversion)
