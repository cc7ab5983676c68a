"""A progress bar with the time left; in a log, a line now and then."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from threading import Lock
from typing import TYPE_CHECKING, Any

from rich.console import Console
from rich.progress import BarColumn, Progress

from jaxmodels.workers.jobs import Job, Workers
from jaxmodels.workers.runner import Runner

from .output import tell
from .summary import understood

if TYPE_CHECKING:
    from jaxmodels.search.launch import Plan

LOG_EVERY_SECONDS = 10


class Bar:
    """Work is measured in the jobs' own guesses at their seconds."""

    def __init__(self, label: str, display: Progress) -> None:
        self.total: Callable[[], float] = lambda: 0.0  # asked only when there is something to show
        self._label, self._display, self._lock = label, display, Lock()
        self._task = display.add_task("", total=None, text="starting")
        self._began = self._logged = time.monotonic()
        self._done = self._recalled = 0.0

    def job_done(self, job: Job[Any], was_stored: bool) -> None:
        with self._lock:
            self._done += job.seconds
            self._recalled += job.seconds * was_stored
            now, live = time.monotonic(), self._display.console.is_terminal
            if was_stored or not (live or now - self._logged > LOG_EVERY_SECONDS):
                return
            left = max(self.total() - self._done, 0.02 * self._done)
            eta = timedelta(seconds=round(left * (now - self._began) / (self._done - self._recalled)))
            text = f"{self._done / (self._done + left):.0%}, about {eta} left"
            self._display.update(self._task, completed=self._done, total=self._done + left, text=text)
            if not live:
                tell([f"{self._label}: {text}"])
                self._logged = now


@contextmanager
def progress(label: str) -> Iterator[Bar]:
    console, columns = Console(stderr=True), (label, BarColumn(), "{task.fields[text]}")
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as display:
        yield Bar(label, display)


@contextmanager
def molecule_runner(workers: Workers) -> Iterator[Runner]:
    """A runner that estimates the time of what is not in the cache, and then shows its progress."""
    seconds: list[float] = []

    def announce(jobs: Sequence[Job[Any]]) -> None:
        from jaxmodels.chem.dft import DftJob

        seconds.extend(new := [job.seconds for job in jobs])
        if jobs and ((dft := isinstance(jobs[0], DftJob)) or sum(new) > LOG_EVERY_SECONDS):
            estimate = timedelta(seconds=round(max(sum(new) / workers.slots, *new)))
            tell([f"{len(jobs):,} {'DFT ' * dft}jobs to run, in roughly {estimate}."])

    with progress("Working") as bar:
        bar.total = lambda: sum(seconds)
        yield Runner(workers, None, lambda job, was_stored: None if was_stored else bar.job_done(job, False), announce)


@dataclass
class SweepWatcher:
    """Says what was understood of each table, and moves the bar. Runs yet to start count as the average so far."""

    bar: Bar
    runs_left: int
    said: set[str] = field(default_factory=set)
    _unmeasured: list["Plan"] = field(default_factory=list)
    _work: list[float] = field(default_factory=list)

    def started(self, plan: "Plan", already_finished: bool) -> None:
        lines = [line for line in understood(plan.dataset) if line not in self.said]
        self.said.update(lines)
        tell(lines)
        self.runs_left -= 1
        if not already_finished:
            self._unmeasured.append(plan)
            self.bar.total = self._total

    def job_done(self, job: Job[Any], was_stored: bool) -> None:
        self.bar.job_done(job, was_stored)

    def _total(self) -> float:
        from jaxmodels.search.rehearsal import rehearse

        while self._unmeasured:
            self._work.append(sum(job.seconds for jobs in rehearse(self._unmeasured.pop()) for job in jobs))
        return sum(self._work) * (1 + self.runs_left / len(self._work))
