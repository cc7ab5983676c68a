"""Write a file whole or not at all."""

import os
import uuid
from pathlib import Path

UNFINISHED = ".part"


def write_atomically(path: Path, content: bytes | str) -> None:
    """After a crash or a full disk, `path` holds either what it held before or all of `content`."""
    draft = path.with_name(f".{uuid.uuid4().hex}{UNFINISHED}")
    try:
        with draft.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)
