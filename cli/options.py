"""Options that several commands share, and options made from the fields of a settings class."""

import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_origin

import typer
from pydantic import BaseModel

Command = TypeVar("Command", bound=Callable[..., Any])

Data = Annotated[str, typer.Argument(help="A CSV, TSV, Excel or Parquet file, or example:NAME.")]
RunPath = Annotated[Path, typer.Argument(help="A run folder.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document and nothing else.")]
OutRun = Annotated[Path | None, typer.Option(help="The run folder to write.")]
OutFile = Annotated[Path | None, typer.Option(help="Write to this file, not to the screen.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace a different run in that folder.")]
Plot = Annotated[Path | None, typer.Option(help="Also draw it, to a .png, .svg or .pdf file.")]
NoReport = Annotated[bool, typer.Option("--no-report", help="Do not write report.html.")]
Single = Annotated[bool, typer.Option("--single", help="Use the single small network, not the blend.")]


def group(about: str | None = None) -> typer.Typer:
    return typer.Typer(help=about, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)


def options_from(
    *kinds: type[BaseModel], only: tuple[str, ...] = (), without: tuple[str, ...] = (), flags: Mapping[str, str] = {}
) -> Callable[[Command], Command]:
    """Give a command's `**options` an option for each described field. They arrive as typed, for `given`."""

    def add_options(command: Command) -> Command:
        made = []
        for name, field in (item for kind in kinds for item in kind.model_fields.items()):
            if field.description and name not in without and (name in only or not only):
                is_list = get_origin(field.annotation) is tuple
                typed: Any = bool if field.annotation is bool else list[str] | None if is_list else str | None
                default = field.default if isinstance(field.default, str | int | float) and typed is not bool else None
                text = field.description + ("" if default is None else f" Default: {default}.")
                flag = flags.get(name, "--" + name.replace("_", "-"))
                option = typer.Option(flag, help=text, metavar=None if typed is bool else "…", show_default=False)
                unset = False if typed is bool else None
                made.append(inspect.Parameter(name, _KEYWORD, default=unset, annotation=Annotated[typed, option]))
        own = [p.replace(kind=_KEYWORD) for p in inspect.signature(command).parameters.values()][:-1]
        parameters = [*(p for p in own if p.default is p.empty), *made, *(p for p in own if p.default is not p.empty)]
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return command

    return add_options


def given(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that the user typed."""
    return {name: value for name, value in options.items() if value not in (None, False)}


_KEYWORD = inspect.Parameter.KEYWORD_ONLY
