"""How a setting is declared: once, as a field, for Python, the command line and sweep files alike."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, ClassVar, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from jaxmodels.errors import InputError, suggest

MOST_LINES = 2_000_000  # as many as a table may have rows
MOST_UNITS = 1_024  # in one layer of a network


def items(value: object) -> list[object]:
    """A list from "a,b", from ["a,b", "c"] or from one value."""
    found: list[object] = []
    for each in value if isinstance(value, list | tuple) else [value]:
        if isinstance(each, str):
            found += [part.strip() for part in each.split(",") if part.strip()]
        else:
            found.append(each)
    return found


def words(value: object) -> list[str]:
    return [str(item) for item in items(value)]


def distinct_words(recase: Callable[[str], str]) -> BeforeValidator:
    """For a list of choices that may be typed in any case."""
    return BeforeValidator(lambda value: list(dict.fromkeys(map(recase, words(value)))))


def _ranges_written_out(most: int) -> BeforeValidator:
    """For whole numbers among which 2-10 stands for nine. A range is measured first, since it may be huge."""

    def write_out(value: object) -> list[object]:
        numbers: list[object] = []
        for item in items(value):
            span = _as_range(item)
            if not span:
                numbers.append(item)
            elif span[-1] > most:
                raise ValueError(f"should go no higher than {most:,}")
            elif len(numbers) + len(span[: most + 1]) > most:
                raise ValueError(f"should list at most {most:,} numbers")
            else:
                numbers += span
        return numbers

    return BeforeValidator(write_out)


def _as_range(item: object) -> range | None:
    if isinstance(item, range):
        return item
    ends = re.fullmatch(r"(\d{1,18})-(\d{1,18})", str(item))
    return range(int(ends[1]), int(ends[2]) + 1) if ends else None


Names = Annotated[tuple[str, ...], BeforeValidator(words)]
Lines = Annotated[tuple[Annotated[int, Field(ge=1, le=MOST_LINES)], ...], _ranges_written_out(MOST_LINES)]
Units = Annotated[tuple[Annotated[int, Field(ge=1, le=MOST_UNITS)], ...], _ranges_written_out(MOST_UNITS)]
Seed = Annotated[int, Field(ge=0, lt=2**31)]


class Settings(BaseModel):
    """A field with a description becomes an option of the command, and a keyword in `help`."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)


class TableFile(Settings):
    """How to read a table, for every command that does."""

    sheet: str | None = Field(None, description="A workbook's sheet, by name or number.")
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark, where the file leaves it in doubt.")


class Spec(Settings):
    """Everything that decides a run, apart from its data."""

    # The settings that name files. A run goes on when those have moved, since it knows them by their content.
    PATHS: ClassVar[tuple[str, ...]] = ()


class TableSpec(Spec, TableFile):
    """The spec of a run that is made from one table."""

    PATHS: ClassVar[tuple[str, ...]] = ("data",)

    data: str = ""  # empty for a data frame


SettingsT = TypeVar("SettingsT", bound=BaseModel)


def with_field_names(values: Mapping[str, object]) -> dict[str, object]:
    """Sweep files may spell a name with - or with _."""
    return {name.replace("-", "_"): value for name, value in values.items()}


def take(kind: type[BaseModel], values: dict[str, object]) -> dict[str, object]:
    """Remove the settings that belong to `kind` from `values`, and return them."""
    return {name: values.pop(name) for name in kind.model_fields if name in values}


def settle(kind: type[SettingsT], values: Mapping[str, object], source: str = "") -> SettingsT:
    """Check settings, and turn the first fault into one line. `source` names the file they came from, if any."""
    plain = {name: str(value) if isinstance(value, Path) else value for name, value in values.items()}
    try:
        return kind.model_validate(with_field_names(plain))
    except ValidationError as error:
        where = f"{source}: " if source else ""
        raise InputError(where + _first_fault(error, kind, from_file=bool(source))) from None


def refuse_first(faults: Mapping[str, object]) -> None:
    """Raise the first message whose condition holds."""
    for message, applies in faults.items():
        if applies:
            raise InputError(message)


def is_whole(total: float, rounding: float = 0.005) -> bool:
    """Whether shares with this sum make 100%, as percentages or as fractions, give or take rounding."""
    return min(abs(total - 1), abs(total / 100 - 1)) < rounding


def _first_fault(error: ValidationError, kind: type[BaseModel], from_file: bool) -> str:
    fault = error.errors()[0]
    if not fault["loc"]:
        return fault["msg"].removeprefix("Value error, ")
    name = str(fault["loc"][0])
    if fault["type"] == "extra_forbidden":
        return f"There is no setting {name!r}. {suggest(name, kind.model_fields)}"
    option = name if from_file else "--" + name.replace("_", "-")
    if fault["type"] == "missing":
        return f"{option} is needed."
    given = ",".join(words(fault["input"])) if isinstance(fault["input"], list) else fault["input"]
    remedy = re.sub(r"^(Input|Value error,) ", "it ", fault["msg"])
    return f"{option} cannot be {given!r}: {remedy}."
