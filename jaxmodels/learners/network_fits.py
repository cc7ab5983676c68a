"""Train architectures on the folds of a sweep as one population, and write the chosen networks as chains."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import jax
import numpy as np
import optax

from jaxmodels.learners.base import LONG_TABLE, Ending, Examples, Fit, Lesson
from jaxmodels.learners.networks import Training
from jaxmodels.model.chances import scores_needed, softmax
from jaxmodels.model.steps import Blend, Chain, Dense, Median, Transfer, evaluate_columns
from jaxmodels.nets.architecture import Architecture
from jaxmodels.nets.wiring import connection_matrices, exact_frame
from jaxmodels.populations.catalogue import FOLD
from jaxmodels.populations.history import History
from jaxmodels.populations.population import Population
from jaxmodels.populations.starts import init_population
from jaxmodels.populations.training import train
from jaxmodels.programs.tiles import Meter
from jaxmodels.scoring import row_errors
from jaxmodels.training import gradient
from jaxmodels.training.lm import levenberg_marquardt
from jaxmodels.training.loop import Status, Trainer
from jaxmodels.training.regression import Loss

WATCHED_SHARE = 0.2  # of the training rows, when early stopping has no others to watch
ADAM_RATE = 0.01
HIGHEST_DESCENT_RATE = 0.03
STABLE_STEP = 0.1  # the learning rate times the loss's steepest curvature
CURVATURE_ROWS = 2_000
ONE_PROGRAM_ROWS = 128  # so few that even the race is padded to them
MOST_OF_TABLE = 0.75


class _Starts(NamedTuple):
    """One architecture after training on one fold. Each array has an axis of starts first."""

    weights: np.ndarray
    status: np.ndarray
    epochs: np.ndarray
    effective_weights: np.ndarray
    loss: np.ndarray


def fit_networks(
    architectures: Sequence[Architecture], training: Training, lessons: Sequence[Lesson]
) -> list[list[Fit]]:
    """For each lesson, a fit of each architecture."""
    if training.patience:
        lessons = [lesson if lesson.watch else _with_some_set_aside(lesson) for lesson in lessons]
    meter = Meter()
    population, history = _train(architectures, training, lessons, meter)
    arrays = (population.weights, history.status, history.epochs, history.effective_weights, history.loss)
    by_fold = [np.asarray(each if len(lessons) > 1 else each[None]) for each in arrays]
    seconds = meter.seconds / len(lessons) / len(architectures)

    def fit(fold: int, model: int) -> Fit:
        starts = _Starts(*(each[fold, model] for each in by_fold))
        return replace(_as_fit(architectures[model], starts, history, training, lessons[fold]), seconds=seconds)

    return [[fit(fold, model) for model in range(len(architectures))] for fold in range(len(lessons))]


def as_chains(architecture: Architecture, inputs: int, weights: np.ndarray, outputs: int = 1) -> list[Chain]:
    """The starts of a network as dense steps."""
    frame = exact_frame(architecture, inputs, outputs)
    matrices = connection_matrices(architecture, inputs, outputs, weights)  # their first column holds the biases
    hidden: Transfer = "linear" if architecture.transfer == "bias" else architecture.transfer
    output: Transfer = "sigmoid" if architecture.sigmoid_output else "linear"
    layers = []
    for sink, source in zip(frame.sinks, frame.sources, strict=True):
        transfer, carry = (output, False) if sink == frame.sinks[-1] else (hidden, architecture.skip)
        first_read = 1 if architecture.skip else source.start
        parts = zip(matrices[:, sink, first_read : source.stop], matrices[:, sink, 0], strict=True)
        layers.append([Dense(kernel, bias, transfer, carry) for kernel, bias in parts])
    return list(zip(*layers, strict=True))


def _train(
    architectures: Sequence[Architecture], training: Training, lessons: Sequence[Lesson], meter: Meter
) -> tuple[Population, History]:
    """One lesson gets no axis of folds, so that all its networks read the same rows."""
    first = lessons[0].examples
    inputs, outputs = first.x.shape[1], _outputs(first)
    populations = [init_population(lesson.seed, architectures, inputs, outputs, training.starts) for lesson in lessons]
    longest = max(len(lesson.examples.y) for lesson in lessons)
    trainers = [_trainer(training, lesson.examples.x, longest) for lesson in lessons]
    population, trainer = populations[0], trainers[0]
    if len(lessons) > 1:
        weights = np.stack([each.weights for each in populations])
        population = population.with_axis(FOLD, np.arange(len(lessons))).replace(weights=weights)
        trainer = jax.tree.map(lambda *values: np.reshape(values, (-1, 1, 1)), *trainers)
    x, y, row_weights = _stacked([lesson.examples for lesson in lessons], _shared_rows(training, lessons[0]))
    validation = _stacked([lesson.watch for lesson in lessons if lesson.watch]) if training.patience else None
    return train(
        population,
        x,
        y,
        trainer,
        training.epochs,
        loss=_loss(first.classes),
        row_weights=row_weights,
        signs=first.signs,
        validation=validation,
        patience=training.patience,
        threads=1,
        meter=meter,
    )


def _outputs(examples: Examples) -> int:
    return scores_needed(examples.classes) if examples.classes else 1


def _loss(classes: int) -> Loss | None:
    of_classes: Loss = (
        optax.softmax_cross_entropy_with_integer_labels if classes > 2 else optax.sigmoid_binary_cross_entropy
    )
    return of_classes if classes else None


def _shared_rows(training: Training, lesson: Lesson) -> int:
    """The rows to pad to, if any. Padding a fold to its whole table often costs less than a program of its own."""
    is_most = MOST_OF_TABLE * lesson.table_rows <= len(lesson.examples.y) <= LONG_TABLE
    is_brief = training.trainer == "lm" or training.penalty
    return lesson.table_rows if is_brief and (is_most or lesson.table_rows <= ONE_PROGRAM_ROWS) else 0


def _stacked(folds: Sequence[Examples], least_rows: int = 0) -> tuple[np.ndarray, ...]:
    """x, y and the rows' weights. Shorter folds are filled up with rows of weight 0."""
    longest = max(least_rows, *(len(each.y) for each in folds))
    x = np.stack([np.pad(each.x, ((0, longest - len(each.x)), (0, 0))) for each in folds])
    y = np.stack([np.pad(each.y, (0, longest - len(each.y))) for each in folds])
    weights = np.stack([np.pad(each.row_weights, (0, longest - len(each.y))) for each in folds])
    return (x, y, weights) if len(folds) > 1 else (x[0], y[0], weights[0])


