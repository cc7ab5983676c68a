"""The settings of the `diffusion` commands."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from jaxmodels.errors import InputError
from jaxmodels.settings import Names, TableFile, TableSpec, items

Geometry = Literal["plane-source", "slab", "cylinder", "sphere"]


class DiffusionSpec(TableSpec):
    time: str = Field(description="The column of times since diffusion began.")
    concentration: Names = Field(description="The column of readings, or several for a sheet with a column per curve.")
    distance_mm: float = Field(gt=0, description="From the source to the sampling point; or half-thickness, or radius.")
    time_unit: Literal["s", "min", "h"] | None = Field(None, description="s, min or h. Default: from the header.")
    by: Names = Field((), description="Fit a curve for each combination of these columns.")
    geometry: Geometry = Field("plane-source", description="plane-source, slab, cylinder or sphere.")
    initial: float | None = Field(None, description="For a solid: the known reading at time 0. Default: fitted.")
    equilibrium: float | None = Field(None, description="For a solid: the known final reading. Default: fitted.")
    durations: Annotated[tuple[Annotated[float, Field(gt=0)], ...], BeforeValidator(items)] = Field(
        (), description="Fit each curve up to each of these times, such as 180,240."
    )
    temperature: str | None = Field(None, description="A column of temperatures, for Arrhenius.")
    temperature_unit: Literal["C", "K", "F"] | None = Field(
        None, description="C, K or F. Default: from the header, or C."
    )
    water_ml: str | None = Field(None, description="For extraction efficiency from g/L: a number or a column.")
    paste_g: str | None = Field(None, description="The mass of paste: a number or a column.")
    sugar_g_per_kg: str | None = Field(None, description="The paste's sugar content: a number or a column.")

    @property
    def unknowns(self) -> int:
        """D, and the amounts that are fitted beside it."""
        return 2 if self.geometry == "plane-source" else 1 + [self.initial, self.equilibrium].count(None)

    @model_validator(mode="after")
    def _ends_are_for_a_solid(self) -> Self:
        if self.geometry == "plane-source" and (self.initial, self.equilibrium) != (None, None):
            raise InputError("--initial and --equilibrium are for a slab, cylinder or sphere. Set --geometry.")
        return self


class AnovaSpec(TableFile):
    response: str = Field(description="The measured column.")
    factors: Names = Field(description="The columns of the design, such as variety,temperature,time.")
