"""Numbers from the ways people write them: decimal commas, thousands, signs, exponents and units."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from jaxmodels.tables.grid import matches
from jaxmodels.tables.spellings import GROUP_SPACES, QUANTITY, TRUTH_VALUE

DecimalMark = Literal[".", ","]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

NO_TEXT = pa.scalar(None, pa.string())
_TRIAL_CELLS = 4  # tried first, so that a long column of another kind fails cheaply

_WITH_POINT = (
    r"(?:\d+|[1-9]\d{0,2}(?:,\d{3})+"
    r"|[1-9]\d?(?:,\d\d)+,\d{3})"  # as in India: 1,00,000
    r"(?:\.\d*)?|\.\d+"
)
_WITH_COMMA = r"(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d*)?|,\d+"


def plain_numbers(cells: pa.Array) -> Floats | None:
    """The values of a column that holds only finite numbers as programs write them, and empty cells."""
    trial = [cell for cell in cells[:_TRIAL_CELLS].to_pylist() if cell]
    try:
        pc.cast(pa.array(trial, "string"), pa.float64())
        is_empty = ~_is_filled(cells)
        values = _floats(pc.if_else(is_empty, NO_TEXT, cells) if is_empty.any() else cells)
    except pa.ArrowInvalid:
        return _truth_values(cells)
    return values if (np.isfinite(values) | is_empty).all() else None


def _truth_values(cells: pa.Array) -> Floats | None:
    """TRUE and FALSE are 1 and 0 in a text file, as they are in a data frame."""
    for tried in (cells[:_TRIAL_CELLS], cells):
        if not matches(tried, f"{TRUTH_VALUE}|").all():
            return None
    return np.where(matches(cells, ""), np.nan, matches(cells, "(?i:true)"))


def _floats(cells: pa.Array) -> Floats:
    return np.asarray(pc.cast(cells, pa.float64()), dtype=np.float64)


def _is_filled(cells: pa.Array) -> Flags:
    return np.asarray(pc.binary_length(cells)) > 0


@dataclass(frozen=True, eq=False)
class Quantities:
    """Each cell's value under either decimal mark (NaN where it has none), and its unit."""

    point: Floats
    comma: Floats
    units: pa.Array

    @classmethod
    def of(cls, cells: pa.Array) -> "Quantities":
        parts = pc.extract_regex(cells, f"^{QUANTITY}$")
        signs = _signs(parts)
        digits = pc.replace_substring_regex(_part(parts, "digits"), f"[{GROUP_SPACES}]", "")
        exponent = _plain_exponent(_part(parts, "exponent"))
        return cls(
            point=signs * _magnitudes(digits, exponent, _WITH_POINT, thousands=","),
            comma=signs * _magnitudes(digits, exponent, _WITH_COMMA, thousands="."),
            units=pc.binary_join_element_wise(_part(parts, "currency"), _part(parts, "unit"), ""),
        )

    @property
    def is_number(self) -> Flags:
        return ~(np.isnan(self.point) & np.isnan(self.comma))

    @property
    def is_ambiguous(self) -> Flags:
        return (self.point < self.comma) | (self.point > self.comma)  # false for NaN

    def marks(self, among: Flags) -> set[DecimalMark]:
        """The decimal marks that some cell cannot be read without."""
        needs: dict[DecimalMark, Flags] = {".": np.isnan(self.comma), ",": np.isnan(self.point)}
        return {mark for mark, needed in needs.items() if (needed & among).any()}

    def values(self, mark: DecimalMark) -> Floats:
        """With this mark wherever it fits, and elsewhere with the other."""
        preferred, other = (self.point, self.comma) if mark == "." else (self.comma, self.point)
        return np.where(np.isnan(preferred), other, preferred)


def _part(parts: pa.StructArray, name: str) -> pa.Array:
    return pc.struct_field(parts, name).fill_null("")


def _signs(parts: pa.StructArray) -> Floats:
    """1 or -1; NaN for two minus signs or half a pair of brackets. (3), 3-, $-3 and -3 are all negative."""
    is_opened = _is_filled(_part(parts, "open"))
    is_closed = _is_filled(_part(parts, "close"))
    minuses = np.count_nonzero(
        [
            is_opened,
            _is_filled(_part(parts, "minus")),
            _is_filled(_part(parts, "inner_sign")),
            matches(_part(parts, "sign"), "[^+]"),
        ],
        axis=0,
    )
    is_sound = (is_opened == is_closed) & (minuses <= 1)
    return np.where(is_sound, np.where(minuses > 0, -1.0, 1.0), np.nan)


def _plain_exponent(exponent: pa.Array) -> pa.Array:
    """From D-3, ×10^-3 or ·10⁻³ to e-3."""
    if not _is_filled(exponent).any():
        return exponent
    exponent = pc.replace_substring(pc.utf8_normalize(exponent, "NFKC"), "−", "-")
    return pc.replace_substring_regex(exponent, r"^(?:[eEdD]|.*?10\^?)", "e")


def _magnitudes(digits: pa.Array, exponent: pa.Array, style: str, thousands: str) -> Floats:
    """NaN where the digits are not in this style. Nobody marks thousands in front of an exponent."""
    has_thousands = np.asarray(pc.match_substring(digits, thousands))
    fits = matches(digits, style) & ~(has_thousands & _is_filled(exponent))
    plain = pc.replace_substring(pc.replace_substring(digits, thousands, ""), ",", ".")
    values = _floats(pc.if_else(fits, pc.binary_join_element_wise(plain, exponent, ""), NO_TEXT))
    return np.where(np.isinf(values), np.nan, values)
