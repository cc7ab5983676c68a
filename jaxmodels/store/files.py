"""Write a file whole or not at all."""

import os
import uuid
from collections.abc import Iterable
from pathlib import Path

UNFINISHED = ".part"
Content = bytes | str | Iterable[str]


def write_atomically(path: Path, content: Content) -> None:
    """After a crash or a full disk, `path` holds either what it held before or all of `content`."""
    draft = path.with_name(f".{uuid.uuid4().hex}{UNFINISHED}")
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
