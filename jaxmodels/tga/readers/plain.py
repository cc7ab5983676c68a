"""Any table with a header: text, a workbook or Parquet, with units in the names or in a row under them."""

from pathlib import Path

from jaxmodels.tables.reading import read_table
from jaxmodels.tga.readers.export import Channel, Export, damaged, name_and_unit
from jaxmodels.tga.settings import Reading

_LOST_DECIMAL_MARK = r"-?\d{1,3}(?:\.\d{3}){2,}"


def read(path: Path, reading: Reading) -> Export:
    named = [name for name in (reading.time_column, reading.temperature_column, reading.mass_column) if name]
    table = read_table(path, wanted=named, decimal=reading.decimal)
    channels = []
    for heading in map(str, table.frame):
        written = table.written[heading].astype("str")
        if (lost := written.str.fullmatch(_LOST_DECIMAL_MARK)).any():
            cell, line = written[lost].iloc[0], table.lines[lost][0]
            raise damaged(path.name, f"{cell!r} on line {line} has lost its decimal mark")
        if heading in table.non_numbers and table.non_numbers[heading].mean() > 0.5:
            continue  # labels
        name, unit = (heading, table.units[heading]) if heading in table.units else name_and_unit(heading)
        channels.append(Channel(name, unit, table.numbers(heading)))
    return Export(channels, table.notes)
