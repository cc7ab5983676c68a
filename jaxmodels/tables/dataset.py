"""From a table and the user's choice of columns to the arrays that learners take."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd

from jaxmodels.errors import InputError, listing
from jaxmodels.model.inputs import Category, Input, Number, code
from jaxmodels.names import loose
from jaxmodels.tables.folds import Part, link_groups, read_parts
from jaxmodels.tables.grid import at_lines
from jaxmodels.tables.suspects import identifier_reason, restatement_notes
from jaxmodels.tables.table import Table

FEWEST_ROWS = 8
FEWEST_GROUPS = 3
MOST_LEVELS = 2_000
MOST_CODED_CELLS = 200_000_000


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


@dataclass(frozen=True, eq=False)
class Dataset:
    source: str
    inputs: tuple[Input, ...]
    columns: dict[str, np.ndarray]  # the inputs as read
    x: np.ndarray  # (rows, terms), NaN for gaps
    targets: dict[str, np.ndarray]  # NaN for gaps
    units: dict[str, str]
    lines: np.ndarray
    groups: np.ndarray  # rows with the same number share a fold
    parts: np.ndarray | None  # each row's `Part`, when the user has made the split
    notes: tuple[str, ...]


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
    names = resolve_columns(table, roles.target)
    group_names = resolve_columns(table, roles.group)
    split_names = [table.column(roles.split_column)] if roles.split_column else []
    notes = list(table.notes)
    if unknown := sorted(set(roles.drop_rows) - set(table.lines.tolist())):
        raise InputError(
            f"{table.source} has no data on line {unknown[0]}. "
            f"--drop-rows takes line numbers from {table.lines[0]} to {table.lines[-1]}."
        )
    kept = ~np.isin(table.lines, roles.drop_rows)
    if not kept.all():
        notes.append(f"Dropped as asked: {at_lines(table.lines[~kept])}.")
        table = table.without(~kept)
    for name in names:
        if name in table.non_numbers and table.non_numbers[name].all():
            raise InputError(f"{table.source}: {name!r} holds text, and only numbers can be predicted. Check --target.")
    targets = {name: table.numbers(name) for name in names}
    for name, values in targets.items():
        _check_target(table, name, values, roles.log_target)
        if (gaps := np.isnan(values)).any():
            notes.append(f"Set aside for having no {name!r}: {at_lines(table.lines[gaps])}.")
    if (unmeasured := np.logical_and.reduce([np.isnan(y) for y in targets.values()])).any():
        table, targets = table.without(unmeasured), {name: y[~unmeasured] for name, y in targets.items()}

    inputs, columns = _choose_inputs(table, roles, names, [*group_names, *split_names], notes)
    numeric = {
        column.name: columns[column.name]
        for column in inputs
        if isinstance(column, Number) and column.name not in computed
    }
    notes += restatement_notes(numeric, targets, table.lines)
    parts = read_parts(table, split_names[0]) if split_names else None
    lines, labels = table.lines, [_group_numbers(table, name) for name in group_names]
    if test is not None:
        notes += [f"{test.source}: {note}" for note in test.notes]
        notes.append(f"Of those rows, the last {len(test.lines):,} are the test rows of {test.source}.")
        columns = {name: np.concatenate([columns[name], more]) for name, more in input_columns(test, inputs).items()}
        targets = {name: np.concatenate([values, test.numbers(name)]) for name, values in targets.items()}
        own = np.full(len(lines), Part.TRAIN) if parts is None else parts
        parts = np.concatenate([own, np.full(len(test.lines), Part.TEST)])
        labels = [np.concatenate([numbers, np.full(len(test.lines), -1)]) for numbers in labels]
        lines = np.concatenate([lines, test.lines])

    x = code(inputs, columns)
    groups = _groups(x, labels, group_names, table.source, notes)
    units = {name: table.units.get(name, "") for name in targets}
    return Dataset(table.source, inputs, columns, x, targets, units, lines, groups, parts, tuple(notes))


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


def _groups(x: np.ndarray, labels: list[np.ndarray], names: list[str], source: str, notes: list[str]) -> np.ndarray:
    repeats = pd.factorize(pd.util.hash_pandas_object(pd.DataFrame(x, copy=False), index=False))[0]
    settings = repeats.max() + 1
    if settings < FEWEST_ROWS - 2:  # leaving out one of so few would leave nothing to learn it from
        notes.append(f"The inputs take only {settings} settings, so the scores are for repeating one of those.")
        repeats = np.arange(len(x))
    elif settings < len(x):
        notes.append(f"Rows with the same inputs share a fold: {len(x):,} rows have {settings:,} different settings.")
    groups = link_groups([repeats, *labels])
    if labels and (groups.max() + 1 < FEWEST_GROUPS or np.bincount(groups).max() > len(x) / 2):
        groups = link_groups(labels)  # the same settings run in every batch would otherwise chain all the batches
    if groups.max() + 1 < FEWEST_GROUPS:
        raise InputError(
            f"{source}: {listing(map(repr, names))} makes {groups.max() + 1} groups, and at least "
            f"{FEWEST_GROUPS} are needed to test on one. Leave out --group."
        )
    return groups
