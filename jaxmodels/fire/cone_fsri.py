"""FSRI's files: a Scan file of analyser readings with its Scalar file of conditions, or a table of finished curves."""

import csv
import io
import re
from pathlib import Path

import numpy as np
import pandas as pd

from jaxmodels.errors import InputError
from jaxmodels.fire.cone_curve import ConeTest, HeatRelease, channels, measured, positive
from jaxmodels.physics import ZERO_C
from jaxmodels.tables.files import read_text

KJ_PER_KG_OXYGEN = 13_100  # nearly the same for every organic fuel (Huggett)
AIR_KG_K_M3 = 353  # density × temperature at one atmosphere
OXYGEN_TO_AIR_MASS = 1.10  # the ratio of their molar masses
# ISO 5660-1 allows for the gas that burning adds by dividing by 1.105 - 1.5 × the fraction of oxygen.
EXPANSION_BASE, EXPANSION_PER_OXYGEN = 1.105, 1.5
LEAST_AMBIENT_OXYGEN_PCT, MOST_AMBIENT_OXYGEN_PCT = 19, 22  # beyond them, the channel is in another unit
WEIGHINGS = 5  # at each end of a test, since the load cell is noisy
LEAST_MASS_LOSS_G = 0.01
OTHER_QUANTITY = r"_(MLR|SPR|SEA|EHC|CO|Soot)[_.]"  # in the name of a table that is laid out like one of heat release


def is_scan(text: str) -> bool:
    return bool(re.search(r'^"?Names"?,', text, re.MULTILINE)) and "O2 Meter" in text


def is_scalar(text: str) -> bool:
    return bool(re.search(r'^"?(C FACTOR|TEST IDENT)"?,', text, re.MULTILINE))


def is_curves(text: str) -> bool:
    return bool(re.match(r'\s*"?Time after Ignition', text, re.IGNORECASE))


def partner(path: Path, own: str, other: str) -> Path:
    """The other file of a Scan and Scalar pair."""
    around_own = path.name.casefold().rsplit(own.casefold(), maxsplit=1)
    wanted = other.casefold().join(around_own)
    for file in path.parent.iterdir():
        if file.name.casefold() == wanted and file.name != path.name:
            return file
    raise InputError(
        f"{path.name} needs its {other} file. Put it in the same folder, named alike with {other} in place of {own}."
    )


def read_scan(path: Path, text: str) -> list[ConeTest]:
    scalar = partner(path, own="Scan", other="Scalar")
    entries = {row[0].strip(): row[1].strip() for row in _rows(read_text(scalar), scalar) if len(row) > 1}

    def number(name: str) -> float | None:
        return positive(entries.get(name, ""))

    orifice, area_m2, end_s = number("C FACTOR"), number("SURF AREA"), number("END OF TEST TIME")
    if not orifice or not area_m2:
        raise InputError(f"{scalar.name} needs a C FACTOR and a SURF AREA above 0. Export it again.")

    baseline, scans = _baseline_and_scans(path, text)
    scans = scans.assign(flow=orifice * (scans["Exh Press"] / (scans["Stack TC"] + ZERO_C)) ** 0.5)  # kg/s
    curve = HeatRelease.checked(scans["Time"], _heat_release_kW(scans, baseline) / area_m2, path.name)
    test = ConeTest(
        path.name,
        heat_flux_kW_m2=number("HEAT FLUX"),
        tti_s=number("TIME TO IGN"),
        sea_m2_kg=_extinction_area(scans[scans["Time"] <= (end_s or np.inf)], baseline),
        test_id=entries.get("TEST IDENT"),
        material=entries.get("MATERIAL"),
        thickness_mm=_thickness_mm(entries.get("PRE TEST CMT", "")),
        mass_g=number("SPECIMEN MASS"),
        area_m2=area_m2,
    )
    test = measured(test, curve, test.tti_s, end_s)
    test = test.flagged("no_ignition_time", not test.tti_s)
    test = test.flagged("vertical", entries.get("ORIENTATION", "").casefold() == "vertical")
    test = test.flagged("cut_short", curve.stops_before(end_s))
    return [test]


