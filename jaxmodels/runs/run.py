"""A finished run, opened. Each workflow has a subclass, which also says how its results are shown."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Protocol, Self

import pandas as pd

from jaxmodels.errors import DamagedRunError, InputError
from jaxmodels.model.derived import molecule_columns
from jaxmodels.model.fitted import Model
from jaxmodels.runs.descriptor_check import require_same_descriptors
from jaxmodels.runs.folder import RunFolder
from jaxmodels.runs.manifest import MODEL, SUMMARY
from jaxmodels.runs.migrations import upgraded_model
from jaxmodels.runs.predicting import predict_table
from jaxmodels.runs.registry import WORKFLOWS, load_workflow
from jaxmodels.runs.showing import Block as Block
from jaxmodels.runs.showing import as_html, headline
from jaxmodels.store.codec import Json, decode
from jaxmodels.tables.reading import from_frame
from jaxmodels.tables.table import Table
from jaxmodels.tables.writing import from_csv
from jaxmodels.workers.runner import Runner

if TYPE_CHECKING:
    from jaxmodels.report.charts import Chart
    from jaxmodels.report.page import Page
    from jaxmodels.runs.as_jax.function import JaxModel


class Summary(Protocol):
    """A frozen dataclass of a run's main findings."""

    @property
    def notes(self) -> Sequence[str]: ...


@dataclass(frozen=True, repr=False)
class OpenedRun(ABC):
    """What every kind of run has."""

    WHAT: ClassVar[str] = "a run"  # for "…, not a TGA run"
    folder: RunFolder

    @classmethod
    def open(cls, run: "str | Path | OpenedRun") -> Self:
        """Open the finished run in the folder `run`. Nothing in it is executed."""
        folder = RunFolder.open(run.folder.path if isinstance(run, OpenedRun) else Path(run).expanduser())
        if folder.manifest.kind not in WORKFLOWS:
            raise InputError(
                f"{folder.path} is a kind of run that this version of jaxmodels lacks. Upgrade to open it."
            )
        opened = load_workflow(folder.manifest.kind).run_type(folder)
        if not isinstance(opened, cls):
            raise opened.refusal(cls.WHAT)
        return opened

    def __repr__(self) -> str:
        try:
            finding = headline(self.printed())
        except DamagedRunError:  # a traceback or a debugger must still be able to name it
            finding = "Its files are missing or damaged."
        return f"<{self._title}: {finding}>" if finding else f"<{self._title}>"

    def _repr_html_(self) -> str:
        return as_html(self._title, self.printed(), self.printed_notes())

    @property
    def _title(self) -> str:
        return f"{type(self).__name__} {str(self.folder.path)!r}"

    @property
    @abstractmethod
    def typed_summary(self) -> Summary:
        """`summary.json` as a record."""

    @abstractmethod
    def printed(self) -> Iterator[Block]:
        """What its command prints."""

    @abstractmethod
    def page(self) -> "Page":
        """Its report."""

    @property
    def advice(self) -> str:
        """What to do with this kind of run, for someone who has tried something else."""
        return "Its report.html shows what it found."

    @property
    def version(self) -> str:
        """Of the jaxmodels that made it."""
        return self.folder.manifest.versions.get("jaxmodels", "")

    @cached_property
    def summary(self) -> Json:
        """`summary.json` as it stands, and the run's folder."""
        return {"run": str(self.folder.path)} | self.folder.read(SUMMARY, Json)

    def printed_ending(self) -> str:
        """The last line, which is left out if the folder was only a scratch one."""
        return f"Results are in {self.folder.path}."

    def printed_json(self) -> Json | list[Json]:
        """What its command prints with --json."""
        return self.summary

    def printed_notes(self) -> Sequence[str]:
        return self.typed_summary.notes

    def plot(self) -> "list[Chart]":
        """What --plot draws, for a workflow that `draws_plot`."""
        raise NotImplementedError

    def has(self, name: str) -> bool:
        return name in self.folder.manifest.files

    def table(self, name: str) -> pd.DataFrame:
        """The run's CSV file of this `name`, such as "leaderboard.csv"."""
        with self.folder.reading(name) as path:
            table = from_csv(path, text=("target", "material", "file", "measured_class", "predicted_class"))
            if ";" in str(table.columns[0]) and self.folder.manifest.format == 1:  # which has no checksums
                raise ValueError("a spreadsheet has saved it with other separators")
        return table

    def refusal(self, needed: str) -> InputError:
        return InputError(f"{self.folder.path} is a {self.folder.manifest.kind} run, not {needed}. {self.advice}")

    def is_whole(self) -> bool:
        """Whether repeating its command has nothing left to do."""
        try:
            for name in self.folder.manifest.files:
                self.folder.check(name)
            self.parse()
        except DamagedRunError:
            return False
        return True

    def parse(self) -> object:
        """Read the run's records. In format 1, which has no checksums, only this shows them to be damaged."""
        return self.typed_summary


class Run(OpenedRun):
    """A run whose model predicts the rows of a table."""

    WHAT = "one with a model of a table"

    @cached_property
    def model(self) -> Model:
        with self.folder.reading(MODEL) as path:
            stored = path.read_bytes()
            if self.folder.manifest.format == 1:
                stored = json.dumps(upgraded_model(json.loads(stored))).encode()
            model = decode(Model, stored)
            model.check()
        return model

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
        """Predictions, 90% intervals and the `extrapolating` flag, with the index of `rows`.

        Args:
            rows: A column for each input, matched by name. Other columns are ignored.
            single: Use the one small model, not the blend.
        """
        return self.predict_table(from_frame(rows), single).set_axis(rows.index)

    def predict_table(self, table: Table, single: bool = False, runner: Runner | None = None) -> pd.DataFrame:
        """The same for a table that has been read. `runner` is for molecules."""
        if not all(column.name in table.frame for column in self.model.inputs):
            self._require_same_descriptors(runner)
        return predict_table(self.model, table, single, runner)

    def _require_same_descriptors(self, runner: Runner | None = None) -> None:
        if molecule_columns(self.model.derived):
            require_same_descriptors(self.model, self.data, self.folder.manifest.versions, runner)

    def as_jax(self, target: str | None = None, single: bool = False) -> "JaxModel":
        """The fitted model as a function of a dict of inputs, for `jax.jit`, `jax.vmap` and `jax.grad`.

        It gives the centre that `predict` gives. Arrays broadcast, and NaN is a gap. A category takes its label, or
        under `jit` and `vmap` its level's number.

        Args:
            target: What to predict; for a class, its probability, such as "grade_p_V0". It may be
                left out if the run has only one.
            single: Use the one small model, not the blend.
        """
        from jaxmodels.runs.as_jax.function import JaxModel

        self._require_same_descriptors()
        return JaxModel(self.model, self.data, target, single)

    def parse(self) -> object:
        return self.typed_summary, self.model, self.data


def open_run(path: str | Path) -> Run:
    """Open the finished run of `sweep`, `fit` or `fire fit` in the folder `path`. Nothing in it is executed."""
    return Run.open(path)
