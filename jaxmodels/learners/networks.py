"""Networks as a learner: train a population, and write the chosen networks as chains."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Self

import numpy as np

from jaxmodels.learners.base import AsSingle, Ending, Examples, Fit, Keep, Learner, TableSize
from jaxmodels.learners.options import TrainerName
from jaxmodels.model.steps import Chain, Dense, Median, evaluate
from jaxmodels.nets.architecture import Architecture
from jaxmodels.nets.wiring import connection_matrix, exact_frame, shared_frame

if TYPE_CHECKING:
    from jaxmodels.training.experiment import History
    from jaxmodels.training.loop import Trainer

LM_WORK = 3e9  # rows × weights² in one iteration
LM_MOST_WEIGHTS = 3_000
# Of a wider table LM gets the most useful inputs: as many as its rows can support, within these limits.
MOST_INPUTS = 24
FEWEST_INPUTS = 12
ROWS_PER_INPUT = 12
WATCHED_SHARE = 0.2  # of the training rows, when early stopping has no others to watch
ADAM_RATE = 0.01
HIGHEST_DESCENT_RATE = 0.03
STABLE_STEP = 0.1  # the learning rate times the loss's steepest curvature
CURVATURE_ROWS = 2_000


@dataclass(frozen=True, kw_only=True)
class Training:
    trainer: TrainerName = "lm"
    epochs: int = 60
    starts: int = 1
    patience: int = 0
    learning_rate: float | None = None
    momentum: float = 0.7
    batch_size: int | None = None
    anneal: bool = False  # lower Adam's learning rate to zero along a cosine
    keep: Keep = "best"


@dataclass(frozen=True)
class Net(Learner):
    ACCELERATED = True
    TRANSFORMS_TRIED = 1

    architecture: Architecture
    training: Training
    name: str = field(kw_only=True)
    frugal: bool = True  # under LM, screen wide tables and sample long ones
    widest: int | None = None  # screen to this many columns, whatever the trainer

    def details(self) -> list[str]:
        return [str(self.architecture)]

    def network(self) -> Architecture:
        return self.architecture

    def as_single(self) -> AsSingle:
        return AsSingle.IF_NEED_BE

    def seconds(self, size: TableSize) -> float:
        weights = self.architecture.weights(size.columns)
        if self._second_order:  # a fixed cost, the Jacobian, and its product with itself
            epoch = 1e-5 + 1.5e-9 * weights * size.rows + 1.3e-11 * weights * size.rows * min(weights, size.rows)
        else:
            epoch = 1e-10 * (weights + 100) * size.rows
        return epoch * self.training.epochs * self.training.starts

    def most_columns(self, size: TableSize) -> int:
        if self._second_order and self.frugal and size.columns > MOST_INPUTS:
            return min(MOST_INPUTS, max(FEWEST_INPUTS, size.rows // ROWS_PER_INPUT))
        return min(size.columns, self.widest or size.columns)

    def most_rows(self, columns: int) -> int:
        if not (self._second_order and self.frugal):
            return super().most_rows(columns)
        affordable = LM_WORK / self.architecture.weights(min(columns, MOST_INPUTS)) ** 2
        power_of_two = 1 << int(math.log2(affordable))  # so that networks of like size share a program
        return min(super().most_rows(columns), power_of_two)

    def program(self, size: TableSize) -> Hashable:
        return shared_frame(self.architecture, size.columns, 1, size.rows, self._second_order)

    def batch(self) -> Hashable:
        return self.training

    @property
    def _second_order(self) -> bool:
        return self.training.trainer == "lm"

    @classmethod
    def fit_each(cls, learners: Sequence[Self], examples: Examples, watch: Examples | None, seed: int) -> list[Fit]:
        from jaxmodels.training.experiment import train
        from jaxmodels.training.loop import Status
        from jaxmodels.training.population import init_population
        from jaxmodels.training.tiles import Meter

        training, inputs = learners[0].training, examples.x.shape[1]
        if training.patience and watch is None:
            examples, watch = _set_some_aside(examples, seed)
        meter = Meter()
        population, history = train(
            init_population(seed, [net.architecture for net in learners], inputs, starts=training.starts),
            examples.x,
            examples.y,
            _trainer(training, examples.x),
            training.epochs,
            validation=watch if training.patience else None,
            patience=training.patience,
            threads=1,
            meter=meter,
        )
        fits = []
        for index, net in enumerate(learners):
            sound = np.flatnonzero(history.status[index] != Status.DIVERGED).tolist()
            weights = np.asarray(population.weights[index])
            chains = {start: as_chain(net.architecture, inputs, weights[start]) for start in sound}
            best = _best_start(chains, history, index, len(examples.y), watch)
            pooled = training.keep == "median" and len(chains) > 1
            fit = Fit(
                chain=(Median(tuple(chains.values())),) if pooled else chains.get(best, ()),
                ending=Ending[Status(int(history.status[index, best])).name],
                weights=population.sizes[index],
                effective_weights=float(history.effective_weights[index, best]),
                networks=training.starts,
                epochs=int(history.epochs[index].sum()),
                seconds=meter.seconds / len(learners),
                curve=np.column_stack([history.epoch, history.loss[index, best]]),
            )
            fits.append(fit)
        return fits


def as_chain(architecture: Architecture, inputs: int, weights: np.ndarray) -> Chain:
    """A single-output network as dense steps."""
    frame = exact_frame(architecture, inputs, 1)
    matrix = connection_matrix(architecture, inputs, 1, weights)  # its first column holds the biases
    layers = []
    for sink, source in zip(frame.sinks, frame.sources, strict=True):
        first_read = 1 if architecture.skip else source.start
        layers.append((matrix[sink, first_read : source.stop], matrix[sink, 0]))
    *hidden, output = layers
    transfer = architecture.transfer
    return (
        *(Dense(*layer, "linear" if transfer == "bias" else transfer, carry=architecture.skip) for layer in hidden),
        Dense(*output, "sigmoid" if architecture.sigmoid_output else "linear"),
    )


def _set_some_aside(examples: Examples, seed: int) -> tuple[Examples, Examples]:
    """Rows to train on, and rows to watch."""
    x, y = examples
    watched = np.random.default_rng(seed).permutation(len(y)) < WATCHED_SHARE * len(y)
    return Examples(x[~watched], y[~watched]), Examples(x[watched], y[watched])


def _best_start(chains: dict[int, Chain], history: "History", index: int, rows: int, watch: Examples | None) -> int:
    """`chains` holds the starts of model `index` that did not diverge."""
    if watch is not None and len(chains) > 1:
        errors = {start: np.mean((evaluate(chain, watch.x) - watch.y) ** 2) for start, chain in chains.items()}
    else:  # the training error, charged for the weights that the data had to determine
        unused = 1 - np.nan_to_num(history.effective_weights[index]) / (rows + 1)
        errors = {start: history.loss[index, start, -1] / unused[start] ** 2 for start in chains}
    return min(errors, key=errors.__getitem__, default=0)


def _trainer(training: Training, x: np.ndarray) -> "Trainer":
    from jaxmodels.training import gradient
    from jaxmodels.training.lm import levenberg_marquardt

    if training.trainer == "lm":
        return levenberg_marquardt()
    if training.trainer == "adam":
        rate = training.learning_rate or ADAM_RATE
        if training.anneal:
            batches = max(1, len(x) // (training.batch_size or len(x)))
            return gradient.annealed_adam(rate, training.epochs * batches, training.batch_size)
        return gradient.adam(rate, training.batch_size)
    rate = training.learning_rate or _safe_descent_rate(x[:CURVATURE_ROWS])
    if training.trainer == "gd":
        return gradient.gradient_descent(rate, training.batch_size)
    return gradient.momentum(rate, training.momentum, training.batch_size)


def _safe_descent_rate(x: np.ndarray) -> float:
    """Correlated inputs steepen the loss, so it falls with the largest eigenvalue of their covariance."""
    return float(min(HIGHEST_DESCENT_RATE, STABLE_STEP / np.linalg.norm(x, 2) ** 2 * len(x)))
