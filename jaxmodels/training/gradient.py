"""First-order trainers: any optax optimiser, on all rows at once or on minibatches.

A setting that is given as an array of values becomes an axis of the population.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import NamedTuple, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax import struct
from jax.typing import ArrayLike
from jaxtyping import Scalar

from jaxmodels.errors import InputError
from jaxmodels.nets.modules import PyTree
from jaxmodels.training.loop import EpochResult
from jaxmodels.training.problem import Problem
from jaxmodels.training.regression import Regression

Setting: TypeAlias = ArrayLike | Sequence[float]
Builder: TypeAlias = Callable[..., optax.GradientTransformation]


class _Position(NamedTuple):
    params: PyTree
    state: optax.OptState


class GradientTrainer(struct.PyTreeNode):
    """The optimiser `build(**settings)`. The settings are data, so changing one compiles nothing."""

    build: Builder = struct.field(pytree_node=False)
    settings: dict[str, ArrayLike]
    batch_size: int | None = struct.field(pytree_node=False, default=None)

    @property
    def second_order(self) -> bool:
        return False

    def __repr__(self) -> str:
        shown = (f"{name}={value}" for name, value in {**self.settings, "batch_size": self.batch_size}.items())
        return f"GradientTrainer({getattr(self.build, '__name__', 'an optax optimiser')}, {', '.join(shown)})"

    def init(self, problem: Problem, params: PyTree) -> optax.OptState:
        return self.build(**self.settings).init(problem.trainable(params))

    def step(self, problem: Problem, params: PyTree, state: optax.OptState, epoch: jax.Array) -> EpochResult:
        position = _Position(params, state)
        if not isinstance(problem, Regression):
            position, loss = self._descend(problem, position)
        elif self.batch_size and self.batch_size < len(problem.rows.weight):
            position, loss = self._descend_in_batches(problem.drawing(epoch), position, self.batch_size)
        else:
            position, loss = self._descend(problem.drawing(epoch) if problem.is_stochastic else problem, position)
        return EpochResult(position.params, position.state, loss)

    def _descend_in_batches(self, problem: Regression, position: _Position, size: int) -> tuple[_Position, Scalar]:
        """Only rows that have weight are drawn. Those left over sit this epoch out."""
        assert problem.key is not None
        rows = problem.rows
        batches = len(rows.weight) // size
        order = jnp.argsort(jax.random.bits(problem.key, rows.weight.shape))
        chosen = rows.in_use(order, batches * size).reshape(batches, size)
        is_no_repeat = jnp.arange(size) < jnp.sum(rows.weight > 0)

        def on_batch(position: _Position, number: jax.Array) -> tuple[_Position, Scalar]:
            batch = rows.take(chosen[number])
            part = problem.on(batch._replace(weight=batch.weight * is_no_repeat))
            return self._descend(part.drawing(number) if part.is_stochastic else part, position)

        position, losses = jax.lax.scan(on_batch, position, jnp.arange(batches))
        return position, jnp.mean(losses)

    def _descend(self, problem: Problem, position: _Position) -> tuple[_Position, Scalar]:
        """The position after one update, and the loss before it."""
        loss, gradient, with_trainable = problem.slope(position.params)
        trainable = problem.trainable(position.params)
        optimiser = optax.with_extra_args_support(self.build(**self.settings))
        for_line_search = {"value": loss, "grad": gradient, "value_fn": lambda at: problem.loss(with_trainable(at))}
        updates, state = optimiser.update(gradient, position.state, trainable, **for_line_search)
        moved = with_trainable(optax.apply_updates(trainable, problem.confine(updates)))
        return _Position(problem.within_bounds(moved), state), loss


@dataclass(frozen=True)
class _Built:
    """Builds an optimiser that exists already. Unlike a lambda, it equals another for the same optimiser."""

    optimiser: optax.GradientTransformation

    def __call__(self) -> optax.GradientTransformation:
        return self.optimiser


def from_optax(
    optimiser: optax.GradientTransformation | Builder, batch_size: int | None = None, **settings: Setting
) -> GradientTrainer:
    """Train with any optax `optimiser`, or with `optimiser(**settings)` where it is a function that builds one.

    batch_size: rows in a minibatch; by default, all of them.
    settings: numbers, or arrays of them to try each, as in `from_optax(optax.lion, learning_rate=[1e-4, 1e-3])`.
    """
    if batch_size is not None and not (isinstance(batch_size, Integral) and batch_size >= 1):
        raise InputError(f"batch_size is one whole number of 1 or more, not {batch_size}.")
    if schedules := [name for name, value in settings.items() if callable(value)]:
        raise InputError(f"{schedules[0]} must be a number or an array. For a schedule, give optax.adam(schedule).")
    if isinstance(optimiser, optax.GradientTransformation):
        if settings:
            raise InputError("An optimiser that is built has its settings. Give the function, such as optax.adamw.")
        return GradientTrainer(_Built(optimiser), {}, batch_size)
    return GradientTrainer(optimiser, {name: as_setting(value) for name, value in settings.items()}, batch_size)


def as_setting(value: Setting) -> ArrayLike:
    """A list would be as many leaves of a trainer, where one is meant."""
    return np.asarray(value) if isinstance(value, Sequence) else value


def gradient_descent(learning_rate: Setting = 0.03, batch_size: int | None = None) -> GradientTrainer:
    """Plain gradient descent at a `learning_rate` or each of a list, on `batch_size` rows at a time or else on all."""
    return from_optax(optax.sgd, batch_size, learning_rate=learning_rate)


def momentum(learning_rate: Setting = 0.03, momentum: Setting = 0.7, batch_size: int | None = None) -> GradientTrainer:
    """`gradient_descent`, with its `learning_rate` and `batch_size`, that repeats the share `momentum` of a step."""
    return from_optax(optax.sgd, batch_size, learning_rate=learning_rate, momentum=momentum)


def adam(
    learning_rate: Setting = 0.01, batch_size: int | None = None, *, weight_decay: Setting | None = None
) -> GradientTrainer:
    """Adam (Kingma and Ba, 2015), or with `weight_decay` AdamW (Loshchilov and Hutter, 2019).

    learning_rate: a number, or a list of them to try each, as the decay may be too.
    batch_size: rows in a minibatch; by default, all of them.
    """
    if weight_decay is None:
        return from_optax(optax.adam, batch_size, learning_rate=learning_rate)
    return from_optax(optax.adamw, batch_size, learning_rate=learning_rate, weight_decay=weight_decay)


def penalised_adam(learning_rate: Setting, penalty: Setting) -> GradientTrainer:
    """Adam on the loss plus `penalty` / 2 × the squared weights. Unlike AdamW, it settles where a prior would."""
    return from_optax(_penalised_adam, learning_rate=learning_rate, penalty=penalty)


def _penalised_adam(learning_rate: ArrayLike, penalty: ArrayLike) -> optax.GradientTransformation:
    return optax.chain(optax.add_decayed_weights(penalty), optax.adam(learning_rate, b2=0.99))


def annealed_adam(learning_rate: Setting, steps: Setting, batch_size: int | None = None) -> GradientTrainer:
    """Adam with weight decay, and a learning rate that falls to zero along a cosine over `steps` updates."""
    return from_optax(_annealed_adam, batch_size, learning_rate=learning_rate, steps=steps)


def _annealed_adam(learning_rate: ArrayLike, steps: ArrayLike) -> optax.GradientTransformation:
    # optax's own schedules need the number of steps when they are built, and here it is data.
    def schedule(step: jax.Array) -> jax.Array:
        share_done = jnp.minimum(step / steps, 1)
        return learning_rate * (1 + jnp.cos(jnp.pi * share_done)) / 2

    return optax.adamw(schedule, b2=0.99, weight_decay=0.02)
