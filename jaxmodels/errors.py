"""The exceptions that the command line turns into one line, and the wording of their messages."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message is one line that names the cause and the remedy."""


class DamagedRunError(InputError):
    """A file of a run is not as the run wrote it. Repeating the run's command makes it again."""


class UnlikeWorkerError(InputError):
    """A worker's libraries give other results than the driver's. It stops the run, where other errors fail a job."""


class WorkError(RuntimeError):
    """Every job failed, through no fault of the input. The run can be resumed."""


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence offering the known name nearest to `name`, or listing the first few."""
    spelled = {option.casefold(): option for option in known}
    if nearest := get_close_matches(name.casefold(), spelled, n=1, cutoff=0.5):
        return f"Did you mean {spelled[nearest[0]]!r}?"
    return f"Choose from {listing([repr(option) for option in spelled.values()], most=12)}."


def listing(items: Iterable[object], most: int = 8) -> str:
    """Items joined by commas, with a count in place of a long tail."""
    words = [str(item) for item in items]
    return ", ".join(words[:most]) + (f" and {len(words) - most} more" if len(words) > most else "")
