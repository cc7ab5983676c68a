"""How cone-calorimeter files are read."""

from typing import Literal

from pydantic import Field

from jaxmodels.settings import Settings


class Reading(Settings):
    area: float | None = Field(None, ge=1, le=1000, description="The specimen's area in cm², for heat release in kW.")
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark, where a table leaves it in doubt.")

    @property
    def area_m2(self) -> float | None:
        return self.area and self.area / 1e4