def _baseline_and_scans(path: Path, text: str) -> tuple[pd.Series, pd.DataFrame]:
    rows = _rows(text, path)
    named = {row[0].strip(): row for row in rows}
    if "Names" not in named or "Baseline" not in named:
        raise InputError(f"{path.name} has no Names or no Baseline row. Export it again with its whole header.")
    numbered = [row for row in rows if row[0].strip().isdigit()]
    needed = ("Time", "Stack TC", "Exh Press", "O2 Meter")
    readings = channels(named["Names"], [named["Baseline"], *numbered], needed, path.name)
    baseline = readings.iloc[0]
    if not LEAST_AMBIENT_OXYGEN_PCT < baseline["O2 Meter"] < MOST_AMBIENT_OXYGEN_PCT:
        raise InputError(f"{path.name}: the Baseline of 'O2 Meter' should be near 20.95%. Export it again.")
    return baseline, readings.iloc[1:]


def _heat_release_kW(scans: pd.DataFrame, baseline: pd.Series) -> pd.Series:
    """ISO 5660-1 from oxygen alone. The instrument has already shifted the gas readings by their delays."""
    oxygen = scans["O2 Meter"] / 100
    depletion: pd.Series = baseline["O2 Meter"] / 100 - oxygen
    expansion = EXPANSION_BASE - EXPANSION_PER_OXYGEN * oxygen
    return OXYGEN_TO_AIR_MASS * KJ_PER_KG_OXYGEN * scans["flow"] * depletion / expansion


def _thickness_mm(comment: str) -> float | None:
    """From a size such as 100 x 100 x 3.2 mm."""
    size = re.search(r"x *[\d.]+ *x *([\d.]+) *mm", comment)
    return positive(size[1]) if size else None


def read_curves(path: Path, text: str) -> list[ConeTest]:
    """One test for each replicate. Time starts at ignition, and only the file's name gives the flux."""
    names, *rows = _rows(text, path)
    columns = channels(["seconds", *names[1:]], rows, needed=(), file=path.name)
    seconds = columns.pop("seconds")
    replicates = columns.drop(columns=["Mean", "Std. Dev."], errors="ignore").dropna(axis="columns", how="all")
    if replicates.empty or re.search(OTHER_QUANTITY, path.name):
        raise InputError(f"{path.name} holds no heat release curves. Name an HRRPUA table.")
    flux = re.search(r"HRRPUA_(\d+)", path.name, re.IGNORECASE)
    flux_kW_m2 = positive(flux[1]) if flux else None
    tests = []
    for name, rate in replicates.items():
        curve = HeatRelease.checked(seconds, rate, path.name)
        test = measured(ConeTest(path.name, heat_flux_kW_m2=flux_kW_m2, test_id=str(name)), curve, ignition_s=0)
        # These tables may end with their shortest replicate, while the others are still near their peaks.
        ends_near_peak = bool(curve.rate[-1] > curve.rate.max() / 2)
        tests.append(test.flagged("cut_short", ends_near_peak))
    return tests


def _rows(text: str, path: Path) -> list[list[str]]:
    try:
        return [row for row in csv.reader(io.StringIO(text)) if "".join(row).strip()]
    except csv.Error as error:
        raise InputError(f"{path.name} is damaged: {error}. Export or copy it again.") from None


def _extinction_area(scans: pd.DataFrame, baseline: pd.Series) -> float | None:
    """Smoke made over mass lost, in m²/kg."""
    needed = ["Time", "flow", "Smoke TC", "Ext Coeff", "Sample Mass"]
    scans = scans.reindex(columns=needed).dropna()
    clear = baseline.get("Ext Coeff", np.nan)
    mass_g = scans["Sample Mass"]
    lost_g = mass_g.head(WEIGHINGS).median() - mass_g.tail(WEIGHINGS).median()
    if not lost_g > LEAST_MASS_LOSS_G or np.isnan(clear):
        return None
    smoke_m2_s = (scans["Ext Coeff"] - clear) * scans["flow"] * (scans["Smoke TC"] + ZERO_C) / AIR_KG_K_M3
    return float(1000 * np.trapezoid(smoke_m2_s, scans["Time"]) / lost_g)
