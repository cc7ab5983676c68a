import io

import pytest
from jaxmodels.cli import progress
from rich.console import Console
from rich.progress import Progress


def times_left(monkeypatch, jobs):
    """What the bar says as each job ends. A job is the moment of that, and its own guess at its seconds."""
    display, said = Progress(console=Console(file=io.StringIO(), force_terminal=True)), []
    monkeypatch.setattr(progress.time, "monotonic", lambda: 0)
    watcher = progress.PrintingWatcher(display)
    watcher.expect(lambda: sum(seconds for _, seconds in jobs))
    for moment, seconds in jobs:
        monkeypatch.setattr(progress.time, "monotonic", lambda moment=moment: moment)
        watcher.job_done(seconds, was_stored=False)
        hours, minutes, rest = map(int, display.tasks[0].fields["text"].split()[2].split(":"))
        said.append(3600 * hours + 60 * minutes + rest)
    return said


def test_a_tiny_first_job_and_a_pause_to_compile_do_not_throw_it(monkeypatch):
    said = times_left(monkeypatch, [(0.6, 0.002), (3, 5), (12, 1), (20, 8), (25, 6), (30, 1)])
    assert 15 < said[0] < 60
    assert max(said[1:]) < 1.5 * min(said[:2])


def test_a_long_run_goes_by_the_pace_that_it_has_seen(monkeypatch):
    on_many_cores = [(place + 1, 50) for place in range(200)]
    assert times_left(monkeypatch, on_many_cores)[49] == pytest.approx(150, rel=0.7)
