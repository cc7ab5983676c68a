"""The sheets of an Excel or OpenDocument workbook."""

import datetime
import io
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain

import numpy as np
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    MergedCellsNotSupported,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from jaxmodels.errors import InputError, suggest
from jaxmodels.tables.grid import LAYOUT_ROWS, Grid, check_size

Cell = str | float | int | bool | datetime.date | datetime.time | datetime.timedelta

_ZIP_SIGNATURE = b"PK\x03\x04"  # .xlsx and .ods
_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"  # .xls, and any workbook with a password
_PERCENT_STYLE = re.compile(rb'numFmtId="(9|10)"|formatCode="[^"]*%')  # the two built-in formats, or one's own
_LITERAL_TEXT = re.compile(r'"[^"]*"|\\.')  # in a number format, where a % sign scales nothing


def is_workbook(data: bytes) -> bool:
    """By content, since instruments often name their text files .xls."""
    return data.startswith((_ZIP_SIGNATURE, _OLE_SIGNATURE))


class Workbook:
    def __init__(self, data: bytes, source: str) -> None:
        self.source = source
        self._data = data
        with self._reading():
            self._book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [sheet for sheet in self._book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        self.visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
        self.names = self.visible + [sheet.name for sheet in sheets if sheet.name not in self.visible]

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except PasswordError:
            raise InputError(f"{self.source} is protected by a password. Save a copy without one.") from None
        except (CalamineError, OSError, zipfile.BadZipFile, zlib.error):
            raise InputError(f"{self.source} is damaged or is not a workbook. Save it again as .xlsx or CSV.") from None

    def find(self, sheet: str) -> str:
        """The name of the sheet that a user gave by name or by number."""
        for name in self.names:
            if name.strip().casefold() == sheet.strip().casefold():
                return name
        if sheet.isdecimal() and 1 <= int(sheet) <= len(self.names):
            return self.names[int(sheet) - 1]
        raise InputError(f"{self.source} has no sheet {sheet!r}. {suggest(sheet, self.names)}")

    def rows(self, name: str) -> list[list[Cell]]:
        """A sheet's cells from A1. Cells merged downwards repeat their value; empty and error cells are ""."""
        with self._reading():
            try:
                sheet = self._book.get_sheet_by_name(name, load_merged_cells=True)
                merged = sheet.merged_cell_ranges
            except MergedCellsNotSupported:  # .ods
                sheet = self._book.get_sheet_by_name(name, load_merged_cells=False)
                merged = []
            check_size(sheet.total_height - LAYOUT_ROWS, sheet.total_width, self.source)
            rows: list[list[Cell]] = sheet.to_python(skip_empty_area=False)
            percentages = list(self._percentages(name))
        for down, across in percentages:
            if isinstance(fraction := rows[down][across], float | int):
                rows[down][across] = f"{100 * fraction:.15g}%"
        for (top, left), (bottom, _) in merged:
            for row in rows[top + 1 : bottom + 1]:
                if left < len(row):
                    row[left] = rows[top][left]
        return rows

    def _percentages(self, name: str) -> Iterator[tuple[int, int]]:
        """The cells of an .xlsx sheet that show 0.08 as 8%. Calamine reads no formats, and openpyxl is slow."""
        if not self._data.startswith(_ZIP_SIGNATURE):
            return
        styles = zipfile.Path(io.BytesIO(self._data), "xl/styles.xml")
        if not (styles.exists() and _PERCENT_STYLE.search(styles.read_bytes())):
            return
        import openpyxl

        with warnings.catch_warnings(action="ignore"):  # of the extensions that it would drop on saving
            sheet = openpyxl.load_workbook(io.BytesIO(self._data), read_only=True, data_only=True)[name]
            sheet.reset_dimensions()  # which some programs write wrongly
            for cell in chain.from_iterable(sheet.iter_rows()):
                if cell.value is not None and "%" in _LITERAL_TEXT.sub("", cell.number_format):
                    yield cell.row - 1, cell.column - 1

    def grid(self, name: str) -> Grid:
        rows = [[cell_text(cell) for cell in row] for row in self.rows(name)]
        return Grid.from_rows(rows, np.arange(1, len(rows) + 1))


def cell_text(cell: object) -> str:
    """A cell as text; a float reads back exactly."""
    if isinstance(cell, float):
        return str(cell).removesuffix(".0")
    if isinstance(cell, datetime.datetime):
        return str(cell).removesuffix(" 00:00:00")
    return str(cell)
