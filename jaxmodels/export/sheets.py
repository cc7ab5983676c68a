"""A worksheet that is written row by row, in which users' text stays text."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import xlsxwriter

from jaxmodels.errors import InputError

MOST_ROWS, MOST_COLUMNS = 1_048_576, 16_384  # Excel's own limits

Style = Literal["heading", "number", "category", "plain"]
_TO_TYPE_IN = {"bg_color": "#FFF2CC", "border": 4}  # yellow, in a dotted box
STYLES: dict[Style, dict[str, object]] = {
    "heading": {"bold": True, "bottom": 1},
    "number": {**_TO_TYPE_IN},
    "category": {**_TO_TYPE_IN, "num_format": "@", "align": "right"},  # @ keeps a label such as 007 as text
    "plain": {},
}


class Formula(NamedTuple):
    text: str
    cached: float | str  # what it comes to, for programs that show a workbook without calculating it


Cell = Formula | str | float | None


class Sheet:
    """Rows are added in order, so that a large workbook need not be held in memory."""

    def __init__(self, book: xlsxwriter.Workbook, name: str, widths: Sequence[int] = ()) -> None:
        self.book = book
        self.worksheet = book.add_worksheet(name)
        self.next_row = 1  # counted as in a formula
        self._formats = {style: book.add_format(settings) for style, settings in STYLES.items()}
        for column, width in enumerate(widths):
            self.worksheet.set_column(column, column, width)

    def add(self, *cells: Cell, styles: Sequence[Style] = ()) -> int:
        """Write the next row and give its number. Text is never read as a formula, a number or a link."""
        row = self.next_row
        if row > MOST_ROWS or len(cells) > MOST_COLUMNS:
            raise InputError("This model is too large for a sheet in Excel. Add --single, or export to another format.")
        for column, cell in enumerate(cells):
            look = self._formats[styles[column]] if column < len(styles) else None
            if isinstance(cell, Formula):
                self.worksheet.write_formula(row - 1, column, f"={cell.text}", look, cell.cached)
            elif isinstance(cell, str) and cell.startswith("<r>"):
                # XlsxWriter would take it for its own XML, so it goes in two pieces.
                pieces = [cell[0], self._formats["plain"], cell[1:]]
                self.worksheet.write_rich_string(row - 1, column, *pieces, *([look] if look else []))
            elif isinstance(cell, str):
                self.worksheet.write_string(row - 1, column, cell, look)
            elif cell is not None:
                self.worksheet.write_number(row - 1, column, cell, look)
        self.next_row += 1
        return row

    def heading(self, *titles: str) -> None:
        if self.next_row > 1:
            self.add()
        self.add(*titles, styles=["heading"] * len(titles))
