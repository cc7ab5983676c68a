"""From an export's channels to a curve: which are time, temperature and mass, and in what units."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jaxmodels.errors import InputError, listing, suggest
from jaxmodels.names import loose
from jaxmodels.physics import SECONDS, ZERO_C
from jaxmodels.tga.curve import Curve, Floats
from jaxmodels.tga.readers.export import Channel, Export, damaged, name_and_unit
from jaxmodels.tga.settings import Reading


class _Quantity(NamedTuple):
    names: str  # a pattern for its columns' names
    units: dict[str, str]  # the usual spelling of each unit, and a pattern for the others


class _Faults(NamedTuple):
    """What counts against a channel, gravest first."""

    second_best: bool
    found_by_unit_alone: bool
    no_unit: bool
    relative: bool
    not_called_sample: bool


_QUANTITIES = {
    "time": _Quantity(
        names=r"time|zeit|temps\b|tiempo",
        units={"s": "s|secs?|seconds?", "min": "min.*", "h": "h|hrs?|hours?"},
    ),
    "temperature": _Quantity(
        names="temp(?!s$|o$)|^t[sr]?$|^sample$|^furnace$",
        # The degree sign arrives as almost any character.
        units={"°C": r"([^a-z]{0,3}|.|deg.*)c|celsius", "K": "°?k|kelvin"},
    ),
    "mass": _Quantity(
        names="mass|weight|gewicht|^tga?$|^wt|^m$",
        units={"mg": "mg", "g": "g", "µg": "[μu]g", "%": r"(wt|mass)?\W?%|pct|percent"},
    ),
}
_DERIVED = re.compile("deriv|dtg|d[mw]/d|rate|flow|baseline|diagnostic|difference")
_SECOND_BEST = re.compile("program|furnace|reference|set|^tr$|step|loss|change|delta")
_LEAST_ROWS = 5
_HOTTEST_C = 3500  # beyond any furnace
_LARGEST_READING = 1e12
_SHUFFLED_SHARE = 0.1  # if time goes back at this share of the rows, they are out of order and no clock restarts
_RESTART_SHARE = 0.05  # a clock that restarts goes back to within this share of the time so far
_NEW_RUN_K = 20  # the next step goes on from the same temperature, and another run does not


def to_curve(export: Export, source: str, reading: Reading) -> Curve:
    temperature = choose(export.channels, "temperature", reading.temperature_column, reading.temperature_unit, source)
    mass = choose(export.channels, "mass", reading.mass_column, None, source)
    temperature_C = celsius_of(temperature)
    impossible = (temperature_C < -ZERO_C) | (temperature_C > _HOTTEST_C)
    if impossible.any():
        raise damaged(source, f"{temperature.values[impossible][0]:g} {temperature.unit} is not a TGA temperature")
    time = _time(export.channels, temperature_C, reading, source)

    rows = np.column_stack([time.values, temperature_C, mass.values])
    if (np.abs(rows) > _LARGEST_READING).any():
        raise damaged(source, "it holds a number too large to be a reading")
    rows[:, 0] *= SECONDS[time.unit]
    rows, gap_notes = _complete(rows)
    rows, clock_notes = _on_one_clock(rows)
    rows, order_notes = _in_time_order(rows)
    if len(rows) < _LEAST_ROWS:
        raise damaged(source, f"it has {len(rows)} complete rows, too few for a curve")
    time_s, temperature_C, masses = rows.T.copy()
    return Curve(
        file=source,
        time_s=time_s,
        temperature_C=temperature_C,
        mass=masses,
        mass_unit=mass.unit,
        columns={"time": _label(time), "temperature": _label(temperature), "mass": _label(mass)},
        notes=(*export.notes, *gap_notes, *clock_notes, *order_notes),
    )


def celsius_of(temperature: Channel) -> Floats:
    return temperature.values - ZERO_C if temperature.unit == "K" else temperature.values


def _time(channels: Sequence[Channel], temperature_C: Floats, reading: Reading, source: str) -> Channel:
    """The file's own times, or if it has none, those that the stated heating rate implies."""
    if reading.rate and not reading.time_column and not _candidates(channels, "time"):
        minutes = np.fmax.accumulate(temperature_C) / reading.rate
        return Channel(f"{reading.rate:g} K/min", "min", minutes - np.fmin.reduce(minutes))
    return choose(channels, "time", reading.time_column, reading.time_unit, source)


