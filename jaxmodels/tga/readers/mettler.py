"""Mettler Toledo STARe: curves stacked one under another, each with a row of names and a row of units."""

import re
from collections.abc import Sequence

from jaxmodels.tga.readers.export import Export, damaged, find_line, read_channels, separator_of, split

_HEADER = r"\s*Index[\s;]+(t|Ts|Tr)[\s;]"
_UNIT = r"\[([^\[\]]*)\]"
_WORDS = r"\s*[^\W\d]"  # a line that starts with a letter
_MASS_UNITS = {"mg", "g", "µg", "ug", "%"}


def read(lines: Sequence[str], source: str) -> Export | None:
    if (at := find_line(lines, _HEADER)) is None:
        return None
    while at is not None and at + 2 < len(lines):
        names = split(lines[at].strip(), separator_of(lines[at]))
        units = ["", *re.findall(_UNIT, lines[at + 1])]  # Index has none
        first = at + 2
        end = find_line(lines, _WORDS, first) or len(lines)
        if len(names) == len(units) and _MASS_UNITS & set(units):
            headings = list(zip(names, units, strict=True))
            return Export(read_channels(lines, range(first, end), headings, separator_of(lines[first]), source))
        at = find_line(lines, _HEADER, end)
    raise damaged(source, "none of its curves is a mass in mg or %")
