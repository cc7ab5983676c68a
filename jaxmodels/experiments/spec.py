"""The settings of `design`, `effects` and `suggest`."""

from typing import Literal

from pydantic import Field

from jaxmodels.regression.orders import Order
from jaxmodels.settings import Lines, Names, Seed, Settings, TableFile

Kind = Literal[
    "factorial", "fractional", "central-composite", "box-behnken", "mixture", "space-filling", "d-optimal", "i-optimal"
]
MOST_RUNS = 2_000


class DesignSpec(Settings):
    runs: int | None = Field(
        None, ge=1, le=MOST_RUNS, description="How many. Default: the model's terms, and a few more."
    )
    model: Order | None = Field(
        None, description="linear, interactions, quadratic or special-cubic. Default: the richest that the runs allow."
    )
    kind: Kind | None = Field(
        None,
        description="factorial, fractional, central-composite, box-behnken, mixture, space-filling, d-optimal or "
        "i-optimal. Default: d-optimal.",
    )
    blocks: int = Field(1, ge=1, le=100, description="Days, batches or operators to share the runs among.")
    response: Names = Field((), description="Empty columns to add, for the results.")
    seed: Seed = Field(0, description="Decides the search and the order of the runs.")


class EffectsSpec(TableFile):
    response: str = Field(description="The column to explain.")
    factors: Names = Field((), description="Default: the other columns, but for labels of rows and other results.")
    ignore: Names = Field((), description="Columns to leave out.")
    categorical: Names = Field((), description="Columns of numbers that are labels.")
    block: str | None = Field(None, description="The column of blocks, if it is not called block.")
    model: Order | None = Field(
        None, description="linear, interactions, quadratic or special-cubic. Default: the terms that the data support."
    )
    terms: Names = Field((), description="The terms to fit, such as a,b,a*b,a^2.")
    drop_rows: Lines = Field((), description="Lines of the file to leave out.")
    log_response: bool = Field(False, description="Fit the response's natural logarithm.")


class SuggestSpec(TableFile):
    batch: int = Field(5, ge=1, le=200, description="How many runs to suggest.")
    ignore: Names = Field((), description="Columns that are not factors.")
    categorical: Names = Field((), description="Columns of numbers that are labels.")
    smiles: Names = Field((), description="Columns of molecules, if their names do not say SMILES.")
    seed: Seed = Field(0, description="Decides the search's random points.")
