"""Write a file whole or not at all, and know it again."""

import hashlib
import os
import re
import uuid
from collections.abc import Iterable
from itertools import count
from pathlib import Path

Content = bytes | str | Iterable[str]
CHUNK_BYTES = 1 << 22
OPENING_LINES = 4


def write_atomically(path: Path, content: Content) -> None:
    """After a crash or a full disk, `path` holds either what it held before or all of `content`."""
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with draft.open("wb") as file:
            for piece in [content] if isinstance(content, bytes | str) else content:
                file.write(piece.encode() if isinstance(piece, str) else piece)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def is_draft(path: Path) -> bool:
    """Whether this is what a killed `write_atomically` leaves behind."""
    return bool(re.fullmatch(r"\.[0-9a-f]{32}\.part", path.name))


def checksum(path: Path) -> str:
    """A hash of a file that is blind to its line ends, which git and file transfers may change."""
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while chunk := file.read(CHUNK_BYTES):
            digest.update(chunk.replace(b"\r", b""))
    return digest.hexdigest()


def opening_checksum(path: Path) -> str:
    """A hash of a text file's first lines, which stay the same as rows are added. Empty for any other file."""
    with path.open("rb") as file:
        opening = b"".join(file.read(CHUNK_BYTES).splitlines()[:OPENING_LINES])
    return "" if b"\0" in opening else hashlib.sha256(opening).hexdigest()


def set_aside(path: Path) -> Path:
    """Rename a file to a name that is free, and give that."""
    names = (path.with_stem(f"{path.stem}-kept-{number}") for number in count(1))
    return path.rename(next(name for name in names if not name.exists()))


def is_set_aside(path: Path) -> bool:
    return bool(re.search(r"-kept-\d+$", path.stem))
