"""Every setting of a sweep or a fit, declared once for the command line, sweep files and Python."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from jaxmodels.errors import InputError, suggest

LearnerName = Literal["nets", "mlp", "linear", "quadratic", "gp", "tree", "forest", "xgboost", "deep", "deeper"]
PATHS = ("data", "test")  # a run goes on when these files have moved, since their content is hashed
Settings = TypeVar("Settings", bound=BaseModel)


def items(value: Any) -> Any:
    """A list from "a,b", from ["a,b", "c"] or from one value."""
    values = value if isinstance(value, list | tuple | range) else [value]
    return [
        item
        for value in values
        for item in ([part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else [value])
    ]


def _numbers(value: Any) -> Any:
    """Whole numbers, with ranges such as 2-10 written out."""
    numbers = []
    for item in items(value):
        span = re.fullmatch(r"(\d{1,7})-(\d{1,7})", str(item))
        numbers += (span and list(range(int(span[1]), int(span[2]) + 1))) or [item]
    return numbers


def _cased(change: Any) -> BeforeValidator:
    return BeforeValidator(lambda value: list(dict.fromkeys(change(str(item)) for item in items(value))))


Names = Annotated[tuple[str, ...], BeforeValidator(lambda value: [str(item) for item in items(value)])]
Counts = Annotated[tuple[Annotated[int, Field(ge=1, le=2_000_000)], ...], BeforeValidator(_numbers)]
Units = Annotated[tuple[Annotated[int, Field(ge=1, le=1024)], ...], BeforeValidator(_numbers)]
Shares = Annotated[tuple[float, ...], BeforeValidator(lambda v: re.split(r"[/,:]", v) if isinstance(v, str) else v)]


class TableFile(BaseModel):
    """How to read a table, for every command that does."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)

    sheet: str | None = Field(None, description="A workbook's sheet, by name or number.")
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark, where the file leaves it in doubt.")


