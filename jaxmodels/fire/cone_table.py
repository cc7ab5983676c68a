"""Any table of time and heat release: a plain one, FTT's reduced export, NIST's form, or FSRI's finished curves."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from jaxmodels.errors import InputError, listing
from jaxmodels.fire.cone_conditions import FLUX, SETTINGS_LINES, Conditions
from jaxmodels.fire.cone_curve import ConeTest, HeatRelease, measured, notes_on, screened
from jaxmodels.fire.cone_reading import Reading
from jaxmodels.tables.quantities import in_unit, is_clock
from jaxmodels.tables.sheets import Lines, table_under
from jaxmodels.tables.spellings import SUMMARY
from jaxmodels.tables.table import Table
from jaxmodels.units import convert, split_heading

HEADER = r"(?i)(?=.*(?:time|zeit))(?=.*(?:hrr|rhr|heat release|kW))"
TIME = re.compile(r"(?i)time|zeit|^t(?![^\W_])")
AFTER_IGNITION = re.compile(r"(?i)(after|from|since) ign")
HEAT_RELEASE = re.compile(r"(?i)hrr|rhr|heat[ _]release|^q(dot|\"|'')?(?![^\W_])")
OTHER_HEAT = re.compile(r"(?i)total|cumul|thr\b|arhe|flux|irradi|peak|burner|methane")
SUMMARY_WORD = re.compile(rf"(?:.*[ _])?(?:{SUMMARY})(?:[ _].*)?")
OTHER_QUANTITY = r"_(MLR|SPR|SEA|EHC|CO|Soot)[_.]"  # in the name of a table that is laid out like one of heat release
FTT_RESULTS = re.compile(r"Test Results \(between ([\d.]+) and ([\d.]+) s\)")  # ignition, and the end of the test
BURNING_KW_M2 = 50  # where no ignition time is given, the means start when the curve first passes this
RESTART_S = 5
SHORTEST_TEST_S = 60
LEAST_PEAK_KW_M2 = 25  # a lower one without a unit is likelier to be in kW


def read(path: Path, lines: Lines, source: str, reading: Reading) -> list[ConeTest]:
    """A test for each column of heat release."""
    table = table_under(HEADER, lines, source, reading.decimal)
    conditions = Conditions.in_lines(lines, source).with_json_beside(path)
    times = [name for name in map(str, table.frame) if TIME.search(name) and _is_time(table, name)]
    columns = [
        (name, table.nearest_before(name, times) or times[0]) for name in _heat_release_columns(table, times, path.name)
    ]
    places = [(name, time, rows) for name, time in columns for rows in _stacked(_seconds(table, time))]
    tests = []
    for place, (name, own_time, rows) in enumerate(places):
        test = conditions.of_test(place, len(places)).as_test(path.name, [name, source.removeprefix(path.name)])
        called = _called(table, name, rows, len(columns), len(places)) or test.test_id or path.stem
        test = replace(test, test_id=called, area_m2=test.area_m2 or reading.area_m2)
        test = replace(test, heat_flux_kW_m2=_steady_flux(table, rows) or test.heat_flux_kW_m2)
        test = test.noted([*notes_on(table, [own_time, name]), *_about_time(table, own_time)])
        curve = HeatRelease.checked(_seconds(table, own_time)[rows], _kW_m2(table, name, test.area_m2)[rows], source)
        if results := FTT_RESULTS.search("\n".join(lines[:SETTINGS_LINES])):
            tests.append(_as_ftt_states(test, curve, conditions, float(results[1]), float(results[2])))
        else:
            tests.append(_from_curve(test, curve, is_from_ignition=bool(AFTER_IGNITION.search(own_time))))
    return tests


def _stacked(seconds: np.ndarray) -> list[np.ndarray]:
    """The rows of each test, where the clock starts again for the next."""
    restarts = (np.diff(seconds) < 0) & (seconds[1:] <= np.nanmin(seconds, initial=np.inf) + RESTART_S)
    return np.split(np.arange(len(seconds)), np.flatnonzero(restarts) + 1)


def _called(table: Table, column: str, rows: np.ndarray, columns: int, tests: int) -> str:
    """What tells a test from the others in its table; "" if nothing need."""
    by_column = column if columns > 1 or not HEAT_RELEASE.search(column) else ""
    if tests == columns:
        return by_column
    labels = [cell for cell in table.frame.iloc[rows[0]] if isinstance(cell, str)]
    return f"{next(iter(labels), f'from line {table.lines[rows[0]]}')} {by_column}".strip()


def _steady_flux(table: Table, rows: np.ndarray) -> float | None:
    fluxes = [name for name in map(str, table.frame) if re.fullmatch(FLUX, split_heading(name).name, re.IGNORECASE)]
    values = in_unit(table.with_strays_as_gaps(), fluxes[0], "kW/m2")[rows] if len(fluxes) == 1 else np.zeros(0)
    return float(np.nanmedian(values)) if (values > 0).any() else None


def _about_time(table: Table, name: str) -> list[str]:
    if table.unit(name) or is_clock(table, name) or AFTER_IGNITION.search(name):
        return []
    if np.nanmax(_seconds(table, name)) < SHORTEST_TEST_S:
        raise InputError(
            f"{table.source}: {name!r} has no unit, and may be in minutes. Add (min) or (s) to its heading."
        )
    return [f"{name!r} has no unit, and was taken to be in seconds."]


def _is_time(table: Table, name: str) -> bool:
    return table.frame[name].dtype == float or is_clock(table, name)


def _seconds(table: Table, name: str) -> np.ndarray:
    return in_unit(table if is_clock(table, name) else table.with_strays_as_gaps(), name, "s")


def _heat_release_columns(table: Table, times: list[str], file: str) -> list[str]:
    """By name, else by unit. In FSRI's tables, which give neither, all the columns are."""
    numbers = [name for name in map(str, table.frame) if table.frame[name].dtype == float and name not in times]
    numbers = [name for name in numbers if table.frame[name].notna().any() and not OTHER_HEAT.search(name)]
    found = [name for name in numbers if HEAT_RELEASE.search(name)]
    found = found or [name for name in numbers if table.unit(name).startswith("kW")]
    if not found and ("hrrpua" in file.casefold() or any(map(AFTER_IGNITION.search, times))):
        found = [] if re.search(OTHER_QUANTITY, file) else numbers
    if not (times and found):
        remedy = "Name a file with columns such as Time (s) and HRR (kW/m²)"
        if any(re.match(r"O2\b", name) for name in numbers):
            remedy = "These are the analysers' readings; export the reduced data, with its HRR column"
        lacking = "heat release" if times else "time"
        raise InputError(f"{table.source} has no {lacking} column; it has {listing(table.frame)}. {remedy}.")
    single = [name for name in found if not SUMMARY_WORD.fullmatch(split_heading(name).name)] or found[:1]
    per_area = [name for name in single if not _is_power(table.unit(name))]  # where there are both, these are the same
    return per_area or single


