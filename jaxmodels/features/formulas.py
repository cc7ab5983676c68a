"""Inputs made from two columns. Each is named by its formula."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from jaxmodels.arrays import NumpyOrJax
from jaxmodels.model.derived import Derived
from jaxmodels.tables.table import Table

FORMULAS = {"mean": "({} + {}) / 2", "midway": "{} + {} / 2", "pair": "{} × {}", "ratio": "{} / ({} + 1)"}
# Those that are of numbers. A pair is of labels.
ARITHMETIC: dict[str, Callable[[NumpyOrJax, NumpyOrJax], NumpyOrJax]] = {
    "mean": lambda a, b: (a + b) / 2,
    "midway": lambda a, change: a + change / 2,
    "ratio": lambda a, b: a / (b * (b >= 0) + 1),  # unlike a clip, this has its whole slope at b = 0, a usual value
}

AS_TEXT = {"mean": "(a + b) / 2", "midway": "a + b / 2", "ratio": "a / (max(b, 0) + 1)"}  # for the report to work out


def formula_name(derived: Derived) -> str:
    return FORMULAS[derived.kind].format(*derived.columns)


def formula_values(table: Table, derived: Derived) -> np.ndarray | pd.Series:
    a, b = derived.columns
    if derived.kind in ARITHMETIC:
        return np.asarray(ARITHMETIC[derived.kind](table.numbers(a), table.numbers(b)))
    return table.text(a) + " × " + table.text(b).fillna("none")
