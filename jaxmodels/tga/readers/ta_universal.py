"""TA Instruments Universal Analysis: `Sig` lines name the columns, and the rows follow `StartOfData` or a form feed."""

import re
from collections.abc import Sequence

from jaxmodels.tga.readers.export import Export, damaged, find_line, read_channels, separator_of
from jaxmodels.units import split_heading

_READINGS = r"\s*-?[.,]?\d[\d.,eE+-]*[\s;]+-?[.,]?\d"


def read(lines: Sequence[str], source: str) -> list[Export]:
    if find_line(lines, r"Nsig[\s;]+\d|StartOfData") is None:
        return []
    marker = find_line(lines, "StartOfData|\f")
    if (start := find_line(lines, _READINGS, marker or 0)) is None:
        raise damaged(source, "it ends before its readings")
    signals = [found[1].strip() for line in lines[:start] if (found := re.match(r"Sig\d+[\s;](.+?);*$", line))]
    # A negative time marks an event, such as a change of gas.
    rows = [at for at in range(start, len(lines)) if not lines[at].lstrip().startswith("-")]
    separator = separator_of(lines[rows[0]]) if rows else None
    return [Export(read_channels(lines, rows, [split_heading(signal) for signal in signals], separator, source))]