def _is_power(unit: str) -> bool:
    return bool(unit) and "/" not in unit and convert(np.ones(1), unit, "kW") is not None


def _kW_m2(table: Table, name: str, area_m2: float | None) -> np.ndarray:
    table, unit = table.with_strays_as_gaps(), table.unit(name)
    if _is_power(unit):
        if not area_m2:
            raise InputError(
                f"{table.source}: {name!r} is in {unit}, and nothing gives the specimen's area. "
                "Give --area in cm²: usually 100, or 88.4 with an edge frame."
            )
        return np.asarray(in_unit(table, name, "kW") / area_m2)
    if not unit and "/" in (unknown := split_heading(name).unit):
        raise InputError(f"{table.source}: {name!r} is in {unknown}, which is not a known unit. Give it in kW/m2.")
    rate = in_unit(table, name, "kW/m2")
    if not unit and 0 < np.nanmax(rate) < LEAST_PEAK_KW_M2:
        raise InputError(f"{table.source}: {name!r} has no unit, and may be in kW. Add (kW) or (kW/m2) to its heading.")
    return rate


def _from_curve(test: ConeTest, curve: HeatRelease, is_from_ignition: bool) -> ConeTest:
    ignition_s = 0 if is_from_ignition else test.tti_s
    if ignition_s is None and (is_burning := curve.rate > BURNING_KW_M2).any():
        ignition_s = float(curve.seconds[is_burning.argmax()])
        test = test.flagged("means_from_curve", applies=True, still_usable=True)
    # Tables of several tests may end with the shortest, while the others are still near their peaks.
    ends_near_peak = bool(curve.rate[-1] > max(curve.rate.max() / 2, BURNING_KW_M2))
    return measured(test, curve, ignition_s).flagged("cut_short", ends_near_peak)


def _as_ftt_states(
    test: ConeTest, curve: HeatRelease, results: Conditions, ignition_s: float, end_s: float
) -> ConeTest:
    """The curve supplies any figure that the instrument's own results lack."""
    test = measured(replace(test, tti_s=ignition_s or None), curve, ignition_s or None, end_s)
    test = replace(
        test,
        phrr_kW_m2=results.number("peak HRR") or test.phrr_kW_m2,
        hrr180_kW_m2=results.number(r"HRR\(180\)") or test.hrr180_kW_m2,
        hrr300_kW_m2=results.number(r"HRR\(300\)") or test.hrr300_kW_m2,
        thr_MJ_m2=results.number("Total heat release") or test.thr_MJ_m2,
        sea_m2_kg=results.number("mean SEA"),
    )
    return screened(test, curve.until(end_s)).flagged("no_ignition_time", not ignition_s)
