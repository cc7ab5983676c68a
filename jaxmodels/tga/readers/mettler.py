"""Mettler Toledo STARe: curves stacked one under another, each with a row of names and a row of units."""

import re
from collections.abc import Sequence

from jaxmodels.tga.readers.export import Export, damaged, find_line, read_channels, separator_of, split

_HEADER = r"\s*Index[\s;]+(t|Ts|Tr)[\s;]"


def read(lines: Sequence[str], source: str) -> Export | None:
    if (at := find_line(lines, _HEADER)) is None:
        return None
    while at is not None and at + 2 < len(lines):
        separator = separator_of(lines[at])
        names, units = split(lines[at].strip(), separator), ["", *re.findall(r"\[([^\[\]]*)\]", lines[at + 1])]
        end = find_line(lines, r"\s*[^\W\d]", at + 2) or len(lines)
        if len(names) == len(units) and {"mg", "g", "µg", "ug", "%"} & set(units):
            headings = list(zip(names, units, strict=True))
            return Export(read_channels(lines, range(at + 2, end), headings, separator_of(lines[at + 2]), source))
        at = find_line(lines, _HEADER, end)
    raise damaged(source, "none of its curves is a mass in mg or %")
