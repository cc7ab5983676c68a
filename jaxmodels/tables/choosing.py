"""Which of a table's columns are inputs, and of what kind. Each one that is left out gets a note."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from jaxmodels.errors import InputError, listing
from jaxmodels.model.inputs import Category, Input, Number
from jaxmodels.names import loose
from jaxmodels.tables.quantities import days, in_unit, is_clock, is_dates
from jaxmodels.tables.results import results_among
from jaxmodels.tables.suspects import identifier_reason, is_conversion, is_set_independently
from jaxmodels.tables.table import Table
from jaxmodels.tables.times import DAYS

BLOCK = re.compile(r"(?i)(blocks?|blk)([ _]?(no\.?|number|id))?")
MOST_LEVELS = 2_000
MOST_CODED_CELLS = 200_000_000
MOSTLY = 0.5  # of a column's cells
SWEEPS_OPTION = "--inputs"


class Asked(NamedTuple):
    """Real names of columns."""

    inputs: Sequence[str]  # none: all that can be
    left_out: Collection[str]
    categorical: Collection[str]
    computed: Collection[str]  # worked out from a structure, so neither labels nor leaks
    option: str = SWEEPS_OPTION  # that names the inputs, for notes and refusals


class ChosenInputs(NamedTuple):
    inputs: tuple[Input, ...]
    columns: dict[str, np.ndarray]  # as read

    def without(self, names: Collection[str]) -> "ChosenInputs":
        inputs = tuple(column for column in self.inputs if column.name not in names)
        return ChosenInputs(inputs, {column.name: self.columns[column.name] for column in inputs})

    def numbers(self) -> dict[str, np.ndarray]:
        return {column.name: self.columns[column.name] for column in self.inputs if isinstance(column, Number)}


def choose_inputs(table: Table, asked: Asked, targets: Mapping[str, np.ndarray], notes: list[str]) -> ChosenInputs:
    if clash := [name for name in (*asked.inputs, *asked.categorical) if name in targets]:
        option = asked.option if clash[0] in asked.inputs else "--categorical"
        raise InputError(f"{clash[0]!r} is both a target and an input. Take it out of {option}.")
    names = [name for name in asked.inputs or map(str, table.frame) if name not in {*targets, *asked.left_out}]
    if not asked.inputs and (echoes := [name for name in names if _is_prediction(name, table)]):
        notes.append(f"Not used as inputs, because they are earlier predictions: {listing(echoes)}.")
        names = [name for name in names if name not in echoes]
    chosen = _usable(table, names, asked, notes)
    if not asked.inputs:
        written = chosen.without(asked.computed)
        chosen = chosen.without(_conversions(written.numbers(), targets, len(chosen.inputs), asked.option, notes))
        chosen = chosen.without(_results(table, chosen.without(asked.computed), targets, asked.option, notes))
    if (cells := len(table.lines) * sum(len(column.terms) for column in chosen.inputs)) > MOST_CODED_CELLS:
        raise InputError(
            f"{table.source} has {cells:,} cells once its categories are coded, and the limit is "
            f"{MOST_CODED_CELLS:,}. Use fewer rows, or --ignore the columns with most categories."
        )
    return chosen


def _usable(table: Table, names: Sequence[str], asked: Asked, notes: list[str]) -> ChosenInputs:
    inputs: list[Input] = []
    columns, constant = {}, []
    for name in names:
        is_label, is_computed = name in asked.categorical or is_block(table, name), name in asked.computed
        is_doubted = not (asked.inputs or is_label or is_computed)
        if is_doubted and is_dates(table, name):
            notes.append(
                f"{name!r} is not used as an input: it holds dates. "
                f"Name it in {asked.option} to use it as a time, or in --categorical as batches."
            )
            continue
        column, values = _as_category(table, name, notes) if is_label else describe(table, name, is_computed, notes)
        if (len(column.levels) if isinstance(column, Category) else len(pd.unique(values[~np.isnan(values)]))) < 2:
            constant.append(repr(name))
        elif is_doubted and (reason := identifier_reason(column, values, table)):
            option = "--smiles" if "smiles" in loose(name) and asked.option == SWEEPS_OPTION else asked.option
            notes.append(f"{name!r} is not used as an input: {reason}. Name it in {option} to use it.")
        elif isinstance(column, Category) and len(column.levels) > MOST_LEVELS:
            raise InputError(
                f"{table.source}: {name!r} has {len(column.levels):,} categories, and the limit is {MOST_LEVELS:,}. "
                "Merge the rare ones, or name it in --ignore."
            )
        else:
            inputs.append(column)
            columns[name] = values
    if constant:
        notes.append(f"Not used as inputs, because they never change: {listing(constant)}.")
    if not inputs:
        raise InputError(
            f"{table.source} has no usable input column. Add one that varies, or name it in {asked.option}."
        )
    return ChosenInputs(tuple(inputs), columns)


def _is_prediction(name: str, table: Table) -> bool:
    """As `predict` and `suggest` write them, beside the result that has since been filled in."""
    if "_p_" in name and name.rpartition("_p_")[0] in table.frame and table.frame[name].dtype == float:
        return bool(table.frame[name].dropna().between(0, 1).all())  # a class's probability
    stem, _, part = name.rpartition("_")
    return part in ("pred", "lo", "hi", "spread", "chance") and {stem, f"{stem}_pred"} <= set(table.frame)


def mostly_empty(table: Table, named: Collection[str], notes: list[str]) -> list[str]:
    """Columns such as remarks, which cannot be an experiment's factors unless they are `named`."""
    gap_shares = table.frame.isna().mean()
    found = [str(name) for name, share in gap_shares.items() if name not in named and MOSTLY < share < 1]
    if found:
        notes.append(f"Not used as factors, because they are mostly empty: {listing(map(repr, found))}.")
    return found


