"""Rows that are not independent: points along curves, and members of batches."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from jaxmodels.tables.groups import FEWEST_GROUPS
from jaxmodels.tables.suspects import BATCH

FEWEST_POINTS = 8  # on a curve; fewer are the levels of a factor
MOST_INPUTS = 12
FEWEST_PER_BATCH = 2


def grouping_advice(inputs: Mapping[str, np.ndarray], others: Mapping[str, np.ndarray]) -> str | None:
    """A caveat that names the column to group by. `others` are the table's columns that are not used."""
    columns = pd.DataFrame({**others, **inputs})
    if 2 <= len(inputs) <= MOST_INPUTS and (advice := _curves(columns, list(inputs))):
        return advice
    for name, column in columns.items():
        if BATCH.fullmatch(str(name)) and FEWEST_GROUPS <= column.nunique() <= len(column) / FEWEST_PER_BATCH:
            return (
                f"The rows come in {column.nunique():,} groups of {name!r}, so that is for more rows of those. "
                f"To score a new one, use --group {name!r}."
            )
    return None


def _curves(columns: pd.DataFrame, inputs: list[str]) -> str | None:
    """Along a curve one numeric input takes many values while all the others stay the same."""
    levels = columns.nunique()
    along = max((name for name in inputs if columns[name].dtype == float), key=levels.__getitem__, default=None)
    if along is None or levels[along] < FEWEST_POINTS:
        return None
    curves = columns.groupby([name for name in inputs if name != along], dropna=False)
    if curves.ngroups < FEWEST_GROUPS or curves[along].nunique().median() < FEWEST_POINTS:
        return None
    is_fixed_on_each_curve = curves[list(columns)].nunique().max() <= 1
    label = str(levels[is_fixed_on_each_curve].idxmax())  # the one that tells most curves apart
    if levels[label] < FEWEST_GROUPS:
        remedy = "a new curve, number them in a column for --group"
    elif levels[label] < curves.ngroups:
        remedy = f"curves with a new {label!r}, use --group {label!r}"
    else:
        remedy = f"a new curve, use --group {label!r}"
    return (
        f"The rows look like {curves.ngroups:,} curves along {along!r}, so that is for more points on those. "
        f"To score {remedy}."
    )
