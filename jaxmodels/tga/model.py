"""A fitted TGA model as plain data, and its predictions."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import linprog

from jaxmodels.arrays import Array
from jaxmodels.errors import InputError
from jaxmodels.model.steps import Chain, check_chain, evaluate
from jaxmodels.reprs import short_repr
from jaxmodels.tga.isoconversion import LEVELS, Isoconversional
from jaxmodels.tga.ramp import SAME_RATE, Trace

BAND_AT_START = 0.2  # of the band's width once all is lost
# Beyond the measured rates, the 90% band takes the activation energy to be this share off. Ramps and holds of one PMMA
# differ by two thirds of it.
ENERGY_DOUBT = 0.25
NOTABLE_REACH = np.log(1.5)  # beyond the measured rates; less may be the model's own error
NOTABLE_LOSS_PCT = 2.0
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
    only_ramps: bool = True

    __repr__ = short_repr

    def predict(
        self, time_s: np.ndarray, temperature_C: np.ndarray, fractions: np.ndarray, basis: str | None = None
    ) -> pd.DataFrame:
        """The mass along a temperature history, with its band and a flag wherever it goes beyond the data."""
        mass, *shifted = self.with_extremes(time_s, temperature_C, fractions)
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
                "extrapolating": self._beyond_the_data(time_s, temperature_C, fractions, mass),
            }
        )

    def with_extremes(self, time_s: np.ndarray, temperature_C: np.ndarray, fractions: np.ndarray) -> list[np.ndarray]:
        """The mass as predicted, then with the loss as early and as late as the band allows."""
        return [
            self.mass_pct(time_s, temperature_C + way * self.band.kelvin, fractions, haste=way * ENERGY_DOUBT)
            for way in (0, 1, -1)
        ]

    def require_it_takes(self, trace: Trace) -> None:
        if self.network and not trace.rate_K_min:
            raise InputError(f"The paper's network takes only a constant rate, and {trace.file} is no ramp.")

    def check(self) -> None:
        """Raise ValueError or IndexError unless the parts fit each other, as they may not in an edited file."""
        if self.network:
            check_chain(self.network, 2 + len(self.components))
        if self.fractions.shape != (len(self.materials or self.fractions), len(self.components)):
            raise ValueError("the fractions do not fit the materials")
        ramp_C = np.linspace(self.from_C, self.to_C, 3)
        for fractions in self.fractions:
            self.mass_pct(ramp_C - ramp_C[0], ramp_C, fractions)

    def _factor_to(self, basis: str) -> float:
        if basis == self.basis:
            return 1.0
        return 100 / self.dry_pct if basis == "dry" else self.dry_pct / 100

    def _beyond_the_data(
        self, time_s: np.ndarray, temperature_C: np.ndarray, fractions: np.ndarray, mass: np.ndarray
    ) -> np.ndarray:
        rate = 60 * np.diff(temperature_C) / np.maximum(np.diff(time_s), 1e-12)
        slowest, fastest = self.rates_K_min
        is_unusual = self.only_ramps and ((rate < slowest / SAME_RATE) | (rate > fastest * SAME_RATE)).all()
        # From the first loss at a rate outside those measured, the rest of the curve rests on extrapolation too.
        is_beyond = self.reach_at(mass[0] - mass, time_s, temperature_C, fractions) > NOTABLE_REACH
        has_strayed = np.cumsum(-np.diff(mass, prepend=mass[0]) * is_beyond) > NOTABLE_LOSS_PCT
        has_been_hotter = np.maximum.accumulate(temperature_C) > self.to_C + ROUNDING_K
        is_colder = temperature_C < self.from_C - ROUNDING_K
        return np.asarray(is_unusual | has_strayed | has_been_hotter | is_colder)

    def reach_at(
        self, loss_pct: np.ndarray, time_s: np.ndarray, temperature_C: np.ndarray, fractions: np.ndarray
    ) -> np.ndarray:
        """At each loss, the log of the factor by which this history is slower or faster than any run measured."""
        parts = self._parts(fractions) if self.materials else []
        reaches = [
            np.interp(loss_pct, each.loss_pct * LEVELS, each.reach(time_s, temperature_C))
            for _, each in parts
            if each.loss_pct > NOTABLE_LOSS_PCT
        ]
        return np.asarray(np.max([np.zeros_like(loss_pct), *reaches], axis=0))

    def mass_pct(
        self, time_s: np.ndarray, temperature_C: np.ndarray, fractions: np.ndarray, haste: float = 0
    ) -> np.ndarray:
        if self.network:
            self._shares(fractions)
            rate = 60 * np.ptp(temperature_C) / np.ptp(time_s)
            since_start_s = (temperature_C - self.from_C) * 60 / rate
            return np.asarray(100 * evaluate(self.network, paper_inputs(since_start_s, temperature_C, rate, fractions)))
        parts = [share * material.mass_pct(time_s, temperature_C, haste) for share, material in self._parts(fractions)]
        return np.asarray(np.sum(parts, axis=0))

    def _parts(self, fractions: np.ndarray) -> list[tuple[float, Isoconversional]]:
        return [(share, each) for share, each in zip(self._shares(fractions), self.materials, strict=True) if share]

    def _shares(self, fractions: np.ndarray) -> np.ndarray:
        shares = shares_of(self.fractions, fractions)
        if shares is None:
            raise InputError("That composition cannot be mixed from those that were measured. Choose one between them.")
        return shares


def shares_of(measured: np.ndarray, wanted: np.ndarray) -> np.ndarray | None:
    """How much of each of the nearest measured compositions makes up the wanted one; None if it lies outside them.

    No share is negative, so a blend cannot gain mass either. Of pure components, this is the rule of mixtures.
    """
    distances = np.sum((measured - wanted) ** 2, axis=1)
    if distances.min() < SAME_COMPOSITION:
        return np.asarray(np.eye(len(measured))[distances.argmin()])
    solution = linprog(distances, A_eq=measured.T, b_eq=wanted)
    return np.asarray(np.maximum(solution.x, 0)) if solution.success else None


def paper_inputs(
    time_s: np.ndarray, temperature_C: np.ndarray, rate_K_min: float | None, fractions: np.ndarray
) -> np.ndarray:
    """The paper's three, and then the fractions of all the components but the first."""
    shares = temperature_C / PAPERS_HOTTEST_C, (rate_K_min or 0) / PAPERS_FASTEST_K_MIN, time_s / PAPERS_LONGEST_S
    return np.column_stack(np.broadcast_arrays(*shares, *fractions[1:]))


def material_name(components: tuple[str, ...], fractions: np.ndarray) -> str:
    parts = [f"{share:.3g}% {name}" for name, share in zip(components, 100 * fractions, strict=True) if share]
    return " + ".join(parts) if len(parts) > 1 else components[fractions.argmax()]
