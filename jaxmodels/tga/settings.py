"""How thermogravimetry files are read, and which part of each curve is used."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from jaxmodels.keywords import described_by
from jaxmodels.settings import Settings

Basis = Literal["dry", "as-read"]


class Reading(Settings):
    """How to read a curve, and which part of it to use.

    Args:
    """

    time_column: str | None = Field(None, description="The column of times.")
    temperature_column: str | None = Field(None, description="The column of sample temperatures.")
    mass_column: str | None = Field(None, description="The column of masses.")
    time_unit: Literal["s", "min", "h"] | None = Field(None, description="s, min or h, in place of the file's unit.")
    temperature_unit: Literal["C", "°C", "K", "F"] | None = Field(
        None, description="C, K or F, in place of the file's unit."
    )
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark of a plain table, if it is unclear.")
    rate: float | None = Field(None, gt=0, description="The heating rate in K/min, for a table with no time column.")
    sample_mass: float | None = Field(None, gt=0, description="In mg, for a file that gives only the change of mass.")
    blank: Path | None = Field(None, description="A run with an empty pan, to subtract.")
    from_C: float | None = Field(None, description="Use the main ramp from this temperature, in °C.")
    to_C: float | None = Field(None, description="Use the main ramp up to this temperature, in °C.")
    basis: Basis | None = Field(None, description="100% is the mass after drying (dry) or the first one (as-read).")

    @model_validator(mode="after")
    def _ascends(self) -> Self:
        if self.from_C is not None and self.to_C is not None and self.from_C >= self.to_C:
            raise ValueError(f"--from-C ({self.from_C:g}) must be below --to-C ({self.to_C:g}).")
        return self


described_by(Reading)(Reading)
