"""The one loop that runs every trainer: it keeps the best weights, stops early and gives a status."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple, Protocol, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Float, Int, Scalar

from jaxmodels.nets.modules import PyTree
from jaxmodels.training.problem import Problem

HISTORY_POINTS = 200  # enough to draw a learning curve
BLOW_UP = 1e6  # a loss this many times the first has diverged

_Record = TypeVar("_Record")
_Count = TypeVar("_Count", int, jax.Array)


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
    loss: Scalar  # of the parameters that went in
    converged: jax.Array | bool = False
    effective_weights: jax.Array | float = jnp.nan


class Trainer(Protocol):
    """A pure `init`/`step` pair, as a pytree whose leaves are its settings, each one number."""

    @property
    def second_order(self) -> bool:
        """Whether it uses the Jacobian. Such a trainer never takes a bad step, so its latest weights are its best."""

    def init(self, problem: Problem, params: PyTree) -> PyTree: ...

    def step(self, problem: Problem, params: PyTree, state: PyTree, epoch: jax.Array) -> EpochResult: ...


class Watch(NamedTuple):
    """A loss on other rows, which is recorded beside the training loss."""

    loss: Callable[[PyTree], Scalar]
    chooses: bool  # whether it picks the weights to keep
    patience: jax.Array | int = 0  # epochs without a better one, after which to stop; 0: never


class _Best(NamedTuple):
    params: PyTree
    loss: Scalar  # on the watched rows, if they choose
    epoch: Scalar | None  # if they do. Each number that is tracked is more to compile.


class Progress(NamedTuple):
    """As of the latest epoch. A stopped network keeps stepping with its batch, but this is frozen."""

    losses: Float[jax.Array, " curves"]  # on the training rows, and on any that are watched
    status: Scalar
    epochs: Scalar  # really run
    effective_weights: Scalar | None  # of a second-order trainer

    @property
    def running(self) -> jax.Array:
        return self.status == Status.FINISHED  # which it will have, unless something stops it


class Checkpoint(NamedTuple):
    """All that training needs to go on."""

    params: PyTree
    state: PyTree
    best: _Best
    progress: Progress
    first_loss: Scalar


class TrainingResult(NamedTuple):
    """The end of one network's training."""

    params: PyTree  # the best
    curves: Float[jax.Array, "points curves"]  # `Progress.losses` at `recorded_epochs`, held level after a stop
    checkpoint: Checkpoint


class _Carry(NamedTuple):
    checkpoint: Checkpoint
    curves: Float[jax.Array, "points curves"]
    done: Scalar  # epochs, in this call


def recorded_epochs(epochs: int) -> Int[np.ndarray, " points"]:
    """The epochs at which the loss is recorded: all of them in a short run, evenly spaced ones in a long run."""
    return np.append(np.arange(_stride(epochs), epochs, _stride(epochs)), epochs)


def _stride(epochs: _Count) -> _Count:
    return (epochs + HISTORY_POINTS - 1) // HISTORY_POINTS


