"""TA Instruments TRIOS: a `[step]` block, or a sheet, for each step, with a title, names and units."""

from collections.abc import Sequence
from itertools import pairwise, zip_longest

import numpy as np

from jaxmodels.tga.readers.export import Channel, Export, damaged, is_data, read_channels, separator_of, split

STEP = "[step]"


def read(lines: Sequence[str], source: str) -> Export | None:
    starts = [at for at, line in enumerate(lines) if line.strip("\t ;,").lower() == STEP]
    if not starts:
        return None
    steps = []
    for start, end in pairwise([*starts, len(lines)]):
        first = next((at for at in range(start + 3, end) if is_data(lines[at])), None)
        if first is not None:
            separator = separator_of(lines[first - 2]) or ","
            names, units = (split(line.rstrip(), separator) for line in lines[first - 2 : first])
            headings = list(zip_longest(names, units, fillvalue=""))
            channels = read_channels(lines, range(first, end), headings, separator, source)
            steps.append({(name, unit): values for name, unit, values in channels})
    if not steps:
        raise damaged(source, "its steps hold no rows of numbers")
    shared = [heading for heading in steps[0] if all(heading in step for step in steps)]
    return Export([Channel(*heading, np.concatenate([step[heading] for step in steps])) for heading in shared])
