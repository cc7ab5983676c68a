"""What every reader returns, and the reading of rows of numbers that the vendors' layouts share."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from jaxmodels.errors import InputError
from jaxmodels.tga.curve import Floats

_DATA_ROW = re.compile(r"[\s;,]*[-+]?[.,]?\d[\d.,]*(?:[eE][-+]?\d+)?(?:[\s;]|,|$)")
_GAP = re.compile(r"-*|n/?a|#n/a|\*+", re.IGNORECASE)
_QUOTED_CHARACTERS = 30


class Channel(NamedTuple):
    name: str
    unit: str
    values: Floats  # NaN for gaps

    @property
    def label(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit else self.name


@dataclass(frozen=True)
class Export:
    channels: Sequence[Channel]
    notes: tuple[str, ...] = ()
    may_be_side_by_side: bool = False  # whether its columns may be of several samples


def damaged(place: str, fault: str) -> InputError:
    return InputError(f"{place} is damaged: {fault}. Export it again from the instrument's software.")


def find_line(lines: Sequence[str], pattern: str, start: int = 0) -> int | None:
    """The first line from `start` on that begins with the pattern, in any case."""
    begins = re.compile(pattern, re.IGNORECASE).match
    return next((at for at in range(start, len(lines)) if begins(lines[at])), None)


def is_data(line: str) -> bool:
    return bool(_DATA_ROW.match(line))


def separator_of(line: str) -> str | None:
    """None stands for spaces, as in `str.split`."""
    return next((mark for mark in "\t;" if mark in line.strip()), None)


def split(line: str, separator: str | None) -> list[str]:
    return [cell.strip() for cell in line.split(separator)]


def read_channels(
    lines: Sequence[str], among: Iterable[int], headings: Sequence[tuple[str, str]], separator: str | None, source: str
) -> list[Channel]:
    """A channel for each name and unit in `headings`, from those of the lines `among` that hold readings."""
    width = len(headings)
    rows = [_row(lines, at, width, separator, source) for at in among if _is_readings(lines[at], width, separator)]
    if not rows:
        raise damaged(source, "it has a header but no rows of numbers")
    return [Channel(name, unit, values) for (name, unit), values in zip(headings, np.array(rows).T, strict=True)]


def _is_readings(line: str, width: int, separator: str | None) -> bool:
    """Also if only its first cell is spoilt, so that such a row is never passed over in silence."""
    if is_data(line):
        return True
    cells = split(line.strip(), separator)
    return len(cells) == width > 2 and all(map(is_data, cells[1:]))


def _row(lines: Sequence[str], at: int, width: int, separator: str | None, source: str) -> list[float]:
    cells = split(lines[at], separator)
    if any(cells[width:]):
        raise damaged(source, f"line {at + 1} has {len(cells)} values under {width} column names")
    missing = width - len(cells)
    # With spaces there is no telling which value is missing, and the last line may have been cut inside a number.
    if missing > 0 and (separator is None or at == len(lines) - 1):
        return [math.nan] * width
    return [_number(cell, at + 1, source) for cell in cells[:width]] + [math.nan] * missing


def _number(cell: str, line: int, source: str) -> float:
    try:
        return float(cell.replace(",", "."))  # instruments never group thousands
    except ValueError:
        if _GAP.fullmatch(cell):
            return math.nan
        raise damaged(source, f"{cell[:_QUOTED_CHARACTERS]!r} on line {line} is not a number") from None
