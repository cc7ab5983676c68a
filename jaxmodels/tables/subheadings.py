"""The rows above and under a header's names: groups, further names and units."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from jaxmodels.tables.spellings import DASHES, REPLICATE, SUMMARY, is_unit_cell
from jaxmodels.units import is_unit, sure_heading


class Headings(NamedTuple):
    """Each list has an entry for every column, which may be empty."""

    groups: list[str]
    names: list[str]
    units: list[str]

    def with_row_under(self, cells: Sequence[str], is_units: bool) -> "Headings":
        """Words under a name that is blank or repeated are names. Others may be units that we do not know."""
        counts = Counter(self.names)
        is_name = [
            bool(cell) and (not is_unit_cell(cell) or (cell == "min" and not name))  # as in mean, min, max
            for cell, name in zip(cells, self.names, strict=True)
        ]
        if not any(says and (not name or counts[name] > 1) for says, name in zip(is_name, self.names, strict=True)):
            return self._replace(units=list(map(_as_unit, cells))) if is_units or not any(self.units) else self
        groups = spread_rightwards(self.names)
        return Headings(
            groups=[group if says else "" for says, group in zip(is_name, groups, strict=True)],
            names=[
                cell if says else name or (group if cell else "")
                for says, cell, name, group in zip(is_name, cells, self.names, groups, strict=True)
            ],
            units=[
                unit or ("" if says else _as_unit(cell))
                for says, cell, unit in zip(is_name, cells, self.units, strict=True)
            ],
        )

    def with_units_apart(self, above: list[str]) -> "Headings":
        """Where the row that was taken for the names has some columns' units, whose names are in the row above."""
        has_units = any(
            own and len(name) > 1 and name != "pH" and is_unit(name)
            for own, name in zip(above, self.names, strict=True)
        )
        both = Headings([""] * len(above), above, self.units).with_row_under(self.names, is_units=False)
        return both if has_units and any(both.groups) else self

    def numbers_replicates(self, cells: Sequence[str]) -> bool:
        """Whether a row has only 1, 2, 3 and the like, which start under a name and go on under blanks."""
        counted = [(name, cell) for name, cell in zip(self.names, cells, strict=True) if re.search(r"\d", cell)]
        expected = accumulate((bool(name) for name, _ in counted), lambda last, starts: 1 if starts else last + 1)
        has_blanks = any(not name for name, _ in counted)
        return has_blanks and [cell for _, cell in counted] == [str(int(number)) for number in expected]

    def own_or_groups_units(self) -> list[str]:
        """Weight (%) over two samples gives both their unit."""
        named = zip(self.units, self.short_names(), self.groups, strict=True)
        return [unit or ("" if sure_heading(name).unit else sure_heading(group).unit) for unit, name, group in named]

    def full_names(self) -> list[str]:
        """With their groups in front, as in Tensile Mean."""
        pairs = zip(self.groups, self.names, strict=True)
        return [f"{group} {name}" if group and name and group != name else name for group, name in pairs]

    def short_names(self) -> list[str]:
        """With its group only where a name needs one: it recurs in another group, or is a word such as Mean."""
        groups_with = Counter(name for _, name in set(zip(self.groups, self.names, strict=True)))
        return [
            full if groups_with[name] > 1 or re.fullmatch(f"(?:{SUMMARY}|{REPLICATE})(?: ?[(\\[].*)?", name) else name
            for full, name in zip(self.full_names(), self.names, strict=True)
        ]


def spread_rightwards(cells: Sequence[str]) -> list[str]:
    """A group's name is written once, over its first column."""
    spread: list[str] = []
    for cell in cells:
        spread.append(cell or (spread[-1] if spread else ""))
    return spread


def _as_unit(cell: str) -> str:
    return re.sub(r"^[\[(](.*)[\])]$", r"\1", cell) if cell.strip(DASHES + "[]()") else ""
