"""A folder of compiled programs, of bounded size. Whatever is missing or damaged is simply compiled again."""

import pickle
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from jaxmodels.store.cache import programs_folder
from jaxmodels.store.files import write_atomically

MOST_BYTES = 256 * 1024**2  # a few thousand programs
FASTEST_COMPRESSION = 1  # its checksum is what shows damage


def fetch(key: str) -> Any:
    """What was stored under this key, or None."""
    path = programs_folder() / key
    try:
        packed = zlib.decompress(path.read_bytes())
        with suppress(OSError):  # a shelf that cannot be written can still be read
            path.touch()
        return pickle.loads(packed)
    except (OSError, zlib.error, pickle.UnpicklingError):
        return None


def store(key: str, entry: object) -> None:
    folder = programs_folder()
    with suppress(OSError):  # a full or read-only disk only costs time
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        write_atomically(folder / key, zlib.compress(pickle.dumps(entry), FASTEST_COMPRESSION))
        _drop_least_recently_used(folder)


def _drop_least_recently_used(folder: Path) -> None:
    facts = {path: path.stat() for path in folder.iterdir()}
    total = 0
    for path in sorted(facts, key=lambda path: facts[path].st_mtime, reverse=True):
        total += facts[path].st_size
        if total > MOST_BYTES:
            path.unlink(missing_ok=True)
