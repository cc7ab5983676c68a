"""From a long or wide sheet to one curve per group, checked."""

import math
import re
from collections import defaultdict
from collections.abc import Set
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from jaxmodels.diffusion.spec import SheetSpec
from jaxmodels.errors import InputError
from jaxmodels.names import loose
from jaxmodels.tables.dataset import resolve_columns
from jaxmodels.tables.grid import at_lines
from jaxmodels.tables.quantities import in_unit, is_clock, stamped_seconds, with_dates
from jaxmodels.tables.table import Table
from jaxmodels.tables.times import DAY_S, past_midnight
from jaxmodels.units import REPEAT, convert, is_unit, split_heading, symbol

MOST_CELLS = 2_000_000
FEWEST_STEPS_OF_A_SCHEDULE = 4  # fewer may be even by chance
LIKELY_KELVIN = (250, 400)  # temperatures without a unit that all lie here may be either
COLDEST_K = 150  # no laboratory follows diffusion below this


@dataclass(frozen=True, eq=False)
class Readings:
    labels: dict[str, str | float]  # the values of the --by columns, and the duration
    time_s: np.ndarray
    concentration: np.ndarray
    extractable_g_L: float | None  # the concentration if all the paste's sugar were in the water


@dataclass(frozen=True, kw_only=True)
class Sheet:
    curves: list[Readings]
    labels: pd.DataFrame  # a row per curve
    temperature: str  # the label that holds it, or ""
    kelvin: np.ndarray  # for each curve, if there is
    time_unit: str  # the table's own
    notes: list[str]

    @property
    def unit_s(self) -> float:
        return float(_in_seconds(np.ones(1), self.time_unit)[0])


def read_sheet(table: Table, spec: SheetSpec, result_columns: Set[str]) -> Sheet:
    """The curves' labels will stand beside the `result_columns`, so they need other names."""
    curves, notes = _gather_blocks(table, spec)
    if not any(len(curve.time_s) for curve in curves):
        raise InputError(
            f"{table.source} has no row with both a time and a reading. Check the columns and --durations."
        )
    if len(curves) * max(len(curve.time_s) for curve in curves) > MOST_CELLS:
        raise InputError(f"Curves × readings in the longest may be {MOST_CELLS:,} at most. Split {table.source}.")
    labels = pd.DataFrame([curve.labels for curve in curves], index=range(len(curves)))
    if clash := [name for name in labels.columns if name in result_columns]:
        raise InputError(f"The results have their own column {clash[0]!r}. Rename that column in {table.source}.")
    temperature = table.column(spec.temperature) if spec.temperature else ""
    if temperature:
        table.numbers(temperature)  # refuses text
    kelvin = _kelvin(labels[temperature].to_numpy(float), table, temperature, spec) if temperature else np.zeros(0)
    return Sheet(
        curves=curves,
        labels=labels,
        temperature=temperature,
        kelvin=kelvin,
        time_unit=_unit_of_times(table, table.column(spec.time), spec),
        notes=notes,
    )


def _kelvin(values: np.ndarray, table: Table, name: str, spec: SheetSpec) -> np.ndarray:
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    unit = spec.temperature_unit or _unit_in(table, name)
    remedy = "Give --temperature-unit C, K or F."
    if not unit and LIKELY_KELVIN[0] < low and high < LIKELY_KELVIN[1]:
        raise InputError(f"{table.source}: {name!r} has no unit, and {low:g} to {high:g} may be kelvin. {remedy}")
    kelvin = convert(values, unit or "°C", "K")
    if kelvin is None:
        raise InputError(f"{table.source}: {name!r} is in {unit}, which is no known unit of temperature. {remedy}")
    if kelvin.min() <= (0 if spec.temperature_unit else COLDEST_K):
        raise InputError(f"{table.source}: {name!r} goes down to {low:g} {unit or '°C'}, which is too cold. {remedy}")
    return kelvin


def _gather_blocks(table: Table, spec: SheetSpec) -> tuple[list[Readings], list[str]]:
    """Curves side by side may each have a column of times, all under one name."""
    time_name = table.column(spec.time)
    times = [name for name in map(str, table.frame) if re.fullmatch(rf"{re.escape(time_name)}( \(\d+\))?", name)]
    blocks = defaultdict(list)
    for name in resolve_columns(table, spec.concentration):
        blocks[table.nearest_before(name, times) or time_name].append(name)
    gathered = [_gather(table, spec, own_time, names) for own_time, names in blocks.items()]
    notes = dict.fromkeys(note for _, own in gathered for note in own)
    return [curve for curves, _ in gathered for curve in curves], list(notes)


