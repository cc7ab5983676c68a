"""Any table with a header: text, a workbook or Parquet, with units in the names or in a row under them."""

import re
from collections.abc import Sequence
from pathlib import Path

from jaxmodels.tables.reading import read_table
from jaxmodels.tga.readers.export import Channel, Export, damaged, is_data, name_and_unit
from jaxmodels.tga.settings import Reading

_LOST_DECIMAL_MARK = re.compile(r"(?<![\d.])\d{1,3}(?:\.\d{3}){2,}(?![\d.])")  # such as 9.875.123
_LABEL_SHARE = 0.5  # a column with more text than this holds labels


def read(lines: Sequence[str], path: Path, reading: Reading) -> Export:
    for number, line in enumerate(lines, start=1):
        if (lost := _LOST_DECIMAL_MARK.search(line)) and is_data(line):
            raise damaged(path.name, f"{lost[0]!r} on line {number} has lost its decimal mark")
    named = [name for name in (reading.time_column, reading.temperature_column, reading.mass_column) if name]
    table = read_table(path, wanted=named, decimal=reading.decimal)
    channels = []
    for heading in map(str, table.frame):
        if heading in table.non_numbers and table.non_numbers[heading].mean() > _LABEL_SHARE:
            continue
        if heading in table.units:
            name, unit = heading, table.units[heading]
        else:
            name, unit = name_and_unit(heading)
        channels.append(Channel(name, unit, table.numbers(heading)))
    return Export(channels, tuple(note for note in table.notes if not note.startswith("Skipped units")))
