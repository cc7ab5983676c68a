"""Settings as Python keywords: what `help` and `inspect.signature` show in place of `**options`."""

import inspect
import re
import textwrap
from collections.abc import Callable, Collection
from types import SimpleNamespace
from typing import TypeVar, get_type_hints

from pydantic import BaseModel
from pydantic.fields import FieldInfo

Documented = TypeVar("Documented", bound=Callable[..., object])

HELP_WIDTH = 100


def described_fields(*kinds: type[BaseModel], without: Collection[str] = ()) -> dict[str, FieldInfo]:
    """The settings that users are shown, as options or as keywords."""
    fields = {name: field for kind in kinds for name, field in kind.model_fields.items()}
    return {name: field for name, field in fields.items() if field.description and name not in without}


def all_but(kind: type[BaseModel], *kept: str) -> set[str]:
    """For `without`."""
    return set(kind.model_fields) - set(kept)


def keywords_from(*kinds: type[BaseModel], without: Collection[str] = ()) -> Callable[[Documented], Documented]:
    """Show a function's `**options` as a keyword for each described field. Its docstring must end with `Args:`.

    The function itself is left as it is, so `settle` still checks the keywords and words their faults.
    """

    def show_keywords(function: Documented) -> Documented:
        signature = inspect.signature(function)
        *named, _ = signature.parameters.values()
        fields = described_fields(*kinds, without={*without, *(parameter.name for parameter in named)})
        keywords = [_keyword(name, field) for name, field in fields.items()]
        function.__signature__ = signature.replace(parameters=[*named, *keywords])  # type: ignore[attr-defined]
        return described_by(*kinds)(function)

    return show_keywords


def described_by(*kinds: type[BaseModel]) -> Callable[[Documented], Documented]:
    """Add to the `Args:` that ends a docstring each parameter that it lacks and that is a field of these."""

    def describe(documented: Documented) -> Documented:
        lines = [inspect.cleandoc(documented.__doc__ or "")]
        fields = described_fields(*kinds, without=re.findall(r"^ +(\w+):", lines[0], re.MULTILINE))
        for name in inspect.signature(documented).parameters:
            if name in fields:
                entry = f"{name}: {fields[name].description}"
                lines += textwrap.wrap(entry, HELP_WIDTH, initial_indent=" " * 4, subsequent_indent=" " * 8)
        documented.__doc__ = "\n".join(lines)
        return documented

    return describe


def _keyword(name: str, field: FieldInfo) -> inspect.Parameter:
    default = inspect.Parameter.empty if field.is_required() else field.default
    holder = SimpleNamespace(__annotations__={name: field.annotation})
    without_validators = get_type_hints(holder)[name]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=without_validators)
