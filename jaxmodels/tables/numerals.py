"""Numbers from the ways people write them: decimal commas, thousands, signs, exponents and units."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from jaxmodels.tables.grid import matches
from jaxmodels.tables.spellings import GROUP_SPACES, QUANTITY, TRUTH_VALUE

Decimal = Literal[".", ","]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

NO_TEXT = pa.scalar(None, pa.string())


def plain_numbers(cells: pa.Array) -> Floats | None:
    """The values of a column that holds only finite numbers as programs write them, and empty cells."""
    try:
        pc.cast(pa.array([cell for cell in cells[:4].to_pylist() if cell], "string"), pa.float64())  # fails cheaply
        empty = np.asarray(pc.binary_length(cells)) == 0
        values = _floats(pc.if_else(empty, NO_TEXT, cells) if empty.any() else cells)
    except pa.ArrowInvalid:
        return _truth_values(cells)
    return values if (np.isfinite(values) | empty).all() else None


def _truth_values(cells: pa.Array) -> Floats | None:
    """TRUE and FALSE are 1 and 0 in a text file, as they are in a data frame."""
    if not all(matches(part, f"{TRUTH_VALUE}|").all() for part in (cells[:4], cells)):
        return None
    return np.where(matches(cells, ""), np.nan, matches(cells, "(?i:true)"))


def _floats(cells: pa.Array) -> Floats:
    return np.asarray(pc.cast(cells, pa.float64()), dtype=np.float64)


@dataclass(frozen=True, eq=False)
class Readings:
    """Each cell's value under either decimal mark (NaN where it has none), and its unit."""

    point: Floats
    comma: Floats
    units: pa.Array

    @classmethod
    def of(cls, cells: pa.Array) -> "Readings":
        parts = pc.extract_regex(cells, f"^{QUANTITY}$")

        def part(name: str) -> pa.Array:
            return pc.struct_field(parts, name).fill_null("")

        def has(name: str) -> Flags:
            return np.asarray(pc.binary_length(part(name))) > 0

        signs = has("open").astype(int) + has("minus") + has("inner_sign") + matches(part("sign"), "[^+]")
        sound = (has("open") == has("close")) & (signs <= 1)
        digits = pc.replace_substring_regex(part("digits"), f"[{GROUP_SPACES}]", "")
        exponent = part("exponent")
        if has("exponent").any():
            exponent = pc.replace_substring(pc.utf8_normalize(exponent, "NFKC"), "−", "-")
            exponent = pc.replace_substring_regex(exponent, r"^(?:[eEdD]|.*?10\^?)", "e")

        def read(mark: str, group: str) -> Floats:
            whole = rf"\d+|[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+" + (r"|[1-9]\d?(?:,\d\d)+,\d{3}" if group == "," else "")
            fits = sound & matches(digits, rf"(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+")
            fits &= ~(has("exponent") & np.asarray(pc.match_substring(digits, group)))
            plain = pc.replace_substring(pc.replace_substring(digits, group, ""), ",", ".")
            values = _floats(pc.if_else(fits, pc.binary_join_element_wise(plain, exponent, ""), NO_TEXT))
            return np.where(np.isinf(values), np.nan, np.where(signs, -values, values))

        return cls(read(".", ","), read(",", "."), pc.binary_join_element_wise(part("currency"), part("unit"), ""))

    @property
    def is_number(self) -> Flags:
        return ~(np.isnan(self.point) & np.isnan(self.comma))

    @property
    def is_ambiguous(self) -> Flags:
        return (self.point < self.comma) | (self.point > self.comma)  # false for NaN

    def marks(self, among: Flags) -> set[Decimal]:
        """The decimal marks that some cell cannot be read without."""
        needs: dict[Decimal, Flags] = {".": np.isnan(self.comma), ",": np.isnan(self.point)}
        return {mark for mark, needed in needs.items() if (needed & among).any()}

    def values(self, mark: Decimal) -> Floats:
        first, second = (self.point, self.comma) if mark == "." else (self.comma, self.point)
        return np.where(np.isnan(first), second, first)
