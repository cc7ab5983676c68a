"""From a table and the user's choice of columns to the arrays that learners take."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd

from jaxmodels.errors import InputError, listing
from jaxmodels.model.inputs import Category, Input, Number, code
from jaxmodels.names import loose
from jaxmodels.tables.designs import is_small_design
from jaxmodels.tables.folds import Part, read_parts
from jaxmodels.tables.grid import at_lines
from jaxmodels.tables.groups import group_rows
from jaxmodels.tables.series import grouping_advice
from jaxmodels.tables.suspects import (
    identifier_notes,
    identifier_reason,
    is_conversion,
    is_set_independently,
    restatement_caveats,
)
from jaxmodels.tables.table import Table

FEWEST_ROWS = 8
MOST_LEVELS = 2_000
MOST_CODED_CELLS = 200_000_000
RUN_NUMBER = re.compile(r"^(run|order|sequence|seq|trial|exp|test|sample|specimen)", re.IGNORECASE)


class Roles(Protocol):
    """Which columns and rows do what."""

    @property
    def target(self) -> Sequence[str]: ...
    @property
    def inputs(self) -> Sequence[str]: ...
    @property
    def ignore(self) -> Sequence[str]: ...
    @property
    def group(self) -> Sequence[str]: ...
    @property
    def split_column(self) -> str | None: ...
    @property
    def drop_rows(self) -> Sequence[int]: ...
    @property
    def log_target(self) -> bool: ...


class RunOrder(NamedTuple):
    """The order in which the rows were measured, as far as the table says."""

    column: str | None  # that numbers them; None for the order of the file
    positions: np.ndarray


@dataclass(frozen=True, eq=False, kw_only=True)
class Dataset:
    source: str
    inputs: tuple[Input, ...]
    columns: dict[str, np.ndarray]  # the inputs as read
    x: np.ndarray  # (rows, terms), NaN for gaps
    targets: dict[str, np.ndarray]  # NaN for gaps
    units: dict[str, str]
    lines: np.ndarray
    groups: np.ndarray  # rows with the same number share a fold
    together: str  # those rows, in words
    parts: np.ndarray | None  # each row's `Part`, when the user has made the split
    is_design: bool
    order: RunOrder
    notes: tuple[str, ...]
    caveats: dict[str, list[str]]  # for each target, what changes the meaning of its score

    @property
    def is_category(self) -> np.ndarray:
        """For each column of `x`."""
        return _is_category(self.inputs)


def resolve_columns(table: Table, typed: Sequence[str]) -> list[str]:
    """Real column names for a list that was split at commas, some of which may have been inside a name."""
    known = {loose(str(name)) for name in table.frame.columns}
    names, start = [], 0
    while start < len(typed):
        ends = range(min(len(typed), start + 8), start, -1)
        end = next((end for end in ends if loose(",".join(typed[start:end])) in known), start + 1)
        names.append(table.column(",".join(typed[start:end])))
        start = end
    return list(dict.fromkeys(names))


def input_columns(table: Table, inputs: Sequence[Input]) -> dict[str, np.ndarray]:
    """A table's values for a model's inputs, matched by name."""
    return {
        column.name: table.numbers(column.name) if isinstance(column, Number) else _labels(table, column.name)
        for column in inputs
    }


def prepare(table: Table, roles: Roles, test: Table | None = None, computed: Collection[str] = ()) -> Dataset:
    """Check the table, say what was understood, and code it. The rows of `test` follow those of `table`.

    `computed` names inputs that were worked out from a structure, and so cannot be labels or leaks.
    """
    target_names = resolve_columns(table, roles.target)
    group_names = resolve_columns(table, roles.group)
    split_names = [table.column(roles.split_column)] if roles.split_column else []
    notes = list(table.notes)
    table = _without_dropped(table, roles.drop_rows, notes)
    table, targets = _with_targets(table, target_names, roles.log_target, notes)

    inputs, columns = _choose_inputs(table, roles, target_names, [*group_names, *split_names], notes)
    measured = {
        each.name: columns[each.name] for each in inputs if isinstance(each, Number) and each.name not in computed
    }
    if not roles.inputs:
        for name in _conversions(measured, targets, len(inputs), notes):
            del measured[name], columns[name]
        inputs = tuple(column for column in inputs if column.name in columns)
    restated = restatement_caveats(measured, targets)
    notes += [*identifier_notes(measured), *restated.values()]
    unused = {str(name): table.frame[name].to_numpy() for name in table.frame if name not in {*columns, *targets}}
    advice = None if group_names else grouping_advice(columns, unused)

    parts = read_parts(table, split_names[0]) if split_names else None
    lines, order = table.lines, _run_order(table, unused)
    labels = {name: _group_numbers(table, name) for name in group_names}
    if test is not None:
        added = len(test.lines)
        notes += [f"{test.source}: {note}" for note in test.notes]
        notes.append(f"Of those rows, the last {added:,} are the test rows of {test.source}.")
        columns = {name: np.concatenate([columns[name], more]) for name, more in input_columns(test, inputs).items()}
        targets = {name: np.concatenate([values, test.numbers(name)]) for name, values in targets.items()}
        parts = np.append(np.full(len(lines), Part.TRAIN) if parts is None else parts, np.full(added, Part.TEST))
        labels = {name: np.append(numbers, np.full(added, -1)) for name, numbers in labels.items()}
        lines = np.concatenate([lines, test.lines])

    x = code(inputs, columns)
    is_design = is_small_design(x if parts is None else x[parts != Part.TEST], _is_category(inputs))
    grouping = group_rows(x, list(targets.values()), labels, is_design, table.source)
    shared_caveats = [*grouping.caveats, *filter(None, [advice])]
    return Dataset(
        source=table.source,
        inputs=inputs,
        columns=columns,
        x=x,
        targets=targets,
        units={name: table.units.get(name, "") for name in targets},
        lines=lines,
        groups=grouping.groups,
        together=grouping.together,
        parts=parts,
        is_design=is_design,
        order=order,
        notes=(*notes, *grouping.notes),
        caveats={name: [*shared_caveats, *filter(None, [restated.get(name)])] for name in targets},
    )


def _is_category(inputs: Sequence[Input]) -> np.ndarray:
    return np.array([isinstance(column, Category) for column in inputs for _ in column.terms])


def _without_dropped(table: Table, lines: Sequence[int], notes: list[str]) -> Table:
    if unknown := sorted(set(lines) - set(table.lines.tolist())):
        raise InputError(
            f"{table.source} has no data on line {unknown[0]}. "
            f"--drop-rows takes line numbers from {table.lines[0]} to {table.lines[-1]}."
        )
    if not lines:
        return table
    dropped = np.isin(table.lines, lines)
    notes.append(f"Dropped as asked: {at_lines(table.lines[dropped])}.")
    return table.without(dropped)


def _with_targets(
    table: Table, names: Sequence[str], logged: bool, notes: list[str]
) -> tuple[Table, dict[str, np.ndarray]]:
    """The rows that have any target, and those targets."""
    for name in names:
        if name in table.non_numbers and table.non_numbers[name].all():
            raise InputError(f"{table.source}: {name!r} holds text, and only numbers can be predicted. Check --target.")
    targets = {name: table.numbers(name) for name in names}
    for name, values in targets.items():
        _check_target(table, name, values, logged)
        if (gaps := np.isnan(values)).any():
            notes.append(f"Set aside for having no {name!r}: {at_lines(table.lines[gaps])}.")
    unmeasured = np.logical_and.reduce([np.isnan(y) for y in targets.values()])
    if not unmeasured.any():
        return table, targets
    return table.without(unmeasured), {name: y[~unmeasured] for name, y in targets.items()}


def _conversions(
    measured: dict[str, np.ndarray], targets: dict[str, np.ndarray], inputs: int, notes: list[str]
) -> list[str]:
    """The inputs that are a target in other units. If all are, the table is a calibration, and they stay."""
    found = {name: target for name, x in measured.items() for target, y in targets.items() if is_conversion(x, y)}
    if len(set(found.values())) < len(targets) and len(targets) > 1:  # the other targets may need it
        found = {name: target for name, target in found.items() if not is_set_independently(name, measured)}
    if len(found) == inputs:
        return []
    notes += [
        f"{name!r} is not used as an input: it restates {target!r} in other units. Name it in --inputs to use it."
        for name, target in found.items()
    ]
    return list(found)


def _run_order(table: Table, unused: dict[str, np.ndarray]) -> RunOrder:
    for name, values in unused.items():
        if (
            values.dtype == np.float64
            and RUN_NUMBER.search(name)
            and len(np.unique(values[~np.isnan(values)])) == len(values)
        ):
            return RunOrder(name, values)
    return RunOrder(None, np.arange(len(table.lines), dtype=float))


def _check_target(table: Table, name: str, values: np.ndarray, logged: bool) -> None:
    measured = values[~np.isnan(values)]
    if len(measured) < FEWEST_ROWS:
        raise InputError(
            f"{table.source} has {len(measured)} rows with a value of {name!r}. "
            f"At least {FEWEST_ROWS} are needed to fit a model and test it."
        )
    if measured.min() == measured.max():
        raise InputError(
            f"{table.source}: the target {name!r} never changes (it is always {measured[0]:g}), "
            "so there is nothing to model. Check --target."
        )
    if logged and measured.min() <= 0:
        row = np.argmax(values <= 0)
        raise InputError(
            f"{table.source}, line {table.lines[row]}: {name!r} is {values[row]:g}, which has no logarithm. "
            "Leave out --log-target, or drop the row."
        )


def _choose_inputs(
    table: Table, roles: Roles, targets: list[str], busy: list[str], notes: list[str]
) -> tuple[tuple[Input, ...], dict[str, np.ndarray]]:
    asked, ignored = resolve_columns(table, roles.inputs), resolve_columns(table, roles.ignore)
    if clash := [name for name in asked if name in targets]:
        raise InputError(f"{clash[0]!r} is both a target and an input. Take it out of --inputs.")
    left_out = {*targets, *ignored, *([] if asked else busy)}
    inputs: list[Input] = []
    columns, constant = {}, []
    for name in asked or map(str, table.frame.columns):
        if name in left_out:
            continue
        column, values = _describe(table, name, notes)
        if (len(column.levels) if isinstance(column, Category) else len(pd.unique(values[~np.isnan(values)]))) < 2:
            constant.append(repr(name))
        elif not asked and (reason := identifier_reason(column, values)):
            option = "--smiles" if "smiles" in loose(name) else "--inputs"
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
        raise InputError(f"{table.source} has no usable input column. Add one that varies, or name it in --inputs.")
    if (cells := len(table.lines) * sum(len(column.terms) for column in inputs)) > MOST_CODED_CELLS:
        raise InputError(
            f"{table.source} has {cells:,} cells once its categories are coded, and the limit is "
            f"{MOST_CODED_CELLS:,}. Use fewer rows, or --ignore the columns with most categories."
        )
    return tuple(inputs), columns


def _describe(table: Table, name: str, notes: list[str]) -> tuple[Input, np.ndarray]:
    if table.frame[name].dtype == np.float64:
        values = table.frame[name].to_numpy()
        return Number(name, table.units.get(name, ""), not np.nansum(values % 1)), values
    labels = _labels(table, name)
    spellings: dict[str, list[str]] = {}
    for label in pd.Series(labels).value_counts().index:
        spellings.setdefault(loose(label), []).append(label)
    if merged := [" = ".join(map(repr, same)) for same in spellings.values() if len(same) > 1]:
        notes.append(f"In {name!r}, these spellings count as one category: {listing(merged)}.")
    return Category(name, tuple(same[0] for _, same in sorted(spellings.items()))), labels


def _labels(table: Table, name: str) -> np.ndarray:
    return np.asarray(table.text(name), object)


def _group_numbers(table: Table, name: str) -> np.ndarray:
    return np.asarray(pd.factorize(table.text(name).map(loose, na_action="ignore"))[0])
