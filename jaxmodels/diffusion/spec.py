"""The settings of the `diffusion` commands."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from jaxmodels.settings import Names, Settings, TableFile, TableSpec, items, refuse_first

Geometry = Literal["plane-source", "slab", "cylinder", "sphere"]


class _Curves(TableFile):
    time: str = Field(description="The column of times since diffusion began.")
    time_unit: Literal["s", "min", "h"] | None = Field(None, description="s, min or h. Default: from the header.")
    by: Names = Field((), description="Fit a curve for each combination of these columns.")


class SheetSpec(_Curves):
    """What is read from a sheet."""

    concentration: Names = Field(description="The column of readings, or several for a sheet with a column per curve.")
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


class DiffusionSpec(SheetSpec, TableSpec):
    distance_mm: float = Field(gt=0, description="From the source to the sampling point; or half-thickness, or radius.")
    geometry: Geometry = Field("plane-source", description="plane-source, slab, cylinder or sphere.")
    initial: float | None = Field(None, description="For a solid: the known reading at time 0. Default: fitted.")
    equilibrium: float | None = Field(None, description="For a solid: the known final reading. Default: fitted.")
    liquid_to_solid: float | None = Field(
        None, gt=0, description="A limited bath's volume over the solid's, divided by their partition coefficient."
    )
    biot: float | None = Field(None, gt=0, description="A known surface resistance, as the Biot number k x / D.")
    fit_biot: bool = Field(False, description="Fit the surface resistance too.")

    @property
    def solid_to_liquid(self) -> float:
        return 1 / self.liquid_to_solid if self.liquid_to_solid else 0.0

    @property
    def unknowns(self) -> int:
        """D, and whatever is fitted beside it."""
        if self.geometry == "plane-source":
            return 2  # D and the source's strength
        free_ends = [self.initial, self.equilibrium].count(None)
        return 1 + self.fit_biot + free_ends

    @model_validator(mode="after")
    def _fit_the_geometry(self) -> Self:
        is_plane = self.geometry == "plane-source"
        faults = {
            "--initial and --equilibrium are for a slab, cylinder or sphere. Set --geometry.": (
                is_plane and (self.initial, self.equilibrium) != (None, None)
            ),
            "--liquid-to-solid, --biot and --fit-biot are for a slab, cylinder or sphere. Set --geometry.": (
                is_plane and (self.liquid_to_solid or self.biot or self.fit_biot)
            ),
            "Give only one of --biot and --fit-biot.": self.biot and self.fit_biot,
        }
        refuse_first(faults)
        return self


class Query(Settings):
    """What to predict."""

    target: float | None = Field(None, description="Give the time until the reading reaches this, in place of a curve.")
    until_s: float | None = Field(None, gt=0, description="Where the curve ends. Default: when it is nearly done.")
    at_C: float | None = Field(None, gt=-273, description="Another temperature, by the run's Arrhenius line.")
    distance_mm: float | None = Field(None, gt=0, description="Another distance, half-thickness or radius.")


class DryingSpec(_Curves):
    moisture: Names = Field(description="The column of moisture contents or ratios, or several.")
    basis: Literal["dry", "wet"] = Field(
        "dry", description="dry, also for a ratio; or wet, for a share of the whole mass."
    )
    equilibrium: float = Field(0, ge=0, description="The moisture at which drying would stop, on that basis.")
    target: float | None = Field(None, ge=0, description="Also give the time to reach this moisture.")


class AnovaSpec(TableFile):
    response: str = Field(description="The measured column.")
    factors: Names = Field(description="The columns of the design, such as variety,temperature,time.")
