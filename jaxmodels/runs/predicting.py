"""A model's predictions for the rows of a table, whose columns are matched by name."""

import numpy as np
import pandas as pd

from jaxmodels.features.deriving import derive
from jaxmodels.model.classes import chance_name
from jaxmodels.model.fitted import ClassTarget, Model
from jaxmodels.model.inputs import Category, code
from jaxmodels.model.reasons import reasons
from jaxmodels.tables.matching import conform, input_columns
from jaxmodels.tables.table import Table
from jaxmodels.workers.runner import Runner


def predict_table(model: Model, table: Table, single: bool = False, runner: Runner | None = None) -> pd.DataFrame:
    """For each target its `_pred`, `_lo` and `_hi`; `extrapolating` and `prediction_note`; each target's `_spread`.

    A target that is a class has its `_pred` and a `_p_` for each label. A row with a bad molecule has no predictions.
    """
    table = for_model(model, table)
    is_complete = all(column.name in table.frame for column in model.inputs)
    featured = derive(table, () if is_complete else model.derived, runner)
    columns = input_columns(featured.table, model.inputs)
    x = code(model.inputs, columns)

    intervals: dict[str, np.ndarray] = {}
    spreads: dict[str, np.ndarray] = {}
    for target in model.targets:
        if isinstance(target, ClassTarget):
            intervals |= _class_columns(
                target, np.where(featured.unusable[:, None], np.nan, target.predictor(single)(x))
            )
            continue
        centre, low, high, spread = (np.where(featured.unusable, np.nan, each) for each in target.predictor(single)(x))
        intervals |= {f"{target.name}_pred": centre, f"{target.name}_lo": low, f"{target.name}_hi": high}
        spreads[f"{target.name}_spread"] = spread
    why_outside = _why_outside(model, columns, x)
    doubts = {
        "extrapolating": featured.unusable | (why_outside != ""),
        "prediction_note": np.where(featured.remarks != "", featured.remarks, why_outside),
    }
    return pd.DataFrame(intervals | doubts | spreads)


def _class_columns(target: ClassTarget, chances: np.ndarray) -> dict[str, np.ndarray]:
    likeliest = np.where(np.isnan(chances[:, 0]), np.nan, chances.argmax(axis=1))
    names = (chance_name(target.name, label) for label in target.classes.labels)
    return {f"{target.name}_pred": target.classes.named(likeliest), **dict(zip(names, chances.T, strict=True))}


def for_model(model: Model, table: Table) -> Table:
    """The table with the model's names and units. Its notes say what was converted."""
    domain = model.targets[0].domain
    terms = (term for column in model.inputs for term in column.terms)
    return conform(table, model.inputs, dict(zip(terms, zip(domain.low, domain.high, strict=True), strict=True)))


def _why_outside(model: Model, columns: dict[str, np.ndarray], x: np.ndarray) -> np.ndarray:
    """For each row, the first reason that is found, or ""."""
    words = np.full(len(x), "", object)
    for column in model.inputs:
        if isinstance(column, Category):
            labels = columns[column.name]
            unknown = (column.positions(labels) < 0) & pd.notna(labels)
            words[unknown & (words == "")] = f"{column.name} has a category that no training row had"
    for target in model.targets:
        outside = target.domain.excludes(x) & (words == "")
        words[outside] = reasons(target.domain, model.inputs, x[outside])
    return words
