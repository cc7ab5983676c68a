"""Columns that are results like the target, and so cannot be known before it: its replicates, and other responses."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from jaxmodels.model.inputs import Input, Number, are_categories, code
from jaxmodels.names import loose
from jaxmodels.tables.designs import is_small_design
from jaxmodels.tables.spellings import REPLICATE, SCATTER, SUMMARY
from jaxmodels.tables.table import Table
from jaxmodels.units import sure_heading

_PART = f"{SUMMARY}|{REPLICATE}"
_STEM_AND_PART = (
    re.compile(rf"(?P<stem>)(?P<part>{_PART})"),
    re.compile(rf"(?P<stem>.+?)(?:[ _.,-]+\(?|\(|(?=\d))(?P<part>{_PART})\)?"),
    re.compile(rf"(?P<part>{SUMMARY})[ _.-]+(?P<stem>.+)"),
)
_OUTCOME = re.compile(
    r"(?i)(?<![a-z])(strength|modulus|elongation|hardness|toughness|tensile|flexural|impact|slump|yield|conversion"
    r"|selectivity|purity|recovery|roughness|shrinkage|loi|phrr|thr|tti|response|result|outcome|y\d)(?![a-z])"
)
_OF_AN_INGREDIENT = re.compile(r"(?i)neat|plain|before|initial|matrix|resin|fib(re|er)|filler|ionic|field")
_ALIKE_CORRELATION = 0.5
_ALIKE_LEVEL = 0.5  # standard deviations between two replicates' means
_ROUNDING_OF_A_MEAN = 0.05  # of the scatter between replicates, and between rows
_MEASURED_SHARE = 0.3  # of the target's distinct values. A column with fewer was set, not measured
# The share of a column's variance that the inputs before it predict. With more, it was calculated from them.
_EXPLAINED = (0.15, 0.9999)
_MOST_ROWS, _MOST_TERMS, _MOST_REPLICATES = 2_000, 100, 12


class Named(NamedTuple):
    stem: str  # loosely spelled
    part: str  # such as 2, mean or SD; "" for none


def results_among(
    table: Table, inputs: Sequence[Input], columns: Mapping[str, np.ndarray], targets: Mapping[str, np.ndarray]
) -> dict[str, str]:
    """The inputs to leave out, each with the reason. `inputs` are in the order of the table."""
    numbers = {column.name: columns[column.name] for column in inputs if isinstance(column, Number)}
    names = [name for name in map(str, table.frame) if name in columns or name in targets]
    found: dict[str, str] = {}
    for target, y in targets.items():
        reason = f"further figures for the measurement {target!r}"
        found |= dict.fromkeys(_companions(target, y, numbers, names), reason)
    rest = [column for column in inputs if column.name not in found]
    sheet = _Sheet(table, rest, columns, targets, [name for name in names if name not in found], bool(found))
    found |= dict.fromkeys(sheet.other_responses(), "other results, not known until the target is")
    return found if len(found) < len(inputs) else {}


def _named(heading: str) -> Named:
    name = sure_heading(heading).name
    found = next(filter(None, (pattern.fullmatch(name) for pattern in _STEM_AND_PART)), None)
    return Named(loose(sure_heading(found["stem"]).name), found["part"]) if found else Named(loose(name), "")


def _companions(target: str, y: np.ndarray, numbers: Mapping[str, np.ndarray], names: list[str]) -> list[str]:
    """Its replicates, their mean and their scatter: named after it, or beside it under a bare name such as SD."""
    own = _named(target)
    is_kin = [name == target or (name in numbers and _named(name).stem in (own.stem, "")) for name in names]
    beside = _unbroken_around(names.index(target), is_kin)
    kin = [name for name in numbers if (own.stem and _named(name).stem == own.stem) or names.index(name) in beside]
    kin = [name for name in kin if _named(name).part or own.part]
    before = [name for name in names[: names.index(target)] if name in numbers]
    averaged = _averaged(y, [name for name in before if not _is_scatter(name)], numbers, is_mean=bool(own.part))
    return [name for name in numbers if name in averaged or (name in kin and _belongs(name, numbers[name], y))]


def _is_scatter(name: str) -> bool:
    return bool(re.fullmatch(SCATTER, _named(name).part))


def _belongs(name: str, values: np.ndarray, y: np.ndarray) -> bool:
    """A numbered column may also be another thing, such as the strength after 7 days beside that after 28."""
    if _is_scatter(name):
        return True
    is_level = abs(np.nanmean(values) - np.nanmean(y)) < _ALIKE_LEVEL * np.nanstd(y)
    is_summary = bool(re.fullmatch(SUMMARY, _named(name).part))
    return bool((is_level or is_summary) and _correlation(values, y) > _ALIKE_CORRELATION)


def _averaged(y: np.ndarray, before: list[str], numbers: Mapping[str, np.ndarray], is_mean: bool) -> list[str]:
    """The last columns before the target, whatever their names, if it is their mean."""
    for count in range(2, min(len(before), _MOST_REPLICATES) + 1):
        replicates = pd.DataFrame({name: numbers[name][:_MOST_ROWS] for name in before[-count:]})
        miss = (replicates.mean(axis="columns") - y[:_MOST_ROWS]).abs().median()
        if miss < _ROUNDING_OF_A_MEAN * min(replicates.std(axis="columns").mean(), np.nanstd(y)):
            are_alike = _correlation(numbers[before[-1]], numbers[before[-2]]) > _ALIKE_CORRELATION
            return before[-count:] if is_mean or are_alike else []
    return []


class _Sheet(NamedTuple):
    """Sheets have what was set at the left, and what came of it at the right."""

    table: Table
    inputs: Sequence[Input]
    columns: Mapping[str, np.ndarray]
    targets: Mapping[str, np.ndarray]
    names: list[str]  # of the inputs and the targets, in order
    has_replicates: bool  # whether a target has

    def other_responses(self) -> list[str]:
        first_target = min(map(self.names.index, self.targets))
        block = _unbroken_around(first_target, [self._is_measured(name) for name in self.names])
        found: list[str] = []
        for place in block:
            name = self.names[place]
            settings = [column for column in self.inputs if self.names.index(column.name) < min(place, first_target)]
            settings = [column for column in settings if column.name not in found]
            if name in self.targets or not settings or _OF_AN_INGREDIENT.search(name):
                continue
            is_known_kind = self._sounds_like_a_result(name)
            is_part_of_one = bool(found) and _named(name).part and _named(name).stem == _named(found[-1]).stem
            is_sure = is_part_of_one or (is_known_kind and place > first_target)
            is_in_last_block = place > first_target and block.stop == len(self.names) and len(settings) > 1
            is_suspect = is_known_kind or is_in_last_block or found or self._is_design(settings)
            if is_sure or (is_suspect and self._is_explained(name, settings)):
                found.append(name)
        places = [first_target, *map(self.names.index, found)]
        return [name for name in self.names[min(places) : max(places) + 1] if name not in self.targets]

    def _is_measured(self, name: str) -> bool:
        if name in self.targets:
            return True
        fewest = _MEASURED_SHARE * min(map(_distinct_values, self.targets.values()))
        values = self.columns[name]
        return values.dtype == float and len(pd.unique(values[:_MOST_ROWS])) > max(fewest, 2)

    def _sounds_like_a_result(self, name: str) -> bool:
        """By a word in its name or its group's, or by having a scatter beside it as the target has."""
        stem = _named(name).stem
        has_scatter = self.has_replicates and any(_named(each).stem == stem for each in self.names if _is_scatter(each))
        return has_scatter or bool(_OUTCOME.search(self.table.full_names.get(name, name)))

    def _coded(self, settings: Sequence[Input]) -> np.ndarray:
        return code(settings, {column.name: self.columns[column.name][:_MOST_ROWS] for column in settings})

    def _is_design(self, settings: Sequence[Input]) -> bool:
        return is_small_design(self._coded(settings), are_categories(settings))

    def _is_explained(self, name: str, settings: Sequence[Input]) -> bool:
        """By a plane through the settings, or one with their squares, on rows left out one at a time."""
        if sum(len(column.terms) for column in settings) > _MOST_TERMS:
            return False
        x, values = self._coded(settings), self.columns[name][:_MOST_ROWS]
        complete = ~np.isnan(x).any(axis=1) & ~np.isnan(values)
        x, values = x[complete], values[complete]
        if len(values) <= x.shape[1] + 2 or not np.ptp(values):
            return False
        z = (x - x.mean(axis=0)) / np.where(np.ptp(x, axis=0), x.std(axis=0), 1)
        explained = max(_predicted_r2(terms, values) for terms in (z, np.hstack([z, z**2])))
        return bool(_EXPLAINED[0] < explained < _EXPLAINED[1])


def _distinct_values(y: np.ndarray) -> int:
    """That a measurement like this target has. A class has few, and says nothing of that."""
    count = len(pd.unique(y[:_MOST_ROWS]))
    return len(y[:_MOST_ROWS]) if np.isin(y[~np.isnan(y)], np.arange(count)).all() else count


def _predicted_r2(terms: np.ndarray, values: np.ndarray) -> float:
    design = np.column_stack([np.ones(len(values)), terms])
    inverse = np.linalg.pinv(design)
    leverage = np.minimum(np.einsum("ij,ji->i", design, inverse), 1 - 1e-9)
    return float(1 - np.mean(((values - design @ (inverse @ values)) / (1 - leverage)) ** 2) / values.var())


def _correlation(a: np.ndarray, b: np.ndarray) -> float:
    with np.errstate(invalid="ignore"):
        return float(pd.Series(a[:_MOST_ROWS]).corr(pd.Series(b[:_MOST_ROWS])))


def _unbroken_around(place: int, flags: Sequence[bool]) -> range:
    start = next((at for at in range(place, 0, -1) if not flags[at - 1]), 0)
    return range(start, next((at for at in range(place, len(flags)) if not flags[at]), len(flags)))
