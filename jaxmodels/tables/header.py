"""Find the header in a grid: which row names the columns, and which gives their units.

A position, `at`, counts the grid's filled rows.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from jaxmodels.errors import InputError
from jaxmodels.names import loose
from jaxmodels.tables.delimited import ALIGNED, SPACES
from jaxmodels.tables.grid import Grid, RowIndices, count_filled
from jaxmodels.tables.outline import CellKind, Outline, SampledRow, is_rule, kind_of
from jaxmodels.tables.spellings import KEY_ENDINGS, is_comment
from jaxmodels.tables.subheadings import Headings, spread_rightwards
from jaxmodels.units import is_unit

_SEARCHED_ROWS = 250  # instruments write up to a few hundred lines of settings
_SEARCHED_TEXT_ROWS = 30  # in a table without numbers, nothing shows where the data start
_MOST_SUBHEADINGS = 3  # rules, units and further names under the header
# How far below a setting that looks like data the header may be. A wider row is better evidence, so it may be further.
_HEADER_WITHIN, _WIDER_HEADER_WITHIN = 4, 11
_ROW_COUNTER = re.compile(r"(?i)[iíÍ]nd(ex|ice)|#|n[or]?\.?|scan|point|row|sample|run|id")
_LETTER = re.compile(r"[^\W\deE]")  # but not the e of an exponent


@dataclass(frozen=True)
class Header:
    names: list[str]  # one for each column of the grid; may be empty or repeated
    full_names: list[str]  # with the names of their groups, if there is a row of those
    units: list[str]
    top: int  # the row of groups, or else of names
    at: int
    body_at: int


def find_header(grid: Grid, rows: RowIndices, outline: Outline, wanted: Collection[str], source: str) -> Header:
    """The header of the table in `rows`, the filled rows of the grid."""
    search = _Search(grid, rows, outline, wanted={loose(name) for name in wanted})
    at = search.header_position(source)
    names = search.names(at)
    hash_is_part_of_name = names[0] in wanted or re.match(r"# *of\b", names[0])
    if not hash_is_part_of_name:
        names[0] = re.sub(r"^#+ *(?=\w)", "", names[0])

    headings = Headings(search.groups(at), names, units=[""] * len(names))
    if any(headings.groups):
        headings = headings.with_units_apart(above=grid.row(rows[at - 1]))
    top, body_at = at - any(headings.groups), at + 1
    for row in outline.sample[body_at : body_at + _MOST_SUBHEADINGS]:
        if not is_rule(row):
            cells, is_units = grid.row(rows[body_at]), outline.is_units(row)
            if not (is_units or outline.is_names(row) or headings.numbers_replicates(cells)):
                break
            headings = headings.with_row_under(search.placed(cells, body_at, at) if is_units else cells, is_units)
        body_at += 1
    return Header(headings.short_names(), headings.full_names(), headings.own_or_groups_units(), top, at, body_at)


class _RankAboveNumbers(NamedTuple):
    """How much a row looks like the header of a table with numbers. Each field breaks the ties of those before it."""

    is_wide_enough: bool
    wanted_names: int
    is_not_subheading: bool
    distinct_names: int
    is_not_comment: bool
    has_no_numbers: bool
    block_start: int  # the block nearest to the data wins
    place: int


class _RankAboveText(NamedTuple):
    """The same, for a table without numbers."""

    is_wide_enough: bool
    wanted_names: int
    is_not_comment: bool
    is_not_alone: bool
    names_every_column: bool
    place: int


@dataclass(frozen=True, eq=False)
class _Search:
    grid: Grid
    rows: RowIndices
    outline: Outline
    wanted: set[str]

    def header_position(self, source: str) -> int:
        outline, sample = self.outline, self.outline.sample
        start = _data_start(outline) if outline.numeric else min(len(sample), _SEARCHED_TEXT_ROWS)
        candidates = [at for at in range(start) if _may_be_header(outline, sample[at])]
        best = max(candidates, key=self._rank, default=None)
        if best is not None and self._is_convincing(best):
            return best
        if start < len(sample) and (self._wanted_names(start) or _names_by_number(outline, sample[start])):
            return start
        if best is not None and (not outline.numeric or outline.count(sample[best], CellKind.WORD)):
            return best
        line = self.grid.lines[self.rows[min(start, len(self.rows) - 1)]]
        raise InputError(
            f"{source}, line {line}: the data start here with no header. Add a row of column names above them."
        )

    def names(self, at: int) -> list[str]:
        """The names in a row. Under a row of group names, those of ungrouped columns stand in the upper row only."""
        names = self.grid.row(self.rows[at])
        if all(names) or self._starts_block(at):
            return names
        above = self.grid.row(self.rows[at - 1])
        pairs = list(zip(names, above, strict=True))
        above_is_groups = count_filled(above) > 1 and any(name and not group for name, group in pairs)
        return [name or group for name, group in pairs] if above_is_groups else names

    def groups(self, at: int) -> list[str]:
        """For each column, the name over it in the row above, unless that is a title or a setting."""
        above = [] if self._starts_block(at) else self.grid.row(self.rows[at - 1])
        first_column = self.outline.columns[0]
        is_title_or_setting = not any(above[first_column + 2 :]) and any(above[: first_column + 1])
        if not above or is_title_or_setting or is_comment(above[0]) or _is_setting(self.outline.sample[at - 1]):
            return [""] * len(self.grid.columns)
        return spread_rightwards(above)

    def placed(self, units: list[str], at: int, header_at: int) -> list[str]:
        """A short row of units under its columns. One that cannot be placed is left out, never slid along."""
        widths = self.grid.widths
        lacking = 0 if widths is None else widths[self.rows[header_at]] - widths[self.rows[at]]
        if lacking == 1 and _ROW_COUNTER.fullmatch(self.names(header_at)[0]) and is_unit(units[0]):
            return ["", *units[:-1]]
        return [""] * len(units) if lacking > 0 and self.grid.separator in (SPACES, ALIGNED) else units

    def _is_convincing(self, at: int) -> bool:
        rank = self._rank(at)
        has_evidence = rank.is_wide_enough or rank.wanted_names > 0
        return has_evidence and not self.outline.has_label(self.outline.sample[at])

    def _rank(self, at: int) -> _RankAboveNumbers | _RankAboveText:
        return self._rank_above_numbers(at) if self.outline.numeric else self._rank_above_text(at)

    def _rank_above_numbers(self, at: int) -> _RankAboveNumbers:
        outline = self.outline
        row, previous = outline.sample[at], outline.sample[at - 1]
        distinct = self._distinct_names(at)
        follows_full_row = at > 0 and outline.is_full(previous)
        is_subheading = follows_full_row and (outline.is_units(row) or outline.has_label(row))
        has_no_numbers = not outline.count(row, CellKind.NUMBER)
        # Beside labels, a word in the only column of numbers may be a stray in the data, so there the top row wins.
        lowest_wins = len(outline.numeric) > 1 or len(row) == 1 or (has_no_numbers and _is_setting(previous))
        return _RankAboveNumbers(
            is_wide_enough=2 * _columns_named(row, distinct) > outline.usual_filled,
            wanted_names=self._wanted_names(at),
            is_not_subheading=not is_subheading,
            distinct_names=min(distinct, outline.usual_filled),
            is_not_comment=not is_comment(row[0]),
            has_no_numbers=has_no_numbers,
            block_start=next(above for above in range(at, -1, -1) if self._starts_block(above)),
            place=at if lowest_wins else -at,
        )

    def _rank_above_text(self, at: int) -> _RankAboveText:
        row = self.outline.sample[at]
        is_alone = self._starts_block(at) and at + 1 < len(self.rows) and self._starts_block(at + 1)
        return _RankAboveText(
            is_wide_enough=self.outline.is_full(row),
            wanted_names=self._wanted_names(at),
            is_not_comment=not is_comment(row[0]),
            is_not_alone=not is_alone,
            names_every_column=_columns_named(row, self._distinct_names(at)) >= self.outline.usual_filled,
            place=-at,
        )

    def _starts_block(self, at: int) -> bool:
        """Whether a row is the first, or follows a blank one."""
        return at == 0 or bool(self.rows[at] - self.rows[at - 1] > 1)

    def _wanted_names(self, at: int) -> int:
        return len(self.wanted.intersection(map(loose, self.names(at)))) if self.wanted else 0

    def _distinct_names(self, at: int) -> int:
        names = self.names(at)
        sampled = {names[column] for column in self.outline.columns}
        return len([name for name in sampled if name and not name.endswith(KEY_ENDINGS)])


def _columns_named(row: SampledRow, distinct_names: int) -> int:
    """A first column of row labels needs no name."""
    return distinct_names if row[0] else distinct_names + 1


def _may_be_header(outline: Outline, row: SampledRow) -> bool:
    return not is_rule(row) and (not outline.numeric or any(row[at] for at in outline.numeric))


def _is_setting(row: SampledRow) -> bool:
    return row[0].endswith(KEY_ENDINGS)


def _data_start(outline: Outline) -> int:
    """The first data row that others follow; a lone one is a setting such as "Load, 5" above the table."""
    searched = outline.sample[:_SEARCHED_ROWS]
    for at, row in enumerate(searched):
        if outline.is_data(row) and not _is_setting(row) and not _header_follows(outline, at):
            return at
    return len(searched)


def _header_follows(outline: Outline, at: int) -> bool:
    """A row of words soon follows, and it is wider than this row or no header has been seen yet."""

    def is_words(row: SampledRow) -> bool:
        return outline.is_full(row) and all(kind_of(cell) is CellKind.WORD for cell in row if cell)

    width = count_filled(outline.sample[at])
    below = outline.sample[at + 1 : at + 1 + _WIDER_HEADER_WITHIN]
    if any(count_filled(row) > width and is_words(row) for row in below):
        return True
    return any(map(is_words, below[:_HEADER_WITHIN])) and not any(map(is_words, outline.sample[:at]))


def _names_by_number(outline: Outline, row: SampledRow) -> bool:
    """Whether a row that looks like data is a header of wavelengths, days or the like."""
    if outline.has_label(row):
        return False
    if outline.count(row, CellKind.WORD):
        return True
    cells = [row[at] for at in outline.numeric if kind_of(row[at]) is CellKind.NUMBER]
    try:
        values = [float(cell.replace(",", ".")) for cell in cells]
    except ValueError:  # names such as 2theta or 400 nm, unless the data are written that way too
        data_have_letters = any(_LETTER.search(outline.sample[-1][at]) for at in outline.numeric)
        return all(map(_LETTER.search, cells)) and not data_have_letters
    rises = all(a < b for a, b in pairwise(values))
    falls = all(a > b for a, b in pairwise(values))
    has_name = any(kind_of(cell) is CellKind.WORD and not cell[-1].isdigit() for cell in row)  # S1 is a sample
    return len(values) > 2 and (rises or falls) and has_name
