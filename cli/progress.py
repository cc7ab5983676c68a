"""A progress bar with the time left; in a log, a line now and then."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import cache
from threading import Lock
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress

from jaxmodels.workers.jobs import Job

LOG_EVERY_SECONDS = 10


@contextmanager
def progress(label: str, estimate_work: Callable[[], float]) -> Iterator[Callable[[Job[Any], bool], None]]:
    """Gives the function to call as each job ends. Work is measured in the jobs' own guesses at their seconds."""
    console, lock, total = Console(stderr=True), Lock(), cache(estimate_work)
    began = logged = time.monotonic()
    done = recalled = 0.0

    def on_done(job: Job[Any], was_stored: bool) -> None:
        nonlocal done, recalled, logged
        with lock:
            done, recalled, now = done + job.seconds, recalled + job.seconds * was_stored, time.monotonic()
            if was_stored or not (console.is_terminal or now - logged > LOG_EVERY_SECONDS):
                return
            left = max(total() - done, 0.02 * done)
            eta = timedelta(seconds=round(left * (now - began) / (done - recalled)))
            text = f"{done / (done + left):.0%}, about {eta} left"
            bar.update(task, completed=done, total=done + left, text=text)
            if not console.is_terminal:
                print(f"{label}: {text}", file=sys.stderr)
                logged = now

    columns = (label, BarColumn(), "{task.fields[text]}")
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=None, text="starting")
        yield on_done
