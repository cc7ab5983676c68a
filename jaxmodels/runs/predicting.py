"""A model's predictions for the rows of a table, whose columns are matched by name."""

import numpy as np
import pandas as pd

from jaxmodels.features.deriving import derive
from jaxmodels.model.derived import molecule_columns
from jaxmodels.model.fitted import Model
from jaxmodels.model.inputs import Category, code
from jaxmodels.tables.dataset import input_columns
from jaxmodels.tables.table import Table
from jaxmodels.workers.runner import Runner


def predict_table(model: Model, table: Table, single: bool = False, runner: Runner | None = None) -> pd.DataFrame:
    """For each target its `_pred`, `_lo` and `_hi`, then `extrapolating`.

    A model of molecules adds `prediction_note`, and leaves a bad molecule's predictions empty.
    """
    if all(column.name in table.frame for column in model.inputs):
        return _predict_inputs(model, table, single)
    featured = derive(table, model.derived, runner)
    predicted = _predict_inputs(model, featured.table, single)
    if not molecule_columns(model.derived):
        return predicted
    outside = predicted.pop("extrapolating") | featured.unusable
    predicted.loc[featured.unusable] = np.nan
    return predicted.assign(extrapolating=outside, prediction_note=featured.remarks)


def _predict_inputs(model: Model, table: Table, single: bool) -> pd.DataFrame:
    columns = input_columns(table, model.inputs)
    x = code(model.inputs, columns)
    outside = np.zeros(len(x), bool)
    for column in model.inputs:
        if isinstance(column, Category):
            labels = columns[column.name]
            outside |= (column.positions(labels) < 0) & pd.notna(labels)
    predictions: dict[str, np.ndarray] = {}
    for target in model.targets:
        names = (f"{target.name}_{part}" for part in ("pred", "lo", "hi"))
        predictions |= dict(zip(names, target.predictor(single)(x), strict=True))
        outside |= target.domain.excludes(x)
    return pd.DataFrame(predictions | {"extrapolating": outside})
