"""One cone-calorimeter test, and the figures that its heat release curve gives."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from jaxmodels.errors import InputError
from jaxmodels.tables.table import Table

MOST_KW_M2 = 5000  # no 100 mm specimen burns so fast; an oxygen analyser that drops out reads 7,000 to 9,000
SETTLING_S = 3  # the analyser takes this long to fall and to recover
# A lone spike is a reading of more than twice the median around it, by more than noise could account for.
SPIKE_WINDOW, SPIKE_RATIO, SPIKE_MARGIN_KW_M2 = 5, 2, 200
PEAK_TOLERANCE = 1.05  # a reported peak within this factor of the highest sound reading is that reading
COMPLETE_SHARE = 0.95  # of a test's stated length, which its readings must reach
FEWEST_READINGS = 3
MEAN_POINTS = 2401  # several to each reading, even at four readings a second for 300 s
MOST_MJ_KG = 46.5  # the gross heat of combustion of polyethylene, which no solid fuel passes
OVERFLOW, UNDERFLOW = 1e9, 1e-9  # beyond them, a number is an instrument's mark and no reading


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
    notes: str = ""  # on what was left out or looks wrong

    def noted(self, notes: Iterable[str]) -> "ConeTest":
        return replace(self, notes=" ".join([self.notes, *notes]).strip())

    def flagged(self, flag: str, applies: bool, still_usable: bool = False) -> "ConeTest":
        if not applies or flag in self.flags.split(";"):
            return self
        flags = f"{self.flags};{flag}" if self.flags else flag
        return replace(self, flags=flags, usable=self.usable and still_usable)


def channels(table: Table, needed: Sequence[str], optional: Sequence[str] = ()) -> pd.DataFrame:
    """NaN for a channel that is absent, and for the marks that instruments write when one overflows."""
    if missing := [name for name in needed if name not in table.frame]:
        raise InputError(f"{table.source} has no {missing[0]!r} column. Export it again with all its channels.")
    numbers = table.with_strays_as_gaps()
    frame = pd.DataFrame({name: numbers.numbers_if_any(name) for name in (*needed, *optional)})
    return frame.where(frame.abs() < OVERFLOW)


def notes_on(table: Table, used: Sequence[str]) -> list[str]:
    """Not those on columns that are of no interest."""
    about_others = tuple(f"Column {name!r}" for name in table.frame if name not in used)
    return [note for note in table.notes if not note.startswith((*about_others, "Likewise"))]


@dataclass(frozen=True)
class HeatRelease:
    """Heat release in kW/m² against seconds."""

    seconds: np.ndarray
    rate: np.ndarray

    @classmethod
    def checked(cls, seconds: np.ndarray, rate: np.ndarray, file: str) -> "HeatRelease":
        known = np.isfinite(seconds) & np.isfinite(rate)
        curve = cls(seconds[known], rate[known])
        if len(curve.rate) < FEWEST_READINGS:
            raise InputError(f"{file} has fewer than {FEWEST_READINGS} complete readings. Export or copy it again.")
        runs_back = np.diff(curve.seconds) < 0
        if runs_back.any():
            last_sound_s = curve.seconds[runs_back.argmax()]
            raise InputError(f"{file}: time runs backwards after {last_sound_s:g} s. Export it again.")
        return curve

    def until(self, end_s: float | None) -> "HeatRelease":
        if end_s is None:
            return self
        count = max(FEWEST_READINGS, int(np.searchsorted(self.seconds, end_s, "right")))
        return HeatRelease(self.seconds[:count], self.rate[:count])

    def stops_before(self, end_s: float | None) -> bool:
        return end_s is not None and bool(self.seconds[-1] < COMPLETE_SHARE * end_s)

    def total_MJ_m2(self) -> float:
        return float(np.trapezoid(self.rate, self.seconds)) / 1000

    def mean(self, start_s: float | None, span_s: float) -> float | None:
        if start_s is None or start_s + span_s > self.seconds[-1]:
            return None
        evenly = np.linspace(start_s, start_s + span_s, MEAN_POINTS)
        return float(np.interp(evenly, self.seconds, self.rate).mean())

    def spikes(self) -> np.ndarray:
        """Readings that no fire gives: far too high, or doubling and falling back faster than an analyser can."""
        dropouts_s = self.seconds[self.rate > MOST_KW_M2]
        until_just_after = np.searchsorted(dropouts_s, self.seconds + SETTLING_S)
        until_just_before = np.searchsorted(dropouts_s, self.seconds - SETTLING_S)
        is_near_dropout = until_just_after > until_just_before
        usual = pd.Series(self.rate).rolling(SPIKE_WINDOW, center=True, min_periods=1).median().to_numpy()
        is_lone_spike = self.rate > SPIKE_RATIO * abs(usual) + SPIKE_MARGIN_KW_M2
        return np.asarray(is_near_dropout | is_lone_spike)


def measured(test: ConeTest, curve: HeatRelease, ignition_s: float | None, end_s: float | None = None) -> ConeTest:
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


def screened(test: ConeTest, curve: HeatRelease) -> ConeTest:
    """The reported peak and total stay as they are. Those without false spikes go beside them."""
    is_spike = curve.spikes()
    sound = HeatRelease(curve.seconds[~is_spike], curve.rate[~is_spike])
    highest_sound = float(sound.rate.max(initial=0))
    peak, total = test.phrr_kW_m2, test.thr_MJ_m2
    if peak and (peak > MOST_KW_M2 or (is_spike.any() and peak > PEAK_TOLERANCE * highest_sound)):
        test = test.flagged("hrr_spike", applies=True)
        peak = highest_sound or None
        total = sound.total_MJ_m2() or None
    return replace(test, phrr_without_spikes_kW_m2=peak, thr_without_spikes_MJ_m2=total)


def against_physics(test: ConeTest) -> ConeTest:
    """With a flag and a note for a total that no specimen could give."""
    total = test.thr_without_spikes_MJ_m2 or 0
    per_kg = 1000 * total * test.area_m2 / test.mass_g if test.area_m2 and test.mass_g else 0
    if per_kg > MOST_MJ_KG:
        note = f"It gives {per_kg:.1f} MJ/kg, more than any plastic holds. Its mass, area or calibration is wrong."
        return test.flagged("impossible_heat", applies=True, still_usable=True).noted([note])
    if total < 0:
        return test.flagged("impossible_heat", applies=True).noted(["Its total is negative: the baseline drifted."])
    return test
