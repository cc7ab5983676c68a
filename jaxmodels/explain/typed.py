"""Names and values as people type them. Both may hold commas and equals signs."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from jaxmodels.errors import InputError, suggest
from jaxmodels.names import loose

Assignments = Mapping[str, Any] | Sequence[str]  # {"time": 5} or ["time=5"]


def _matches(name: str, known: Sequence[str]) -> list[str]:
    return [name] if name in known else [each for each in known if loose(each) == loose(name)]


def resolve(name: str, known: Sequence[str], what: str) -> str:
    if len(found := _matches(name, known)) != 1:
        raise InputError(f"This run has no {what} {name!r}. {suggest(name, known)}")
    return found[0]


def resolve_all(names: str | Sequence[str], known: Sequence[str], what: str) -> list[str]:
    """Commas separate names, unless the whole text is a name."""
    texts = [names] if isinstance(names, str) else map(str, names)
    parts = (part for text in texts for part in ([text] if _matches(text, known) else text.split(",")))
    return [resolve(part, known, what) for part in parts]


def assigned(given: Assignments, known: Sequence[str], what: str) -> list[tuple[str, Any]]:
    """Each known name with its value."""
    texts = [given] if isinstance(given, str) else given
    pairs = given.items() if isinstance(given, Mapping) else [_split(text, known) for text in texts]
    return [(resolve(name, known, what), value) for name, value in pairs]


def _split(text: str, known: Sequence[str]) -> tuple[str, str]:
    splits = [(text[:place], text[place + 1 :]) for place, character in enumerate(text) if character == "="]
    if not splits:
        raise InputError(f"{text!r} gives no value. Write it as NAME=VALUE.")
    return next((split for split in reversed(splits) if _matches(split[0], known)), splits[0])


def number(value: Any, name: str) -> float:
    try:
        if math.isfinite(found := float(value)):
            return found
    except (TypeError, ValueError):
        pass
    raise InputError(f"{name!r} needs a number, not {value!r}.")


def span(value: Any, name: str) -> tuple[float, float]:
    """From "lo:hi" or a pair. An end that is left out is open."""
    ends = value.split(":") if isinstance(value, str) else value
    if not isinstance(ends, Sequence) or len(ends) != 2:
        raise InputError(f"The bound on {name!r} must be LOW:HIGH, such as 2:5, 2: or :5, not {value!r}.")
    low = -math.inf if ends[0] in (None, "") else number(ends[0], name)
    high = math.inf if ends[1] in (None, "") else number(ends[1], name)
    if low > high:
        raise InputError(f"The bound on {name!r} runs backwards. Write {high:g}:{low:g}.")
    return low, high
