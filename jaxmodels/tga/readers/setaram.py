"""Setaram Calisto: furnace and sample temperatures beside TG, often without units."""

import re
from collections.abc import Sequence

from jaxmodels.tga.readers.export import Channel, Export, find_line, name_and_unit, read_channels, separator_of, split

_UNITS = {"Time": "s", "Furnace": "°C", "Sample": "°C", "TG": "mg"}
_HEADER = r'(?=[^,"]*$)(?=.*\bFurnace\b)(?=.*\bTG\b)\s*(Index|Time)\b'  # with commas or quotes it is a plain table
_SPACED_HEADING = r"\S+(?: Temperature)?(?: \(\S+\))?"
_INITIAL_MASS = r"Initial Mass\s*:\s*(\d+(?:[.,]\d+)?) *mg"
_NEAR_ZERO_SHARE = 0.1  # of the initial mass; a TG that starts below this is a change of mass


def read(lines: Sequence[str], source: str) -> Export | None:
    at = find_line(lines, _HEADER)
    if at is None:
        return None
    separator = separator_of(lines[at])
    cells = split(lines[at], separator) if separator else re.findall(_SPACED_HEADING, lines[at])
    written = [name_and_unit(cell) for cell in cells]
    headings = [(name, unit or _UNITS.get(name.removesuffix(" Temperature"), "")) for name, unit in written]
    channels = read_channels(lines, range(at + 1, len(lines)), headings, separator, source)
    notes = ["It gives no units; took Setaram's s, °C and mg."] if headings != written else []
    if stated := re.search(_INITIAL_MASS, "\n".join(lines[:at])):
        initial_mg = float(stated[1].replace(",", "."))
        for index, channel in enumerate(channels):
            if _is_change_of_mass(channel, initial_mg):
                channels[index] = channel._replace(values=channel.values + initial_mg)
                notes.append(f"TG is a change of mass; added the initial {initial_mg:g} mg.")
    return Export(channels, tuple(notes))


def _is_change_of_mass(channel: Channel, initial_mg: float) -> bool:
    starts_near_zero = bool(abs(channel.values[0]) < _NEAR_ZERO_SHARE * initial_mg)
    return channel.name == "TG" and channel.unit == "mg" and starts_near_zero