def _label(channel: Channel) -> str:
    return f"{channel.name} ({channel.unit})" if channel.unit else channel.name


def _unit(written: str, quantity: str) -> str | None:
    units = _QUANTITIES[quantity].units
    return next((unit for unit, pattern in units.items() if re.fullmatch(pattern, loose(written))), None)


def _candidates(channels: Sequence[Channel], quantity: str) -> list[Channel]:
    """The channels that could be this quantity, best first: the sample's own, with a unit, absolute, by name."""

    def is_named(channel: Channel) -> bool:
        if not re.search(_QUANTITIES[quantity].names, loose(channel.name)):
            return False
        return not any(_unit(channel.unit, other) for other in _QUANTITIES if other != quantity)

    def faults(channel: Channel) -> _Faults:
        name = loose(channel.name)
        unit = _unit(channel.unit, quantity)
        return _Faults(
            second_best=bool(_SECOND_BEST.search(name)),
            found_by_unit_alone=not is_named(channel),
            no_unit=unit is None,
            relative=unit == "%",
            not_called_sample="sample" not in name,
        )

    measured = [channel for channel in channels if not _DERIVED.search(loose(channel.name))]
    possible = [channel for channel in measured if is_named(channel) or _unit(channel.unit, quantity)]
    return sorted(possible, key=faults)


def _called(channels: Sequence[Channel], name: str) -> list[Channel]:
    """The channels with this name, which may include their unit."""
    bare_name, unit = name_and_unit(name)

    def matches(channel: Channel) -> bool:
        if loose(channel.name) == loose(name):
            return True
        return loose(channel.name) == loose(bare_name) and loose(unit) in ("", loose(channel.unit))

    return [channel for channel in channels if matches(channel)]


def choose(channels: Sequence[Channel], quantity: str, name: str | None, unit: str | None, source: str) -> Channel:
    """The channel for a quantity, with its unit in the usual spelling. `name` and `unit` are the user's, if any."""
    labels = [_label(channel) for channel in channels if channel.name]
    found = _called(channels, name) if name else _candidates(channels, quantity)
    if name and not found:
        raise InputError(f"{source} has no column of numbers called {name!r}. {suggest(name, labels)}")
    if not found:
        remedy = f"Name it with --{quantity}-column"
        if quantity == "time":
            remedy += ", or give --rate in K/min"
        raise InputError(f"{source} has no {quantity} column; it has {listing(labels) or 'no numbers'}. {remedy}.")
    channel = found[0]
    known = _unit(unit or channel.unit, quantity)
    if known is None and quantity != "mass":  # only ratios of masses matter
        choices = " or ".join(_QUANTITIES[quantity].units).replace("°", "")
        raise InputError(f"{source}: the unit of {_label(channel)!r} is not known. Give --{quantity}-unit {choices}.")
    return channel._replace(unit=known or channel.unit)


def _complete(rows: Floats) -> tuple[Floats, list[str]]:
    has_gap = np.isnan(rows).any(axis=1)
    if not has_gap.any():
        return rows, []
    return rows[~has_gap], [f"Rows left out for a missing time, temperature or mass: {has_gap.sum()}."]


def _on_one_clock(rows: Floats) -> tuple[Floats, list[str]]:
    """Join steps whose clocks restart, and keep the first of stacked runs."""
    rows = rows.copy()
    time_s, temperature_C, _ = rows.T
    intervals_s = np.diff(time_s)
    goes_back = intervals_s < 0
    if goes_back.sum() >= _SHUFFLED_SHARE * len(intervals_s):
        return rows, []
    elapsed_s = time_s - time_s[0]
    restarts = goes_back & (elapsed_s[1:] <= _RESTART_SHARE * elapsed_s[:-1])
    notes: list[str] = []
    for at in np.flatnonzero(restarts):
        if abs(temperature_C[at + 1] - temperature_C[at]) > _NEW_RUN_K:
            return rows[: at + 1], [*notes, "It holds several runs, one under another; read the first."]
        time_s[at + 1 :] += np.median(intervals_s) - intervals_s[at]
        notes = ["Its clock restarts with each step; joined the steps."]
    return rows, notes


def _in_time_order(rows: Floats) -> tuple[Floats, list[str]]:
    time_s = rows[:, 0]
    if not (np.diff(time_s) < 0).any():
        return rows, []
    return rows[np.argsort(time_s, kind="stable")], ["Its rows were not in order of time; sorted them."]
