"""What is said of a cone test apart from its readings: in lines of settings, a JSON file, or the file's name."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from jaxmodels.errors import InputError
from jaxmodels.fire.cone_curve import OVERFLOW, UNDERFLOW, ConeTest
from jaxmodels.tables.delimited import split_text
from jaxmodels.tables.files import read_text
from jaxmodels.tables.numerals import Quantities
from jaxmodels.tables.sheets import Lines
from jaxmodels.units import convert, is_unit, split_heading

SETTINGS_LINES = 300
FLUX_IN_A_NAME = re.compile(r"(?i)(?:HRRPUA_|HF)(\d{1,3})(?!\d)|(?<![\d.p])(\d{1,3}) ?_?kW")
LARGEST_AREA_M2 = 0.1  # a larger one without a unit is in cm²


@dataclass(frozen=True)
class Conditions:
    entries: tuple[tuple[str, str], ...]  # names, with any unit, and values

    @classmethod
    def in_lines(cls, lines: Lines, source: str) -> "Conditions":
        """From a name and its value in the first two cells, or on either side of a colon."""
        head = [line for line in lines[:SETTINGS_LINES] if re.match(r'[\s"#]*[^\W\d]', line)]
        entries = [
            (found[1], found[2]) for line in head if (found := re.match(r'[\s"#]*([^:=,;\t]+)[:=][\s,;"]*(.*)', line))
        ]
        entries = [(name.strip(), re.sub(r"[\s;,\"]+$", "", value)) for name, value in entries]
        grid = split_text("\n".join(head) + "\n", source) if head else None
        for row in map(grid.row, range(len(grid.lines))) if grid and len(grid.columns) > 1 else ():
            name, value, unit, *_ = [*row, ""]
            entries.append((name, f"{value} {unit}" if is_unit(unit) else value))
        return cls(tuple(entries))

    def with_json_beside(self, path: Path) -> "Conditions":
        """NIST keeps a test's conditions in a JSON file of the same name."""
        beside = path.with_suffix(".json")
        if not beside.is_file():
            return self
        try:
            entries = [(name, str(value)) for name, value in json.loads(read_text(beside)).items() if value is not None]
        except (ValueError, AttributeError):
            raise InputError(f"{beside.name} is not a JSON object of names and values. Copy it again.") from None
        return Conditions((*self.entries, *entries))

    def text(self, pattern: str) -> str | None:
        return next((value for _, value in self._called(pattern) if value), None)

    def number(self, pattern: str, unit: str = "") -> float | None:
        """In `unit`, which it is taken to have if it gives none. Instruments write 0 for what was not measured."""
        for own_unit, value in self._called(pattern):
            quantity = Quantities.of(pa.array([value]))
            amount, own_unit = quantity.values("."), quantity.units[0].as_py() or own_unit
            converted = convert(amount, own_unit, unit) if own_unit and unit else amount
            if converted is not None and UNDERFLOW < converted[0] < OVERFLOW:
                return float(converted[0])
        return None

    def _called(self, pattern: str) -> Iterable[tuple[str, str]]:
        """The unit and the value of each entry whose name matches."""
        for heading, value in self.entries:
            name, unit = split_heading(heading)
            if re.fullmatch(pattern, name.replace("_", " "), re.IGNORECASE):
                yield unit, value

    def as_test(self, file: str) -> ConeTest:
        """With all but the figures of its curve."""
        in_name = FLUX_IN_A_NAME.search(file)
        area = self.number(r"(surf(ace)?|exposed|specimen|sample) ?area|area", "m2")
        comment = re.search(r"x *[\d.]+ *x *(\d+\.?\d*) *mm", self.text("pre test cmt") or "")  # 100 x 100 x 3.2 mm
        test = ConeTest(
            file,
            heat_flux_kW_m2=self.number(r"((external|incident|radiant) )?(heat )?flux|irradiance", "kW/m2")
            or (float(in_name[1] or in_name[2]) if in_name else None),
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
