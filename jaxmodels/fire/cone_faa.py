"""The FAA's text reports: `name : value` lines with the instrument's own results, then a table of scans."""

import re
from pathlib import Path

from jaxmodels.errors import InputError
from jaxmodels.fire.cone_curve import ConeTest, HeatRelease, channels, numbers, positive, screened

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


def recognises(text: str) -> bool:
    return bool(re.search(r"^ *(Radiant Heat Flux|Peak Heat Release Rate) *:", text, re.MULTILINE))


def read(path: Path, text: str) -> list[ConeTest]:
    header = re.search(r"^ *Scan *\t.*", text, re.MULTILINE)
    if not header or not _entry(text, RESULTS["phrr_kW_m2"]):
        lacking = "results" if header else "table of scans"
        raise InputError(f"{path.name} is an FAA report without its {lacking}. Export or copy it again.")
    rows = [line.split("\t") for line in text[header.end() :].split("\n")]
    scans = channels(header[0].split("\t"), rows, needed=("Time", "HRR"), file=path.name)
    curve = HeatRelease.checked(scans["Time"], scans["HRR"], path.name)
    end_s = positive(_entry(text, "Test Length"))

    test = screened(_reported(path, text), curve.until(end_s))
    test = test.flagged("no_ignition_time", not test.tti_s)
    test = test.flagged("no_external_flux", not test.heat_flux_kW_m2)
    test = test.flagged("vertical", _entry(text, "Sample Orientation").casefold() == "vertical")
    test = test.flagged("mass_signal_bad", (test.sea_m2_kg or 0) < 0, still_usable=True)
    test = test.flagged("cut_short", curve.stops_before(end_s), still_usable=True)  # its results are the instrument's
    return [test]


def _reported(path: Path, text: str) -> ConeTest:
    """The instrument's own results. It writes 0 for those that it does not have."""
    values = numbers([_entry(text, name) for name in RESULTS.values()]).tolist()
    results = {field: value for field, value in zip(RESULTS, values, strict=True) if abs(value) > 0}
    material = re.search(r"^ *Sample Material *: *\n +(\S.*)", text, re.MULTILINE)
    return ConeTest(path.name, test_id=path.stem, material=material[1].strip() if material else None, **results)


def _entry(text: str, name: str) -> str:
    """The first word after `name :`, or nothing."""
    found = re.search(rf"^ *{name.replace(' ', ' +')} *: *(\S*)", text, re.MULTILINE)
    return found[1] if found else ""
