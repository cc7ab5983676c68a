"""Which of a model's names a typed one means."""

from collections.abc import Sequence

from jaxmodels.errors import InputError, suggest
from jaxmodels.names import loose


def matches(name: str, known: Sequence[str]) -> list[str]:
    return [name] if name in known else [each for each in known if loose(each) == loose(name)]


def resolve(name: str, known: Sequence[str], what: str) -> str:
    """The one known name that was meant."""
    found = matches(name, known)
    if len(found) != 1:
        raise InputError(f"There is no {what} {name!r}. {suggest(name, known)}")
    return found[0]
