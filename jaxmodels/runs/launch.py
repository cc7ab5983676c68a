"""The one way that a run is made: check the input, hold the folder, start workers, fit, and publish."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Generic

import pandas as pd

from jaxmodels.errors import InputError, listing
from jaxmodels.runs.claim import Claim, claim
from jaxmodels.runs.folder import RunFolder
from jaxmodels.runs.manifest import SUMMARY, Manifest, Source, installed_versions
from jaxmodels.runs.run import OpenedRun
from jaxmodels.runs.workflow import Plan, RunT_co, SpecT, Work, Workflow
from jaxmodels.settings import settle, take, with_field_names
from jaxmodels.store.codec import encode_readably
from jaxmodels.store.reads import files_read, noting_reads
from jaxmodels.workers.jobs import Workers
from jaxmodels.workers.placement import Placement
from jaxmodels.workers.runner import Runner
from jaxmodels.workers.watching import UNWATCHED, Watcher


@dataclass(frozen=True)
class Request(Generic[SpecT]):
    spec: SpecT
    placement: Placement
    frame: pd.DataFrame | None = None  # in place of the file `spec.data`


@dataclass(frozen=True)
class Checked(Generic[RunT_co]):
    """A plan, with what a launch needs to know of its workflow and its files."""

    kind: str
    run_type: type[RunT_co]
    plan: Plan
    inputs: Sequence[Path]


@dataclass(frozen=True)
class Member:
    """A run that lies in a folder of another."""

    name: str
    checked: Checked[OpenedRun]


def request_for(spec_type: type[SpecT], settings: Mapping[str, object], source: str = "") -> Request[SpecT]:
    """`settings` are a command's options, and `data` may be a data frame. `source` names their sweep file, if any."""
    rest = with_field_names(settings)
    placement = settle(Placement, take(Placement, rest), source)
    data = rest.get("data")
    if isinstance(data, pd.DataFrame):
        return Request(settle(spec_type, rest | {"data": ""}, source), placement, data)
    return Request(settle(spec_type, rest, source), placement)


def launch(
    workflow: Workflow[SpecT, RunT_co],
    request: Request[SpecT],
    out: str | Path,
    overwrite: bool = False,
    watcher: Watcher = UNWATCHED,
) -> RunT_co:
    """Make a run in `out`, go on with it from where it stopped, mend it, or open it if it is whole."""
    checked = check(workflow, request.spec, request.frame)
    how = _Launch(request.placement.start, watcher, checked.inputs, overwrite, reuse=not overwrite)
    return how.run(checked, Path(out).expanduser())


def check(workflow: Workflow[SpecT, RunT_co], spec: SpecT, frame: pd.DataFrame | None = None) -> Checked[RunT_co]:
    with noting_reads():
        plan = workflow.prepare(spec, frame)
        return Checked(workflow.kind, workflow.run_type, plan, files_read())


@contextmanager
def folder_or_scratch(out: str | Path | None) -> Iterator[Path]:
    """For a workflow whose results may be wanted without a folder."""
    if out is None:
        with TemporaryDirectory(prefix="jaxmodels-") as scratch:
            yield Path(scratch)
    else:
        yield Path(out)


@dataclass(frozen=True)
class _Launch:
    start_workers: Callable[[], AbstractContextManager[Workers]]
    watcher: Watcher
    inputs: Sequence[Path]  # of the whole command
    overwrite: bool  # may replace a different run
    reuse: bool  # may open the same run if it is finished

    def run(self, checked: Checked[RunT_co], out: Path) -> RunT_co:
        wanted = Manifest(
            kind=checked.kind,
            spec=checked.plan.spec.model_dump(mode="json"),
            data_hash=checked.plan.data_hash,
            versions=installed_versions(),
            sources=tuple(Source.of(file, out) for file in checked.inputs),
        )
        with claim(out, self.inputs) as claimed:
            if finished := self._finished_already(claimed, wanted, checked):
                return finished
            with claimed.working_on(wanted):
                with self.start_workers() as workers:
                    results = checked.plan.fit(self._work(claimed, workers))
                files = {**results.files, SUMMARY: encode_readably(results.summary)}
                folder, set_aside = claimed.publish(wanted, files)
        self.watcher.say(
            f"{old} was not as a run wrote it, and is kept as {new.name}." for old, new in set_aside.items()
        )
        return checked.run_type(folder)

    def _finished_already(self, claimed: Claim, wanted: Manifest, checked: Checked[RunT_co]) -> RunT_co | None:
        """The run that is there, if it is the one wanted and is whole. Refuses to replace another unasked."""
        found = claimed.found
        if found is None or found.failure:
            return None
        differences = _differences(found, wanted, aside=checked.plan.spec.PATHS)
        if differences and not self.overwrite:
            raise InputError(
                f"{claimed.path} holds another run, which differs in {listing(differences)}. "
                "Give --out another folder, or add --overwrite."
            )
        is_outdated = self.overwrite and found.versions != wanted.versions
        if differences or is_outdated or not (self.reuse and found.finished):
            return None
        run = checked.run_type(RunFolder(claimed.path, found))
        return run if run.is_whole() else None

    def _work(self, claimed: Claim, workers: Workers) -> Work:
        # Members that are already as wanted stay, even under --overwrite: they may have taken hours.
        inner = _Launch(lambda: nullcontext(workers), self.watcher, self.inputs, self.overwrite, reuse=True)
        return Work(
            runner=Runner(workers, claimed.jobs, self.watcher),
            launch_inside=lambda member: inner.run(member.checked, claimed.path / member.name),
        )


def _differences(found: Manifest, wanted: Manifest, aside: Sequence[str]) -> list[str]:
    if found.kind != wanted.kind or found.spec.get("command") != wanted.spec.get("command"):
        return ["its command"]
    settings = [name for name, value in wanted.spec.items() if name not in aside and found.spec.get(name) != value]
    if found.data_hash == wanted.data_hash:
        return settings
    if settings and not _has_other_files(found, wanted):  # a setting can change the hash too
        return settings
    return ["its data", *settings]


def _has_other_files(found: Manifest, wanted: Manifest) -> bool:
    """Not for a run that kept no record of its files."""
    old, new = ({source.checksum for source in each.sources} for each in (found, wanted))
    return bool(old) and old != new
