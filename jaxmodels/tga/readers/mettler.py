"""Mettler Toledo STARe: curves stacked one under another, each with a row of names and a row of units."""

import re
from collections.abc import Sequence

from jaxmodels.tga.readers.export import Export, find_line, read_channels, separator_of, split

_HEADER = r"\s*[IÍ]nd(ex|ice)[\s;]+(t|Ts|Tr)[\s;]"
_UNIT = r"\[([^\[\]]*)\]"
_WORDS = r"\s*[^\W\d]{2}"  # a line that starts with a word
_MASS_UNITS = {"mg", "g", "µg", "ug", "%"}


def read(lines: Sequence[str], source: str) -> list[Export]:
    """An export for each curve that is a mass. Without one, the plain reader says what the file has."""
    exports = []
    at = find_line(lines, _HEADER)
    while at is not None and at + 2 < len(lines):
        names = split(lines[at].strip().rstrip(";"), separator_of(lines[at]))
        units = ["", *re.findall(_UNIT, lines[at + 1])][-len(names) :]  # Index may have none
        first = at + 2
        end = find_line(lines, _WORDS, first) or len(lines)
        if len(names) == len(units) and _MASS_UNITS & set(units):
            headings = list(zip(names, units, strict=True))
            exports.append(
                Export(read_channels(lines, range(first, end), headings, separator_of(lines[first]), source))
            )
        at = find_line(lines, _HEADER, end)
    return exports