class Spec(TableFile):
    """What to model and how. Two runs with the same spec and data give the same result."""

    data: str = ""
    target: Names = Field((), description="The columns to predict, such as A or A,B.")
    inputs: Names = Field((), description="The columns to predict from. Default: all the others.")
    ignore: Names = Field((), description="Columns to leave out.")
    group: Names = Field((), description="Rows that share a value in these columns are tested together.")
    drop_rows: Counts = Field((), description="Lines of the file to leave out, such as 7,12-15.")
    log_target: bool = Field(False, description="Model the target's logarithm. Scores stay in its own units.")
    keep_outliers: bool = Field(False, description="Keep rows whose target looks grossly wrong.")

    smiles: Names = Field((), description="Columns of SMILES, to be replaced by molecular descriptors.")
    dft: bool = Field(False, description="Add B3LYP/6-31G** energies of those molecules. Slow; needs the dft extra.")
    augment: Literal["bootstrap", "copula", "vae", "triplet-vae", "ctgan", "diffusion"] | None = Field(
        None, description="Also try each learner with synthetic rows made this way inside each training fold."
    )

    folds: int | None = Field(None, ge=2, le=1000, description="Cross-validation folds. Default: by the table's size.")
    split: Shares | None = Field(None, description="Shares of training/validation/test rows, such as 50/30/20.")
    split_column: str | None = Field(None, description="A column that says train, validation or test for each row.")
    test: str | None = Field(None, description="A file of rows to test on.")
    seed: int = Field(0, ge=0, lt=2**31, description="Decides the folds and the random starts.")

    single_fit: bool = False
    exhaustive: bool = Field(False, description="Train every network in full on one split, with no racing.")
    learners: Annotated[tuple[LearnerName, ...], _cased(str.lower)] = Field(
        (), description="Kinds of model: nets, mlp, linear, quadratic, gp, tree, forest, xgboost, deep, deeper."
    )
    rank_by: Literal["cv", "mse", "aic", "mdl"] = Field(
        "cv", description="cv blends the best candidates; mse, aic and mdl choose one."
    )

    layers: Units = Field((), description="Hidden layers of a modular network. The grid has 1-2.")
    upper: Units = Field((), description="Neurons in each layer of the upper branch. The grid has 2-10.")
    lower: Units = Field((), description="Neurons in each layer of the lower branch. The grid has 2-10.")
    topology: Annotated[tuple[Literal["I", "II"], ...], _cased(str.upper)] = Field(
        (), description="I, or II with direct links to the output."
    )
    transfer: Annotated[tuple[Literal["tanh", "sigmoid", "bias", "relu"], ...], _cased(str.lower)] = Field(
        (), description="tanh, sigmoid, bias (linear) or relu. The grid has the first three."
    )
    hidden: Units = Field((), description="A plain network with these hidden layers, such as 4,4.")

    trainer: Literal["lm", "momentum", "adam", "gd"] = Field("lm", description="lm, momentum, adam or gd.")
    epochs: int | None = Field(None, ge=1, le=10_000_000, description="Default: 60 for lm, otherwise 1000.")
    starts: int | None = Field(None, ge=1, le=1024, description="Random starts for each network.")
    patience: int | None = Field(
        None, ge=0, description="Stop after this many epochs without gain; 0: never. Default: 0 for lm, otherwise 100."
    )
    learning_rate: float | None = Field(None, gt=0, description="Default: 0.01 for adam, otherwise up to 0.03.")
    momentum: float = Field(0.7, ge=0, lt=1, description="The share of its last step that momentum repeats.")
    batch_size: int | None = Field(None, ge=1, description="Rows in a minibatch. Default: all.")

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        modular = self.layers or self.upper or self.lower or self.topology
        only_nets = set(self.learners) <= {"nets"}
        levels = (self.learners, self.layers, self.upper, self.lower, self.topology, self.transfer)
        split = self.split or (1, 1, 1)
        impossible = {
            "Name the column to predict with --target.": not self.target,
            "--split takes shares of training/validation/test rows, such as 50/30/20 or 80/20, that add up to 100.": (
                self.split and not (len(split) in (2, 3) and _whole(sum(split)) and min(split) >= 0)
            ),
            "--split needs a share above 0 for training and for testing.": not (split[0] and split[-1]),
            "Give only one of --split, --split-column and --test.": (
                sum(map(bool, (self.split, self.split_column, self.test))) > 1
            ),
            "--exhaustive trains networks only. Leave out --learners.": self.exhaustive and not only_nets,
            "--exhaustive uses one split, not folds. Leave out --folds.": self.exhaustive and self.folds,
            "--augment needs a default sweep. Leave it out.": self.augment and (self.exhaustive or self.single_fit),
            "--hidden is for a plain network. Leave out --layers, --upper, --lower and --topology.": (
                self.hidden and modular
            ),
            "Those options shape a network. Add nets to the learners, or leave them out.": (
                (self.hidden or modular or self.transfer) and self.learners and "nets" not in self.learners
            ),
            "A network may have at most 8 hidden layers.": max(len(self.hidden), *self.layers, 0) > 8,
            "`fit` trains one model, so give each option one value, or use `sweep`.": (
                self.single_fit and max(map(len, levels)) > 1
            ),
            "The lm trainer has no learning rate or minibatches. Leave them out, or choose another --trainer.": (
                self.trainer == "lm" and (self.learning_rate or self.batch_size)
            ),
        }
        for message, applies in impossible.items():
            if applies:
                raise InputError(message)
        return self


def _whole(total: float) -> bool:
    return abs(total - 100) < 0.5 or abs(total - 1) < 0.005


def take(kind: type[BaseModel], values: dict[str, Any]) -> dict[str, Any]:
    """Remove the settings that belong to `kind` from `values`, and return them."""
    return {name: values.pop(name) for name in kind.model_fields if name in values}


def settle(kind: type[Settings], values: Mapping[str, Any], source: str = "") -> Settings:
    """Check settings, and turn the first fault into one line. `source` names the file they came from, if any."""
    values = {key.replace("-", "_"): str(value) if isinstance(value, Path) else value for key, value in values.items()}
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
        where = f"{source}: " if source else ""
        if not fault["loc"]:
            raise InputError(where + fault["msg"].removeprefix("Value error, ")) from None
        name = str(fault["loc"][0])
        if fault["type"] == "extra_forbidden":
            raise InputError(f"{where}There is no setting {name!r}. {suggest(name, kind.model_fields)}") from None
        option = name if source else "--" + name.replace("_", "-")
        if fault["type"] == "missing":
            raise InputError(f"{where}{option} is needed.") from None
        remedy = re.sub(r"^(Input|Value error,) ", "it ", fault["msg"])
        raise InputError(f"{where}{option} cannot be {fault['input']!r}: {remedy}.") from None
