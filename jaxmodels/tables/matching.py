"""New rows for a model: which column is each of its inputs, and how to bring that to the input's unit."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from jaxmodels.errors import InputError, suggest
from jaxmodels.model.inputs import Input, Number
from jaxmodels.names import loose
from jaxmodels.tables.quantities import days, in_unit, is_clock, is_dates
from jaxmodels.tables.table import Table
from jaxmodels.tables.times import DAYS
from jaxmodels.units import are_same, sure_heading, unit_of

_CLOCK_FORMAT = re.compile(r"(?i) ?[(\[][hms]+(?::[hms]+)+[)\]]$")  # as in Time (h:mm)
Ranges = Mapping[str, tuple[float, float]]  # the lowest and highest training value of numeric inputs


def input_columns(table: Table, inputs: Sequence[Input]) -> dict[str, np.ndarray]:
    """A table's values for a model's inputs."""
    table = conform(table, inputs)
    if missing := [column.name for column in inputs if column.name not in table.frame]:
        raise InputError(f"{table.source} has no column {missing[0]!r}. {suggest(missing[0], table.frame.columns)}")
    return {
        column.name: table.numbers(column.name) if isinstance(column, Number) else table.labels(column.name)
        for column in inputs
    }


def conform(table: Table, inputs: Sequence[Input], ranges: Ranges | None = None) -> Table:
    """The table with each input that it has under the input's own name and in its unit, and notes on conversions."""
    sources = find_columns(table, inputs)
    changed: dict[str, np.ndarray | pd.Series] = {}
    units, notes = dict(table.units), list(table.notes)
    for column in inputs:
        if not (source := sources.get(column.name)):
            continue
        if not isinstance(column, Number):
            if source != column.name:
                changed[column.name] = table.text(source)
            continue
        given, wanted = table.unit(source), unit_of(column.name, column.unit)
        is_as_trained = table.frame[source].dtype == float and wanted != DAYS and (not given or given == wanted)
        if is_as_trained and source == column.name:
            continue
        changed[column.name], note = _values_for(table, source, wanted, (ranges or {}).get(column.name))
        units[column.name] = wanted
        notes += filter(None, [note])
    return replace(table.with_columns(changed), units=units, notes=tuple(notes)) if changed else table


def find_columns(table: Table, inputs: Sequence[Input]) -> dict[str, str]:
    """For each input that the table has, its column. No column serves two, so that T never stands in for t."""
    found = {column.name: column.name for column in inputs if column.name in table.frame}
    for key_of_input, keys_of_column in _likenesses(table):
        if not (lacking := [column for column in inputs if column.name not in found]):
            break
        free = defaultdict(list)
        for name in table.frame.columns.difference(list(found.values()), sort=False):
            for key in set(keys_of_column(name)):
                free[key].append(name)
        for column in lacking:
            like = free.pop(key_of_input(column), [])
            if len(like) > 1:
                raise InputError(f"{table.source}: {column.name!r} could be {like[0]!r} or {like[1]!r}. Rename one.")
            if like:
                found[column.name] = like[0]
    return found


def _likenesses(table: Table) -> Iterator[tuple[Callable[[Input], str], Callable[[str], list[str]]]]:
    """Ways to compare an input with a column, the surest first."""

    def bare_name(column: Input) -> str:
        has_unit = isinstance(column, Number) and unit_of(column.name, column.unit)
        return _key(sure_heading(column.name).name) if has_unit else ""

    yield (lambda column: _key(column.name)), lambda name: [_key(name), _key(table.full_names.get(name, name))]
    yield bare_name, lambda name: [_key(sure_heading(_CLOCK_FORMAT.sub("", name)).name)]


def _key(name: str) -> str:
    """A single letter keeps its case, since t and T are different things."""
    return name if len(name) == 1 else loose(name)


def _values_for(table: Table, source: str, unit: str, trained: tuple[float, float] | None) -> tuple[np.ndarray, str]:
    """With a note, if there is something to say."""
    if unit == DAYS:
        return days(table, source) if is_dates(table, source) else table.numbers(source), ""
    given = "h:mm:ss" if is_clock(table, source) else table.unit(source)
    if not given or are_same(given, unit):
        return table.numbers(source), ""
    if unit:
        return in_unit(table, source, unit), f"Converted {source!r} from {given} to {unit}, the model's unit."
    values = table.numbers(source)
    if are_same(given, "%") and trained and _count_within(values / 100, trained) > _count_within(values, trained):
        return values / 100, f"Converted {source!r} from % to a fraction, as the model's own values are."
    return values, f"The model has no unit for {source!r}, so its values in {given} are taken as they stand."


def _count_within(values: np.ndarray, ends: tuple[float, float]) -> int:
    """Give or take a factor that cannot be mistaken for a hundred."""
    return int(np.sum((values >= ends[0] / 3) & (values <= ends[1] * 3)))
