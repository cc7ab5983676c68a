"""A finished run: its model, its tables and its summary."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from jaxmodels.errors import InputError
from jaxmodels.model.fitted import Model
from jaxmodels.model.inputs import Category, code
from jaxmodels.store.folder import RunFolder
from jaxmodels.tables.dataset import input_columns
from jaxmodels.tables.reading import from_frame
from jaxmodels.tables.table import Table


def predict_table(model: Model, table: Table, single: bool = False) -> pd.DataFrame:
    """For each target its `_pred`, `_lo` and `_hi`, then `extrapolating`. Columns are matched by name."""
    columns = input_columns(table, model.inputs)
    x = code(model.inputs, columns)
    outside = np.zeros(len(x), bool)
    for column in model.inputs:
        if isinstance(column, Category):
            outside |= (column.positions(columns[column.name]) < 0) & pd.notna(columns[column.name])
    predictions: dict[str, np.ndarray] = {}
    for target in model.targets:
        names = (f"{target.name}_{part}" for part in ("pred", "lo", "hi"))
        predictions |= dict(zip(names, target.predictor(single)(x), strict=True))
        outside |= target.domain.excludes(x)
    return pd.DataFrame(predictions | {"extrapolating": outside})


@dataclass(frozen=True)
class Run:
    folder: RunFolder

    @cached_property
    def model(self) -> Model:
        if self.folder.manifest.kind == "campaign":
            first = self.folder.path / self.summary["runs"][0]["run"]
            raise InputError(f"{self.folder.path} holds several runs. Name one of them, such as {first}.")
        return self.folder.read("model.json", Model)

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What `sweep --json` prints."""
        return {"run": str(self.folder.path)} | self.folder.read("summary.json", dict[str, Any])

    @property
    def leaderboard(self) -> pd.DataFrame:
        return self.table("leaderboard.csv")

    @property
    def predictions(self) -> pd.DataFrame:
        return self.table("predictions.csv")

    def table(self, name: str) -> pd.DataFrame:
        """One of the run's CSV files."""
        return pd.read_csv(self.folder.path / name, keep_default_na=False, na_values=[""], dtype={"target": str})

    def predict(self, rows: pd.DataFrame, single: bool = False) -> pd.DataFrame:
        """Predictions, 90% intervals and the `extrapolating` flag, with the index of `rows`."""
        return predict_table(self.model, from_frame(rows), single).set_axis(rows.index)


def open_run(path: str | Path) -> Run:
    """Open a finished run folder. Nothing in it is executed."""
    return Run(RunFolder.open(Path(path)))
