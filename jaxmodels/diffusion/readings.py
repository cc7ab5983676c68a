"""From a long or wide sheet to one curve per group, checked."""

import math
import re
from dataclasses import dataclass, fields
from itertools import product

import numpy as np
import pandas as pd

from jaxmodels.diffusion.rows import CurveRow
from jaxmodels.diffusion.spec import DiffusionSpec
from jaxmodels.errors import InputError
from jaxmodels.names import loose
from jaxmodels.physics import SECONDS, ZERO_C
from jaxmodels.tables.dataset import resolve_columns
from jaxmodels.tables.grid import at_lines
from jaxmodels.tables.table import Table

TIME_UNITS = {"s": "s|secs?|seconds?", "min": "mins?|minutes?", "h": "h|hrs?|hours?"}
MOST_CELLS = 2_000_000
FEWEST_STEPS_OF_A_SCHEDULE = 4  # fewer may be even by chance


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
    kelvin_offset: float  # to add to that
    notes: list[str]


def read_sheet(table: Table, spec: DiffusionSpec) -> Sheet:
    curves, notes = _gather(table, spec)
    if not any(len(curve.time_s) for curve in curves):
        raise InputError(
            f"{table.source} has no row with both a time and a reading. Check the columns and --durations."
        )
    if len(curves) * max(len(curve.time_s) for curve in curves) > MOST_CELLS:
        raise InputError(f"Curves × readings in the longest may be {MOST_CELLS:,} at most. Split {table.source}.")
    labels = pd.DataFrame([curve.labels for curve in curves], index=range(len(curves)))
    own_columns = {field.name for field in fields(CurveRow) if field.default is not None}
    if clash := own_columns.intersection(labels.columns):
        raise InputError(f"The results have their own column {clash.pop()!r}. Rename that column in {table.source}.")
    temperature, kelvin_offset = "", ZERO_C
    if spec.temperature:
        temperature = table.column(spec.temperature)
        table.numbers(temperature)  # refuses text
        if header_words(table, temperature)[-1] == "k":
            kelvin_offset = 0
    return Sheet(curves=curves, labels=labels, temperature=temperature, kelvin_offset=kelvin_offset, notes=notes)


def _gather(table: Table, spec: DiffusionSpec) -> tuple[list[Readings], list[str]]:
    """The curves, and notes on what was left out."""
    time_name, names = table.column(spec.time), resolve_columns(table, spec.concentration)
    by = resolve_columns(table, [*spec.by, spec.temperature] if spec.temperature else spec.by)
    time = table.numbers(time_name)
    for name in names:
        _check_columns(table, time_name, name, by)
    if (time < 0).any():
        raise InputError(
            f"{table.source}, {at_lines(table.lines[time < 0])}: {time_name!r} is negative. "
            "Count time from the start of diffusion, and drop earlier readings."
        )
    unit = spec.time_unit or _time_unit(table, time_name)
    extractable, labels, notes = _extractable(table, spec), labels_of(table, by), list(table.notes)
    placed = ~np.isnan(time) & labels.notna().all(axis="columns").to_numpy()
    if not placed.all():
        notes.append(f"Set aside for a missing time or group: {at_lines(table.lines[~placed])}.")

    series = {name: table.numbers(name) for name in names}
    curves = []
    for rows in _groups(labels, np.flatnonzero(placed)):
        extractable_g_L = None if extractable is None else float(np.mean(extractable[rows]))
        for (name, values), duration in product(series.items(), spec.durations or [math.inf]):
            own = {column: labels[column].iloc[rows[0]] for column in by}
            if len(names) > 1:
                own["series"] = name
            if spec.durations:
                own[f"duration_{unit}"] = duration
            kept = rows[~np.isnan(values[rows]) & (time[rows] <= duration)]
            curves.append(Readings(own, time[kept] * SECONDS[unit], values[kept], extractable_g_L))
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


def header_words(table: Table, name: str) -> list[str]:
    return re.findall(r"[^\W_]+", f"{name} {table.units.get(name, '')}".casefold())


def _time_unit(table: Table, name: str) -> str:
    last = header_words(table, name)[-1:]
    for unit, spellings in TIME_UNITS.items():
        if last and re.fullmatch(spellings, last[0]):
            return unit
    raise InputError(f"{table.source} does not give the unit of {name!r}. Add --time-unit s, min or h.")


def _check_columns(table: Table, time_name: str, name: str, by: list[str]) -> None:
    if name == time_name or {name, time_name} & set(by):
        raise InputError("--time, --concentration and --by must name different columns.")

    def is_schedule(column: str) -> bool:
        steps = np.diff(np.unique(table.frame[column].dropna()))
        return len(steps) >= FEWEST_STEPS_OF_A_SCHEDULE and bool(np.allclose(steps, steps[0], rtol=1e-3, atol=0))

    def sounds_like_time(column: str) -> bool:
        return header_words(table, column)[:1] in (["time"], ["t"], ["zeit"], ["minutes"], ["duration"])

    table.numbers(name)
    if not sounds_like_time(time_name) and (
        sounds_like_time(name) or (is_schedule(name) and not is_schedule(time_name))
    ):
        raise InputError(
            f"{table.source}: {name!r} looks like the time and {time_name!r} like the readings, so the columns seem "
            "mixed up. Swap --time and --concentration."
        )


def _extractable(table: Table, spec: DiffusionSpec) -> np.ndarray | None:
    amounts = (spec.water_ml, spec.paste_g, spec.sugar_g_per_kg)
    if not any(amounts):
        return None
    if not all(amounts):
        raise InputError("Extraction efficiency needs all of --water-ml, --paste-g and --sugar-g-per-kg.")
    water, paste, sugar = (
        np.full(len(table.lines), float(each)) if re.fullmatch(r"-?\d+\.?\d*", str(each)) else table.numbers(str(each))
        for each in map(str, amounts)
    )
    if not (np.array([water, paste, sugar]) > 0).all():
        raise InputError("--water-ml, --paste-g and --sugar-g-per-kg must be above 0 in every row.")
    return np.asarray(paste * sugar / water)
