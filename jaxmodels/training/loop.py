"""The one loop that runs every trainer: it keeps the best weights, stops early and gives a status."""

from collections.abc import Callable
from enum import IntEnum
from typing import Any, NamedTuple, Protocol

import jax
import jax.numpy as jnp

from jaxmodels.nets.network import Params
from jaxmodels.training.problem import Problem

HISTORY_POINTS = 200
BLOW_UP = 1e6  # a loss this many times the first has diverged


class Status(IntEnum):
    """Why a network stopped."""

    FINISHED = 0  # ran every epoch
    CONVERGED = 1
    STOPPED_EARLY = 2
    DIVERGED = 3


class Step(NamedTuple):
    """What one epoch of a trainer returns."""

    params: Params
    state: Any
    loss: jax.Array  # of the parameters that went in
    converged: Any = False
    effective_weights: Any = jnp.nan


class Trainer(Protocol):
    """A pure `init`/`step` pair, as a pytree whose leaves are the settings that may be vmapped over."""

    @property
    def second_order(self) -> bool:
        """Whether it uses the Jacobian. Such a trainer never takes a bad step, so its latest weights are its best."""

    def init(self, problem: Problem, params: Params) -> Any: ...

    def step(self, problem: Problem, params: Params, state: Any, epoch: jax.Array) -> Step: ...


class Outcome(NamedTuple):
    """The end of one network's training."""

    params: Params
    loss: jax.Array  # (points,) the training loss at `recorded_epochs`, held at its last value after a stop
    status: jax.Array
    epochs: jax.Array  # really run
    effective_weights: jax.Array


class _Carry(NamedTuple):
    params: Params
    state: Any
    best: Params
    best_merit: jax.Array
    best_epoch: jax.Array
    last: Outcome
    first_loss: jax.Array


def recorded_epochs(epochs: int) -> range:
    """The epochs at which the loss is recorded: all of them in a short run, evenly spaced ones in a long run."""
    stride = -(-epochs // HISTORY_POINTS)
    return range(stride, epochs + stride, stride)


def minimise(
    problem: Problem,
    params: Params,
    trainer: Trainer,
    epochs: int,
    validation_loss: Callable[[Params], jax.Array] | None = None,
    patience: Any = 0,
    axis_name: str | None = None,
) -> Outcome:
    """Train one set of parameters. Under `vmap` with this `axis_name`, the work ends when the whole batch has stopped.

    It is made of scans, not a while loop, so that it can be differentiated.
    """
    recorded = recorded_epochs(epochs)

    def keep_if_best(carry: _Carry, loss: jax.Array, eligible: jax.Array) -> _Carry:
        merit = validation_loss(carry.params) if validation_loss else loss
        better = jnp.isfinite(merit) if trainer.second_order and not validation_loss else merit < carry.best_merit
        best = (carry.best, carry.best_merit, carry.best_epoch)
        kept = _select(eligible & better, (carry.params, merit, carry.last.epochs), best)
        return carry._replace(best=kept[0], best_merit=kept[1], best_epoch=kept[2])

    def run_epoch(carry: _Carry, epoch: jax.Array) -> tuple[_Carry, None]:
        unstopped = carry.last.status == Status.FINISHED
        step = trainer.step(problem, carry.params, carry.state, epoch)
        # A stopped network keeps stepping with its batch; only what is recorded about it is frozen.
        carry = keep_if_best(carry, step.loss, unstopped & (epoch <= epochs))
        first_loss = jnp.where(epoch == 0, step.loss, carry.first_loss)
        stale = (patience > 0) & (epoch - carry.best_epoch >= patience) & (validation_loss is not None)
        status = jnp.where(step.converged, Status.CONVERGED, jnp.where(stale, Status.STOPPED_EARLY, Status.FINISHED))
        status = jnp.where(step.loss <= BLOW_UP * (first_loss + 1), status, Status.DIVERGED)
        now = Outcome(None, step.loss, status, epoch + 1, step.effective_weights)
        now = jax.tree.map(lambda new, old: jnp.asarray(new, old.dtype), now, carry.last)
        last = _select(unstopped & (epoch < epochs), now, carry.last)
        return carry._replace(params=step.params, state=step.state, last=last, first_loss=first_loss), None

    def run_stretch(carry: _Carry, first_epoch: jax.Array) -> tuple[_Carry, jax.Array]:
        running = (carry.last.status == Status.FINISHED).astype(jnp.int32)
        any_running = (jax.lax.psum(running, axis_name) if axis_name else running) > 0
        stretch = first_epoch + jnp.arange(recorded.step, dtype=jnp.int32)
        carry = jax.lax.cond(any_running, lambda c: jax.lax.scan(run_epoch, c, stretch)[0], lambda c: c, carry)
        return carry, carry.last.loss

    infinity = jnp.array(jnp.inf, jnp.result_type(*jax.tree.leaves(params)))
    zero = jnp.int32(0)
    unstarted = Outcome(None, infinity, zero, zero, infinity)
    carry = _Carry(params, trainer.init(problem, params), params, infinity, zero, unstarted, infinity)
    carry, losses = jax.lax.scan(run_stretch, carry, jnp.arange(0, epochs, recorded.step, dtype=jnp.int32))
    if recorded[-1] == epochs:  # otherwise the last stretch ran past the end and has judged the final weights
        carry = keep_if_best(carry, problem.loss(carry.params), carry.last.status == Status.FINISHED)
    return carry.last._replace(params=carry.best, loss=losses)


def _select(condition: jax.Array, chosen: Any, other: Any) -> Any:
    return jax.tree.map(lambda a, b: jnp.where(condition, a, b), chosen, other)
