"""Netzsch Proteus: `#KEY:value` lines, then `##` and the columns as name/unit."""

from collections.abc import Sequence

from jaxmodels.tga.readers.export import Export, find_line, read_channels, separator_of, split

_HEADER = r"##\s*\w[^/]*/"
_OWN_KEY = r"#(EXPORTTYPE|FORMAT|SEPARATOR|INSTRUMENT)\s*:"


def read(lines: Sequence[str], source: str) -> list[Export]:
    at = find_line(lines, _HEADER)
    if at is None or find_line(lines[:at], _OWN_KEY) is None:
        return []
    exports = []
    while at is not None:
        separator = separator_of(lines[at]) or ","
        headings = [cell.partition("/")[::2] for cell in split(lines[at].removeprefix("##"), separator)]
        following = find_line(lines, _HEADER, at + 1)
        channels = read_channels(lines, range(at + 1, following or len(lines)), headings, separator, source)
        exports.append(Export(channels))
        at = following
    return exports
