"""Which of an export's channels are time, temperature and mass, and in what units."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from jaxmodels.errors import InputError, listing, suggest
from jaxmodels.names import loose
from jaxmodels.tga.curve import Floats
from jaxmodels.tga.readers.export import Channel, Export
from jaxmodels.tga.settings import Reading
from jaxmodels.units import convert, split_heading, symbol


class Columns(NamedTuple):
    """Of one sample, with their units in the usual spelling."""

    time: Channel
    temperature: Channel
    mass: Channel


class _Quantity(NamedTuple):
    names: str  # a pattern for its columns' names
    units: tuple[str, ...]


class _Faults(NamedTuple):
    """What counts against a channel, gravest first."""

    second_best: bool
    found_by_unit_alone: bool
    no_unit: bool
    relative: bool
    not_called_sample: bool

    @property
    def grave(self) -> tuple[bool, ...]:
        """Those that two samples of one table would share."""
        return self.second_best, self.found_by_unit_alone, self.no_unit


_QUANTITIES = {
    "time": _Quantity(r"time|zeit|temps\b|tiempo", ("s", "min", "h")),
    "temperature": _Quantity("temp(?!s$|o$)|^t[sr]?$|^sample$|^furnace$", ("°C", "K", "°F")),
    "mass": _Quantity("mass|weight|gewicht|^tga?$|^wt|^m$", ("mg", "g", "µg", "%")),
}
_DERIVED = re.compile("deriv|dtg|d[mw]/d|rate|flow|baseline|diagnostic|difference|humid")
_SECOND_BEST = re.compile("program|furnace|reference|set|^tr$|step|loss|change|delta")
_SAME_SIGNAL = 0.9999  # the correlation of one mass in two units
_NEXT_RUN_K = 100  # no furnace cools so far between two readings
_RATE_IN_A_NAME = re.compile(r"(?i)(\d+(?:[.,]\d+)?)[ _(]*(?:K|°? ?C)(?:[/_ ]| per )min")


def columns_of_each_sample(export: Export, source: str, reading: Reading) -> list[Columns]:
    """In a plain table, masses that are equally good are samples. Each may have its own time and temperature."""
    channels = export.channels
    temperatures = _equally_good(channels, "temperature", reading.temperature_column, reading.temperature_unit, source)
    masses = _equally_good(channels, "mass", reading.mass_column, None, source)
    if not export.may_be_side_by_side:
        masses = masses[:1]
    all_masses = candidates(channels, "mass")
    samples = []
    for mass in masses:
        temperature = _own(temperatures, mass, channels, all_masses)
        rate = reading.rate or _rate_in(mass.label)
        if rate and not reading.time_column and not candidates(channels, "time"):
            time = Channel(f"{rate:g} K/min", "min", _minutes_at(rate, celsius_of(temperature)))
        else:
            times = _equally_good(channels, "time", reading.time_column, reading.time_unit, source)
            time = _own(times, mass, channels, all_masses)
        samples.append(Columns(time, temperature, mass))
    return samples


def _minutes_at(rate_K_min: float, celsius: Floats) -> Floats:
    """The clock starts again where another run does."""
    runs = np.split(celsius, np.flatnonzero(np.diff(celsius) < -_NEXT_RUN_K) + 1)
    return np.concatenate([(np.fmax.accumulate(run) - np.fmin.reduce(run)) / rate_K_min for run in runs])


def celsius_of(temperature: Channel) -> Floats:
    return _converted(temperature, "°C")


def seconds_of(time: Channel) -> Floats:
    return _converted(time, "s")


def _converted(channel: Channel, unit: str) -> Floats:
    values = convert(channel.values, channel.unit, unit)
    assert values is not None  # it has one of its quantity's units
    return values


def _own(options: Sequence[Channel], mass: Channel, channels: Sequence[Channel], masses: Sequence[Channel]) -> Channel:
    """The one in the mass's own block of columns, if masses part them into blocks."""

    def place(channel: Channel) -> int:
        return next(at for at, each in enumerate(channels) if each.values is channel.values)

    def masses_before(channel: Channel) -> int:
        return sum(place(each) < place(channel) for each in masses)

    is_mass_first = masses_before(options[0]) > 0
    before = [each for each in options if (place(each) > place(mass)) == is_mass_first]
    return min(before or options, key=lambda each: abs(masses_before(each) - masses_before(mass)))


