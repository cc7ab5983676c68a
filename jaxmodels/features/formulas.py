"""Inputs made from two columns. Each is named by its formula."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from jaxmodels.model.derived import Derived
from jaxmodels.tables.table import Table


class Formula(NamedTuple):
    pattern: str  # of its name
    compute: Callable[[Table, str, str], np.ndarray | pd.Series]


FORMULAS = {
    "mean": Formula("({} + {}) / 2", lambda table, a, b: (table.numbers(a) + table.numbers(b)) / 2),
    "midway": Formula("{} + {} / 2", lambda table, a, change: table.numbers(a) + table.numbers(change) / 2),
    "pair": Formula("{} × {}", lambda table, a, b: table.text(a) + " × " + table.text(b).fillna("none")),
    "ratio": Formula("{} / ({} + 1)", lambda table, a, b: table.numbers(a) / (table.numbers(b).clip(0) + 1)),
}


def formula_name(derived: Derived) -> str:
    return FORMULAS[derived.kind].pattern.format(*derived.columns)


def formula_values(table: Table, derived: Derived) -> np.ndarray | pd.Series:
    return FORMULAS[derived.kind].compute(table, *derived.columns)
