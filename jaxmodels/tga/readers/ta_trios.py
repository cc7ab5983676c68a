"""TA Instruments TRIOS: a `[step]` block, or a sheet, for each step, with a title, names and units."""

from collections.abc import Sequence
from itertools import pairwise, zip_longest

import numpy as np

from jaxmodels.tga.curve import Floats
from jaxmodels.tga.readers.export import Channel, Export, damaged, is_data, read_channels, separator_of, split

STEP = "[step]"
DETAILS_SHEET = "Details"  # the one sheet that is not a step
_LINES_BEFORE_DATA = 3  # at least the marker, the names and the units


def with_steps_joined(sheets: dict[str, list[str]]) -> dict[str, list[str]]:
    """A TRIOS workbook as the text that it would export. Any other stays as it is."""
    if DETAILS_SHEET not in sheets:
        return sheets
    steps = [line for name, lines in sheets.items() if name != DETAILS_SHEET for line in (STEP, *lines)]
    return {"": [*sheets[DETAILS_SHEET], *steps]}


def read(lines: Sequence[str], source: str) -> list[Export]:
    starts = [at for at, line in enumerate(lines) if line.strip("\t ;,").lower() == STEP]
    if not starts:
        return []
    steps = []
    for start, end in pairwise([*starts, len(lines)]):
        first = next((at for at in range(start + _LINES_BEFORE_DATA, end) if is_data(lines[at])), None)
        if first is not None:
            steps.append(_read_step(lines, range(first, end), source))
    if not steps:
        raise damaged(source, "its steps hold no rows of numbers")
    shared = [heading for heading in steps[0] if all(heading in step for step in steps)]
    return [
        Export([Channel(name, unit, np.concatenate([step[name, unit] for step in steps])) for name, unit in shared])
    ]


def _read_step(lines: Sequence[str], rows: range, source: str) -> dict[tuple[str, str], Floats]:
    """The values of each name and unit, which are on the two lines above the rows."""
    names_line, units_line = lines[rows.start - 2 : rows.start]
    separator = separator_of(names_line) or ","
    names = split(names_line.rstrip(), separator)
    units = split(units_line.rstrip(), separator)
    headings = list(zip_longest(names, units, fillvalue=""))
    channels = read_channels(lines, rows, headings, separator, source)
    return {(name, unit): values for name, unit, values in channels}