def _rate_in(name: str) -> float | None:
    found = _RATE_IN_A_NAME.search(name)
    return float(found[1].replace(",", ".")) if found else None


def _unit(written: str, quantity: str) -> str | None:
    usual = loose(symbol(written.upper() if written in ("c", "f") else written.removesuffix(".")))
    usual = "%" if re.fullmatch(r"(wt|mass)?\W?%", usual) else usual
    return next((unit for unit in _QUANTITIES[quantity].units if loose(unit) == usual), None)


def _is_named(channel: Channel, quantity: str) -> bool:
    if not re.search(_QUANTITIES[quantity].names, loose(channel.name)):
        return False
    return not any(_unit(channel.unit, other) for other in _QUANTITIES if other != quantity)


def _faults(channel: Channel, quantity: str) -> _Faults:
    name, unit = loose(channel.name), _unit(channel.unit, quantity)
    return _Faults(
        second_best=bool(_SECOND_BEST.search(name)),
        found_by_unit_alone=not _is_named(channel, quantity),
        no_unit=unit is None,
        relative=unit == "%",
        not_called_sample="sample" not in name,
    )


def candidates(channels: Sequence[Channel], quantity: str) -> list[Channel]:
    """The channels that could be this quantity, best first: the sample's own, with a unit, absolute, by name."""
    measured = [channel for channel in channels if not _DERIVED.search(loose(channel.name))]
    possible = [channel for channel in measured if _is_named(channel, quantity) or _unit(channel.unit, quantity)]
    if quantity == "mass" and not possible:
        possible = [channel for channel in measured if _rate_in(channel.label)]
    return sorted(possible, key=lambda channel: _faults(channel, quantity))


def _called(channels: Sequence[Channel], name: str) -> list[Channel]:
    """The channels with this name, which may include their unit."""
    bare_name, unit = split_heading(name)

    def matches(channel: Channel) -> bool:
        if loose(channel.name) == loose(name):
            return True
        return loose(channel.name) == loose(bare_name) and loose(unit) in ("", loose(channel.unit))

    return [channel for channel in channels if matches(channel)]


def _is_another_sample(channel: Channel, first: Channel, quantity: str) -> bool:
    """One sample may be called so and another not, and one may be in mg and another in %."""
    own, best = _faults(channel, quantity), _faults(first, quantity)
    varies = np.fmax.reduce(channel.values) > np.fmin.reduce(channel.values)
    if own.grave != best.grave or not varies:
        return False
    is_first_in_another_unit = own.relative != best.relative and _follows(channel, first)
    return not is_first_in_another_unit


def _follows(channel: Channel, other: Channel) -> bool:
    return bool(abs(pd.Series(channel.values).corr(pd.Series(other.values))) > _SAME_SIGNAL)


def choose(channels: Sequence[Channel], quantity: str, source: str) -> Channel:
    return _equally_good(channels, quantity, None, None, source)[0]


def _equally_good(
    channels: Sequence[Channel], quantity: str, name: str | None, unit: str | None, source: str
) -> list[Channel]:
    """The best channels for a quantity, with units in the usual spelling. `name` and `unit` are the user's, if any."""
    labels = [channel.label for channel in channels if channel.name]
    found = _called(channels, name) if name else candidates(channels, quantity)
    if name and not found:
        raise InputError(f"{source} has no column of numbers called {name!r}. {suggest(name, labels)}")
    if not found:
        remedy = f"Name it with --{quantity}-column"
        if quantity == "time":
            remedy += ", or give --rate in K/min"
        raise InputError(f"{source} has no {quantity} column; it has {listing(labels) or 'no numbers'}. {remedy}.")
    first, *others = found
    others = [each for each in others if _is_another_sample(each, first, quantity)]
    if _unit(unit or first.unit, quantity) is None and quantity != "mass":  # only ratios of masses matter
        choices = " or ".join(_QUANTITIES[quantity].units).replace("°", "")
        raise InputError(f"{source}: the unit of {first.label!r} is not known. Give --{quantity}-unit {choices}.")
    return [each._replace(unit=_unit(unit or each.unit, quantity) or each.unit) for each in (first, *others)]
