"""Train a whole population. It is pure, and works inside `jit`, `vmap` and `grad`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax.flatten_util import ravel_pytree
from jaxtyping import Float, PRNGKeyArray, UInt32
from numpy.typing import ArrayLike

from jaxmodels.arrays import NumpyOrJax
from jaxmodels.errors import InputError
from jaxmodels.nets.modules import Adapter
from jaxmodels.populations import data
from jaxmodels.populations.groups import Form, Group, Member, groups_of, in_population_order, with_folds
from jaxmodels.populations.history import Bookmark, History, Luck
from jaxmodels.populations.namespace import namespace, resized
from jaxmodels.populations.population import Population
from jaxmodels.populations.settings import with_settings
from jaxmodels.populations.starts import as_key
from jaxmodels.programs.tiles import AXIS, Batch, Meter, is_tracing, run_batches
from jaxmodels.training.gradient import from_optax
from jaxmodels.training.loop import Checkpoint, Loop, Trainer, TrainingResult, Watch, recorded_epochs
from jaxmodels.training.regression import Loss, NetworkRegression, WeightedRows

NOT_THAT_TRAINING = (
    "`resume` needs the very population that came back with that history, and the same kind of trainer, settings "
    "axes, validation and `vmap`. Leave it out to go on from these weights with a fresh optimiser."
)


class _Trainee(NamedTuple):
    """What is one network's own."""

    member: Member
    trainer: Trainer
    stream: UInt32[NumpyOrJax, ""]
    checkpoint: Checkpoint | None  # to go on from


class _Course(NamedTuple):
    """What all the networks of a group have in common."""

    rows: WeightedRows
    watched: WeightedRows | None
    key: UInt32[NumpyOrJax, "2"]
    first_epoch: NumpyOrJax | int
    epochs: int
    patience: int
    signs: Float[NumpyOrJax, " inputs"] | None


@dataclass(frozen=True)
class _TrainOne:
    form: Form
    loss: Loss | None
    watched_rows_choose: bool
    fixed_epochs: int | None  # in a caller's own program, which may be differentiated

    def __call__(self, trainee: _Trainee, course: _Course) -> TrainingResult:
        member = trainee.member
        key = jax.random.fold_in(jax.random.wrap_key_data(jnp.asarray(course.key), impl="threefry2x32"), trainee.stream)
        problem = member.problem(self.form, course.rows, self.loss, key)
        if course.signs is not None:
            assert isinstance(problem, NetworkRegression)
            problem = problem.obeying(course.signs)
        watch = None
        if course.watched:
            watch = Watch(
                problem.on(course.watched.of_fold(member.fold)).loss, self.watched_rows_choose, course.patience
            )
        loop = Loop(problem, trainee.trainer, watch, AXIS)
        start = loop.start(problem.from_vector(jnp.asarray(member.vector)))
        if trainee.checkpoint:
            if _outline(trainee.checkpoint) != _outline(start):
                raise InputError(NOT_THAT_TRAINING)
            start = trainee.checkpoint
        result = loop.run(start, self.fixed_epochs or jnp.int32(course.epochs), jnp.int32(course.first_epoch))
        return result._replace(params=ravel_pytree(result.params)[0])


def train(
    population: Population,
    x: Float[ArrayLike, "*folds rows inputs"],
    y: Float[ArrayLike, "*folds rows outputs"],
    trainer: Trainer | optax.GradientTransformation,
    epochs: int,
    *,
    loss: Loss | None = None,
    row_weights: Float[ArrayLike, "*folds rows"] | None = None,
    signs: Float[ArrayLike, " inputs"] | None = None,
    folds: int | ArrayLike | None = None,
    validation: tuple[ArrayLike, ...] | None = None,
    patience: int = 0,
    key: PRNGKeyArray | int = 0,
    resume: History | None = None,
    threads: int | None = None,
    meter: Meter | None = None,
) -> tuple[Population, History]:
    """Train each network of the `population` for `epochs` on `x` and `y`, which should be standardised.

    y: with one output, it may be just (rows,).
    trainer: one of ours or an optax optimiser. A setting that is a list of values adds an axis in front.
    loss: `loss(predicted, y)`, for each entry or row of (rows, outputs) arrays. Default: the squared error.
    row_weights: 0 leaves a row out.
    signs: for each input, 1 if every output must rise with it, -1 if fall, and otherwise 0. Not for Flax modules.
    folds: their number, or each row's fold. It adds an axis; each fold's own rows are held out, and only watched.
    validation: (x, y) or (x, y, row_weights). Each network keeps the weights that did best on these rows.
    patience: stop a network after this many epochs without improving on them; 0: never.
    key: for the order of batches and for dropout, which also differ from start to start.
    resume: the history that came with `population`, to go on as if there had been no pause.
    threads: the most cores to use.
    meter: adds up the seconds spent in compiled programs.
    """
    if not isinstance(epochs, Integral) or epochs < 1:
        raise InputError(f"`epochs` is a whole number of 1 or more, not {epochs!r}.")
    if patience and validation is None:
        raise InputError("`patience` needs `validation` rows. Stopping on a fold's own rows would flatter its score.")
    method = _as_trainer(trainer)
    rows = data.weighted_rows(population, x, y, row_weights, loss)
    watched = None if validation is None else data.weighted_rows(population, *validation, loss=loss)
    if loss:
        data.check_loss(loss, rows, population.outputs, method.second_order)
    fold_names = None
    if folds is not None:
        fold_names, is_held = data.held_out(folds, rows.weight.shape[-1])
        watched = watched or rows._replace(weight=rows.weight * is_held)
        rows = rows._replace(weight=rows.weight * ~is_held)
    population = with_folds(population, data.fold_count(rows, watched), fold_names)
    population, method = with_settings(population, method)

    groups = groups_of(population, rows, method.second_order)
    if resume:
        _check_resumable(resume, population, groups)
    luck = resume.bookmark.luck if resume else _luck(key, population)
    task = data.task_fingerprint(rows, watched, loss, population.outputs)
    checkpoints = resume.bookmark.checkpoints_for(task) if resume else [None] * len(groups)
    first_epoch = resume.epoch[-1] if resume else np.int32(0)
    course = _Course(rows, watched, luck.key, first_epoch, int(epochs), patience, data.checked_signs(population, signs))
    batches = []
    for group, checkpoint in zip(groups, checkpoints, strict=True):
        _check_trainable(group.form, method)
        function = _TrainOne(group.form, loss, validation is not None, int(epochs) if is_tracing() else None)
        trainees = _Trainee(group.members, jax.tree.map(group.own, method), group.own(luck.streams), checkpoint)
        batches.append(_batch(function, trainees, course, group, population.outputs))
    return _outcome(population, groups, run_batches(batches, threads, meter), course, luck, task, resume)


