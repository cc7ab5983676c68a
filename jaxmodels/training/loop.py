"""The one loop that runs every trainer: it keeps the best weights, stops early and gives a status."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple, Protocol, TypeVar

import jax
import jax.numpy as jnp
from jax.typing import ArrayLike

from jaxmodels.training.problem import Problem, PyTree

HISTORY_POINTS = 200  # enough to draw a learning curve
BLOW_UP = 1e6  # a loss this many times the first has diverged

_Record = TypeVar("_Record")


class Status(IntEnum):
    """Why a network stopped."""

    FINISHED = 0  # ran every epoch
    CONVERGED = 1
    STOPPED_EARLY = 2
    DIVERGED = 3


class EpochResult(NamedTuple):
    """What a trainer's `step` returns."""

    params: PyTree
    state: PyTree
    loss: jax.Array  # of the parameters that went in
    converged: jax.Array | bool = False
    effective_weights: jax.Array | float = jnp.nan


class Trainer(Protocol):
    """A pure `init`/`step` pair, as a pytree whose leaves are the settings that may be vmapped over."""

    @property
    def second_order(self) -> bool:
        """Whether it uses the Jacobian. Such a trainer never takes a bad step, so its latest weights are its best."""

    def init(self, problem: Problem, params: PyTree) -> PyTree: ...

    def step(self, problem: Problem, params: PyTree, state: PyTree, epoch: jax.Array) -> EpochResult: ...


class TrainingResult(NamedTuple):
    """The end of one network's training."""

    params: PyTree
    loss: jax.Array  # (points,) the training loss at `recorded_epochs`, held at its last value after a stop
    status: jax.Array
    epochs: jax.Array  # really run
    effective_weights: jax.Array


class _Best(NamedTuple):
    params: PyTree
    loss: jax.Array  # on the validation rows, if there are any
    epoch: jax.Array


class _Progress(NamedTuple):
    """As of the latest epoch. A stopped network keeps stepping with its batch, but this is frozen."""

    loss: jax.Array
    status: jax.Array
    epochs: jax.Array
    effective_weights: jax.Array

    @property
    def running(self) -> jax.Array:
        return self.status == Status.FINISHED  # which it will have, unless something stops it


class _Carry(NamedTuple):
    params: PyTree
    state: PyTree
    best: _Best
    progress: _Progress
    first_loss: jax.Array


def recorded_epochs(epochs: int) -> range:
    """The epochs at which the loss is recorded: all of them in a short run, evenly spaced ones in a long run."""
    stride = math.ceil(epochs / HISTORY_POINTS)
    return range(stride, epochs + stride, stride)


def minimise(
    problem: Problem,
    params: PyTree,
    trainer: Trainer,
    epochs: int,
    validation_loss: Callable[[PyTree], jax.Array] | None = None,
    patience: jax.Array | int = 0,
    axis_name: str | None = None,
) -> TrainingResult:
    """Train one set of parameters. Under `vmap` with this `axis_name`, the work ends when the whole batch has stopped.

    It is made of scans, not a while loop, so that it can be differentiated.
    """
    loop = _Loop(problem, trainer, epochs, validation_loss, patience, axis_name)
    recorded = recorded_epochs(epochs)
    carry = loop.start(params)
    first_epochs = jnp.arange(0, epochs, recorded.step, dtype=jnp.int32)
    carry, losses = jax.lax.scan(loop.run_stretch, carry, first_epochs)
    best, progress = carry.best, carry.progress
    if recorded[-1] == epochs:  # otherwise the last stretch ran past the end and has judged the final weights
        best = loop.best_so_far(carry, problem.loss(carry.params), eligible=progress.running)
    return TrainingResult(best.params, losses, progress.status, progress.epochs, progress.effective_weights)


@dataclass(frozen=True, eq=False)
class _Loop:
    """The arguments of `minimise`, which stay the same from epoch to epoch."""

    problem: Problem
    trainer: Trainer
    epochs: int
    validation_loss: Callable[[PyTree], jax.Array] | None
    patience: jax.Array | int
    axis_name: str | None

    def start(self, params: PyTree) -> _Carry:
        infinity = jnp.array(jnp.inf, jnp.result_type(*jax.tree.leaves(params)))
        zero = jnp.int32(0)
        return _Carry(
            params=params,
            state=self.trainer.init(self.problem, params),
            best=_Best(params, loss=infinity, epoch=zero),
            progress=_Progress(loss=infinity, status=zero, epochs=zero, effective_weights=infinity),
            first_loss=infinity,
        )

    def run_stretch(self, carry: _Carry, first_epoch: jax.Array) -> tuple[_Carry, jax.Array]:
        """The epochs up to the next recorded one, which are skipped if the whole batch has stopped."""
        running = carry.progress.running.astype(jnp.int32)
        if self.axis_name:
            running = jax.lax.psum(running, self.axis_name)
        any_running = running > 0
        stretch = first_epoch + jnp.arange(recorded_epochs(self.epochs).step, dtype=jnp.int32)

        def run(carry: _Carry) -> _Carry:
            carry, _ = jax.lax.scan(self.run_epoch, carry, stretch)
            return carry

        carry = jax.lax.cond(any_running, run, lambda unchanged: unchanged, carry)
        return carry, carry.progress.loss

    def run_epoch(self, carry: _Carry, epoch: jax.Array) -> tuple[_Carry, None]:
        running = carry.progress.running
        result = self.trainer.step(self.problem, carry.params, carry.state, epoch)
        best = self.best_so_far(carry, result.loss, eligible=running & (epoch <= self.epochs))
        first_loss = jnp.where(epoch == 0, result.loss, carry.first_loss)
        status = self.status(result, epoch, best.epoch, first_loss)
        latest = _Progress(
            loss=_like(carry.progress.loss, result.loss),
            status=_like(carry.progress.status, status),
            epochs=epoch + 1,
            effective_weights=_like(carry.progress.effective_weights, result.effective_weights),
        )
        progress = _select(running & (epoch < self.epochs), latest, carry.progress)
        return _Carry(result.params, result.state, best, progress, first_loss), None

    def best_so_far(self, carry: _Carry, training_loss: jax.Array, eligible: jax.Array) -> _Best:
        """The carry's parameters, which have this training loss, or its best ones."""
        loss = self.validation_loss(carry.params) if self.validation_loss else training_loss
        latest_is_best = self.trainer.second_order and not self.validation_loss
        better = jnp.isfinite(loss) if latest_is_best else loss < carry.best.loss
        latest = _Best(carry.params, loss, carry.progress.epochs)
        return _select(eligible & better, latest, carry.best)

    def status(self, result: EpochResult, epoch: jax.Array, best_epoch: jax.Array, first_loss: jax.Array) -> jax.Array:
        is_validated = self.validation_loss is not None
        out_of_patience = (self.patience > 0) & (epoch - best_epoch >= self.patience) & is_validated
        status = jnp.where(out_of_patience, Status.STOPPED_EARLY, Status.FINISHED)
        status = jnp.where(result.converged, Status.CONVERGED, status)
        is_bounded = result.loss <= BLOW_UP * (first_loss + 1)  # false for NaN too
        return jnp.where(is_bounded, status, Status.DIVERGED)


def _like(previous: jax.Array, value: ArrayLike) -> jax.Array:
    """A scan's carry must keep its types."""
    return jnp.asarray(value, previous.dtype)


def _select(condition: jax.Array, chosen: _Record, other: _Record) -> _Record:
    selected: _Record = jax.tree.map(lambda a, b: jnp.where(condition, a, b), chosen, other)
    return selected
