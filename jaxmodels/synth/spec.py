"""The settings of `synth`."""

from typing import Annotated, Literal

from pydantic import Field

from jaxmodels.settings import Seed, Settings

Method = Literal["bootstrap", "copula", "vae", "triplet-vae", "ctgan", "diffusion"]
MOST_ROWS = 1_000_000


class SynthSpec(Settings):
    method: Method = Field(description="bootstrap, copula, vae, triplet-vae, ctgan or diffusion.")
    rows: int = Field(ge=1, le=MOST_ROWS, description=f"How many rows to make, up to {MOST_ROWS:,}.")
    seed: Seed = Field(0, description="The same seed gives the same rows.")


AugmentRows = Annotated[
    int | None,
    Field(ge=1, le=36_000, description="How many, up to 36,000. Default: four for each real row, up to 10,000."),
]
ROWS_NEED_A_METHOD = "--augment-rows needs a method. Add --augment."
