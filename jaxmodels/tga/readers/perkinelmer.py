"""PerkinElmer Pyris: names split over two lines, without units; numbered steps; then calibration tables."""

import re
from collections.abc import Sequence
from itertools import zip_longest

from jaxmodels.tga.readers.export import Channel, Export, find_line, read_channels, split

MASS = "Unsubtracted Weight"
_UNITS = {"Time": "min", "Weight": "mg", "Temperature": "°C"}
_HEADER = r"[\t;]Time *[\t;]Unsubtracted"
_WORDS = r"[\s;]*[^\W\d](?!ime\b|eight\b)"  # a line that starts with a letter, unless it repeats the names
_STATED_ROWS = r"Total Points in Run:[\s;]*(\d{1,9})"


def read(lines: Sequence[str], source: str) -> list[Export]:
    at = find_line(lines[:-1], _HEADER)
    if at is None:
        return []
    first = at + 2
    end = find_line(lines, _WORDS, first) or len(lines)
    separator = lines[at][0]
    headings = _headings(lines[at], lines[at + 1], separator)
    channels = read_channels(lines, range(first, end), headings, separator, source)
    return [Export(channels, _notes("\n".join(lines[:at]), channels))]


def unit_of(name: str) -> str:
    """Pyris writes none."""
    return _UNITS.get(name.rpartition(" ")[2], "")


def _headings(upper_line: str, lower_line: str, separator: str) -> list[tuple[str, str]]:
    uppers = split(upper_line.rstrip("\t; "), separator)
    lowers = split(lower_line.rstrip("\t; "), separator)
    return [
        (f"{upper} {lower}".strip(), unit_of(lower or upper))
        for upper, lower in zip_longest(uppers, lowers, fillvalue="")
    ]


def _notes(preamble: str, channels: Sequence[Channel]) -> tuple[str, ...]:
    notes = []
    rows = len(channels[0].values)
    stated = re.search(_STATED_ROWS, preamble)
    if stated and int(stated[1]) != rows:
        notes.append(f"Its header promises {stated[1]} rows but it has {rows}; it may have been cut short.")
    if any(channel.name == "Baseline Weight" and channel.values.any() for channel in channels):
        notes.append("Its baseline weight is not subtracted; --blank subtracts a run.")
    return tuple(notes)