def _as_trainer(trainer: Trainer | optax.GradientTransformation) -> Trainer:
    if isinstance(trainer, optax.GradientTransformation):
        return from_optax(trainer)
    if not hasattr(trainer, "step"):
        raise InputError(f"The trainer is one such as `jm.adam()` or `optax.adam(0.01)`, not {trainer!r}.")
    return trainer


def _batch(
    function: _TrainOne, trainees: _Trainee, course: _Course, group: Group, outputs: int
) -> Batch[_Trainee, _Course, TrainingResult]:
    second_order = trainees.trainer.second_order
    batch_size = getattr(trainees.trainer, "batch_size", None)
    rows = group.laid_out(course.rows, batch_size)
    count = rows.weight.shape[-1]
    return Batch(
        function=function,
        each=trainees,
        shared=course._replace(rows=rows, watched=course.watched and group.laid_out(course.watched)),
        bytes_each=group.bytes_each(min(count, batch_size or count), outputs, second_order),
        factorises=second_order,
    )


def _outcome(
    population: Population,
    groups: Sequence[Group],
    results: Sequence[TrainingResult],
    course: _Course,
    luck: Luck,
    task: NumpyOrJax,
    before: History | None,
) -> tuple[Population, History]:
    xp = namespace()
    longest = population.weights.shape[-1]
    ends = [
        (resized(group.as_weights(each.params), longest), each.curves, each.checkpoint.progress)
        for group, each in zip(groups, results, strict=True)
    ]
    weights, curves, progress = in_population_order(ends, groups)
    effective_weights = progress.effective_weights
    epoch = recorded_epochs(course.epochs)
    training, *watched = xp.moveaxis(curves[..., : len(epoch), :], -1, 0)
    history = History(
        epoch=epoch + course.first_epoch,
        loss=training,
        validation_loss=watched[0] if watched else None,
        status=progress.status,
        epochs=progress.epochs,
        effective_weights=xp.full_like(training[..., 0], np.nan) if effective_weights is None else effective_weights,
        bookmark=Bookmark([each.checkpoint for each in results], luck, task, data.fingerprints(weights)),
        catalogue=population.catalogue,
    )
    return population.replace(weights=weights), history.after(before) if before else history


def _luck(key: PRNGKeyArray | int, population: Population) -> Luck:
    """A network's stream comes from its own start, so it does not depend on its neighbours or its settings."""
    is_seed = isinstance(key, Integral)
    words = np.random.SeedSequence(key).generate_state(2) if is_seed else jax.random.bits(as_key(key), (2,), jnp.uint32)
    numbers = population.catalogue.start_label(population.shape).spread_over(population.shape).astype(np.uint32)
    return Luck(words, streams=data.fingerprints(population.weights) + numbers)


def _check_resumable(history: History, population: Population, groups: Sequence[Group]) -> None:
    counts = [len(checkpoint.first_loss) for checkpoint in history.bookmark.checkpoints]
    is_alike = history.status.shape == population.shape and counts == [len(group.places) for group in groups]
    if is_alike and not is_tracing():
        is_alike = np.array_equal(history.bookmark.fingerprints, data.fingerprints(population.weights))
    if not is_alike:
        raise InputError(NOT_THAT_TRAINING)


def _check_trainable(form: Form, trainer: Trainer) -> None:
    if trainer.second_order and isinstance(form, Adapter) and form.is_stochastic:
        raise InputError(
            f"{form.name} has dropout or batch statistics, which Levenberg-Marquardt cannot train. Use `jm.adam()`."
        )


def _outline(checkpoint: Checkpoint) -> object:
    return jax.tree.structure(checkpoint), [jnp.shape(leaf) for leaf in jax.tree.leaves(checkpoint)]