def _gather(table: Table, spec: SheetSpec, time_name: str, names: list[str]) -> tuple[list[Readings], list[str]]:
    """The curves, and notes on what was left out."""
    by = resolve_columns(table, [*spec.by, spec.temperature] if spec.temperature else spec.by)
    stamps = stamped_seconds(table, time_name)
    time = table.numbers(time_name) if stamps is None else stamps
    for name in names:
        _check_columns(table, time_name, name, by)
    if (time < 0).any():
        raise InputError(
            f"{table.source}, {at_lines(table.lines[time < 0])}: {time_name!r} is negative. "
            "Count time from the start of diffusion, and drop earlier readings."
        )
    unit = _unit_of_times(table, time_name, spec)
    extractable, labels, notes = _extractable(table, spec), labels_of(table, by), list(table.notes)
    placed = ~np.isnan(time) & labels.notna().all(axis="columns").to_numpy()
    if not placed.all():
        notes.append(f"Set aside for a missing time or group: {at_lines(table.lines[~placed])}.")

    if stamps is not None:
        notes += _count_from_each_start(time, _groups(labels, np.flatnonzero(placed)), table, time_name)

    series = {name: table.numbers(name) if extractable is None else in_unit(table, name, "g/L") for name in names}
    time_s = _in_seconds(time, unit)
    curves = []
    for rows in _groups(labels, np.flatnonzero(placed)):
        extractable_g_L = None if extractable is None else float(np.mean(extractable[rows]))
        for (name, values), duration in product(series.items(), spec.durations or [math.inf]):
            own = {column: labels[column].iloc[rows[0]] for column in by}
            if len(resolve_columns(table, spec.concentration)) > 1:
                own["series"] = name
            if spec.durations:
                own[f"duration_{unit}"] = duration
            kept = rows[~np.isnan(values[rows]) & (time[rows] <= duration)]
            curves.append(Readings(own, time_s[kept], values[kept], extractable_g_L))
    return curves, notes


def _groups(labels: pd.DataFrame, rows: np.ndarray) -> list[np.ndarray]:
    """The rows that share each set of labels, in the order in which those first appear."""
    if labels.columns.empty:
        return [rows]
    groups = labels.iloc[rows].groupby(list(labels.columns), sort=False).indices.values()
    return sorted((rows[members] for members in groups), key=lambda members: members[0])


def labels_of(table: Table, names: list[str]) -> pd.DataFrame:
    """Columns to group by. Labels that differ only in case or spacing take their first spelling."""
    labels = table.frame[names].copy()
    for name in names:
        if labels[name].dtype != np.float64 or name in table.non_numbers:
            text = table.text(name)
            labels[name] = text.groupby(text.map(loose, na_action="ignore")).transform("first")
    return labels


def _count_from_each_start(seconds: np.ndarray, curves: list[np.ndarray], table: Table, name: str) -> list[str]:
    """Changes `seconds`, and gives notes. A stopwatch's first reading comes early, and a wall clock's need not."""
    if is_clock(table, name):
        dated = with_dates(table, seconds)
        if np.nanmax(seconds) < DAY_S and any(np.ptp(dated[rows] - seconds[rows]) for rows in curves):
            seconds[:] = dated
        else:
            for rows in curves:
                seconds[rows] = past_midnight(seconds[rows])
            if np.nanmin(seconds) <= np.nanmax(seconds) / 4:
                return []
    for rows in curves:
        seconds[rows] -= seconds[rows].min()
    return [f"{name!r} holds times of day. Each curve's first reading is taken as its start."]


def _unit_in(table: Table, name: str) -> str:
    """Of a column that must have one, so that any bracket or suffix is its unit. The name may be the unit alone."""
    stated = table.unit(name) or split_heading(REPEAT.sub("", name)).unit
    return symbol(stated or (name if len(name) > 1 and is_unit(name) else ""))


def _in_seconds(times: np.ndarray, unit: str) -> np.ndarray:
    seconds = convert(times, unit, "s")
    assert seconds is not None  # the unit has been checked
    return seconds


def _unit_of_times(table: Table, name: str, spec: SheetSpec) -> str:
    if stamped_seconds(table, name) is not None:
        return "s"
    unit = spec.time_unit or _unit_in(table, name).lower()
    if not unit or convert(np.ones(1), unit, "s") is None:
        raise InputError(f"{table.source} does not give the unit of {name!r}. Add --time-unit s, min or h.")
    return unit


def _check_columns(table: Table, time_name: str, name: str, by: list[str]) -> None:
    if name == time_name or {name, time_name} & set(by):
        raise InputError("--time, --concentration and --by must name different columns.")

    def is_schedule(column: str) -> bool:
        steps = np.diff(np.unique(table.frame[column].dropna()))
        return len(steps) >= FEWEST_STEPS_OF_A_SCHEDULE and bool(np.allclose(steps, steps[0], rtol=1e-3, atol=0))

    def sounds_like_time(column: str) -> bool:
        return bool(re.match(r"(?i)(time|t|zeit|minutes|duration)(?![^\W_])", column))

    table.numbers(name)
    if (
        table.frame[time_name].dtype == float
        and not sounds_like_time(time_name)
        and (sounds_like_time(name) or (is_schedule(name) and not is_schedule(time_name)))
    ):
        raise InputError(
            f"{table.source}: {name!r} looks like the time and {time_name!r} like the readings, so the columns seem "
            "mixed up. Swap --time and --concentration."
        )


def _extractable(table: Table, spec: SheetSpec) -> np.ndarray | None:
    amounts = (spec.water_ml, spec.paste_g, spec.sugar_g_per_kg)
    if not any(amounts):
        return None
    if not all(amounts):
        raise InputError("Extraction efficiency needs all of --water-ml, --paste-g and --sugar-g-per-kg.")
    water, paste, sugar = (
        np.full(len(table.lines), float(each)) if re.fullmatch(r"-?\d+\.?\d*", each) else in_unit(table, each, unit)
        for each, unit in zip(map(str, amounts), ("mL", "g", "g/kg"), strict=True)
    )
    if not (np.array([water, paste, sugar]) > 0).all():
        raise InputError("--water-ml, --paste-g and --sugar-g-per-kg must be above 0 in every row.")
    return np.asarray(paste * sugar / water)