def _as_fit(architecture: Architecture, starts: _Starts, history: History, training: Training, lesson: Lesson) -> Fit:
    examples = lesson.examples
    inputs, outputs = examples.x.shape[1], _outputs(examples)
    ending = softmax(examples.classes) if examples.classes else ()
    every_chain = as_chains(architecture, inputs, starts.weights, outputs)
    sound = np.flatnonzero(starts.status != Status.DIVERGED).tolist()
    chains = {start: (*every_chain[start], *ending) for start in sound}
    best = _best_start(chains, starts, lesson)
    is_pooled = training.keep == "median" and len(chains) > 1
    return Fit(
        chain=_pooled(tuple(chains.values()), examples.classes) if is_pooled else chains.get(best, ()),
        ending=Ending[Status(int(starts.status[best])).name],
        weights=architecture.weights(inputs, outputs),
        effective_weights=float(starts.effective_weights[best]),
        networks=training.starts,
        epochs=int(starts.epochs.sum()),
        curve=np.column_stack([history.epoch, starts.loss[best]]),
    )


def _pooled(chains: tuple[Chain, ...], classes: int) -> Chain:
    """Medians of probabilities would not add up to 1."""
    return (Blend(chains, np.full(len(chains), 1 / len(chains))) if classes else Median(chains),)


def _with_some_set_aside(lesson: Lesson) -> Lesson:
    rows = len(lesson.examples.y)
    watched = np.random.default_rng(lesson.seed).permutation(rows) < WATCHED_SHARE * rows
    return lesson._replace(examples=lesson.examples.only(~watched), watch=lesson.examples.only(watched))


def _watched_loss(chain: Chain, watch: Examples) -> float:
    predicted = evaluate_columns(chain, watch.x)
    return float(watch.row_weights @ row_errors(watch.y, predicted if watch.classes else predicted[:, 0]) ** 2)


def _best_start(chains: dict[int, Chain], starts: _Starts, lesson: Lesson) -> int:
    """`chains` holds the starts that did not diverge."""
    if (watch := lesson.watch) and len(chains) > 1:
        errors = {start: _watched_loss(chain, watch) for start, chain in chains.items()}
    else:  # the training error, charged for the weights that the data had to determine
        unused = 1 - np.nan_to_num(starts.effective_weights) / (len(lesson.examples.y) + 1)
        errors = {start: starts.loss[start, -1] / unused[start] ** 2 for start in chains}
    return min(errors, key=errors.__getitem__, default=0)


def _trainer(training: Training, x: np.ndarray, rows_in_epoch: int) -> Trainer:
    if training.trainer == "lm":
        return levenberg_marquardt()
    if training.trainer == "adam":
        rate = training.learning_rate or ADAM_RATE
        if training.penalty:
            return gradient.penalised_adam(rate, training.penalty / len(x))
        if training.anneal:
            batches = max(1, rows_in_epoch // (training.batch_size or rows_in_epoch))
            return gradient.annealed_adam(rate, training.epochs * batches, training.batch_size)
        return gradient.adam(rate, training.batch_size)
    rate = training.learning_rate or _safe_descent_rate(x[:CURVATURE_ROWS])
    if training.trainer == "gd":
        return gradient.gradient_descent(rate, training.batch_size)
    return gradient.momentum(rate, training.momentum, training.batch_size)


def _safe_descent_rate(x: np.ndarray) -> float:
    """Correlated inputs steepen the loss, so it falls with the largest eigenvalue of their covariance."""
    return float(min(HIGHEST_DESCENT_RATE, STABLE_STEP / np.linalg.norm(x, 2) ** 2 * len(x)))
