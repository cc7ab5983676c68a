"""From an export's channels to a curve: which are time, temperature and mass, and in what units."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jaxmodels.errors import InputError, listing, suggest
from jaxmodels.names import loose
from jaxmodels.physics import SECONDS
from jaxmodels.tga.curve import Curve, Floats
from jaxmodels.tga.readers.export import Channel, Export, damaged, name_and_unit
from jaxmodels.tga.settings import Reading


class _Quantity(NamedTuple):
    names: str
    units: dict[str, str]  # the usual spelling of each unit, and a pattern for the others


_QUANTITIES = {
    "time": _Quantity("time|zeit|temps\\b|tiempo", {"s": "s|secs?|seconds?", "min": "min.*", "h": "h|hrs?|hours?"}),
    # The degree sign arrives as almost any character.
    "temperature": _Quantity(
        "temp(?!s$|o$)|^t[sr]?$|^sample$|^furnace$", {"°C": r"([^a-z]{0,3}|.|deg.*)c|celsius", "K": "°?k|kelvin"}
    ),
    "mass": _Quantity(
        "mass|weight|gewicht|^tga?$|^wt|^m$", {"mg": "mg", "g": "g", "µg": "[μu]g", "%": r"(wt|mass)?\W?%|pct|percent"}
    ),
}
_DERIVED = re.compile("deriv|dtg|d[mw]/d|rate|flow|baseline|diagnostic|difference")
_SECOND_BEST = re.compile("program|furnace|reference|set|^tr$|step|loss|change|delta")
_LEAST_ROWS = 5


def to_curve(export: Export, source: str, reading: Reading) -> Curve:
    temperature = choose(export.channels, "temperature", reading.temperature_column, reading.temperature_unit, source)
    mass = choose(export.channels, "mass", reading.mass_column, None, source)
    temperature_C = temperature.values - (273.15 if temperature.unit == "K" else 0)
    if (impossible := (temperature_C < -273.15) | (temperature_C > 3500)).any():
        raise damaged(source, f"{temperature.values[impossible][0]:g} {temperature.unit} is not a TGA temperature")
    if reading.rate and not reading.time_column and not _candidates(export.channels, "time"):
        time = Channel(f"{reading.rate:g} K/min", "min", np.fmax.accumulate(temperature_C) / reading.rate)
        time.values[:] -= np.fmin.reduce(time.values)
    else:
        time = choose(export.channels, "time", reading.time_column, reading.time_unit, source)
    rows = np.column_stack([time.values, temperature_C, mass.values])
    if (np.abs(rows) > 1e12).any():
        raise damaged(source, "it holds a number too large to be a reading")
    rows[:, 0] *= SECONDS[time.unit]
    complete = ~np.isnan(rows).any(axis=1)
    notes = [] if complete.all() else [f"Rows left out for a missing time, temperature or mass: {(~complete).sum()}."]
    rows, order_notes = _in_time_order(rows[complete])
    if len(rows) < _LEAST_ROWS:
        raise damaged(source, f"it has {len(rows)} complete rows, too few for a curve")
    taken = {"time": time, "temperature": temperature, "mass": mass}
    columns = {quantity: _label(channel) for quantity, channel in taken.items()}
    time_s, temperature_C, masses = rows.T.copy()
    return Curve(source, time_s, temperature_C, masses, mass.unit, columns, (*export.notes, *notes, *order_notes))


def _label(channel: Channel) -> str:
    return f"{channel.name} ({channel.unit})" if channel.unit else channel.name


def _unit(written: str, quantity: str) -> str | None:
    units = _QUANTITIES[quantity].units
    return next((unit for unit, pattern in units.items() if re.fullmatch(pattern, loose(written))), None)


def _candidates(channels: Sequence[Channel], quantity: str) -> list[Channel]:
    """The channels that could be this quantity, best first: the sample's own, with a unit, absolute, by name."""

    def is_named(channel: Channel) -> bool:
        others = (other for other in _QUANTITIES if other != quantity)
        return bool(re.search(_QUANTITIES[quantity].names, loose(channel.name))) and not any(
            _unit(channel.unit, other) for other in others
        )

    def rank(channel: Channel) -> tuple[bool, ...]:
        name, unit = loose(channel.name), _unit(channel.unit, quantity)
        return bool(_SECOND_BEST.search(name)), not is_named(channel), not unit, unit == "%", "sample" not in name

    usable = (channel for channel in channels if not _DERIVED.search(loose(channel.name)))
    return sorted((channel for channel in usable if is_named(channel) or _unit(channel.unit, quantity)), key=rank)


def choose(channels: Sequence[Channel], quantity: str, name: str | None, unit: str | None, source: str) -> Channel:
    labels = [_label(channel) for channel in channels if channel.name]
    if name:
        spellings = {(loose(name), ""), tuple(map(loose, name_and_unit(name)))}
        found = [c for c in channels if spellings & {(loose(c.name), ""), (loose(c.name), loose(c.unit))}]
        if not found:
            raise InputError(f"{source} has no column of numbers called {name!r}. {suggest(name, labels)}")
    elif not (found := _candidates(channels, quantity)):
        remedy = f"Name it with --{quantity}-column" + (", or give --rate in K/min" if quantity == "time" else "")
        raise InputError(f"{source} has no {quantity} column; it has {listing(labels) or 'no numbers'}. {remedy}.")
    channel = found[0]
    known = _unit(unit or channel.unit, quantity)
    if known is None and quantity != "mass":  # only ratios of masses matter
        choices = " or ".join(_QUANTITIES[quantity].units).replace("°", "")
        raise InputError(f"{source}: the unit of {_label(channel)!r} is not known. Give --{quantity}-unit {choices}.")
    return channel._replace(unit=known or channel.unit)


def _in_time_order(rows: Floats) -> tuple[Floats, list[str]]:
    """Join steps whose clocks restart, keep the first of stacked runs, and sort what is still out of order."""
    time_s, temperature_C, _ = rows.T
    steps_s, notes = np.diff(time_s), []
    if (steps_s < 0).sum() < 0.1 * len(steps_s):
        restarts = np.flatnonzero((steps_s < 0) & (time_s[1:] - time_s[0] <= 0.05 * (time_s[:-1] - time_s[0])))
        for at in restarts:
            if abs(temperature_C[at + 1] - temperature_C[at]) > 20:
                rows = rows[: at + 1]
                notes.append("It holds several runs, one under another; read the first.")
                break
            time_s[at + 1 :] += np.median(steps_s) - steps_s[at]
            notes = ["Its clock restarts with each step; joined the steps."]
    if (np.diff(rows[:, 0]) < 0).any():
        notes.append("Its rows were not in order of time; sorted them.")
    return rows[np.argsort(rows[:, 0], kind="stable")], notes
