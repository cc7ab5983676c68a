"""Any file as lines of text, for readers that must find their way about an instrument's layout first."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import numpy as np

from jaxmodels.errors import InputError
from jaxmodels.tables.files import decode, is_parquet, read_bytes
from jaxmodels.tables.numerals import DecimalMark
from jaxmodels.tables.reading import from_lines, read_table
from jaxmodels.tables.table import Table
from jaxmodels.tables.workbook import Workbook, cell_text, is_workbook

Lines = list[str]
FoundT = TypeVar("FoundT")

_READINGS = re.compile(r'[\s;,"]*[-+]?[.,]?\d[\d.,:eE+-]*"?[\s;,]')
_SETTINGS_LINES = 500
_LONG_RUN = 15  # rows of numbers; a programme has fewer
_SHEET_OF_SETTINGS = 60  # lines
_EXPECTED_NOTES = ("Skipped units", "Skipped text above", "Columns with no name")


def read_sheets(path: Path) -> dict[str, Lines]:
    """Each sheet of a workbook as it would be saved with tabs. Any other file is one sheet, which has no name."""
    data = read_bytes(path)
    if is_parquet(data):
        return {"": read_table(path).written.to_csv(sep="\t", index=False, lineterminator="\n").split("\n")}
    if not is_workbook(data):
        return {"": decode(data, path.name).split("\n")}
    book = Workbook(data, path.name)
    return {name: ["\t".join(map(_on_one_line, row)) for row in book.rows(name)] for name in book.names}


def _on_one_line(cell: object) -> str:
    return " ".join(cell_text(cell).split())


def from_each_sheet(
    sheets: Mapping[str, Lines], file: str, read: Callable[[Lines, str], FoundT]
) -> tuple[dict[str, FoundT], list[str]]:
    """What `read` makes of each sheet's lines and name, and notes on the long sheets that it refuses."""
    found, refusals = {}, {}
    for name, lines in sheets.items():
        try:
            found[name] = read(lines, f"{file} (sheet {name!r})" if len(sheets) > 1 else file)
        except InputError as error:
            refusals[name] = error
    if not sheets:
        raise InputError(f"{file} has no sheet of cells. Save it again with the table in it.")
    if not found:
        raise refusals[max(refusals, key=lambda name: len(sheets[name]))]
    return found, [f"Skipped: {error}" for name, error in refusals.items() if len(sheets[name]) > _SHEET_OF_SETTINGS]


def table_under(header: str, lines: Lines, source: str, decimal: DecimalMark | None = None) -> Table:
    """The table of readings in an instrument's text. `header` is a pattern for its row of names.

    The settings above it may hold tables of their own, such as a temperature programme, so they are cut off.
    """
    is_data = np.array([bool(_READINGS.match(line)) for line in lines[:_SETTINGS_LINES]] + [False] * _LONG_RUN)
    starts_long_run = np.lib.stride_tricks.sliding_window_view(is_data, _LONG_RUN).all(axis=1)
    names_at = next((at for at in reversed(range(starts_long_run.argmax())) if re.match(header, lines[at])), 0)
    has_groups = names_at > 0 and not is_data[names_at - 1] and not lines[names_at - 1].startswith("[")
    return readings_in(lines, range(names_at - has_groups, len(lines)), source, decimal)


def readings_in(lines: Lines, among: range, source: str, decimal: DecimalMark | None = None) -> Table:
    """The table in some lines, without the notes that any instrument's file would get."""
    table = from_lines(lines, among, source, decimal)
    return replace(table, notes=tuple(note for note in table.notes if not note.startswith(_EXPECTED_NOTES)))
