"""What is said of a cone test apart from its readings: in lines of settings, a JSON file, or the file's name."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pyarrow as pa

from jaxmodels.errors import InputError
from jaxmodels.fire.cone_curve import OVERFLOW, UNDERFLOW, ConeTest
from jaxmodels.tables.delimited import split_text
from jaxmodels.tables.files import read_text
from jaxmodels.tables.numerals import Quantities
from jaxmodels.tables.sheets import Lines
from jaxmodels.tables.spellings import NUMBER_LIKE
from jaxmodels.tables.times import clock_seconds
from jaxmodels.units import convert, is_unit, split_heading

SETTINGS_LINES = 300
FLUX = r"((external|incident|radiant) )?(heat )?flux|irradiance"
FLUX_IN_A_NAME = re.compile(r"(?i)(?:HRRPUA_|HF)(\d{1,3})(?!\d)|(?<![\d.p])(\d{1,3}) ?_?kW")
LARGEST_AREA_M2 = 0.1  # a larger one without a unit is in cm²


class Entry(NamedTuple):
    heading: str  # a name, with any unit
    values: tuple[str, ...]  # one, or one for each test


@dataclass(frozen=True)
class Conditions:
    entries: tuple[Entry, ...]

    @classmethod
    def in_lines(cls, lines: Lines, source: str) -> "Conditions":
        """From names with values to their right or under them, or after a colon."""
        head = lines[:SETTINGS_LINES]
        is_named = [bool(re.match(r'[\s"#]*[^\W\d]', line)) for line in head]
        after_colons = (
            re.match(r'[\s"#]*([^:=,;\t]+)[:=][\s,;"]*(.*?)[\s;,"]*$', line) for line in compress(head, is_named)
        )
        entries = [Entry(found[1].strip(), (found[2],)) for found in after_colons if found]
        if not any(is_named):
            return cls(tuple(entries))
        grid = split_text("\n".join(head) + "\n", source)
        rows = [grid.row(at) for at in range(len(grid.lines))]
        in_rows = [entry for row in rows for entry in _along(row)]
        in_columns = [
            entry
            for above, row, below in zip(rows, rows[1:], rows[2:], strict=False)
            for entry in _under(above, row, below)
        ]
        return cls((*in_rows, *entries, *in_columns))

    def of_test(self, place: int, tests: int) -> "Conditions":
        """Values that are neither for all of several tests nor for each are left out."""
        if tests == 1:
            return self
        return Conditions(
            tuple(
                Entry(name, values[place:] if len(values) > 1 else values)
                for name, values in self.entries
                if len(values) in (1, tests)
            )
        )

    def with_json_beside(self, path: Path) -> "Conditions":
        """NIST keeps a test's conditions in a JSON file of the same name."""
        beside = path.with_suffix(".json")
        if not beside.is_file():
            return self
        try:
            entries = [
                Entry(name, (str(value),)) for name, value in json.loads(read_text(beside)).items() if value is not None
            ]
        except (ValueError, AttributeError):
            raise InputError(f"{beside.name} is not a JSON object of names and values. Copy it again.") from None
        return Conditions((*self.entries, *entries))

    def text(self, pattern: str) -> str | None:
        return next((value for _, value in self._called(pattern) if value), None)

    def number(self, pattern: str, unit: str = "") -> float | None:
        """In `unit`, which it is taken to have if it gives none. Instruments write 0 for what was not measured."""
        for own_unit, value in self._called(pattern):
            if (
                unit == "s"
                and (seconds := clock_seconds(pd.Series([value], dtype="str"), "mm:ss")) is not None
                and seconds[0] > 0
            ):
                return float(seconds[0])
            quantity = Quantities.of(pa.array([value]))
            amount, own_unit = quantity.values("."), quantity.units[0].as_py() or own_unit
            converted = convert(amount, own_unit, unit) if own_unit and unit else amount
            if converted is not None and UNDERFLOW < converted[0] < OVERFLOW:
                return float(converted[0])
        return None

    def _called(self, pattern: str) -> Iterable[tuple[str, str]]:
        """The unit and the value of each entry whose name matches."""
        for heading, (value, *_) in self.entries:
            name, unit = split_heading(heading)
            if re.fullmatch(pattern, name.replace("_", " "), re.IGNORECASE):
                yield unit, value

    def as_test(self, file: str, names: Iterable[str] = ()) -> ConeTest:
        """With all but the figures of its curve. The flux may be in other `names`, such as its sheet's."""
        in_name = next(filter(None, map(FLUX_IN_A_NAME.search, (*names, file))), None)
        area = self.number(r"(surf(ace)?|exposed|specimen|sample) ?area|area", "m2")
        comment = re.search(r"x *[\d.]+ *x *(\d+\.?\d*) *mm", self.text("pre test cmt") or "")  # 100 x 100 x 3.2 mm
        test = ConeTest(
            file,
            heat_flux_kW_m2=self.number(FLUX, "kW/m2") or (float(in_name[1] or in_name[2]) if in_name else None),
            tti_s=self.number(r"time to (sustained )?ign(ition)?|ignition time|t ?ign?(ition)?|tti", "s"),
            test_id=self.text(r"test ?(ident|name|id)"),
            material=self.text(r"material( name(/id)?)?"),
            thickness_mm=self.number(r"((specimen|sample) )?thickness", "mm")
            or (float(comment[1]) if comment else None),
            mass_g=self.number(r"(specimen|sample|initial) mass", "g"),
            area_m2=area / 1e4 if area and area > LARGEST_AREA_M2 else area,
        )
        return test.flagged("vertical", (self.text("orientation") or "").casefold().startswith("v"))

    @property
    def is_scrubbed(self) -> bool:
        """Whether it says that CO₂ was taken out of the gas before the oxygen analyser."""
        return (self.text(r"non-? ?scrubbed\??") or "").casefold() in ("no", "false")


def _along(row: list[str]) -> list[Entry]:
    """The first cell names the next, and any word the numbers after it. A name may recur, once for each test."""
    values: dict[str, list[str]] = {}
    name = ""
    for place, cell in enumerate(row):
        if cell and is_unit(cell) and values.get(name):
            values[name][-1] += f" {cell}"
        elif name and cell and (place == 1 or NUMBER_LIKE.fullmatch(cell)):
            values.setdefault(name, []).append(cell)
        elif cell and not NUMBER_LIKE.fullmatch(cell):
            name = cell.rstrip(" :=")
    return [Entry(name, tuple(found)) for name, found in values.items()]


def _under(names: list[str], row: list[str], below: list[str]) -> list[Entry]:
    """Names over a single row of numbers."""
    is_alone = not any(map(NUMBER_LIKE.fullmatch, names + below))
    return [
        Entry(name, (cell,))
        for name, cell in zip(names, row, strict=True)
        if is_alone and name and NUMBER_LIKE.fullmatch(cell)
    ]
