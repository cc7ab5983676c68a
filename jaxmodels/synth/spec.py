"""The settings of `synth`."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

Method = Literal["bootstrap", "copula", "vae", "triplet-vae", "ctgan", "diffusion"]
MOST_ROWS = 1_000_000


class SynthSpec(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    method: Method = Field(description="bootstrap, copula, vae, triplet-vae, ctgan or diffusion.")
    rows: int = Field(ge=1, le=MOST_ROWS, description=f"How many rows to make, up to {MOST_ROWS:,}.")
    seed: int = Field(0, ge=0, lt=2**31, description="The same seed gives the same rows.")
