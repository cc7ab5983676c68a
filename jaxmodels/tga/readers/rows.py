"""From the channels of an export to its runs: complete rows, on one clock, in seconds and °C."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from jaxmodels.errors import InputError, listing
from jaxmodels.physics import ZERO_C
from jaxmodels.tga.curve import Curve, Floats
from jaxmodels.tga.readers.columns import Columns, celsius_of, columns_of_each_sample, seconds_of
from jaxmodels.tga.readers.export import Export, damaged
from jaxmodels.tga.settings import Reading

_LEAST_ROWS = 5
_HOTTEST_C = 3500  # beyond any furnace
_COLDEST_START_C = -130  # a balance that is cooled by liquid nitrogen starts no lower
_LARGEST_READING = 1e12
_SHUFFLED_SHARE = 0.1  # if time goes back at this share of the rows, they are out of order and no clock restarts
_RESTART_SHARE = 0.05  # a clock that restarts goes back to within this share of the time so far
_DROPOUT_WINDOW, _DROPOUT_SHARE = 7, 0.03  # readings; of the whole mass
_NEW_RUN_K = 20  # the next step goes on from the same temperature, and another run does not


class Sample(NamedTuple):
    name: str  # within its export; may be empty
    curve: Curve


def to_samples(export: Export, source: str, reading: Reading) -> list[Sample]:
    side_by_side = columns_of_each_sample(export, source, reading)
    return [
        Sample(columns.mass.name if len(side_by_side) > 1 else "", curve)
        for columns in side_by_side
        for curve in _curves(columns, export.notes, source, reading)
    ]


def _curves(columns: Columns, notes: tuple[str, ...], source: str, reading: Reading) -> list[Curve]:
    rows = np.column_stack([seconds_of(columns.time), _checked_celsius(columns, source, reading), columns.mass.values])
    if (np.abs(rows) > _LARGEST_READING).any():
        raise damaged(source, "it holds a number too large to be a reading")
    rows, gap_notes = _complete(rows)
    if len(rows) < _LEAST_ROWS:
        raise InputError(f"{source} has {len(rows)} complete rows, too few for a curve. Export the whole run.")
    runs, clock_notes = _on_one_clock_each(rows)
    labels = {quantity: channel.label for quantity, channel in columns._asdict().items()}
    curves = []
    for run in runs:
        if len(run) < _LEAST_ROWS:
            raise InputError(f"{source} has a run of only {len(run)} rows after its clock restarts. Remove those.")
        ordered, order_notes = _in_time_order(run)
        steady, dropout_notes = _without_dropouts(ordered)
        time_s, temperature_C, mass = steady.T.copy()
        said = (*notes, *gap_notes, *clock_notes, *order_notes, *dropout_notes)
        curves.append(Curve(source, time_s, temperature_C, mass, columns.mass.unit, labels, said))
    return curves


def _checked_celsius(columns: Columns, source: str, reading: Reading) -> Floats:
    temperature = columns.temperature
    celsius = celsius_of(temperature)
    if temperature.unit == "K" and not reading.temperature_unit and np.fmin.reduce(celsius) < _COLDEST_START_C:
        raise InputError(
            f"{source}: {temperature.label!r} starts at {np.fmin.reduce(temperature.values):g}, so its values look "
            "like °C, not kelvin. Give --temperature-unit C, or K if the heading is right."
        )
    impossible = (celsius < -ZERO_C) | (celsius > _HOTTEST_C)
    if impossible.any():
        raise InputError(
            f"{source}: {temperature.values[impossible][0]:g} {temperature.unit} is not a TGA temperature. "
            "Check --temperature-column, or remove that row."
        )
    return celsius


def _complete(rows: Floats) -> tuple[Floats, list[str]]:
    """Beside a longer run, the last rows of a short one are simply empty."""
    is_complete = ~np.isnan(rows).any(axis=1)
    missing = np.sum(~is_complete & ~np.isnan(rows).all(axis=1))
    return rows[is_complete], [f"Rows left out for a missing time, temperature or mass: {missing}."] if missing else []


def _on_one_clock_each(rows: Floats) -> tuple[list[Floats], list[str]]:
    """Join steps whose clocks restart, and part runs that stand one under another."""
    rows = rows.copy()
    time_s, temperature_C, _ = rows.T
    intervals_s = np.diff(time_s)
    goes_back = intervals_s < 0
    if goes_back.sum() >= _SHUFFLED_SHARE * len(intervals_s):
        return [rows], []
    elapsed_s = time_s - time_s[0]
    restarts = goes_back & (elapsed_s[1:] <= _RESTART_SHARE * elapsed_s[:-1])
    is_new_run = restarts & (np.abs(np.diff(temperature_C)) > _NEW_RUN_K)
    is_new_step = restarts & ~is_new_run
    time_s[1:] += np.cumsum(np.where(is_new_step, np.median(intervals_s) - intervals_s, 0))
    notes = ["Its clock restarts with each step; joined the steps."] if is_new_step.any() else []
    return np.split(rows, np.flatnonzero(is_new_run) + 1), notes


def _without_dropouts(rows: Floats) -> tuple[Floats, list[str]]:
    """A mass that leaps and comes straight back is the balance's fault. A true fall is its own median."""
    mass = rows[:, 2]
    usual = pd.Series(mass).rolling(_DROPOUT_WINDOW, center=True).median().fillna(pd.Series(mass)).to_numpy()
    is_dropout = np.abs(mass - usual) > _DROPOUT_SHARE * np.abs(usual).max()
    if not is_dropout.any():
        return rows, []
    where = listing(f"{celsius:.0f} °C" for celsius in rows[is_dropout, 1])
    return rows[~is_dropout], [f"Left out masses that leap away and straight back, at {where}."]


def _in_time_order(rows: Floats) -> tuple[Floats, list[str]]:
    time_s = rows[:, 0]
    if not (np.diff(time_s) < 0).any():
        return rows, []
    return rows[np.argsort(time_s, kind="stable")], ["Its rows were not in order of time; sorted them."]
