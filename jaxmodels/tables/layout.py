"""Find the header in a grid: which row names the columns, and which gives their units."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import pairwise

from jaxmodels.errors import InputError
from jaxmodels.names import loose
from jaxmodels.tables.grid import Grid, Rows
from jaxmodels.tables.spellings import HAS_NUMBER, MISSING, NUMBER_LIKE, UNIT, is_comment

_SAMPLE_ROWS = 400
_SAMPLE_COLUMNS = 24
_NUMBER, _GAP = re.compile(HAS_NUMBER), re.compile(f"{MISSING}|")


class Kind(Enum):
    GAP = auto()
    NUMBER = auto()
    WORD = auto()


def kind(cell: str) -> Kind:
    return Kind.NUMBER if _NUMBER.match(cell) else Kind.GAP if _GAP.fullmatch(cell) else Kind.WORD


def is_rule(cells: Sequence[str]) -> bool:
    """Whether a row is a line drawn with dashes or the like."""
    return any(cells) and all(re.fullmatch(r"[-=_+:* ]{3,}|```\w*|", cell) for cell in cells)


@dataclass(frozen=True, eq=False)
class Shape:
    """What the data rows of a grid look like, judged from a sample of its rows and columns."""

    columns: list[int]  # the sampled columns
    sample: list[tuple[str, ...]]  # their cells in the first filled rows
    numeric: list[int]  # positions in a sampled row
    filled: int  # cells that a usual row fills
    labels: set[tuple[int, str]]  # words that recur in a text column

    @classmethod
    def of(cls, grid: Grid, rows: Rows) -> "Shape":
        head = rows[:_SAMPLE_ROWS]
        cells: dict[int, list[str]] = {}
        for order in (range(len(grid.columns)), range(len(grid.columns))[::-1]):
            enough = len(cells) + _SAMPLE_COLUMNS // 2
            for column in order:
                if len(cells) < enough and column not in cells and any(found := grid.cells(column, head).to_pylist()):
                    cells[column] = found
        columns = sorted(cells)
        sample = list(zip(*(cells[column] for column in columns), strict=True))
        counts = [sum(map(bool, row)) for row in sample]
        # Weighted by cells, so that many one-cell lines of comment do not outvote the table.
        weighted = sorted(count for count in counts for _ in range(count))
        filled = weighted[len(weighted) // 2]
        full = [row for row, count in zip(sample, counts, strict=True) if 2 * count > filled]
        later = full[len(full) // 3 or 1 :][-60:] or full
        kinds = [Counter(map(kind, column)) for column in zip(*later, strict=True)]
        numeric = [at for at, count in enumerate(kinds) if count[Kind.NUMBER] >= max(count[Kind.WORD], 1)]
        words = Counter((at, cell) for row in set(full) for at, cell in enumerate(row) if at not in numeric and cell)
        return cls(columns, sample, numeric, filled, {label for label, count in words.items() if count > 1})

    def count(self, row: Sequence[str], wanted: Kind) -> int:
        return sum(kind(row[at]) is wanted for at in self.numeric)

    def is_full(self, row: Sequence[str]) -> bool:
        return 2 * sum(map(bool, row)) > self.filled

    def has_label(self, row: Sequence[str]) -> bool:
        return any(cell in self.labels for cell in enumerate(row))

    def is_data(self, row: Sequence[str]) -> bool:
        return self.is_full(row) and self.count(row, Kind.NUMBER) > self.count(row, Kind.WORD)

    def is_names(self, row: Sequence[str]) -> bool:
        """Whether a row has different words, and no numbers, where the data have numbers."""
        words = {row[at] for at in self.numeric if kind(row[at]) is Kind.WORD}
        return len(words) > 1 and not self.count(row, Kind.NUMBER) and not self.has_label(row)

    def is_units(self, row: Sequence[str]) -> bool:
        cells = [row[at] for at in self.numeric if row[at]]
        units = [cell for cell in cells if UNIT.fullmatch(cell)]
        only_dashes = bool(cells) and not "".join(row).strip("-–—")
        return (
            2 * len(units) >= len(cells)
            and (only_dashes or any(kind(cell) is not Kind.GAP for cell in units))
            and not any(NUMBER_LIKE.fullmatch(cell) for cell in cells if cell != "1")
        )


@dataclass(frozen=True)
class Header:
    names: list[str]  # one for each column of the grid; may be empty or repeated
    units: list[str]
    at: int  # positions among the filled rows
    body_at: int


def find_header(grid: Grid, rows: Rows, shape: Shape, wanted: Collection[str], source: str) -> Header:
    """The header of the table in `rows`, the filled rows of the grid."""
    at = _header_position(grid, rows, shape, {loose(name) for name in wanted}, source)
    names = _names(grid, rows, at)
    if names[0] not in wanted and not re.match(r"# *of\b", names[0]):
        names[0] = re.sub(r"^#+ *(?=\w)", "", names[0])
    units = [""] * len(names)
    body_at = at + 1
    for row in shape.sample[at + 1 : at + 4]:
        if not is_rule(row):
            if not shape.is_units(row) and not shape.is_names(row):
                break
            if shape.is_units(row) or not any(units):
                units = [re.sub(r"^[\[(](.*)[\])]$", r"\1", unit) for unit in grid.row(rows[body_at])]
        body_at += 1
    return Header(names, [unit.strip("-–—") and unit for unit in units], at, body_at)


def _names(grid: Grid, rows: Rows, at: int) -> list[str]:
    """The names in a row. Under a row of group names, those of ungrouped columns stand in the upper row only."""
    names = grid.row(rows[at])
    if at and rows[at - 1] == rows[at] - 1 and not all(names):
        pairs = list(zip(names, grid.row(rows[at - 1]), strict=True))
        if any(name and not above for name, above in pairs) and sum(bool(above) for _, above in pairs) > 1:
            return [name or above for name, above in pairs]
    return names


def _header_position(grid: Grid, rows: Rows, shape: Shape, wanted: set[str], source: str) -> int:
    sample = shape.sample
    start = _data_start(shape) if shape.numeric else min(len(sample), 30)

    def hits(at: int) -> int:
        return len(wanted.intersection(map(loose, _names(grid, rows, at)))) if wanted else 0

    def rank(at: int) -> tuple[object, ...]:
        row = sample[at]
        follows_full_row = at > 0 and shape.is_full(sample[at - 1])
        block_start = next((up for up in range(at, 0, -1) if rows[up - 1] < rows[up] - 1), 0)
        names = _names(grid, rows, at)
        named = len({names[column] for column in shape.columns if names[column][-1:] not in ("", ":", "=")})
        plain = not is_comment(row[0])
        if not shape.numeric:
            alone = at + 1 < len(rows) and rows[at + 1] > rows[at] + 1 and block_start == at
            return shape.is_full(row), hits(at), plain, not alone, named + (not row[0]) >= shape.filled, -at
        is_name = not (follows_full_row and (shape.is_units(row) or shape.has_label(row)))
        all_words = not shape.count(row, Kind.NUMBER)
        nearest = at if len(shape.numeric) > 1 or len(row) == 1 or (all_words and _is_key(sample[at - 1])) else -at
        fits = 2 * (named + (not row[0])) > shape.filled
        return fits, hits(at), is_name, min(named, shape.filled), plain, all_words, block_start, nearest

    candidates = [
        at
        for at, row in enumerate(sample[:start])
        if not is_rule(row) and (not shape.numeric or any(row[column] for column in shape.numeric))
    ]
    best = max(candidates, key=rank, default=None)
    if best is not None and any(rank(best)[:2]) and not shape.has_label(sample[best]):
        return best
    if start < len(sample) and (hits(start) or _names_by_number(shape, sample[start])):
        return start
    if best is not None and (not shape.numeric or shape.count(sample[best], Kind.WORD)):
        return best
    raise InputError(
        f"{source}, line {grid.lines[rows[min(start, len(rows) - 1)]]}: the data start here with no header. "
        "Add a row of column names above them."
    )


def _is_key(row: Sequence[str]) -> bool:
    return row[0].endswith((":", "="))


def _data_start(shape: Shape) -> int:
    """The first data row that others follow; a lone one is a setting such as "Load, 5" above the table."""
    is_data = [shape.is_data(row) and not _is_key(row) for row in shape.sample[:250]]
    for at, found in enumerate(is_data):
        if found and not _header_follows(shape, at):
            return at
    return len(is_data)


def _header_follows(shape: Shape, at: int) -> bool:
    """A row of words soon follows, and it is wider than this row or no header has been seen yet."""
    width = sum(map(bool, shape.sample[at]))
    headed = any(shape.is_full(row) and _all_words(row) for row in shape.sample[:at])
    return any(
        shape.is_full(row) and _all_words(row) and (sum(map(bool, row)) > width or (not headed and ahead < 4))
        for ahead, row in enumerate(shape.sample[at + 1 : at + 12])
    )


def _all_words(row: Sequence[str]) -> bool:
    return all(kind(cell) is Kind.WORD for cell in row if cell)


def _names_by_number(shape: Shape, row: Sequence[str]) -> bool:
    """Whether a row that looks like data is a header of wavelengths, days or the like."""
    if shape.has_label(row):
        return False
    cells = [row[at] for at in shape.numeric if kind(row[at]) is Kind.NUMBER]
    if shape.count(row, Kind.WORD):
        return True
    try:
        values = [float(cell.replace(",", ".")) for cell in cells]
    except ValueError:  # names such as 2theta or 400 nm, unless the data are written that way too
        letter = re.compile(r"[^\W\deE]")
        return all(map(letter.search, cells)) and not any(letter.search(shape.sample[-1][at]) for at in shape.numeric)
    ordered = len(values) > 2 and len({a < b for a, b in pairwise(values)}) == 1 and len(set(values)) == len(values)
    return ordered and any(kind(cell) is Kind.WORD and not cell[-1].isdigit() for cell in row)
