"""The settings of `fire additives`: a sweep's, and columns that are found by their names unless given here."""

from typing import ClassVar

from pydantic import Field

from jaxmodels.settings import Lines, Names
from jaxmodels.tabular.spec import SweepSpec


class AdditivesSpec(SweepSpec):
    FINDS_TARGETS: ClassVar[bool] = True

    tti: str | None = Field(None, description="The column of ignition times.")
    phrr: str | None = Field(None, description="The column of peak heat release rates.")
    thr: str | None = Field(None, description="The column of total heat released.")
    resin: str | None = Field(None, description="The column that names the polymer.")
    flux: str | None = Field(None, description="The column of applied heat fluxes.")
    loadings: Names = Field((), description="The columns of additive amounts, which are all 0 for a plain resin.")
    plain_rows: Lines = Field((), description="The lines of the file that are plain resins, such as 2,9.")

    tga_before: str | None = Field(None, description="The column of the plain resin's TGA temperatures.")
    tga_after: str | None = Field(None, description="The column of TGA temperatures with the additive.")
    tga_change: str | None = Field(None, description="The column of their differences, in place of --tga-after.")
    filler_type: str | None = Field(None, description="The column of filler types.")
    nanoparticle: str | None = Field(None, description="The column that names the nanoparticle.")
    flammability: str | None = Field(None, description="The column of the plain resin's flammability.")
    ifr: str | None = Field(None, description="The column that is 1 with an intumescent flame retardant, otherwise 0.")
