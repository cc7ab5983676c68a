"""The grid of modular networks, cut to the levels that the options name."""

import math
from dataclasses import dataclass, replace
from typing import Self

from jaxmodels.errors import InputError
from jaxmodels.learners.base import AsSingle, Family, Keep, Task
from jaxmodels.learners.networks import LM_MOST_WEIGHTS, MOST_INPUTS, Net, Training
from jaxmodels.learners.options import GRID, LearnerOptions
from jaxmodels.nets.architecture import Architecture, Topology, Transfer, mff_grid, plain

MOST_ARCHITECTURES = 20_000
LM_EPOCHS = 60
GRADIENT_EPOCHS = 1_000
GRADIENT_PATIENCE = 100  # LM needs none, since its regularisation keeps it from overfitting
STARTS_ALONE = 8
STARTS_UNRACED = 4
STARTS_OF_SINGLE = 3
# A chosen network is refitted from more starts, so that one unlucky start cannot spoil it.
REFIT_STARTS_FACTOR = 3
MOST_REFIT_STARTS = 9
FOR_CLASSES = Training(trainer="adam", epochs=250, learning_rate=0.03, penalty=1.0)


@dataclass(frozen=True)
class Levels:
    layers: tuple[int, ...]
    upper: tuple[int, ...]
    lower: tuple[int, ...]
    topology: tuple[Topology, ...]
    transfer: tuple[Transfer, ...]


NEURONS = tuple(range(2, 11))
WHOLE_GRID = Levels((1, 2), NEURONS, NEURONS, topology=("I", "II"), transfer=("tanh", "sigmoid", "bias"))
ONE_NETWORK = Levels(layers=(1,), upper=(4,), lower=(4,), topology=("II",), transfer=("tanh",))


@dataclass(frozen=True)
class GridNet(Net):
    """Small enough to write out as a formula."""

    MAY_STOP_EARLY = False  # it has raced already
    POOLED = True

    name: str = GRID
    restarts: bool = True  # whether the refit has more starts

    def for_refit(self, keep: Keep) -> Self:
        if not self.restarts:
            return self
        starts = self.training.starts
        more = max(starts, min(MOST_REFIT_STARTS, REFIT_STARTS_FACTOR * starts))
        return replace(self, training=replace(self.training, starts=more, keep=keep))

    def standing_alone(self) -> Self:
        starts = max(self.training.starts, STARTS_OF_SINGLE)
        return replace(self, training=replace(self.training, starts=starts, keep="best"))

    def as_single(self) -> AsSingle:
        return AsSingle.GLADLY


def training_for(options: LearnerOptions, task: Task, usual_starts: int) -> Training:
    """The options' training settings, with the defaults of their trainer."""
    second_order = options.trainer == "lm"
    if task.classes and second_order:  # Levenberg-Marquardt is for squared errors
        return replace(
            FOR_CLASSES,
            epochs=options.epochs or FOR_CLASSES.epochs,
            starts=options.starts or usual_starts,
            patience=options.patience or 0,
        )
    usual_patience = 0 if second_order else GRADIENT_PATIENCE
    return Training(
        trainer=options.trainer,
        epochs=options.epochs or (LM_EPOCHS if second_order else GRADIENT_EPOCHS),
        starts=options.starts or usual_starts,
        patience=usual_patience if options.patience is None else options.patience,
        learning_rate=options.learning_rate,
        momentum=options.momentum,
        batch_size=options.batch_size,
    )


def raced_architectures(options: LearnerOptions, columns: int) -> tuple[Architecture, ...]:
    return _architectures(options, WHOLE_GRID, inputs=min(columns, MOST_INPUTS))


def unraced_networks(options: LearnerOptions, task: Task) -> list[GridNet]:
    """Each to be trained in full, on every row and column."""
    training = training_for(options, task, STARTS_UNRACED)
    return [GridNet(each, training, frugal=False) for each in _architectures(options, WHOLE_GRID, task.columns)]


def _alone(options: LearnerOptions, task: Task) -> GridNet:
    (architecture,) = _architectures(options, ONE_NETWORK, task.columns)
    return GridNet(architecture, training_for(options, task, STARTS_ALONE), frugal=False)


def _architectures(options: LearnerOptions, usual: Levels, inputs: int) -> tuple[Architecture, ...]:
    if options.hidden:
        chosen = tuple(plain(options.hidden, transfer) for transfer in options.transfer or ("tanh",))
    else:
        levels = {name: tuple(dict.fromkeys(getattr(options, name))) or each for name, each in vars(usual).items()}
        if math.prod(map(len, levels.values())) > MOST_ARCHITECTURES:
            raise InputError(f"A grid may have {MOST_ARCHITECTURES:,} networks. Give fewer --upper and --lower sizes.")
        chosen = mff_grid(**levels)
    largest = max(chosen, key=lambda architecture: architecture.weights(inputs))
    if options.trainer == "lm" and largest.weights(inputs) > LM_MOST_WEIGHTS:
        raise InputError(
            f"The network {largest} has {largest.weights(inputs):,} weights on {inputs:,} inputs, and the lm trainer's "
            f"limit is {LM_MOST_WEIGHTS:,}. Use --trainer adam, fewer inputs or fewer neurons."
        )
    return chosen


# A sweep's candidates from this family are the winners of the race, so it lists none.
NETS = Family(about="feed-forward networks", alone=_alone, candidates=lambda options, task: [])
