"""One cone-calorimeter test, and the figures that its heat release curve gives."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from jaxmodels.errors import InputError

MOST_KW_M2 = 5000  # no 100 mm specimen burns so fast; an oxygen analyser that drops out reads 7,000 to 9,000
SETTLING_S = 3  # the analyser takes this long to fall and to recover


@dataclass(frozen=True)
class ConeTest:
    """None for whatever the file cannot give."""

    file: str
    heat_flux_kW_m2: float | None = None
    tti_s: float | None = None
    phrr_kW_m2: float | None = None
    hrr180_kW_m2: float | None = None
    hrr300_kW_m2: float | None = None
    thr_MJ_m2: float | None = None
    sea_m2_kg: float | None = None
    test_id: str | None = None
    material: str | None = None
    thickness_mm: float | None = None
    mass_g: float | None = None
    area_m2: float | None = None
    phrr_without_spikes_kW_m2: float | None = None
    thr_without_spikes_MJ_m2: float | None = None
    usable: bool = True
    flags: str = ""

    def flagged(self, flag: str, applies: object, usable: bool = False) -> "ConeTest":
        flags = f"{self.flags};{flag}".lstrip(";")
        return replace(self, flags=flags, usable=self.usable and usable) if applies else self


def numbers(cells: Sequence[str]) -> np.ndarray:
    """NaN for blanks and for the marks that instruments write when a channel overflows."""
    values = pd.to_numeric(pd.Series(cells, dtype="str").str.strip(), errors="coerce").to_numpy(float)
    return np.where(abs(values) < 1e9, values, np.nan)


def positive(cell: str) -> float | None:
    """Instruments write 0 for what was not measured."""
    return value if (value := float(numbers([cell])[0])) > 1e-9 else None


def channels(names: Sequence[str], rows: Sequence[Sequence[str]], needed: Sequence[str], file: str) -> pd.DataFrame:
    """The readings under a header. Of two columns with one name, the first is kept."""
    names = [name.strip() for name in names]
    if missing := [name for name in needed if name not in names]:
        raise InputError(f"{file} has no {missing[0]!r} column. Export it again with all its channels.")
    places = {name: names.index(name) for name in names if name}
    return pd.DataFrame({name: numbers([r[at] if at < len(r) else "" for r in rows]) for name, at in places.items()})


@dataclass(frozen=True)
class Curve:
    """Heat release in kW/m² against seconds."""

    seconds: np.ndarray
    rate: np.ndarray

    @classmethod
    def checked(cls, seconds: pd.Series, rate: pd.Series, file: str) -> "Curve":
        known = np.isfinite(seconds) & np.isfinite(rate)
        curve = cls(np.asarray(seconds[known]), np.asarray(rate[known]))
        if len(curve.rate) < 3:
            raise InputError(f"{file} has fewer than 3 complete readings. Export or copy it again.")
        if (back := np.diff(curve.seconds) < 0).any():
            raise InputError(f"{file}: time runs backwards after {curve.seconds[back.argmax()]:g} s. Export it again.")
        return curve

    def until(self, end_s: float | None) -> "Curve":
        kept = slice(None if end_s is None else max(3, int(np.searchsorted(self.seconds, end_s, "right"))))
        return Curve(self.seconds[kept], self.rate[kept])

    def total_MJ_m2(self) -> float:
        return float(np.trapezoid(self.rate, self.seconds)) / 1000

    def mean(self, start_s: float | None, span_s: float) -> float | None:
        if start_s is None or start_s + span_s > self.seconds[-1]:
            return None
        return float(np.interp(np.linspace(start_s, start_s + span_s, 2401), self.seconds, self.rate).mean())

    def spikes(self) -> np.ndarray:
        """Readings that no fire gives: far too high, or doubling and falling back faster than an analyser can."""
        dropouts = self.seconds[self.rate > MOST_KW_M2]
        after, before = (np.searchsorted(dropouts, self.seconds + shift) for shift in (SETTLING_S, -SETTLING_S))
        usual = pd.Series(self.rate).rolling(5, center=True, min_periods=1).median().to_numpy()
        return np.asarray((after > before) | (self.rate > 2 * abs(usual) + 200))


def measured(test: ConeTest, curve: Curve, ignition_s: float | None, end_s: float | None = None) -> ConeTest:
    """The test with its curve's figures. The means may run past the end-of-test mark; the peak and total do not."""
    burning = curve.until(end_s)
    test = replace(
        test,
        phrr_kW_m2=float(burning.rate.max()),
        hrr180_kW_m2=curve.mean(ignition_s, 180),
        hrr300_kW_m2=curve.mean(ignition_s, 300),
        thr_MJ_m2=burning.total_MJ_m2(),
    )
    return screened(test, burning)


def screened(test: ConeTest, curve: Curve) -> ConeTest:
    """The reported peak and total stay as they are. Those without false spikes go beside them."""
    false, peak, total = curve.spikes(), test.phrr_kW_m2, test.thr_MJ_m2
    sound = Curve(curve.seconds[~false], curve.rate[~false])
    highest = float(sound.rate.max(initial=0))
    if peak and (peak > MOST_KW_M2 or (false.any() and peak > 1.05 * highest)):
        test, peak, total = test.flagged("hrr_spike", True), highest or None, sound.total_MJ_m2() or None
    return replace(test, phrr_without_spikes_kW_m2=peak, thr_without_spikes_MJ_m2=total)
