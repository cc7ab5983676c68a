"""Bytes and text from a user's file, with one clear message for a file that cannot be read."""

import re
from pathlib import Path

from bs4.dammit import UnicodeDammit

from jaxmodels.errors import InputError


def read_bytes(path: Path) -> bytes:
    """The contents of a file that exists and is not empty."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file in it.")
    try:
        data = path.read_bytes()
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Check the name and the folder.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be opened: {error.strerror}. Check its permissions.") from None
    if not data:
        raise InputError(f"{path.name} is empty. Save or copy it again.")
    return data


def decode(data: bytes, source: str) -> str:
    """Text with "\\n" for every line end."""
    # Tries the encodings in order; statistical detectors misread short files with a ° or a µ.
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    head = text[:4096]
    if re.search("[\x01-\x08]", head) or head.count("\0") > 0.4 * len(head):
        raise InputError(f"{source} is not a text file or a workbook. Save it as CSV (UTF-8) or .xlsx.")
    text = text.replace("\0", "").removesuffix("\x1a")  # padding and the DOS end-of-file mark
    if not text or text.isspace():
        raise InputError(f"{source} is empty. Save or copy it again.")
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def read_text(path: Path) -> str:
    """The text of a file in UTF-8, Windows-1252, or UTF-16 with a byte-order mark."""
    return decode(read_bytes(path), path.name)
