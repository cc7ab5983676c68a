"""`sweep` and `fit` as workflows."""

from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import pandas as pd

from jaxmodels.errors import InputError
from jaxmodels.keywords import keywords_from
from jaxmodels.runs.launch import launch, request_for
from jaxmodels.runs.workflow import Plan, Workflow
from jaxmodels.tables.loading import TableSource, table_of
from jaxmodels.tabular.run import SweepRun
from jaxmodels.tabular.spec import FitSpec, ModelSpec, SweepSpec
from jaxmodels.workers.placement import Placement

ModelSpecT = TypeVar("ModelSpecT", bound=ModelSpec)


@dataclass
class TableWorkflow(Workflow[ModelSpecT, SweepRun]):
    kind = "table"
    run_type = SweepRun
    spec_type: type[ModelSpecT]

    def prepare(self, spec: ModelSpecT, frame: pd.DataFrame | None) -> Plan:
        from jaxmodels.tabular.planning import check_table  # loads the learners, which opening a run does not need

        checked = check_table(spec, table_of(spec, frame, spec.target, spec.categorical))
        return Plan(spec, checked.data_hash, checked.fit)


SWEEP = TableWorkflow(SweepSpec)
FIT = TableWorkflow(FitSpec)


@keywords_from(SweepSpec, Placement)
def sweep(
    data: TableSource, target: str | list[str], out: str | Path, overwrite: bool = False, **options: object
) -> SweepRun:
    """Find the best model of a table, as the `sweep` command does, and return the finished run.

    Args:
        data: A data frame, or a CSV, TSV, Excel or Parquet file.
        target: The column or columns to predict.
        out: The run's folder. The same call again opens it, or goes on from where it stopped.
        overwrite: Replace a different run in that folder.
    """
    if isinstance(data, str | Path) and Path(data).suffix.lower() == ".toml":
        raise InputError(f"{data} is a sweep file, and this takes a table. Run `jaxmodels sweep {data}`.")
    return launch(SWEEP, request_for(SweepSpec, {"data": data, "target": target, **options}), out, overwrite)


@keywords_from(FitSpec, Placement)
def fit(
    data: TableSource, target: str | list[str], out: str | Path, overwrite: bool = False, **options: object
) -> SweepRun:
    """Train and score one model or formula, as the `fit` command does, and return the finished run.

    Args:
        data: A data frame, or a CSV, TSV, Excel or Parquet file.
        target: The column or columns to predict.
        out: The run's folder. The same call again opens it, or goes on from where it stopped.
        overwrite: Replace a different run in that folder.
    """
    return launch(FIT, request_for(FitSpec, {"data": data, "target": target, **options}), out, overwrite)
