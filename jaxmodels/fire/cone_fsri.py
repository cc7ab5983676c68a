"""FSRI's files: a Scan file of analyser readings with its Scalar file of conditions, or a table of finished curves."""

import csv
import io
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from jaxmodels.errors import InputError
from jaxmodels.fire.cone_curve import ConeTest, Curve, channels, measured, positive
from jaxmodels.physics import ZERO_C
from jaxmodels.tables.files import read_text

KJ_PER_KG_OXYGEN = 13_100  # nearly the same for every organic fuel (Huggett)
AIR_KG_K_M3 = 353  # density × temperature at one atmosphere


def is_scan(text: str) -> bool:
    return bool(re.search(r'^"?Names"?,', text, re.MULTILINE)) and "O2 Meter" in text


def is_scalar(text: str) -> bool:
    return bool(re.search(r'^"?(C FACTOR|TEST IDENT)"?,', text, re.MULTILINE))


def is_curves(text: str) -> bool:
    return bool(re.match(r'\s*"?Time after Ignition', text, re.IGNORECASE))


def partner(path: Path, own: str, other: str) -> Path:
    """The other file of a Scan and Scalar pair."""
    wanted = other.casefold().join(path.name.casefold().rsplit(own.casefold(), 1))
    for file in path.parent.iterdir():
        if file.name.casefold() == wanted and file.name != path.name:
            return file
    raise InputError(
        f"{path.name} needs its {other} file. Put it in the same folder, named alike with {other} in place of {own}."
    )


def read_scan(path: Path, text: str) -> list[ConeTest]:
    scalar = partner(path, "Scan", "Scalar")
    entries = {row[0].strip(): row[1].strip() for row in _rows(read_text(scalar), scalar) if len(row) > 1}
    value = {name: positive(cell) for name, cell in entries.items()}.get
    if not (orifice := value("C FACTOR")) or not (area := value("SURF AREA")):
        raise InputError(f"{scalar.name} needs a C FACTOR and a SURF AREA above 0. Export it again.")

    rows = _rows(text, path)
    named = {row[0].strip(): row for row in rows}
    if not {"Names", "Baseline"} <= set(named):
        raise InputError(f"{path.name} has no Names or no Baseline row. Export it again with its whole header.")
    readings = [named["Baseline"], *(row for row in rows if row[0].strip().isdigit())]
    scans = channels(named["Names"], readings, ("Time", "Stack TC", "Exh Press", "O2 Meter"), path.name)
    baseline, scans = scans.iloc[0], scans.iloc[1:]
    if not 19 < baseline["O2 Meter"] < 22:
        raise InputError(f"{path.name}: the Baseline of 'O2 Meter' should be near 20.95%. Export it again.")
    # ISO 5660-1 from oxygen alone. The instrument has already shifted the gas readings by their delays.
    flow = orifice * (scans["Exh Press"] / (scans["Stack TC"] + ZERO_C)) ** 0.5
    ambient, oxygen = baseline["O2 Meter"] / 100, scans["O2 Meter"] / 100
    rate = 1.10 * KJ_PER_KG_OXYGEN * flow * (ambient - oxygen) / (1.105 - 1.5 * oxygen) / area
    curve, end_s = Curve.checked(scans["Time"], rate, path.name), value("END OF TEST TIME")

    size = re.search(r"x *[\d.]+ *x *([\d.]+) *mm", entries.get("PRE TEST CMT", ""))
    test = ConeTest(
        path.name,
        value("HEAT FLUX"),
        value("TIME TO IGN"),
        sea_m2_kg=_extinction_area(scans.assign(flow=flow)[scans["Time"] <= (end_s or np.inf)], baseline),
        test_id=entries.get("TEST IDENT"),
        material=entries.get("MATERIAL"),
        thickness_mm=positive(size[1]) if size else None,
        mass_g=value("SPECIMEN MASS"),
        area_m2=area,
    )
    return [
        measured(test, curve, test.tti_s, end_s)
        .flagged("no_ignition_time", not test.tti_s)
        .flagged("vertical", entries.get("ORIENTATION", "").casefold() == "vertical")
        .flagged("cut_short", end_s and curve.seconds[-1] < 0.95 * end_s)
    ]


def read_curves(path: Path, text: str) -> list[ConeTest]:
    """One test for each replicate. Time starts at ignition, and only the file's name gives the flux."""
    names, *rows = _rows(text, path)
    curves = channels(["seconds", *names[1:]], rows, (), path.name)
    seconds, flux = curves.pop("seconds"), re.search(r"HRRPUA_(\d+)", path.name, re.IGNORECASE)
    replicates = curves.drop(columns=["Mean", "Std. Dev."], errors="ignore").dropna(axis="columns", how="all")
    if replicates.empty or re.search(r"_(MLR|SPR|SEA|EHC|CO|Soot)[_.]", path.name):
        raise InputError(f"{path.name} holds no heat release curves. Name an HRRPUA table.")
    test = ConeTest(path.name, positive(flux[1]) if flux else None)
    found = {str(name): Curve.checked(seconds, rate, path.name) for name, rate in replicates.items()}
    # These tables may end with their shortest replicate, while the others are still near their peaks.
    return [
        measured(replace(test, test_id=name), curve, 0).flagged("cut_short", curve.rate[-1] > curve.rate.max() / 2)
        for name, curve in found.items()
    ]


def _rows(text: str, path: Path) -> list[list[str]]:
    try:
        return [row for row in csv.reader(io.StringIO(text)) if "".join(row).strip()]
    except csv.Error as error:
        raise InputError(f"{path.name} is damaged: {error}. Export or copy it again.") from None


def _extinction_area(scans: pd.DataFrame, baseline: pd.Series) -> float | None:
    """Smoke made over mass lost."""
    needed = ["Time", "flow", "Smoke TC", "Ext Coeff", "Sample Mass"]
    scans = scans.reindex(columns=needed).dropna()
    clear = baseline.get("Ext Coeff", np.nan)
    lost_g = scans["Sample Mass"].head(5).median() - scans["Sample Mass"].tail(5).median()
    if not lost_g > 0.01 or np.isnan(clear):
        return None
    smoke_m2_s = (scans["Ext Coeff"] - clear) * scans["flow"] * (scans["Smoke TC"] + ZERO_C) / AIR_KG_K_M3
    return float(1000 * np.trapezoid(smoke_m2_s, scans["Time"]) / lost_g)
