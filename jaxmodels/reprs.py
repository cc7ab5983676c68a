"""One line for a record that holds arrays."""

from dataclasses import fields, is_dataclass
from typing import Any

LONGEST_VALUE = 60  # characters


def short_repr(record: Any) -> str:
    """For a dataclass's `__repr__`. An array shows as its shape, and anything else that is long as its kind."""
    shown = (f"{field.name}={_brief(getattr(record, field.name))}" for field in fields(record) if field.repr)
    return f"{type(record).__name__}({', '.join(shown)})"


def _brief(value: Any) -> str:
    kind = type(value).__name__
    if shape := getattr(value, "shape", ()):
        return f"<{kind} {'×'.join(map(str, shape))}>"
    if is_dataclass(value):
        return f"<{kind}>"
    if not isinstance(value, tuple | list | dict):
        return repr(value)
    is_short = not any(map(is_dataclass, value)) and len(repr(value)) <= LONGEST_VALUE
    return repr(value) if is_short else f"<{kind} of {len(value):,}>"
