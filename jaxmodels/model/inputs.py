"""A model's input columns, and their coding as numbers."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from jaxmodels.arrays import SameArray
from jaxmodels.names import loose


@dataclass(frozen=True)
class Number:
    name: str
    unit: str = ""  # where its name does not give it
    whole: bool = False  # every training value was a whole number
    kind: Literal["number"] = "number"

    @property
    def terms(self) -> tuple[str, ...]:
        return (self.name,)

    def code(self, values: np.ndarray) -> np.ndarray:
        return np.asarray(values, float)[:, None]


@dataclass(frozen=True)
class Category:
    """One 0/1 column per level; two levels share one. A gap or an unknown label is NaN, later filled by the average."""

    name: str
    levels: tuple[str, ...]
    kind: Literal["category"] = "category"

    @property
    def coded_levels(self) -> tuple[str, ...]:
        return self.levels[1:] if len(self.levels) == 2 else self.levels

    @property
    def terms(self) -> tuple[str, ...]:
        return tuple(f"{self.name}={level}" for level in self.coded_levels)

    def positions(self, labels: np.ndarray) -> np.ndarray:
        """Each label's place among the levels, or -1. Case and spacing do not matter, nor how a code is written."""
        places = {loose(level): place for place, level in enumerate(self.levels)}
        codes = [_as_code(level) for level in self.levels]
        counts = Counter(codes)
        by_code = {code: place for place, code in enumerate(codes) if code and counts[code] == 1}
        found = {
            label: places.get(loose(label), by_code.get(_as_code(label), -1))
            for label in set(labels)
            if isinstance(label, str)
        }
        return np.array([found.get(label, -1) for label in labels], int)

    def code(self, labels: np.ndarray) -> np.ndarray:
        return self.code_positions(self.positions(labels))

    def code_positions(self, positions: SameArray) -> SameArray:
        xp = positions.__array_namespace__()
        coded = np.arange(len(self.levels))[-len(self.coded_levels) :]
        terms: SameArray = xp.where(positions[:, None] < 0, np.nan, positions[:, None] == coded)
        return terms


def _as_code(label: str) -> str:
    """A spreadsheet turns 007 into 7, and 1.5 into 1,5. Other labels give ""."""
    found = re.fullmatch(r"0*(\d+)(?:[.,](\d*?)0*)?", label)
    return f"{found[1]}.{found[2] or ''}" if found else ""


Input = Annotated[Number | Category, Field(discriminator="kind")]


def code(inputs: Sequence[Input], columns: Mapping[str, np.ndarray]) -> np.ndarray:
    """The (rows, terms) matrix that a model's chains take."""
    return np.hstack([column.code(columns[column.name]) for column in inputs])


def are_categories(inputs: Sequence[Input]) -> np.ndarray:
    """For each column of that matrix."""
    return np.array([isinstance(column, Category) for column in inputs for _ in column.terms])
