"""What the data rows of a grid look like, so that other rows can be told from them."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from jaxmodels.tables.grid import Grid, RowIndices, count_filled
from jaxmodels.tables.spellings import DASHES, HAS_NUMBER, MISSING, NUMBER_LIKE, is_unit_cell

_SAMPLE_ROWS = 400
_COLUMNS_FROM_EACH_END = 12  # labels stand at the left of a wide table, and targets at the right
_JUDGED_ROWS = 60  # enough to tell a column of numbers from one of words
_NUMBER = re.compile(HAS_NUMBER)
_GAP = re.compile(f"{MISSING}|")

SampledRow = tuple[str, ...]  # a row's cells in the columns that an `Outline` has sampled


class CellKind(Enum):
    GAP = auto()
    NUMBER = auto()
    WORD = auto()


def kind_of(cell: str) -> CellKind:
    if _NUMBER.match(cell):
        return CellKind.NUMBER
    return CellKind.GAP if _GAP.fullmatch(cell) else CellKind.WORD


def is_rule(cells: Sequence[str]) -> bool:
    """Whether a row is a line drawn with dashes or the like."""
    return any(cells) and all(re.fullmatch(r"[-=_+:* ]{3,}|```\w*|", cell) for cell in cells)


@dataclass(frozen=True, eq=False)
class Outline:
    """Judged from a sample of the grid's rows and columns."""

    columns: list[int]  # the sampled columns
    sample: list[SampledRow]  # the first filled rows
    numeric: list[int]  # positions in a sampled row
    usual_filled: int  # cells that a usual row fills
    labels: set[tuple[int, str]]  # words that recur in a text column, each with its position

    @classmethod
    def of(cls, grid: Grid, rows: RowIndices) -> "Outline":
        cells = _outer_columns(grid, rows[:_SAMPLE_ROWS])
        columns = sorted(cells)
        sample = list(zip(*(cells[column] for column in columns), strict=True))
        usual_filled = _usual_filled(sample)
        full = [row for row in sample if 2 * count_filled(row) > usual_filled]
        numeric = _numeric_positions(full)
        return cls(columns, sample, numeric, usual_filled, labels=_recurring_labels(full, numeric))

    def sampled(self, grid: Grid, rows: RowIndices) -> list[SampledRow]:
        return list(zip(*(grid.cells(column, rows).to_pylist() for column in self.columns), strict=True))

    @property
    def numeric_columns(self) -> list[int]:
        """As the grid counts them."""
        return [self.columns[at] for at in self.numeric]

    def count(self, row: SampledRow, kind: CellKind) -> int:
        """The cells of one kind, where the data have numbers."""
        return sum(kind_of(row[at]) is kind for at in self.numeric)

    def is_full(self, row: SampledRow) -> bool:
        return 2 * count_filled(row) > self.usual_filled

    def has_label(self, row: SampledRow) -> bool:
        return not self.labels.isdisjoint(enumerate(row))

    def is_data(self, row: SampledRow) -> bool:
        return self.is_full(row) and self.count(row, CellKind.NUMBER) > self.count(row, CellKind.WORD)

    def is_names(self, row: SampledRow) -> bool:
        """Whether a row has different words, and no numbers, where the data have numbers."""
        words = {row[at] for at in self.numeric if kind_of(row[at]) is CellKind.WORD}
        return len(words) > 1 and not self.count(row, CellKind.NUMBER) and not self.has_label(row)

    def is_units(self, row: SampledRow) -> bool:
        cells = [row[at] for at in self.numeric if row[at]]
        units = [cell for cell in cells if is_unit_cell(cell)]
        if 2 * len(units) < len(cells):
            return False
        # A dash or n/a may also be a gap in a row of data.
        only_dashes = bool(cells) and not "".join(row).strip(DASHES)
        if not only_dashes and all(kind_of(unit) is CellKind.GAP for unit in units):
            return False
        return not any(NUMBER_LIKE.fullmatch(cell) for cell in cells if cell != "1")  # 1 is the unit of a ratio


def _outer_columns(grid: Grid, rows: RowIndices) -> dict[int, list[str]]:
    """The cells of the first and the last columns that hold anything."""
    found: dict[int, list[str]] = {}
    left_to_right = range(len(grid.columns))
    for order in (left_to_right, left_to_right[::-1]):
        enough = len(found) + _COLUMNS_FROM_EACH_END
        for column in order:
            if len(found) == enough:
                break
            if column not in found and any(cells := grid.cells(column, rows).to_pylist()):
                found[column] = cells
    return found


def _usual_filled(sample: list[SampledRow]) -> int:
    """The median over cells, not rows, so that many one-cell lines of comment do not outvote the table."""
    by_cell = sorted(count for count in map(count_filled, sample) for _ in range(count))
    return by_cell[len(by_cell) // 2]


def _numeric_positions(full: list[SampledRow]) -> list[int]:
    past_header = max(len(full) // 3, 1)  # the first third may be titles, names and units
    judged = full[past_header:][-_JUDGED_ROWS:] or full
    positions = []
    for at, column in enumerate(zip(*judged, strict=True)):
        kinds = Counter(map(kind_of, column))
        if kinds[CellKind.NUMBER] >= max(kinds[CellKind.WORD], 1):
            positions.append(at)
    return positions


def _recurring_labels(full: list[SampledRow], numeric: list[int]) -> set[tuple[int, str]]:
    distinct = set(full)  # or a repeated header would make labels of its names
    words = Counter((at, cell) for row in distinct for at, cell in enumerate(row) if cell and at not in numeric)
    return {label for label, count in words.items() if count > 1}
