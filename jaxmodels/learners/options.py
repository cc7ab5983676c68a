"""The settings that say which learners to try, and how networks are shaped and trained."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from jaxmodels.learners.registry import FAMILIES
from jaxmodels.settings import Settings, Units, distinct_words, refuse_first

TrainerName = Literal["lm", "momentum", "adam", "gd"]
Effort = Literal["quick", "normal", "thorough"]
GRID = "nets"  # the family that the shaping options are for
MOST_LAYERS = 8


def _known_family(name: str) -> str:
    if name not in FAMILIES:
        raise ValueError(f"should be one of {', '.join(FAMILIES)}")
    return name


class LearnerOptions(Settings):
    learners: Annotated[tuple[Annotated[str, AfterValidator(_known_family)], ...], distinct_words(str.lower)] = Field(
        (), description=f"Kinds of model: {', '.join(FAMILIES)}."
    )
    effort: Effort = "normal"  # an option of `sweep` alone

    layers: Units = Field((), description="Hidden layers of a modular network. The grid has 1-2.")
    upper: Units = Field((), description="Neurons in each layer of the upper branch. The grid has 2-10.")
    lower: Units = Field((), description="Neurons in each layer of the lower branch. The grid has 2-10.")
    topology: Annotated[tuple[Literal["I", "II"], ...], distinct_words(str.upper)] = Field(
        (), description="I, or II with direct links to the output."
    )
    transfer: Annotated[tuple[Literal["tanh", "sigmoid", "bias", "relu"], ...], distinct_words(str.lower)] = Field(
        (), description="tanh, sigmoid, bias (linear) or relu. The grid has the first three."
    )
    hidden: Units = Field((), description="A plain network with these hidden layers, such as 4,4.")

    trainer: TrainerName = Field("lm", description="lm, momentum, adam or gd.")
    epochs: int | None = Field(
        None, ge=1, le=10_000_000, description="Passes over the rows. Default: 60 for lm, otherwise 1000."
    )
    starts: int | None = Field(None, ge=1, le=1024, description="Random starts for each network.")
    patience: int | None = Field(
        None, ge=0, description="Stop after this many epochs without gain; 0: never. Default: 0 for lm, otherwise 100."
    )
    learning_rate: float | None = Field(
        None, gt=0, description="The step size. Default: 0.01 for adam, otherwise up to 0.03."
    )
    momentum: float = Field(0.7, ge=0, lt=1, description="The share of its last step that momentum repeats.")
    batch_size: int | None = Field(None, ge=1, description="Rows in a minibatch. Default: all.")

    @property
    def includes_grid(self) -> bool:
        return not self.learners or GRID in self.learners

    @model_validator(mode="after")
    def _networks_are_possible(self) -> Self:
        modular = self.layers or self.upper or self.lower or self.topology
        faults = {
            "--hidden is for a plain network. Leave out --layers, --upper, --lower and --topology.": (
                self.hidden and modular
            ),
            "Those options shape a network. Add nets to the learners, or leave them out.": (
                (self.hidden or modular or self.transfer) and not self.includes_grid
            ),
            f"A network may have at most {MOST_LAYERS} hidden layers.": (
                max(len(self.hidden), *self.layers, 0) > MOST_LAYERS
            ),
            "The lm trainer has no learning rate or minibatches. Leave them out, or choose another --trainer.": (
                self.trainer == "lm" and (self.learning_rate or self.batch_size)
            ),
        }
        refuse_first(faults)
        return self
