"""What a workflow is: the steps from a spec to results. It touches no folder and starts no worker."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, TypeVar

import pandas as pd

from jaxmodels.runs.run import OpenedRun, Summary
from jaxmodels.settings import Spec
from jaxmodels.store.files import Content
from jaxmodels.tables.writing import to_csv
from jaxmodels.workers.runner import Runner

if TYPE_CHECKING:
    from jaxmodels.runs.launch import Member

SpecT = TypeVar("SpecT", bound=Spec)
RunT_co = TypeVar("RunT_co", bound=OpenedRun, covariant=True)


@dataclass(frozen=True)
class Results:
    summary: Summary  # becomes summary.json
    files: Mapping[str, Content]


@dataclass(frozen=True)
class Work:
    """What a launch lends to a plan while it is fitted."""

    runner: Runner
    launch_inside: Callable[["Member"], OpenedRun]  # for a run that is made of runs


@dataclass(frozen=True)
class Plan:
    """Input that has been read and checked. The same spec and hash mean the same run."""

    spec: Spec
    data_hash: str
    fit: Callable[[Work], Results]


class Workflow(ABC, Generic[SpecT, RunT_co]):
    kind: str  # in run.json, and its key in `registry.WORKFLOWS`
    spec_type: type[SpecT]
    run_type: type[RunT_co]
    needs_out: bool = True  # False if what it prints is of use without a folder
    draws_plot: bool = False  # whether its run has a `plot`

    @abstractmethod
    def prepare(self, spec: SpecT, frame: pd.DataFrame | None) -> Plan:
        """Read the data and refuse whatever can be refused quickly. `frame` stands in for the file `spec.data`."""


def csv_files(**tables: pd.DataFrame) -> dict[str, Content]:
    """A file for each table that has rows."""
    return {f"{name}.csv": to_csv(table) for name, table in tables.items() if len(table)}
