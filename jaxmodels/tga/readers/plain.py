"""Any table with a header, with units in the names or in a row under them. Hitachi and Shimadzu write such tables."""

import re
from dataclasses import replace

import numpy as np

from jaxmodels.physics import SECONDS
from jaxmodels.tables.quantities import stamped_seconds
from jaxmodels.tables.sheets import Lines, table_under
from jaxmodels.tables.table import Table
from jaxmodels.tables.times import past_midnight
from jaxmodels.tga.readers import perkinelmer
from jaxmodels.tga.readers.columns import candidates
from jaxmodels.tga.readers.export import Channel, Export, damaged, is_data
from jaxmodels.tga.settings import Reading
from jaxmodels.units import REPEAT, split_heading

_HEADER = r"(?i)(?=.*temp)(?=.*(?:mass|weight|gewicht|\btga?\b))"
_LOST_DECIMAL_MARK = re.compile(r"(?<![\d.])(?!\d\d?\.\d\d?\.)\d{1,3}(?:\.\d{3}){2,}(?![\d.])")  # such as 9.875.123
_LINE_TAG = re.compile(r"^#[GH]D\t")  # Hitachi's, for data and headings


def read(lines: Lines, source: str, reading: Reading) -> Export:
    for number, line in enumerate(lines, start=1):
        if (lost := _LOST_DECIMAL_MARK.search(line)) and is_data(line):
            raise damaged(source, f"{lost[0]!r} on line {number} has lost its decimal mark")
    table = table_under(_HEADER, [_LINE_TAG.sub("", line) for line in lines], source, reading.decimal)
    headings = [str(heading) for heading in table.frame]
    numbers = [_channel(table, heading) for heading in headings if table.frame[heading].dtype == float]
    if any(channel.name == perkinelmer.MASS for channel in numbers):
        numbers = [channel._replace(unit=channel.unit or perkinelmer.unit_of(channel.name)) for channel in numbers]
    text = [heading for heading in headings if table.frame[heading].dtype != float]
    needs_clock = not candidates(numbers, "time") or reading.time_column in text
    clocks = [_clock(table, heading, reading) for heading in text] if needs_clock else []
    return Export([*numbers, *filter(None, clocks)], table.notes, may_be_side_by_side=True)


def _channel(table: Table, heading: str) -> Channel:
    name, unit = split_heading(REPEAT.sub("", heading))
    if stated := table.units.get(heading):
        name, unit = REPEAT.sub("", heading), stated
    return Channel(name, unit, table.frame[heading].to_numpy())


def _clock(table: Table, heading: str, reading: Reading) -> Channel | None:
    """--time-unit says whether 1:30 is in hours or minutes."""
    unit = reading.time_unit or "s"
    hinted = replace(table, units={heading: reading.time_unit}) if reading.time_unit else table
    seconds = stamped_seconds(hinted, heading)
    if seconds is None or not (np.fmax.reduce(seconds) > np.fmin.reduce(seconds)):
        return None
    return Channel(heading, unit, past_midnight(seconds) / SECONDS[unit])
