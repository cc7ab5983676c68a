"""Inputs made from two columns. Each is named by its formula, so a model's input names say how to make them again."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from itertools import permutations, product
from typing import Any

from jaxmodels.names import loose
from jaxmodels.tables.table import Table

MEAN, MIDWAY, PAIR, RATIO = "({} + {}) / 2", "{} + {} / 2", "{} × {}", "{} / ({} + 1)"
FORMULAS: dict[str, Callable[[Table, str, str], Any]] = {
    MEAN: lambda table, a, b: (table.numbers(a) + table.numbers(b)) / 2,
    MIDWAY: lambda table, a, change: table.numbers(a) + table.numbers(change) / 2,
    PAIR: lambda table, a, b: table.text(a) + " × " + table.text(b).fillna("none"),
    RATIO: lambda table, a, b: table.numbers(a) / (table.numbers(b).clip(0) + 1),
}


def with_columns(table: Table, columns: Mapping[str, Any]) -> Table:
    return replace(table, frame=table.frame.assign(**columns), load_written=lambda: table.written.assign(**columns))


def with_derived(table: Table, names: Iterable[str]) -> Table:
    """The table with those of `names` that it lacks and that are formulas of its columns."""
    made: dict[str, Any] = {}
    for name in (name for name in names if name not in table.frame.columns and {"/", "×"} & set(name)):
        mentioned = [column for column in table.frame.columns if loose(column) in loose(name)]
        for (a, b), (formula, make) in product(permutations(mentioned, 2), FORMULAS.items()):
            if loose(formula.format(a, b)) == loose(name):
                made[name] = make(table, a, b)
    return with_columns(table, made) if made else table
