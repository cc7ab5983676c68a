"""Netzsch Proteus: `#KEY:value` lines, then `##` and the columns as name/unit."""

from collections.abc import Sequence

from jaxmodels.tga.readers.export import Export, find_line, read_channels, separator_of, split


def read(lines: Sequence[str], source: str) -> Export | None:
    at = find_line(lines, r"##\s*\w[^/]*/")
    if at is None or find_line(lines[:at], r"#(EXPORTTYPE|FORMAT|SEPARATOR|INSTRUMENT)\s*:") is None:
        return None
    separator = separator_of(lines[at]) or ","
    headings = [cell.partition("/")[::2] for cell in split(lines[at].removeprefix("##"), separator)]
    end = find_line(lines, "##", at + 1) or len(lines)
    notes = ("It holds several curves; read the first.",) if end < len(lines) else ()
    return Export(read_channels(lines, range(at + 1, end), headings, separator, source), notes)
