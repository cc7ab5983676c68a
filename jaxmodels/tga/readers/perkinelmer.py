"""PerkinElmer Pyris: names split over two lines, without units; numbered steps; then calibration tables."""

import re
from collections.abc import Sequence
from itertools import zip_longest

from jaxmodels.tga.readers.export import Export, find_line, read_channels, split

_UNITS = {"Time": "min", "Weight": "mg", "Temperature": "°C"}


def read(lines: Sequence[str], source: str) -> Export | None:
    at = find_line(lines[:-1], r"\tTime *\tUnsubtracted")
    if at is None:
        return None
    halves = zip_longest(*(split(line.rstrip(), "\t") for line in lines[at : at + 2]), fillvalue="")
    headings = [(f"{upper} {lower}".strip(), _UNITS.get(lower or upper, "")) for upper, lower in halves]
    end = find_line(lines, r"\s*[^\W\d](?!ime\b|eight\b)", at + 2) or len(lines)  # the names may be repeated
    channels = read_channels(lines, range(at + 2, end), headings, "\t", source)
    notes, rows = [], len(channels[0].values)
    stated = re.search(r"Total Points in Run:\s*(\d{1,9})", "\n".join(lines[:at]))
    if stated and int(stated[1]) != rows:
        notes.append(f"Its header promises {stated[1]} rows but it has {rows}; it may have been cut short.")
    if any(name == "Baseline Weight" and values.any() for name, _, values in channels):
        notes.append("Its baseline weight is not subtracted; --blank subtracts a run.")
    return Export(channels, tuple(notes))
