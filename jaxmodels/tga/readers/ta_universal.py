"""TA Instruments Universal Analysis: `Sig` lines name the columns, and the rows follow `StartOfData`."""

import re
from collections.abc import Sequence

from jaxmodels.tga.readers.export import Export, damaged, find_line, name_and_unit, read_channels, separator_of


def read(lines: Sequence[str], source: str) -> Export | None:
    if find_line(lines, r"Nsig\s+\d|StartOfData") is None:
        return None
    if (start := find_line(lines, "StartOfData")) is None:
        raise damaged(source, "it ends before StartOfData")
    signals = [found[1].strip() for line in lines[:start] if (found := re.match(r"Sig\d+\s(.+)", line))]
    # A negative time marks an event, such as a change of gas.
    rows = [at for at in range(start + 1, len(lines)) if not lines[at].lstrip().startswith("-")]
    separator = separator_of(lines[rows[0]]) if rows else None
    return Export(read_channels(lines, rows, [name_and_unit(signal) for signal in signals], separator, source))
