"""How work tells its caller what it is doing."""

from collections.abc import Callable, Iterable

STARTING_SECONDS = 6.0  # for importing and compiling, which no job's guess includes


class Watcher:
    """Ignores everything; the command line's subclass prints. Several threads may call it at once."""

    def say(self, lines: Iterable[str]) -> None:
        """Notes that should not wait until the work is done."""

    def expect(self, seconds: Callable[[], float]) -> None:
        """More work lies ahead, in the jobs' own guesses at their seconds. Adding those up may be slow."""

    def expect_more(self, share_announced: float) -> None:
        """What has been announced to `expect` is only this share of the whole."""

    def job_done(self, seconds: float, was_stored: bool) -> None:
        """A job that was guessed to take this long has its result."""


UNWATCHED = Watcher()
