"""Names and values as people type them. Both may hold commas and equals signs."""

import math
from collections.abc import Mapping, Sequence
from typing import SupportsFloat

from jaxmodels.errors import InputError
from jaxmodels.model.lookup import matches, resolve

Assignments = Mapping[str, object] | Sequence[str]  # {"time": 5} or ["time=5"]


def resolve_all(names: str | Sequence[str], known: Sequence[str], what: str) -> list[str]:
    """Commas separate names, unless the whole text is a name."""
    texts = [names] if isinstance(names, str) else map(str, names)
    parts = []
    for text in texts:
        parts += [text] if matches(text, known) else text.split(",")
    return [resolve(part, known, what) for part in parts]


def assigned(given: Assignments, known: Sequence[str], what: str) -> list[tuple[str, object]]:
    """Each known name with its value."""
    if isinstance(given, Mapping):
        pairs = list(given.items())
    else:
        texts = [given] if isinstance(given, str) else given
        pairs = [split(text, known) for text in texts]
    return [(resolve(name, known, what), value) for name, value in pairs]


def split(text: str, known: Sequence[str]) -> tuple[str, str]:
    """After the longest known name; without one, at the first equals sign."""
    splits = [(text[:place], text[place + 1 :]) for place, character in enumerate(text) if character == "="]
    if not splits:
        raise InputError(f"{text!r} gives no value. Write it as NAME=VALUE.")
    for name, value in reversed(splits):
        if matches(name, known):
            return name, value
    return splits[0]


def number(value: object, name: str) -> float:
    try:
        found = float(value) if isinstance(value, str | SupportsFloat) else math.nan
    except (TypeError, ValueError):
        found = math.nan
    if not math.isfinite(found):
        raise InputError(f"{name!r} needs a number, not {value!r}.")
    return found


def span(value: object, name: str) -> tuple[float, float]:
    """From "lo:hi" or a pair. An end that is left out is open."""
    ends = value.split(":") if isinstance(value, str) else value
    if not isinstance(ends, Sequence) or len(ends) != 2:
        raise InputError(f"The bound on {name!r} must be LOW:HIGH, such as 2:5, 2: or :5, not {value!r}.")
    start, end = ends
    low = -math.inf if start in (None, "") else number(start, name)
    high = math.inf if end in (None, "") else number(end, name)
    if low > high:
        raise InputError(f"The bound on {name!r} runs backwards. Write {high:g}:{low:g}.")
    return low, high
