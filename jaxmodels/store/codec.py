"""Typed records to JSON and back. Arrays are stored exactly, and reading never runs code."""

import base64
import hashlib
import json
import re
from collections.abc import Callable
from functools import cache, partial
from typing import Any, TypeVar

import numpy as np
from pydantic import TypeAdapter
from pydantic_core import to_json

T = TypeVar("T")
Json = dict[str, Any]  # a document as it is read from a file, or about to be printed
FINGERPRINT_DIGITS = 32


def encode(record: object) -> bytes:
    """JSON for a dataclass, or for containers of them. `jaxmodels.arrays.Array` reads the arrays back."""
    return to_json(record, fallback=partial(_spell, spell_bytes=_base64), inf_nan_mode="constants")


def encode_readably(record: object) -> bytes:
    """Indented JSON that any program can read, for a record without arrays. What is not finite becomes null."""
    return _adapter(type(record)).dump_json(record, indent=2)  # type: ignore[arg-type]


def as_json(record: object) -> Json:
    document: Json = json.loads(encode_readably(record))
    return document


def decode(kind: type[T], data: bytes) -> T:
    """The record that `encode` wrote, checked against its type. Raises ValueError."""
    record: T = _adapter(kind).validate_json(data)  # type: ignore[arg-type]
    return record


def fingerprint(record: object) -> str:
    """A hash of a record's content."""
    return _sha256(to_json(record, fallback=partial(_spell, spell_bytes=_sha256)))[:FINGERPRINT_DIGITS]


def is_fingerprint(text: str) -> bool:
    return bool(re.fullmatch(f"[0-9a-f]{{{FINGERPRINT_DIGITS}}}", text))


def _spell(array: np.ndarray | np.generic, spell_bytes: Callable[[bytes], str]) -> object:
    if isinstance(array, np.generic):
        return array.item()
    return {"dtype": array.dtype.str, "shape": array.shape, "data": spell_bytes(array.tobytes())}


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


@cache
def _adapter(kind: type[T]) -> TypeAdapter[T]:
    return TypeAdapter(kind)
