"""Options that several commands share, and options made from the fields of a settings class."""

import inspect
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_origin

import typer
from pydantic import BaseModel
from pydantic.fields import FieldInfo
from typer.models import OptionInfo

from jaxmodels.keywords import described_fields

Command = TypeVar("Command", bound=Callable[..., None])

JSON_HELP = "Print one JSON document and nothing else."
PLOT_HELP = "Also draw it, to a .png, .svg or .pdf file."
UNUSUAL_FLAGS = {"as_json": "--json"}

Data = Annotated[str, typer.Argument(help="A CSV, TSV, Excel or Parquet file, or example:NAME.")]
RunPath = Annotated[Path, typer.Argument(help="A run folder.")]
AsJson = Annotated[bool, typer.Option("--json", help=JSON_HELP)]
OutFile = Annotated[Path | None, typer.Option(help="Write to this file, not to the screen.")]
Plot = Annotated[Path | None, typer.Option(help=PLOT_HELP)]
Single = Annotated[bool, typer.Option("--single", help="Use the one small model, not the blend.")]


def group(about: str | None = None) -> typer.Typer:
    return typer.Typer(help=about, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)


def options_from(
    *kinds: type[BaseModel],
    without: Collection[str] = (),
    flags: Mapping[str, str] = {},
    lists: Mapping[str, OptionInfo] = {},
) -> Callable[[Command], Command]:
    """Give a command's `**options` an option for each described field. They arrive as typed, for `given`.

    `lists` are further options, which belong to no settings class and may be repeated.
    """
    made = [
        _option(name, field, flags.get(name) or UNUSUAL_FLAGS.get(name) or "--" + name.replace("_", "-"))
        for name, field in described_fields(*kinds, without=without).items()
    ]
    made += [_keyword(name, Annotated[list[str] | None, option]) for name, option in lists.items()]

    def add_options(command: Command) -> Command:
        *named, _ = inspect.signature(command).parameters.values()
        own = [parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY) for parameter in named]
        required = [parameter for parameter in own if parameter.default is parameter.empty]
        optional = [parameter for parameter in own if parameter.default is not parameter.empty]
        parameters = [*required, *made, *optional]
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return command

    return add_options


def given(options: Mapping[str, object]) -> dict[str, Any]:
    """The options that the user typed."""
    return {name: value for name, value in options.items() if value is not None and value is not False}


def _option(name: str, field: FieldInfo, flag: str) -> inspect.Parameter:
    """Values stay text, so that `settle` checks them in the same way wherever they come from."""
    text = field.description or ""
    if field.annotation is bool:
        switch = Annotated[bool, typer.Option(flag, help=text, show_default=False)]
        return _keyword(name, switch, default=False)
    if isinstance(field.default, str | int | float):
        text += f" Default: {field.default}."
    option = typer.Option(flag, help=text, metavar="…", show_default=False)
    may_repeat = get_origin(field.annotation) is tuple
    annotation = Annotated[list[str] | None, option] if may_repeat else Annotated[str | None, option]
    return _keyword(name, annotation)


def _keyword(name: str, annotation: object, default: object = None) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