@dataclass(frozen=True, eq=False)
class Loop:
    """Trains one set of parameters. Under `vmap` with this `axis_name`, work ends when the whole batch has stopped."""

    problem: Problem
    trainer: Trainer
    watch: Watch | None = None
    axis_name: str | None = None

    def start(self, params: PyTree) -> Checkpoint:
        infinity = jnp.array(jnp.inf, jnp.result_type(*jax.tree.leaves(params)))
        zero = jnp.int32(0)
        losses = jnp.full(2 if self.watch else 1, infinity)
        effective_weights = infinity if self.trainer.second_order else None
        return Checkpoint(
            params=params,
            state=self.trainer.init(self.problem, params),
            best=_Best(params, loss=infinity, epoch=zero if self._is_validated else None),
            progress=Progress(losses, status=zero, epochs=zero, effective_weights=effective_weights),
            first_loss=infinity,
        )

    def run(self, checkpoint: Checkpoint, epochs: int | jax.Array, first_epoch: int | jax.Array = 0) -> TrainingResult:
        """With `epochs` as an array, one program serves any number. As an int, the loop can be differentiated."""
        recorded = np.arange(1, HISTORY_POINTS + 1) * _stride(jnp.int32(epochs))
        # An epoch judges the weights that go into it. Repeating it for the last ones is less to compile than a loss.
        is_last_judged = self._is_validated or not self.trainer.second_order
        rounds = epochs + is_last_judged

        def advance(carry: _Carry) -> _Carry:
            checkpoint = self._run_epoch(carry.checkpoint, first_epoch + carry.done)
            if is_last_judged:
                checkpoint = _select(carry.done < epochs, checkpoint, carry.checkpoint._replace(best=checkpoint.best))
            curves = jnp.where(carry.done < recorded[:, None], checkpoint.progress.losses, carry.curves)
            return _Carry(checkpoint, curves, carry.done + 1)

        def goes_on(carry: _Carry) -> jax.Array:
            running = carry.checkpoint.progress.running.astype(jnp.int32)
            if self.axis_name:
                running = jax.lax.psum(running, self.axis_name)
            return (running > 0) & (carry.done < rounds)

        def advance_or_wait(carry: _Carry, _: None) -> tuple[_Carry, None]:
            return jax.lax.cond(goes_on(carry), advance, lambda unchanged: unchanged, carry), None

        carry = _Carry(checkpoint, jnp.tile(checkpoint.progress.losses, (HISTORY_POINTS, 1)), done=jnp.int32(0))
        if isinstance(rounds, int):
            carry, _ = jax.lax.scan(advance_or_wait, carry, length=rounds)
        else:
            carry = jax.lax.while_loop(goes_on, advance, carry)

        end = carry.checkpoint
        best = end.best if is_last_judged else self._best_so_far(end, end.progress.losses)
        return TrainingResult(best.params, carry.curves, end)

    @property
    def _is_validated(self) -> bool:
        return self.watch is not None and self.watch.chooses

    def _run_epoch(self, before: Checkpoint, epoch: jax.Array) -> Checkpoint:
        result = self.trainer.step(self.problem, before.params, before.state, epoch)
        losses = self._losses(before.params, result.loss)
        best = self._best_so_far(before, losses)
        first_loss = jnp.where(jnp.isinf(before.first_loss), result.loss, before.first_loss)
        latest = Progress(
            losses=losses,
            status=self._status(result, epoch, best, first_loss),
            epochs=epoch + 1,
            effective_weights=jnp.asarray(result.effective_weights) if self.trainer.second_order else None,
        )
        progress = _select(before.progress.running, latest, before.progress)
        return Checkpoint(result.params, result.state, best, progress, first_loss)

    def _losses(self, params: PyTree, training_loss: Scalar) -> Float[jax.Array, " curves"]:
        return jnp.stack([training_loss, self.watch.loss(params)]) if self.watch else training_loss[None]

    def _best_so_far(self, now: Checkpoint, losses: Float[jax.Array, " curves"]) -> _Best:
        """The checkpoint's parameters, which have these losses, or its best ones."""
        loss = losses[1] if self._is_validated else losses[0]
        # Under dropout, the lowest training loss is only the luckiest.
        latest_is_best = (self.trainer.second_order or self.problem.is_stochastic) and not self._is_validated
        better = jnp.isfinite(loss) if latest_is_best else loss < now.best.loss
        latest = _Best(now.params, loss, now.progress.epochs if self._is_validated else None)
        return _select(now.progress.running & better, latest, now.best)

    def _status(self, result: EpochResult, epoch: jax.Array, best: _Best, first_loss: Scalar) -> jax.Array:
        out_of_patience: jax.Array | bool = False
        if self.watch and best.epoch is not None:
            out_of_patience = (self.watch.patience > 0) & (epoch - best.epoch >= self.watch.patience)
        status = jnp.where(out_of_patience, Status.STOPPED_EARLY, Status.FINISHED)
        status = jnp.where(result.converged, Status.CONVERGED, status)
        is_bounded = result.loss < BLOW_UP * (jnp.abs(first_loss) + 1)  # false for NaN too
        return jnp.where(is_bounded, status, Status.DIVERGED)


def _select(condition: jax.Array, chosen: _Record, other: _Record) -> _Record:
    """In the types of `other`, since a loop's carry must keep its own."""
    selected: _Record = jax.tree.map(lambda a, b: jnp.where(condition, a, b).astype(jnp.result_type(b)), chosen, other)
    return selected
