"""From a table and the user's choice of columns to the arrays that learners take."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd

from jaxmodels.errors import InputError, listing, suggest
from jaxmodels.model.classes import Classes
from jaxmodels.model.inputs import Category, Input, Number, are_categories, code
from jaxmodels.model.lookup import matches
from jaxmodels.names import loose
from jaxmodels.tables.choosing import Asked, ChosenInputs, choose_inputs
from jaxmodels.tables.classes import find_classes, restating_labels
from jaxmodels.tables.designs import is_small_design
from jaxmodels.tables.folds import Part, read_parts
from jaxmodels.tables.grid import at_lines
from jaxmodels.tables.groups import group_rows
from jaxmodels.tables.matching import conform, input_columns
from jaxmodels.tables.quantities import is_dates, possible_days
from jaxmodels.tables.series import grouping_advice
from jaxmodels.tables.suspects import identifier_notes, restatement_caveat, restatement_caveats
from jaxmodels.tables.table import Table
from jaxmodels.tables.targets import read_targets, stated_variances, with_targets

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
    def order(self) -> Sequence[str]: ...
    @property
    def sd(self) -> Sequence[str]: ...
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
    targets: dict[str, np.ndarray]  # numbers, or the places of classes; NaN for gaps
    classes: dict[str, Classes] = field(default_factory=dict)  # of the targets that have any
    variances: dict[str, np.ndarray] = field(default_factory=dict)  # of those whose rows count unequally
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

    def number_column(self, name: str, option: str) -> int:
        """The column of `x` of a numeric input, which `option` has named."""
        inputs = {column.name: column for column in self.inputs}
        if not (found := matches(name, list(inputs))):
            raise InputError(f"{option}: {name!r} is not among the inputs. {suggest(name, inputs)}")
        if not isinstance(inputs[found[0]], Number):
            raise InputError(f"{option} is for inputs that are numbers, and {found[0]!r} is a category.")
        return sum(len(column.terms) for column in self.inputs[: list(inputs).index(found[0])])


def resolve_columns(table: Table, typed: Sequence[str]) -> list[str]:
    """The real names of the columns that a user listed."""
    return list(dict.fromkeys(map(table.column, joined_at_commas(typed, map(str, table.frame)))))


def joined_at_commas(typed: Sequence[str], columns: Iterable[str]) -> list[str]:
    """A list was split at its commas, some of which may have been inside a name."""
    known = set(map(loose, columns))
    names, start = [], 0
    while start < len(typed):
        ends = range(min(len(typed), start + 8), start, -1)
        end = next((end for end in ends if loose(",".join(typed[start:end])) in known), start + 1)
        names.append(",".join(typed[start:end]))
        start = end
    return names


def prepare(
    table: Table,
    roles: Roles,
    test: Table | None = None,
    computed: Collection[str] = (),
    as_numbers: Collection[str] = (),
) -> Dataset:
    """Check the table, say what was understood, and code it. The rows of `test` follow those of `table`.

    `computed` names inputs that were worked out from a structure, and so cannot be labels or leaks. The targets in
    `as_numbers` are never taken for classes.
    """
    target_names = resolve_columns(table, roles.target)
    group_names = resolve_columns(table, roles.group)
    split_names = [table.column(roles.split_column)] if roles.split_column else []
    notes = list(table.notes)
    table = without_dropped(table, roles.drop_rows, notes)
    categorical, error_names = resolve_columns(table, roles.categorical), resolve_columns(table, roles.sd)
    classes = find_classes(table, target_names, categorical, as_numbers, roles.order, notes)
    table, targets = with_targets(table, target_names, classes, roles.log_target, notes)
    variances = _variances(table, error_names, {name: y for name, y in targets.items() if name not in classes}, notes)

    asked_inputs = resolve_columns(table, roles.inputs)
    left_out = {
        *resolve_columns(table, roles.ignore),
        *([] if asked_inputs else [*group_names, *split_names, *error_names]),
    }
    asked = Asked(asked_inputs, left_out, [name for name in categorical if name not in targets], computed)
    chosen = choose_inputs(table, asked, targets, notes)
    inputs, columns = chosen
    restated = _restated(chosen.without(computed), targets, classes)
    notes += [*identifier_notes(chosen.without(computed).numbers()), *restated.values()]
    unused = {str(name): table.frame[name].to_numpy() for name in table.frame if name not in {*columns, *targets}}
    advice = None if group_names else grouping_advice(columns, unused)

    parts = read_parts(table, split_names[0]) if split_names else None
    lines, order = table.lines, _run_order(table, unused)
    labels = {name: _group_numbers(table, name) for name in group_names}
    if test is not None:
        added = len(test.lines)
        outputs = [
            Category(name, ()) if name in classes else Number(name, table.units.get(name, "")) for name in targets
        ]
        test = conform(test, [*inputs, *outputs])
        tested_columns, test_notes = input_columns(test, inputs), list(test.notes)
        tested = read_targets(test, targets, classes, test_notes, training=table)
        notes += [f"{test.source}: {note}" for note in test_notes]
        notes.append(f"Of those rows, the last {added:,} are the test rows of {test.source}.")
        columns = {name: np.concatenate([columns[name], more]) for name, more in tested_columns.items()}
        targets = {name: np.append(values, tested[name]) for name, values in targets.items()}
        variances = {name: np.pad(values, (0, added), "median") for name, values in variances.items()}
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
        classes=classes,
        variances=variances,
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


def _variances(
    table: Table, names: Sequence[str], numbers: Mapping[str, np.ndarray], notes: list[str]
) -> dict[str, np.ndarray]:
    """`names` are the columns of standard errors of the targets that are `numbers`."""
    if names and len(names) != len(numbers):
        raise InputError(
            f"--sd needs a column for each target that is a number, in their order: {listing(numbers) or 'here none'}."
        )
    if clash := set(names) & set(numbers):
        raise InputError(f"{clash.pop()!r} is a target. --sd names the column of its standard errors.")
    return {
        target: stated_variances(table, name, numbers[target], notes)
        for name, target in zip(names, numbers, strict=False)
    }


def _restated(chosen: ChosenInputs, targets: Mapping[str, np.ndarray], classes: Collection[str]) -> dict[str, str]:
    """For each target that some inputs may give away, a caveat that names them."""
    numbers = chosen.numbers()
    labels = {name: values for name, values in chosen.columns.items() if name not in numbers}
    of_classes = {name: restating_labels(labels, targets[name]) for name in classes}
    return restatement_caveats(numbers, targets) | {
        name: restatement_caveat(name, found) for name, found in of_classes.items() if found
    }


def _group_numbers(table: Table, name: str) -> np.ndarray:
    return np.asarray(pd.factorize(table.text(name).map(loose, na_action="ignore"))[0])
