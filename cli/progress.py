"""Notes as they come, and a progress bar with the time left; in a log, a line now and then."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from threading import Lock

from rich.console import Console
from rich.progress import BarColumn, Progress

from jaxmodels.workers.watching import STARTING_SECONDS, Watcher

from .output import tell

LABEL = "Working"
LOG_EVERY_SECONDS = 10
TRUSTED_SECONDS = 30  # of guessed work, after which the pace that was seen counts for more
LEAST_SHARE_LEFT = 0.02  # the guesses are rough, so it is not done until it is


class PrintingWatcher(Watcher):
    """Work is measured in the jobs' own guesses at their seconds."""

    def __init__(self, display: Progress) -> None:
        self._display = display
        self._task = display.add_task("", total=None, text="starting")
        self._lock = Lock()
        self._said: set[str] = set()
        self._began = self._logged = time.monotonic()
        self._unmeasured: list[Callable[[], float]] = []  # asked only when there is something to show
        self._expected = 0.0
        self._share_announced = 1.0
        self._done = 0.0
        self._recalled = 0.0

    def say(self, lines: Iterable[str]) -> None:
        """Each only once."""
        with self._lock:
            new = [line for line in dict.fromkeys(lines) if line not in self._said]
            self._said.update(new)
            tell(new)

    def expect(self, seconds: Callable[[], float]) -> None:
        self._unmeasured.append(seconds)

    def expect_more(self, share_announced: float) -> None:
        self._share_announced = share_announced

    def job_done(self, seconds: float, was_stored: bool) -> None:
        with self._lock:
            self._done += seconds
            if was_stored:
                self._recalled += seconds
            elif self._display.console.is_terminal:
                self._update()
            elif time.monotonic() - self._logged > LOG_EVERY_SECONDS:
                tell([f"{LABEL}: {self._update()}"])
                self._logged = time.monotonic()

    def _update(self) -> str:
        while self._unmeasured:
            self._expected += self._unmeasured.pop()()
        left = max(self._expected / self._share_announced - self._done, LEAST_SHARE_LEFT * self._done)
        # The first jobs to end are no guide to the pace, so at first the guesses themselves count for more.
        trusted = min(left, TRUSTED_SECONDS)
        guessed_pace = 1 + STARTING_SECONDS / (self._done + left)
        pace = (time.monotonic() - self._began + trusted * guessed_pace) / (self._done - self._recalled + trusted)
        text = f"{self._done / (self._done + left):.0%}, about {timedelta(seconds=round(left * pace))} left"
        self._display.update(self._task, completed=self._done, total=self._done + left, text=text)
        return text


@contextmanager
def watching() -> Iterator[PrintingWatcher]:
    console = Console(stderr=True)
    columns = (LABEL, BarColumn(), "{task.fields[text]}")
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as display:
        yield PrintingWatcher(display)
