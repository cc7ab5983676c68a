"""The settings of `sweep` and `fit`. Two runs with the same spec and data give the same result."""

import re
from collections.abc import Mapping
from typing import Annotated, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from jaxmodels.learners.options import GRID, Effort, LearnerOptions
from jaxmodels.settings import Lines, Names, Seed, TableSpec, is_whole, refuse_first, words
from jaxmodels.synth.spec import ROWS_NEED_A_METHOD, AugmentRows, Method

Shares = Annotated[
    tuple[float, ...], BeforeValidator(lambda value: re.split(r"[/,:]", value) if isinstance(value, str) else value)
]
AUGMENT_NEEDS_SWEEP = "--augment needs a default sweep. Leave it out."


def _assignments(value: object) -> object:
    """Words such as yield=0:100, from one of them or from {"yield": (0, 100)}."""
    if not isinstance(value, Mapping):
        return [value] if isinstance(value, str) else value
    return [f"{name}={_span(ends)}" for name, ends in value.items()]


def _listed_assignments(value: object) -> object:
    """The same, where commas may also separate them."""
    return words(_assignments(value))


def _span(ends: object) -> object:
    return ":".join("" if end is None else str(end) for end in ends) if isinstance(ends, list | tuple) else ends


class DataSpec(TableSpec):
    """Which columns and rows do what."""

    PATHS: ClassVar[tuple[str, ...]] = ("data", "test")
    FINDS_TARGETS: ClassVar[bool] = False

    target: Names = Field((), description="The columns to predict, such as A or A,B.")
    inputs: Names = Field((), description="The columns to predict from. Default: all the others.")
    ignore: Names = Field((), description="Columns to leave out.")
    categorical: Names = Field(
        (), description="Columns of numbers that are codes for categories or classes, such as a supplier."
    )
    group: Names = Field((), description="Rows that share a value in these columns are tested together.")
    drop_rows: Lines = Field((), description="Lines of the file to leave out, such as 7,12-15.")
    log_target: bool = Field(False, description="Model the target's logarithm. Scores stay in its own units.")
    range: Annotated[tuple[str, ...], BeforeValidator(_assignments)] = Field(
        (), description="A target's limits, such as yield=0:100; an end left out is open. Default: guessed."
    )
    order: Names = Field((), description="A target's grades, from the lowest up, such as V2,V1,V0.")
    sd: Names = Field((), description="The column of each row's standard error; one for each target.")
    increasing: Names = Field((), description="Inputs with which the target must never fall.")
    decreasing: Names = Field((), description="Inputs with which it must never rise.")
    formula: str | None = Field(
        None, description='Your own equation, such as "a*exp(-k*t) + c". Names that are not columns are parameters.'
    )
    guess: Annotated[tuple[str, ...], BeforeValidator(_listed_assignments)] = Field(
        (), description="Values to try for its parameters, such as k=0.1. None is needed."
    )
    bound: Annotated[tuple[str, ...], BeforeValidator(_listed_assignments)] = Field(
        (), description="Limits on its parameters, such as k=0:1; an end left out is open."
    )

    smiles: Names = Field((), description="Columns of SMILES, to be replaced by molecular descriptors.")
    dft: bool = Field(False, description="Add B3LYP/6-31G** energies of those molecules. Slow; needs the dft extra.")
    augment: Method | None = Field(
        None, description="Also try each learner with synthetic rows made this way inside each training fold."
    )
    augment_rows: AugmentRows = None

    folds: int | None = Field(None, ge=2, le=1000, description="Cross-validation folds. Default: by the table's size.")
    split: Shares | None = Field(None, description="Shares of training/validation/test rows, such as 50/30/20.")
    split_column: str | None = Field(None, description="A column that says train, validation or test for each row.")
    test: str | None = Field(None, description="A file of rows to test on.")
    seed: Seed = Field(0, description="Decides the folds and the random starts.")

    @model_validator(mode="after")
    def _rows_can_be_split(self) -> Self:
        shares = self.split
        faults = {
            "Name the column to predict with --target.": not (self.target or self.FINDS_TARGETS),
            "--split takes shares of training/validation/test rows, such as 50/30/20 or 80/20, that add up to 100.": (
                shares and not (len(shares) in (2, 3) and is_whole(sum(shares)) and min(shares) >= 0)
            ),
            "--split needs a share above 0 for training and for testing.": shares and not (shares[0] and shares[-1]),
            "--guess and --bound are for the parameters of a --formula.": (self.guess or self.bound)
            and not self.formula,
            "A formula has a shape of its own. Leave out --increasing and --decreasing, and --bound its parameters.": (
                self.formula and (self.increasing or self.decreasing)
            ),
            ROWS_NEED_A_METHOD: self.augment_rows and not self.augment,
            "Give only one of --split, --split-column and --test.": (
                sum(map(bool, (shares, self.split_column, self.test))) > 1
            ),
        }
        refuse_first(faults)
        return self


class SweepSpec(LearnerOptions, DataSpec):
    command: Literal["sweep"] = "sweep"
    effort: Effort = Field("normal", description="How long to search: quick, normal or thorough.")
    keep_outliers: bool = Field(False, description="Keep rows whose target looks grossly wrong.")
    exhaustive: bool = Field(False, description="Train every network in full on one split, with no racing.")
    rank_by: Literal["cv", "mse", "aic", "mdl"] = Field(
        "cv", description="cv blends the best candidates; mse, aic and mdl choose one."
    )

    @model_validator(mode="after")
    def _can_be_exhaustive(self) -> Self:
        if self.exhaustive:
            faults = {
                "--exhaustive trains networks only. Leave out --learners.": set(self.learners) - {GRID},
                "--exhaustive uses one split, not folds. Leave out --folds.": self.folds,
                "--exhaustive trains every network in full. Leave out --effort.": self.effort != "normal",
                "--exhaustive trains networks only. Leave out --formula.": self.formula,
                AUGMENT_NEEDS_SWEEP: self.augment,
            }
            refuse_first(faults)
        return self


class FitSpec(LearnerOptions, DataSpec):
    command: Literal["fit"] = "fit"

    @model_validator(mode="after")
    def _is_one_model(self) -> Self:
        choices = (self.learners, self.layers, self.upper, self.lower, self.topology, self.transfer)
        faults = {
            AUGMENT_NEEDS_SWEEP: self.augment,
            "`fit` trains one model, so give each option one value, or use `sweep`.": max(map(len, choices)) > 1,
            "`fit` trains one model, so give --formula or a learner. `sweep` compares them.": (
                self.formula and (any(choices) or self.hidden)
            ),
        }
        refuse_first(faults)
        return self


ModelSpec = SweepSpec | FitSpec
