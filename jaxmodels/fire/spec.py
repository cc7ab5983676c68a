"""The settings of `fire fit`, and of a question to its model."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from jaxmodels.settings import Seed, Settings, TableSpec, items, refuse_first
from jaxmodels.synth.spec import ROWS_NEED_A_METHOD, AugmentRows, Method

PaperLearner = Literal["linear", "tree", "forest", "xgboost", "deep", "deeper"]
TARGETS = ("tti_s", "phrr_kW_m2", "hrr180_kW_m2", "hrr300_kW_m2", "sea_m2_kg")


class FireSpec(TableSpec):
    learners: Annotated[tuple[PaperLearner | Literal["none"], ...], BeforeValidator(items)] = Field(
        ("linear", "tree", "forest", "xgboost", "deep", "deeper"),
        description="The paper's learners to compare with, or none. Default: linear,tree,forest,xgboost,deep,deeper.",
    )
    dft: bool = Field(False, description="Score those learners with DFT features too. Slow; needs the dft extra.")
    joint: bool = Field(False, description="Give the deep networks every descriptor and all targets at once. Slow.")
    augment: Method | None = Field(None, description="Train those learners with synthetic rows, made inside each fold.")
    augment_rows: AugmentRows = None
    seed: Seed = Field(0, description="Decides the shuffled folds and the random starts.")

    @model_validator(mode="after")
    def _rows_have_a_method(self) -> Self:
        refuse_first({ROWS_NEED_A_METHOD: self.augment_rows and not self.augment})
        return self


class Specimen(Settings):
    flux: float = Field(50, gt=0, le=500, description="The heat flux, in kW/m².")
    thickness: float = Field(6, gt=0, le=500, description="The specimen's thickness, in mm.")
