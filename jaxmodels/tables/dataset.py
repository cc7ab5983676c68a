"""From a table and the user's choice of columns to the arrays that learners take."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd

from jaxmodels.errors import InputError
from jaxmodels.model.inputs import Input, Number, are_categories, code
from jaxmodels.names import loose
from jaxmodels.tables.choosing import Asked, choose_inputs
from jaxmodels.tables.designs import is_small_design
from jaxmodels.tables.folds import Part, read_parts
from jaxmodels.tables.grid import at_lines
from jaxmodels.tables.groups import group_rows
from jaxmodels.tables.matching import conform, input_columns
from jaxmodels.tables.quantities import is_dates, possible_days
from jaxmodels.tables.series import grouping_advice
from jaxmodels.tables.suspects import (
    identifier_notes,
    restatement_caveats,
)
from jaxmodels.tables.table import Table

FEWEST_ROWS = 8
NEAR_ZERO = 0.25  # of a target's spread. Only a limit as low as that is one of detection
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
    def categorical(self) -> Sequence[str]: ...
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
    units: dict[str, str]  # of the targets, where their names do not give them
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
        return are_categories(self.inputs)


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


def prepare(table: Table, roles: Roles, test: Table | None = None, computed: Collection[str] = ()) -> Dataset:
    """Check the table, say what was understood, and code it. The rows of `test` follow those of `table`.

    `computed` names inputs that were worked out from a structure, and so cannot be labels or leaks.
    """
    target_names = resolve_columns(table, roles.target)
    group_names = resolve_columns(table, roles.group)
    split_names = [table.column(roles.split_column)] if roles.split_column else []
    notes = list(table.notes)
    table = without_dropped(table, roles.drop_rows, notes)
    table, targets = _with_targets(table, target_names, roles.log_target, notes)

    asked_inputs = resolve_columns(table, roles.inputs)
    left_out = {*resolve_columns(table, roles.ignore), *([] if asked_inputs else [*group_names, *split_names])}
    asked = Asked(asked_inputs, left_out, resolve_columns(table, roles.categorical), computed)
    chosen = choose_inputs(table, asked, targets, notes)
    inputs, columns = chosen
    measured = chosen.without(computed).numbers()
    restated = restatement_caveats(measured, targets)
    notes += [*identifier_notes(measured), *restated.values()]
    unused = {str(name): table.frame[name].to_numpy() for name in table.frame if name not in {*columns, *targets}}
    advice = None if group_names else grouping_advice(columns, unused)

    parts = read_parts(table, split_names[0]) if split_names else None
    lines, order = table.lines, _run_order(table, unused)
    labels = {name: _group_numbers(table, name) for name in group_names}
    if test is not None:
        added = len(test.lines)
        test = conform(test, [*inputs, *(Number(name, table.units.get(name, "")) for name in targets)])
        notes += [f"{test.source}: {note}" for note in test.notes]
        notes.append(f"Of those rows, the last {added:,} are the test rows of {test.source}.")
        columns = {name: np.concatenate([columns[name], more]) for name, more in input_columns(test, inputs).items()}
        targets = {name: np.concatenate([values, test.numbers(name)]) for name, values in targets.items()}
        parts = np.append(np.full(len(lines), Part.TRAIN) if parts is None else parts, np.full(added, Part.TEST))
        labels = {name: np.append(numbers, np.full(added, -1)) for name, numbers in labels.items()}
        lines = np.concatenate([lines, test.lines])

    x = code(inputs, columns)
    is_design = is_small_design(x if parts is None else x[parts != Part.TEST], are_categories(inputs))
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


def without_dropped(table: Table, lines: Sequence[int], notes: list[str]) -> Table:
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
    targets = {name: _target_values(table, name, notes) for name in names}
    for name, values in targets.items():
        _check_target(table, name, values, logged)
        if (gaps := np.isnan(values)).any():
            notes.append(f"Set aside for having no {name!r}: {at_lines(table.lines[gaps])}.")
    unmeasured = np.logical_and.reduce([np.isnan(y) for y in targets.values()])
    if not unmeasured.any():
        return table, targets
    return table.without(unmeasured), {name: y[~unmeasured] for name, y in targets.items()}


def _target_values(table: Table, name: str, notes: list[str]) -> np.ndarray:
    """Half of a limit far from zero, as in an oxygen index <18, would be a wild value."""
    values = table.numbers(name)
    if name not in table.halved:
        return values
    is_halved = table.halved[name]
    others = values[~is_halved & ~np.isnan(values)]
    is_far = is_halved & (values > NEAR_ZERO * (np.ptp(others) if len(others) else np.inf))
    if is_far.any():
        notes.append(f"But for the target {name!r} half is too far below the rest, so the limit itself is used.")
    return np.where(is_far, 2 * values, values)


def _run_order(table: Table, unused: dict[str, np.ndarray]) -> RunOrder:
    for name, values in unused.items():
        if (
            values.dtype == np.float64
            and RUN_NUMBER.search(name)
            and len(np.unique(values[~np.isnan(values)])) == len(values)
        ):
            return RunOrder(name, values)
    for name in unused:
        if is_dates(table, name):
            days, *others = possible_days(table, name)
            if not others and np.isfinite(days).all() and np.ptp(days):
                return RunOrder(name, days)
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


def _group_numbers(table: Table, name: str) -> np.ndarray:
    return np.asarray(pd.factorize(table.text(name).map(loose, na_action="ignore"))[0])
