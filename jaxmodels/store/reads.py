"""Which files a command has read. Every reader reports here, so no command can forget one of its inputs."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

_FILES: ContextVar[set[Path] | None] = ContextVar("files_read", default=None)


@contextmanager
def noting_reads() -> Iterator[None]:
    """Remember the files that this thread reads. Inside another such block, it shares that one's record."""
    outer = _FILES.get()
    token = _FILES.set(set() if outer is None else outer)
    try:
        yield
    finally:
        _FILES.reset(token)


def note_read(path: Path) -> None:
    files = _FILES.get()
    if files is not None and path.is_file():  # a pipe cannot be written over
        files.add(path.resolve())


def files_read() -> list[Path]:
    return sorted(_FILES.get() or ())