def is_block(table: Table, name: str) -> bool:
    """Whether a column names or numbers an experiment's blocks, as the length of a copolymer's block does not."""
    if not BLOCK.fullmatch(name):
        return False
    values = table.frame[name].dropna()
    return values.dtype != float or bool(set(values) <= set(range(values.nunique() + 1)))


def describe(table: Table, name: str, is_computed: bool, notes: list[str]) -> tuple[Input, np.ndarray]:
    if not is_computed and is_dates(table, name):
        values, unit = days(table, name), DAYS
    elif table.frame[name].dtype == np.float64:
        values, unit = table.frame[name].to_numpy(), table.units.get(name, "")
    elif is_clock(table, name, parts=3):
        values, unit = in_unit(table, name, "s"), "s"
    else:
        return _as_category(table, name, notes)
    return Number(name, unit, not np.nansum(values % 1)), values


def _as_category(table: Table, name: str, notes: list[str]) -> tuple[Input, np.ndarray]:
    labels = table.labels(name)
    spellings: dict[str, list[str]] = {}
    for label in pd.Series(labels).value_counts().index:
        spellings.setdefault(loose(label), []).append(label)
    if merged := [" = ".join(map(repr, same)) for same in spellings.values() if len(same) > 1]:
        notes.append(f"In {name!r}, these spellings count as one category: {listing(merged)}.")
    return Category(name, tuple(same[0] for _, same in sorted(spellings.items()))), labels


def _conversions(
    measured: dict[str, np.ndarray], targets: Mapping[str, np.ndarray], inputs: int, option: str, notes: list[str]
) -> list[str]:
    """The inputs that are a target in other units. If all are, the table is a calibration, and they stay."""
    found = {name: target for name, x in measured.items() for target, y in targets.items() if is_conversion(x, y)}
    if len(set(found.values())) < len(targets) and len(targets) > 1:  # the other targets may need it
        found = {name: target for name, target in found.items() if not is_set_independently(name, measured)}
    if len(found) == inputs:
        return []
    notes += [
        f"{name!r} is not used as an input: it restates {target!r} in other units. Name it in {option} to use it."
        for name, target in found.items()
    ]
    return list(found)


def _results(
    table: Table, chosen: ChosenInputs, targets: Mapping[str, np.ndarray], option: str, notes: list[str]
) -> list[str]:
    found = results_among(table, chosen.inputs, chosen.columns, targets)
    by_reason = defaultdict(list)
    for name, reason in found.items():
        by_reason[reason].append(repr(name))
    notes += [
        f"Not used as inputs, because they look like {reason}: {listing(names)}. {option} overrules that."
        for reason, names in by_reason.items()
    ]
    return list(found)
