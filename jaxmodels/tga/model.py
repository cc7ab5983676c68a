"""A fitted TGA model as plain data, and its predictions."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import linprog

from jaxmodels.arrays import Array
from jaxmodels.errors import InputError
from jaxmodels.model.steps import Chain, evaluate
from jaxmodels.tga.isoconversion import Isoconversional
from jaxmodels.tga.ramp import SAME_RATE


@dataclass(frozen=True, eq=False)
class Band:
    """The 90% band: the curve shifted each way in temperature, and then in mass, by more as more is lost."""

    kelvin: float
    mass_pct: float

    def mass_width(self, lost_pct: Any) -> Any:
        """Residues scatter from run to run far more than the start of a curve does."""
        return self.mass_pct * (0.2 + 0.8 * lost_pct / 100)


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

    def predict(
        self, time_s: np.ndarray, temperature_C: np.ndarray, fractions: np.ndarray, basis: str | None = None
    ) -> pd.DataFrame:
        """The mass along a temperature history, with its band and a flag wherever it goes beyond the data."""
        shifts = (0, self.band.kelvin, -self.band.kelvin)
        mass, *shifted = (self.mass_pct(time_s, temperature_C + shift, fractions) for shift in shifts)
        low, high = np.min([mass, *shifted], axis=0), np.max([mass, *shifted], axis=0)
        scale = 1.0 if basis in (None, self.basis) else 100 / self.dry_pct if basis == "dry" else self.dry_pct / 100
        # From the first loss at a rate outside those measured, the rest of the curve rests on extrapolation too.
        rate = 60 * np.gradient(temperature_C, time_s)
        unusual = (rate < self.rates_K_min[0] / SAME_RATE) | (rate > self.rates_K_min[1] * SAME_RATE)
        strayed = np.cumsum(-np.diff(mass, prepend=mass[0]) * unusual) > 1.0
        outside = (np.maximum.accumulate(temperature_C) > self.to_C + 1e-6) | (temperature_C < self.from_C - 1e-6)
        width = self.band.mass_width(100 - mass)
        curves = {"mass_pct": mass, "mass_lo": low - width, "mass_hi": high + width}
        return pd.DataFrame(
            {"temperature_C": temperature_C}
            | {name: np.clip(values * scale, 0, 100) for name, values in curves.items()}
            | {"time_s": time_s, "extrapolating": unusual.all() | strayed | outside}
        )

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
    if distances.min() < 1e-6:
        return np.asarray(np.eye(len(measured))[distances.argmin()])
    solution = linprog(distances, A_eq=measured.T, b_eq=wanted)
    return np.asarray(np.maximum(solution.x, 0)) if solution.success else None


def paper_inputs(time_s: np.ndarray, temperature_C: np.ndarray, rate_K_min: float) -> np.ndarray:
    """Each over the largest value that the paper thought possible."""
    return np.column_stack(np.broadcast_arrays(temperature_C / 1000, rate_K_min / 100, time_s / 7200))


def material_name(components: tuple[str, ...], fractions: np.ndarray) -> str:
    parts = [f"{share:.3g}% {name}" for name, share in zip(components, 100 * fractions, strict=True) if share]
    return " + ".join(parts) if len(parts) > 1 else components[fractions.argmax()]
