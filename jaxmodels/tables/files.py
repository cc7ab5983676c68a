"""Bytes and text from a user's file, with one clear message for a file that cannot be read."""

import codecs
import re
from pathlib import Path

import chardet

from jaxmodels.errors import InputError
from jaxmodels.store.reads import note_read

# Each further candidate is a new way to misread a lone ° or µ. GBK, Korean and Central European all do.
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252", "cp1251", "cp1253", "cp932")

_BLOCK_BYTES = 1 << 16
_WIDE_TEXT_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_NON_ASCII_RUN = re.compile(rb"(?:[\x80-\xff][@-~]?)+")  # in Shift-JIS, a character's second byte may be @ to ~
_AFTER_A_RUN = b"0"  # in no language does a digit beside a letter count as evidence

_INSPECTED_CHARACTERS = 4096
_MOST_NUL_SHARE = 0.4  # instruments pad with a few; UTF-16 that lacks its byte-order mark is half NULs
_DOS_END_OF_FILE = "\x1a"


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
    note_read(path)
    if not data:
        raise InputError(f"{path.name} is empty. Save or copy it again.")
    return data


def is_parquet(data: bytes) -> bool:
    """A text file's first column may be called PAR1 too."""
    return data.startswith(b"PAR1") and b"\0" in data[:_INSPECTED_CHARACTERS]


def read_text(path: Path) -> str:
    """The text of a file in one of the `ENCODINGS`."""
    return decode(read_bytes(path), path.name)


def decode(data: bytes, source: str) -> str:
    """Text with "\\n" for every line end."""
    encoding = chardet.detect(_telling_bytes(data), include_encodings=ENCODINGS, compat_names=False)["encoding"]
    text = data.decode(encoding, errors="replace") if encoding else None
    if text is None or _is_binary(text):
        raise InputError(f"{source} is not a text file or a workbook. Save it as CSV (UTF-8) or .xlsx.")
    text = text.replace("\0", "").removesuffix(_DOS_END_OF_FILE)
    if not text or text.isspace():
        raise InputError(f"{source} is empty. Save or copy it again.")
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return text


def _telling_bytes(data: bytes) -> bytes:
    """The first stretch of a file that is not ASCII, less its ASCII.

    chardet reads only the start of what it is given, and knows prose: a table's digits would outweigh its few words.
    """
    if data.startswith(_WIDE_TEXT_MARKS):  # such text cannot be cut up byte by byte
        return data[:_BLOCK_BYTES]
    for start in range(0, len(data), _BLOCK_BYTES):
        if not data[start : start + _BLOCK_BYTES].isascii():
            line_end = data.find(b"\n", start + 2 * _BLOCK_BYTES)  # so that no character is cut in half
            runs = _NON_ASCII_RUN.findall(data, start, line_end if line_end >= 0 else len(data))
            return b"".join(run + _AFTER_A_RUN for run in dict.fromkeys(runs))
    return b""


def _is_binary(text: str) -> bool:
    head = text[:_INSPECTED_CHARACTERS]
    has_control_codes = bool(re.search("[\x01-\x08]", head))
    return has_control_codes or head.count("\0") > _MOST_NUL_SHARE * len(head)
