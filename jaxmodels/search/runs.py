"""A finished run: its model, its tables and its summary."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from jaxmodels.errors import InputError
from jaxmodels.model.fitted import Model
from jaxmodels.model.inputs import Category, code
from jaxmodels.search.features import derive
from jaxmodels.store.folder import RunFolder
from jaxmodels.tables.dataset import input_columns
from jaxmodels.tables.formulas import with_derived
from jaxmodels.tables.reading import from_frame
from jaxmodels.tables.table import Table
from jaxmodels.tables.writing import from_csv
from jaxmodels.workers.runner import Runner


def predict_table(model: Model, table: Table, single: bool = False, runner: Runner | None = None) -> pd.DataFrame:
    """For each target its `_pred`, `_lo` and `_hi`, then `extrapolating`. Columns are matched by name.

    A model of molecules adds `prediction_note`, and leaves a bad molecule's predictions empty.
    """
    table = with_derived(table, [column.name for column in model.inputs])
    if not model.derived or all(column.name in table.frame for column in model.inputs):
        return _predict_inputs(model, table, single)
    featured, unusable, remarks = derive(table, model.derived, runner)
    predicted = _predict_inputs(model, featured, single)
    outside = predicted.pop("extrapolating") | unusable
    predicted.loc[unusable] = np.nan
    return predicted.assign(extrapolating=outside, prediction_note=remarks)


def _predict_inputs(model: Model, table: Table, single: bool) -> pd.DataFrame:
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
class Results:
    """What every kind of run has."""

    KINDS: ClassVar[tuple[str, ...]] = ()
    folder: RunFolder

    @classmethod
    def open(cls, path: str | Path) -> Self:
        """Open a finished run folder. Nothing in it is executed."""
        folder = RunFolder.open(Path(path))
        if cls.KINDS and folder.manifest.kind not in cls.KINDS:
            kind = folder.manifest.kind
            remedy = {"table": "predict --help", "campaign": "predict --help"}.get(kind, f"{kind} --help")
            raise InputError(f"{path} is a {kind} run, not a {cls.KINDS[0]} run. See `jaxmodels {remedy}`.")
        return cls(folder)

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What the command printed with --json."""
        return {"run": str(self.folder.path)} | self.folder.read("summary.json", dict[str, Any])

    def has(self, name: str) -> bool:
        return name in self.folder.manifest.files

    def table(self, name: str) -> pd.DataFrame:
        """One of the run's CSV files."""
        with self.folder.reading(name) as path:
            return from_csv(path, text=("target", "material", "file"))


class Run(Results):
    """A run of `sweep` or `fit`."""

    KINDS: ClassVar[tuple[str, ...]] = ("table", "campaign", "fire")

    @cached_property
    def model(self) -> Model:
        if self.folder.manifest.kind == "campaign":
            first = self.folder.path / self.summary["runs"][0]["run"]
            raise InputError(f"{self.folder.path} holds several runs. Name one of them, such as {first}.")
        return self.folder.read("model.json", Model)

    @cached_property
    def data(self) -> pd.DataFrame:
        """The rows that the model was made from: a column for each of its inputs and targets."""
        with self.folder.reading("data.parquet") as path:
            return pd.read_parquet(path)

    @property
    def leaderboard(self) -> pd.DataFrame:
        return self.table("leaderboard.csv")

    @property
    def predictions(self) -> pd.DataFrame:
        return self.table("predictions.csv")

    def predict(self, rows: pd.DataFrame, single: bool = False) -> pd.DataFrame:
        """Predictions, 90% intervals and the `extrapolating` flag, with the index of `rows`."""
        return predict_table(self.model, from_frame(rows), single).set_axis(rows.index)


open_run = Run.open
