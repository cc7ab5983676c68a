"""The settings of `tga fit` and `tga predict`."""

from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from jaxmodels.errors import InputError
from jaxmodels.settings import Names, Seed, Settings, Spec, Units
from jaxmodels.tga.settings import Reading


class TgaSpec(Spec, Reading):
    PATHS: ClassVar[tuple[str, ...]] = ("files", "composition", "blank")

    files: tuple[str, ...] = ()
    composition: str | None = Field(None, description="A table with a `file` column and a column per component.")
    model: Literal["kinetic", "paper"] = Field("kinetic", description="kinetic, or paper for the paper's network.")
    reaction_model: str = Field(
        "Fn", description="Of the parallel steps: Fn for a fitted order, or A2, R3, D3, B1 and so on."
    )
    hidden: Units = Field((4, 4), description="The paper's hidden layers: 4,4 (the default) or 3,3.")
    trainer: Literal["lm", "gd"] = Field("lm", description="For the paper's network: lm, or its own gd.")
    points: int | None = Field(None, ge=8, le=100_000, description="Its training points in all. Default: 59 a curve.")
    epochs: int | None = Field(None, ge=2, le=10_000_000, description="Default: 500 for lm, 100,000 for gd.")
    starts: int = Field(32, ge=1, le=1024, description="Its random starts.")
    seed: Seed = Field(0, description="Decides those starts.")

    @model_validator(mode="after")
    def _has_curves(self) -> Self:
        if not (self.files or self.composition):
            raise InputError("Name the curves' files, or a --composition table that lists them.")
        paper_only = sorted(self.model_fields_set & {"hidden", "trainer", "points", "epochs", "starts"})
        if self.model != "paper" and paper_only:
            raise InputError(f"--{paper_only[0]} is for the paper's network. Add --model paper, or leave it out.")
        from jaxmodels.tga.reaction_models import MODELS, ORDER  # loads NumPy, which --help does without

        if self.reaction_model not in (ORDER, *MODELS):
            raise InputError(f"--reaction-model should be one of {', '.join((ORDER, *MODELS))}.")
        return self


class Query(Settings):
    """What to predict."""

    rate: float | None = Field(None, gt=1e-6, le=1e6, description="A heating rate, in K/min.")
    program: str | None = Field(None, description="A table of time and temperature, with units in its header.")
    from_C: float | None = Field(None, gt=-273, description="Where the ramp starts. Default: as fitted.")
    to_C: float | None = Field(None, le=3000, description="Where the ramp ends. Default: as fitted.")
    basis: Literal["dry", "as-read"] | None = Field(None, description="dry or as-read. Default: as fitted.")
    fractions: Names = Field((), description="The composition, such as PE=70,wood=30.")

    def range_or(self, from_C: float, to_C: float) -> tuple[float, float]:
        return from_C if self.from_C is None else self.from_C, to_C if self.to_C is None else self.to_C
