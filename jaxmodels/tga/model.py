"""A fitted TGA model as plain data, and its predictions."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import linprog

from jaxmodels.arrays import Array
from jaxmodels.errors import InputError
from jaxmodels.model.steps import Chain, check_chain, evaluate
from jaxmodels.reprs import short_repr
from jaxmodels.tga.isoconversion import Isoconversional
from jaxmodels.tga.ramp import SAME_RATE

BAND_AT_START = 0.2  # of the band's width once all is lost
NOTABLE_LOSS_PCT = 1.0
ROUNDING_K = 1e-6
SAME_COMPOSITION = 1e-6  # in squared distance
# The largest values that the paper thought possible.
PAPERS_HOTTEST_C = 1000
PAPERS_FASTEST_K_MIN = 100
PAPERS_LONGEST_S = 7200


@dataclass(frozen=True, eq=False)
class Band:
    """The 90% band: the curve shifted each way in temperature, and then in mass, by more as more is lost."""

    kelvin: float
    mass_pct: float


def band_shape(lost_pct: float | np.ndarray) -> np.ndarray:
    """Residues scatter from run to run far more than the start of a curve does."""
    return np.asarray(BAND_AT_START + (1 - BAND_AT_START) * lost_pct / 100)


@dataclass(frozen=True, eq=False)
class TgaModel:
    from_C: float
    to_C: float
    basis: str
    dry_pct: float  # the dry mass as a percentage of the mass as read
    rates_K_min: tuple[float, float]  # the range that every composition was measured over
    band: Band
    components: tuple[str, ...]
    fractions: Array  # (materials, components)
    materials: tuple[Isoconversional, ...]
    network: Chain = ()  # the paper's model, in place of the materials

    __repr__ = short_repr

    def predict(
        self, time_s: np.ndarray, temperature_C: np.ndarray, fractions: np.ndarray, basis: str | None = None
    ) -> pd.DataFrame:
        """The mass along a temperature history, with its band and a flag wherever it goes beyond the data."""
        shifts = (0, self.band.kelvin, -self.band.kelvin)
        mass, *shifted = (self.mass_pct(time_s, temperature_C + shift, fractions) for shift in shifts)
        low, high = np.min([mass, *shifted], axis=0), np.max([mass, *shifted], axis=0)
        width = self.band.mass_pct * band_shape(100 - mass)
        scale = self._factor_to(basis or self.basis)
        return pd.DataFrame(
            {
                "temperature_C": temperature_C,
                "mass_pct": np.clip(mass * scale, 0, 100),
                "mass_lo": np.clip((low - width) * scale, 0, 100),
                "mass_hi": np.clip((high + width) * scale, 0, 100),
                "time_s": time_s,
                "extrapolating": self._beyond_the_data(time_s, temperature_C, mass),
            }
        )

    def check(self) -> None:
        """Raise ValueError or IndexError unless the parts fit each other, as they may not in an edited file."""
        if self.network:
            check_chain(self.network, 3)
        if self.fractions.shape != (len(self.materials) or 1, len(self.components)):
            raise ValueError("the fractions do not fit the materials")
        ramp_C = np.linspace(self.from_C, self.to_C, 3)
        for fractions in self.fractions:
            self.mass_pct(ramp_C - ramp_C[0], ramp_C, fractions)

    def _factor_to(self, basis: str) -> float:
        if basis == self.basis:
            return 1.0
        return 100 / self.dry_pct if basis == "dry" else self.dry_pct / 100

    def _beyond_the_data(self, time_s: np.ndarray, temperature_C: np.ndarray, mass: np.ndarray) -> np.ndarray:
        rate = 60 * np.gradient(temperature_C, time_s)
        slowest, fastest = self.rates_K_min
        unusual = (rate < slowest / SAME_RATE) | (rate > fastest * SAME_RATE)
        # From the first loss at a rate outside those measured, the rest of the curve rests on extrapolation too.
        has_strayed = np.cumsum(-np.diff(mass, prepend=mass[0]) * unusual) > NOTABLE_LOSS_PCT
        has_been_hotter = np.maximum.accumulate(temperature_C) > self.to_C + ROUNDING_K
        is_colder = temperature_C < self.from_C - ROUNDING_K
        return np.asarray(unusual.all() | has_strayed | has_been_hotter | is_colder)

    def mass_pct(self, time_s: np.ndarray, temperature_C: np.ndarray, fractions: np.ndarray) -> np.ndarray:
        if self.network:
            rate = 60 * np.ptp(temperature_C) / np.ptp(time_s)
            since_start_s = (temperature_C - self.from_C) * 60 / rate
            return np.asarray(100 * evaluate(self.network, paper_inputs(since_start_s, temperature_C, rate)))
        shares = shares_of(self.fractions, fractions)
        if shares is None:
            raise InputError("That composition cannot be mixed from those that were measured. Choose one between them.")
        parts = [
            share * m.mass_pct(time_s, temperature_C) for share, m in zip(shares, self.materials, strict=True) if share
        ]
        return np.asarray(np.sum(parts, axis=0))


def shares_of(measured: np.ndarray, wanted: np.ndarray) -> np.ndarray | None:
    """How much of each of the nearest measured compositions makes up the wanted one; None if it lies outside them.

    No share is negative, so a blend cannot gain mass either. Of pure components, this is the rule of mixtures.
    """
    distances = np.sum((measured - wanted) ** 2, axis=1)
    if distances.min() < SAME_COMPOSITION:
        return np.asarray(np.eye(len(measured))[distances.argmin()])
    solution = linprog(distances, A_eq=measured.T, b_eq=wanted)
    return np.asarray(np.maximum(solution.x, 0)) if solution.success else None


def paper_inputs(time_s: np.ndarray, temperature_C: np.ndarray, rate_K_min: float) -> np.ndarray:
    shares = temperature_C / PAPERS_HOTTEST_C, rate_K_min / PAPERS_FASTEST_K_MIN, time_s / PAPERS_LONGEST_S
    return np.column_stack(np.broadcast_arrays(*shares))


def material_name(components: tuple[str, ...], fractions: np.ndarray) -> str:
    parts = [f"{share:.3g}% {name}" for name, share in zip(components, 100 * fractions, strict=True) if share]
    return " + ".join(parts) if len(parts) > 1 else components[fractions.argmax()]
