"""The FAA's text reports: `name : value` lines with the instrument's own results, then a table of scans."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from jaxmodels.errors import InputError
from jaxmodels.fire.cone_curve import OVERFLOW, UNDERFLOW, ConeTest, HeatRelease, channels, notes_on, screened
from jaxmodels.tables.sheets import Lines, readings_in

NEEDED = ("Time", "HRR")
# Each field of a `ConeTest`, by its name in a report.
RESULTS = {
    "heat_flux_kW_m2": "Radiant Heat Flux",
    "tti_s": "Time to Sustained Ignition",
    "phrr_kW_m2": "Peak Heat Release Rate",
    "hrr180_kW_m2": "Average Heat Release Rate T180",
    "hrr300_kW_m2": "Average Heat Release Rate T300",
    "thr_MJ_m2": "Total Heat Released",
    "sea_m2_kg": "Average Specific Ext Area",
    "mass_g": "Entered Initial Specimen Mass",
    "area_m2": "Sample Surface Area",
}


def recognises(lines: Lines) -> bool:
    return any(re.match(r" *(Radiant Heat Flux|Peak Heat Release Rate) *:", line) for line in lines)


def read(path: Path, lines: Lines) -> ConeTest:
    header_at = next((at for at, line in enumerate(lines) if re.match(r" *Scan *\t", line)), None)
    text = "\n".join(lines[:header_at])
    if header_at is None or not _entry(text, RESULTS["phrr_kW_m2"]):
        lacking = "table of scans" if header_at is None else "results"
        raise InputError(f"{path.name} is an FAA report without its {lacking}. Export or copy it again.")
    table = readings_in(lines, range(header_at, len(lines)), path.name, decimal=".")
    scans = channels(table, NEEDED)
    curve = HeatRelease.checked(scans["Time"].to_numpy(), scans["HRR"].to_numpy(), path.name)
    end_s = _number(text, "Test Length")

    test = screened(_reported(path, text), curve.until(end_s)).noted(notes_on(table, NEEDED))
    test = test.flagged("no_ignition_time", not test.tti_s)
    test = test.flagged("no_external_flux", not test.heat_flux_kW_m2)
    test = test.flagged("vertical", _entry(text, "Sample Orientation").casefold() == "vertical")
    test = test.flagged("mass_signal_bad", (test.sea_m2_kg or 0) < 0, still_usable=True)
    return test.flagged("cut_short", curve.stops_before(end_s), still_usable=True)  # its results are the instrument's


def _reported(path: Path, text: str) -> ConeTest:
    """The instrument's own results."""
    results: dict[str, Any] = {field: _number(text, name) for field, name in RESULTS.items()}
    material = re.search(r"^ *Sample Material *: *\n +(\S.*)", text, re.MULTILINE)
    return ConeTest(path.name, test_id=path.stem, material=material[1].strip() if material else None, **results)


def _number(text: str, name: str) -> float | None:
    """The instrument writes 0 for what it does not have."""
    value = float(pd.to_numeric(_entry(text, name), errors="coerce"))
    return value if UNDERFLOW < abs(value) < OVERFLOW else None


def _entry(text: str, name: str) -> str:
    """The first word after `name :`, or nothing."""
    found = re.search(rf"^ *{name.replace(' ', ' +')} *: *(\S*)", text, re.MULTILINE)
    return found[1] if found else ""
