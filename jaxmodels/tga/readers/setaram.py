"""Setaram Calisto: furnace and sample temperatures beside TG, often without units."""

import re
from collections.abc import Sequence

from jaxmodels.tga.readers.export import Export, find_line, name_and_unit, read_channels, separator_of, split

_UNITS = {"Time": "s", "Furnace": "°C", "Sample": "°C", "TG": "mg"}


def read(lines: Sequence[str], source: str) -> Export | None:
    at = find_line(lines, r'(?=[^,"]*$)(?=.*\bFurnace\b)(?=.*\bTG\b)\s*(Index|Time)\b')
    if at is None:
        return None
    separator = separator_of(lines[at])
    cells = split(lines[at], separator) if separator else re.findall(r"\S+(?: Temperature)?(?: \(\S+\))?", lines[at])
    written = [name_and_unit(cell) for cell in cells]
    headings = [(name, unit or _UNITS.get(name.removesuffix(" Temperature"), "")) for name, unit in written]
    channels = read_channels(lines, range(at + 1, len(lines)), headings, separator, source)
    notes = ["It gives no units; took Setaram's s, °C and mg."] if headings != written else []
    if stated := re.search(r"Initial Mass\s*:\s*(\d+(?:[.,]\d+)?) *mg", "\n".join(lines[:at])):
        initial_mg = float(stated[1].replace(",", "."))
        for name, unit, values in channels:
            if (name, unit) == ("TG", "mg") and abs(values[0]) < 0.1 * initial_mg:
                values += initial_mg
                notes.append(f"TG is a change of mass; added the initial {initial_mg:g} mg.")
    return Export(channels, tuple(notes))
