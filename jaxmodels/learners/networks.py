"""Networks as a learner: train a population, and write the chosen networks as chains."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np

from jaxmodels.learners.base import Examples, Fit, Learner
from jaxmodels.model.steps import Chain, Dense, Median, evaluate
from jaxmodels.nets.architecture import Architecture
from jaxmodels.nets.wiring import connection_matrix, exact_frame

TrainerName = Literal["lm", "momentum", "adam", "gd"]
LM_WORK = 3e9  # rows × weights² in one iteration
LM_MOST_WEIGHTS = 3_000
MOST_INPUTS = 24
WATCHED_SHARE = 0.2


@dataclass(frozen=True)
class Training:
    trainer: TrainerName = "lm"
    epochs: int = 60
    starts: int = 1
    patience: int = 0
    learning_rate: float | None = None
    momentum: float = 0.7
    batch_size: int | None = None
    anneal: bool = False  # lower Adam's learning rate to zero along a cosine
    caution: float = 1.5
    keep: Literal["best", "median"] = "best"  # what to make of several starts


@dataclass(frozen=True)
class Net(Learner):
    architecture: Architecture
    training: Training = Training()
    name: str = "nets"
    frugal: bool = True  # screen wide tables and sample long ones
    widest: int | None = None  # screen to this many columns, whatever the trainer

    def seconds(self, rows: int, columns: int) -> float:
        weights = self.architecture.weights(columns)
        if self.training.trainer == "lm":
            epoch = 1e-5 + 1.5e-9 * weights * rows + 1.3e-11 * weights * rows * min(weights, rows)
        else:
            epoch = 1e-10 * (weights + 100) * rows
        return epoch * self.training.epochs * self.training.starts

    def most_columns(self, rows: int, columns: int) -> int:
        if columns <= MOST_INPUTS or self.training.trainer != "lm" or not self.frugal:
            return min(columns, self.widest or columns)
        return min(MOST_INPUTS, max(12, rows // 12))

    def most_rows(self, columns: int) -> int:
        if self.training.trainer != "lm" or not self.frugal:
            return super().most_rows(columns)
        return min(
            super().most_rows(columns),
            1 << int(math.log2(LM_WORK / self.architecture.weights(min(columns, MOST_INPUTS)) ** 2)),
        )

    @classmethod
    def fit_each(cls, learners: Sequence[Self], examples: Examples, watch: Examples | None, seed: int) -> list[Fit]:
        """All of `learners` must share one `Training`."""
        from jaxmodels.training.experiment import train
        from jaxmodels.training.loop import Status
        from jaxmodels.training.population import init_population
        from jaxmodels.training.tiles import Meter

        training, inputs = learners[0].training, examples.x.shape[1]
        if training.patience and watch is None:
            watched = np.random.default_rng(seed).permutation(len(examples.y)) < WATCHED_SHARE * len(examples.y)
            watch, examples = (Examples(examples.x[rows], examples.y[rows]) for rows in (watched, ~watched))
        meter = Meter()
        population, history = train(
            init_population(seed, [net.architecture for net in learners], inputs, starts=training.starts),
            *examples,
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
            if watch is not None and len(chains) > 1:
                merit = {start: np.mean((evaluate(c, watch.x) - watch.y) ** 2) for start, c in chains.items()}
            else:  # the training error, charged for the weights that the data had to determine
                unused = 1 - np.nan_to_num(history.effective_weights[index]) / (len(examples.y) + 1)
                merit = {start: history.loss[index, start, -1] / unused[start] ** 2 for start in chains}
            best = min(merit, key=merit.__getitem__, default=0)
            pooled = training.keep == "median" and len(chains) > 1
            fits.append(
                Fit(
                    (Median(tuple(chains.values())),) if pooled else chains.get(best, ()),
                    Status(int(history.status[index, best])).name.lower().replace("_", " "),
                    population.sizes[index],
                    float(history.effective_weights[index, best]),
                    training.starts,
                    int(history.epochs[index].sum()),
                    meter.seconds / len(learners),
                    np.column_stack([history.epoch, history.loss[index, best]]),
                )
            )
        return fits


def as_chain(architecture: Architecture, inputs: int, weights: np.ndarray) -> Chain:
    """A single-output network as dense steps."""
    frame = exact_frame(architecture, inputs, 1)
    matrix = connection_matrix(architecture, inputs, 1, weights)
    hidden: Any = "linear" if architecture.transfer == "bias" else architecture.transfer
    *inner, last = [
        (matrix[sink, 1 if architecture.skip else source.start : source.stop], matrix[sink, 0])
        for sink, source in zip(frame.sinks, frame.sources, strict=True)
    ]
    output = Dense(*last, "sigmoid" if architecture.sigmoid_output else "linear")
    return (*(Dense(*layer, hidden, carry=architecture.skip) for layer in inner), output)


def _trainer(training: Training, x: np.ndarray) -> Any:
    from jaxmodels.training import gradient
    from jaxmodels.training.lm import levenberg_marquardt

    if training.trainer == "lm":
        return levenberg_marquardt(caution=training.caution)
    if training.trainer == "adam":
        rate = training.learning_rate or 0.01
        if training.anneal:
            steps = training.epochs * max(1, len(x) // (training.batch_size or len(x)))
            return gradient.annealed_adam(rate, steps, training.batch_size)
        return gradient.adam(rate, training.batch_size)
    # Correlated inputs steepen the loss, so the safe rate falls with the largest eigenvalue of their covariance.
    rate = training.learning_rate or min(0.03, 0.1 / np.linalg.norm(x[:2000], 2) ** 2 * min(len(x), 2000))
    if training.trainer == "gd":
        return gradient.gradient_descent(float(rate), training.batch_size)
    return gradient.momentum(float(rate), training.momentum, training.batch_size)
