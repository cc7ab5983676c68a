"""From a spec and a table to a finished run."""

import io
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import pandas as pd

from jaxmodels.learners.trial import Sample
from jaxmodels.model.features import Derived
from jaxmodels.model.fitted import Model
from jaxmodels.model.inputs import Category
from jaxmodels.search.answer import Answer, Finding, conclude
from jaxmodels.search.candidates import architectures
from jaxmodels.search.features import prepare_derived, wanted_features
from jaxmodels.search.loading import load_table
from jaxmodels.search.one_split import search_one_split
from jaxmodels.search.runs import Run
from jaxmodels.search.spec import PATHS, Spec, settle, take
from jaxmodels.search.study import Design, Study, design_for
from jaxmodels.search.tournament import search_by_folds
from jaxmodels.store.codec import encode, fingerprint
from jaxmodels.store.folder import claim
from jaxmodels.tables.dataset import Dataset, prepare
from jaxmodels.tables.reading import from_frame, read_table
from jaxmodels.tables.table import Table
from jaxmodels.tables.writing import to_csv
from jaxmodels.workers.devices import Device
from jaxmodels.workers.jobs import Job, Workers
from jaxmodels.workers.placement import Placement
from jaxmodels.workers.runner import Runner, side_by_side


@dataclass(frozen=True)
class Plan:
    """A spec that has been checked against its data. Nothing has been written yet."""

    spec: Spec
    dataset: Dataset
    designs: dict[str, Design]
    derived: tuple[Derived, ...] = ()


@dataclass(frozen=True)
class Outcome:
    model: Model
    answers: list[Answer]
    summary: dict[str, Any]


class Watcher(Protocol):
    """Is told how a run is going. It may be called from several threads."""

    def started(self, plan: Plan, already_finished: bool) -> None: ...

    def job_done(self, job: Job[Any], was_stored: bool) -> None: ...


def make_plan(spec: Spec, table: Table | None = None, runner: Runner | None = None) -> Plan:
    """Read and check everything, so that bad input is refused before any work or writing. `runner` is for molecules."""
    test = read_table(Path(spec.test).expanduser(), None, spec.target, spec.decimal) if spec.test else None
    table = table or load_table(spec.data, spec, spec.target)
    derived = wanted_features(spec, table)
    dataset = prepare_derived(table, spec, test, derived, runner) if derived else prepare(table, spec, test)
    if "nets" in (spec.learners or ["nets"]):
        architectures(spec, dataset.x.shape[1])
    return Plan(spec, dataset, {target: design_for(spec, dataset, target) for target in dataset.targets}, derived)


def find(study: Study, design: Design) -> Finding:
    on_one_split = study.spec.exhaustive or (study.spec.single_fit and len(design.folds) == 1 and len(design.test))
    return (search_one_split if on_one_split else search_by_folds)(study, design)


def search(plan: Plan, runner: Runner) -> Outcome:
    """A pure function of the plan: `runner` only decides where jobs run and whether they are remembered."""
    dataset, workers = plan.dataset, runner.workers
    shared = runner.share(Sample(dataset.x, dataset.targets))
    studies = [Study(plan.spec, dataset, target, runner, shared) for target in plan.designs]
    answers = list(side_by_side(lambda s: conclude(s, find(s, plan.designs[s.target])), studies, workers))
    efforts = [study.effort for study in studies]
    networks = sum(effort.networks for effort in efforts)
    device = workers.device if networks else Device("cpu", "cpu")
    summary = {
        "rows": len(dataset.x),
        "backend": device.backend,
        "device": device.name,
        "candidates": sum(len(answer.leaderboard) for answer in answers),
        "networks_trained": networks,
        "network_epochs": sum(effort.epochs for effort in efforts),
        "train_seconds": sum(e.seconds for e in efforts) / min(workers.lanes, sum(e.jobs for e in efforts)),
        "scores": {answer.target.name: answer.scores for answer in answers},
        "inputs": {column.name: column.kind for column in dataset.inputs},
        "notes": [*dataset.notes, *(note for answer in answers for note in answer.notes)],
    }
    return Outcome(Model(dataset.inputs, tuple(answer.target for answer in answers), plan.derived), answers, summary)


def data_hash(plan: Plan) -> str:
    dataset = plan.dataset
    return fingerprint((dataset.inputs, dataset.x, dataset.targets, dataset.groups, dataset.parts))


def launch(plan: Plan, out: Path, workers: Workers, overwrite: bool = False, watcher: Watcher | None = None) -> Run:
    """Run a plan into a folder, or go on from where the same plan stopped."""
    with claim(out, "table", plan.spec.model_dump(), data_hash(plan), overwrite, PATHS) as folder:
        if watcher:
            watcher.started(plan, folder.manifest.finished)
        if folder.manifest.finished:
            return Run(folder)
        runner = Runner(workers, folder.jobs, watcher.job_done) if watcher else Runner(workers, folder.jobs)
        return Run(folder.finish(_files(plan, search(plan, runner))))


def sweep(
    data: pd.DataFrame | str | Path, target: Any, out: str | Path, overwrite: bool = False, **options: Any
) -> Run:
    """What the `sweep` command does, for a data frame or a file. Its options are keywords here."""
    table = from_frame(data) if isinstance(data, pd.DataFrame) else None
    placement = settle(Placement, take(Placement, options))
    spec = settle(Spec, {"data": "" if table else str(data), "target": target, **options})
    with placement.start() as workers:
        return launch(make_plan(spec, table, Runner(workers)), Path(out), workers, overwrite)


def _files(plan: Plan, outcome: Outcome) -> dict[str, bytes | str]:
    dataset, data = plan.dataset, io.BytesIO()
    labels = {column.name: "str" for column in dataset.inputs if isinstance(column, Category)}
    pd.DataFrame(dataset.columns | dataset.targets).astype(labels).to_parquet(data)
    frames = {
        name: pd.concat([getattr(answer, name) for answer in outcome.answers], ignore_index=True)
        for name in ("leaderboard", "predictions", "curves", "coefficients")
    }
    tables = {f"{name}.csv": to_csv(frame) for name, frame in frames.items() if len(frame)}
    summary = json.dumps(outcome.summary, indent=2, allow_nan=False)
    return {"model.json": encode(outcome.model), "summary.json": summary, "data.parquet": data.getvalue(), **tables}
