"""Typed records to JSON and back. Arrays are stored exactly, and reading never runs code."""

import base64
import hashlib
from functools import cache
from typing import Any, TypeVar

import numpy as np
from pydantic import TypeAdapter
from pydantic_core import to_json

T = TypeVar("T")


def encode(record: Any) -> bytes:
    """JSON for a dataclass, or for containers of them. `jaxmodels.arrays.Array` reads the arrays back."""
    return to_json(record, fallback=lambda array: _spell(array, base64.b64encode), inf_nan_mode="constants")


def decode(kind: type[T], data: bytes) -> T:
    """The record that `encode` wrote, checked against its type."""
    record: T = _adapter(kind).validate_json(data)  # type: ignore[arg-type]
    return record


def fingerprint(record: Any) -> str:
    """A hash of a record's content."""
    text = to_json(record, fallback=lambda array: _spell(array, lambda data: hashlib.sha256(data).hexdigest()))
    return hashlib.sha256(text).hexdigest()[:32]


def _spell(array: np.ndarray | np.generic, spell_bytes: Any) -> Any:
    if isinstance(array, np.generic):
        return array.item()
    return {"dtype": array.dtype.str, "shape": array.shape, "data": spell_bytes(np.ascontiguousarray(array))}


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
