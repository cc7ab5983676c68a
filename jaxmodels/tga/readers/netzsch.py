"""Netzsch Proteus: `#KEY:value` lines, then `##` and the columns as name/unit."""

from collections.abc import Sequence

from jaxmodels.tga.readers.export import Export, find_line, read_channels, separator_of, split

_HEADER = r"##\s*\w[^/]*/"
_OWN_KEY = r"#(EXPORTTYPE|FORMAT|SEPARATOR|INSTRUMENT)\s*:"


def read(lines: Sequence[str], source: str) -> Export | None:
    at = find_line(lines, _HEADER)
    if at is None or find_line(lines[:at], _OWN_KEY) is None:
        return None
    separator = separator_of(lines[at]) or ","
    headings = []
    for cell in split(lines[at].removeprefix("##"), separator):
        name, _, unit = cell.partition("/")
        headings.append((name, unit))
    end = find_line(lines, "##", at + 1) or len(lines)
    notes = ("It holds several curves; read the first.",) if end < len(lines) else ()
    return Export(read_channels(lines, range(at + 1, end), headings, separator, source), notes)
