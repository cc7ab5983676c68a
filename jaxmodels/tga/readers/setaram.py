"""Setaram Calisto: furnace and sample temperatures beside TG, often without units."""

import re
from collections.abc import Sequence

from jaxmodels.tga.readers.export import Export, find_line, read_channels, separator_of, split
from jaxmodels.units import split_heading

_UNITS = {"Time": "s", "Furnace": "°C", "Sample": "°C", "TG": "mg"}
_HEADER = r'(?=[^,"]*$)(?=.*\bFurnace\b)(?=.*\bTG\b)\s*(Index|Time)\b'  # with commas or quotes it is a plain table
_SPACED_HEADING = r"\S+(?: Temperature)?(?: \(\S+\))?"


def read(lines: Sequence[str], source: str) -> list[Export]:
    at = find_line(lines, _HEADER)
    if at is None:
        return []
    separator = separator_of(lines[at])
    cells = split(lines[at], separator) if separator else re.findall(_SPACED_HEADING, lines[at])
    written = [split_heading(cell) for cell in cells]
    headings = [(name, unit or _UNITS.get(name.removesuffix(" Temperature"), "")) for name, unit in written]
    channels = read_channels(lines, range(at + 1, len(lines)), headings, separator, source)
    notes = ["It gives no units; took Setaram's s, °C and mg."] if headings != written else []
    return [Export(channels, tuple(notes))]
