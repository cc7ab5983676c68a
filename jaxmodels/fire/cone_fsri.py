"""FSRI's raw files: a Scan of analyser readings and a Scalar of conditions, as two files or two sheets."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from jaxmodels.errors import InputError
from jaxmodels.fire.cone_conditions import Conditions
from jaxmodels.fire.cone_curve import ConeTest, HeatRelease, channels, measured, notes_on
from jaxmodels.fire.cone_oxygen import Gas, heat_release_kW
from jaxmodels.fire.cone_reading import Reading
from jaxmodels.physics import ZERO_C
from jaxmodels.tables.sheets import Lines, read_sheets, readings_in
from jaxmodels.tables.table import Table

AIR_KG_K_M3 = 353  # density × temperature at one atmosphere
LEAST_AMBIENT_OXYGEN_PCT, MOST_AMBIENT_OXYGEN_PCT = 19, 22  # beyond them, the channel is in another unit
LEAST_DIOXIDE_PER_OXYGEN = 0.3  # fuels give 0.5 to 1 mole for each that they use; less is an analyser that is off
WEIGHINGS = 5  # at each end of a test, since the load cell is noisy
LEAST_MASS_LOSS_G = 0.01
NEEDED = ("Time", "Stack TC", "Exh Press", "O2 Meter")
OPTIONAL = ("CO2 Meter", "CO Meter", "Smoke TC", "Ext Coeff", "Sample Mass")


def _line_of(label: str, lines: Lines) -> int | None:
    return next((at for at, line in enumerate(lines[:100]) if re.match(rf'\s*"?(?:{label})"? *[,;\t]', line)), None)


def is_scan(lines: Lines) -> bool:
    at = _line_of("Names", lines)
    return at is not None and "O2 Meter" in lines[at]


def is_scalar(lines: Lines) -> bool:
    return _line_of("C FACTOR|TEST IDENT", lines) is not None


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


def read(path: Path, scan: Lines, scalar: Lines | None, reading: Reading) -> ConeTest:
    """`scalar` is None unless it is a sheet of the same workbook."""
    scalar_path = path if scalar else partner(path, own="Scan", other="Scalar")
    conditions = Conditions.in_lines(scalar or next(iter(read_sheets(scalar_path).values())), scalar_path.name)
    test = conditions.as_test(path.name)
    orifice, end_s = conditions.number("C FACTOR"), conditions.number("END OF TEST TIME")
    if not orifice or not test.area_m2:
        raise InputError(f"{scalar_path.name} needs a C FACTOR and a SURF AREA above 0. Export it again.")

    table = _baseline_and_scans(scan, path.name, reading)
    readings = channels(table, NEEDED, OPTIONAL)
    baseline, scans = readings.iloc[0], readings.iloc[1:]
    if not LEAST_AMBIENT_OXYGEN_PCT < baseline["O2 Meter"] < MOST_AMBIENT_OXYGEN_PCT:
        raise InputError(f"{path.name}: the Baseline of 'O2 Meter' should be near 20.95%. Export it again.")
    scans = scans.assign(flow=orifice * (scans["Exh Press"] / (scans["Stack TC"] + ZERO_C)) ** 0.5)  # kg/s
    rate = _heat_release_kW(scans, baseline, conditions.is_scrubbed) / test.area_m2
    curve = HeatRelease.checked(scans["Time"].to_numpy(), rate, path.name)
    test = replace(test, sea_m2_kg=_extinction_area(scans[scans["Time"] <= (end_s or np.inf)], baseline))
    test = measured(test.noted(notes_on(table, (*NEEDED, *OPTIONAL))), curve, test.tti_s, end_s)
    test = test.flagged("no_ignition_time", not test.tti_s)
    return test.flagged("cut_short", curve.stops_before(end_s))


def _baseline_and_scans(lines: Lines, file: str, reading: Reading) -> Table:
    """Without the rows of gains and units, so that the baseline is the first row."""
    names_at, baseline_at = _line_of("Names", lines), _line_of("Baseline", lines)
    if names_at is None or baseline_at is None or baseline_at < names_at:
        raise InputError(f"{file} has no Names or no Baseline row. Export it again with its whole header.")
    between = [""] * (baseline_at - names_at - 1)
    kept = [*lines[: names_at + 1], *between, lines[baseline_at].replace("Baseline", "0"), *lines[baseline_at + 1 :]]
    return readings_in(kept, range(names_at, len(kept)), file, reading.decimal)


def _heat_release_kW(scans: pd.DataFrame, baseline: pd.Series, is_scrubbed: bool) -> np.ndarray:
    """The instrument has already shifted the gas readings by their delays."""
    gases = scans[["O2 Meter", "CO2 Meter", "CO Meter"]]
    rise = (gases - baseline[gases.columns]).sum()
    has_dioxide = not is_scrubbed and rise["CO2 Meter"] > LEAST_DIOXIDE_PER_OXYGEN * abs(rise["O2 Meter"])
    has_monoxide = has_dioxide and gases["CO Meter"].notna().any()
    used = gases.columns[: 1 + has_dioxide + has_monoxide]
    gas, ambient = Gas(*(gases[used].to_numpy().T / 100)), Gas(*(baseline[used].to_numpy(float) / 100))
    return heat_release_kW(scans["flow"].to_numpy(), gas, ambient)


def _extinction_area(scans: pd.DataFrame, baseline: pd.Series) -> float | None:
    """Smoke made over mass lost, in m²/kg."""
    scans = scans[["Time", "flow", "Smoke TC", "Ext Coeff", "Sample Mass"]].dropna()
    clear = baseline["Ext Coeff"]
    mass_g = scans["Sample Mass"]
    lost_g = mass_g.head(WEIGHINGS).median() - mass_g.tail(WEIGHINGS).median()
    if not lost_g > LEAST_MASS_LOSS_G or np.isnan(clear):
        return None
    smoke_m2_s = (scans["Ext Coeff"] - clear) * scans["flow"] * (scans["Smoke TC"] + ZERO_C) / AIR_KG_K_M3
    return float(1000 * np.trapezoid(smoke_m2_s, scans["Time"]) / lost_g)
