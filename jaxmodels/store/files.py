"""Write a file whole or not at all, and know it again."""

import hashlib
import os
import re
import uuid
from collections.abc import Iterable
from pathlib import Path

Content = bytes | str | Iterable[str]
CHUNK_BYTES = 1 << 22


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
