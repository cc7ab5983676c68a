"""First-order trainers: any optax optimiser, on all rows at once or on minibatches."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import optax
from flax import struct
from jax.typing import ArrayLike

from jaxmodels.training.loop import EpochResult
from jaxmodels.training.problem import Problem, PyTree, Regression


class _Position(NamedTuple):
    params: PyTree
    state: optax.OptState


class GradientTrainer(struct.PyTreeNode):
    """The optimiser `build(**settings)`. The settings are data, so changing one compiles nothing."""

    build: Callable[..., optax.GradientTransformation] = struct.field(pytree_node=False)
    settings: dict[str, ArrayLike]
    batch_size: int | None = struct.field(pytree_node=False, default=None)

    @property
    def second_order(self) -> bool:
        return False

    def init(self, problem: Problem, params: PyTree) -> optax.OptState:
        return self.build(**self.settings).init(params)

    def step(self, problem: Problem, params: PyTree, state: optax.OptState, epoch: jax.Array) -> EpochResult:
        position = _Position(params, state)
        if self.batch_size and isinstance(problem, Regression) and self.batch_size < len(problem.rows.weight):
            batches = _shuffled_batches(len(problem.rows.weight), self.batch_size, epoch)
            position, loss = self._descend_in_batches(problem, position, batches)
        else:
            position, loss = self._descend(problem, position)
        return EpochResult(position.params, position.state, loss)

    def _descend_in_batches(
        self, problem: Regression, position: _Position, batches: jax.Array
    ) -> tuple[_Position, jax.Array]:
        def on_batch(position: _Position, chosen: jax.Array) -> tuple[_Position, jax.Array]:
            return self._descend(problem.on(problem.rows.take(chosen)), position)

        position, losses = jax.lax.scan(on_batch, position, batches)
        return position, jnp.mean(losses)

    def _descend(self, problem: Problem, position: _Position) -> tuple[_Position, jax.Array]:
        """The position after one update, and the loss before it."""
        params, state = position
        loss, gradient = problem.loss_and_gradient(params)
        optimiser = optax.with_extra_args_support(self.build(**self.settings))
        updates, state = optimiser.update(gradient, state, params, value=loss, grad=gradient, value_fn=problem.loss)
        params = optax.apply_updates(params, problem.confine(updates))
        return _Position(params, state), loss


def _shuffled_batches(rows: int, batch_size: int, epoch: jax.Array) -> jax.Array:
    """(batches, batch_size) row numbers. The rows left over sit this epoch out."""
    order = jax.random.permutation(jax.random.key(epoch), rows)
    return order[: rows - rows % batch_size].reshape(-1, batch_size)


def from_optax(optimiser: optax.GradientTransformation, batch_size: int | None = None) -> GradientTrainer:
    """Train with any optax optimiser."""
    return GradientTrainer(lambda: optimiser, {}, batch_size)


def gradient_descent(learning_rate: ArrayLike = 0.03, batch_size: int | None = None) -> GradientTrainer:
    """Plain gradient descent on the mean squared error."""
    return GradientTrainer(optax.sgd, {"learning_rate": learning_rate}, batch_size)


def momentum(
    learning_rate: ArrayLike = 0.03, momentum: ArrayLike = 0.7, batch_size: int | None = None
) -> GradientTrainer:
    """Gradient descent that remembers its last step."""
    return GradientTrainer(optax.sgd, {"learning_rate": learning_rate, "momentum": momentum}, batch_size)


def adam(learning_rate: ArrayLike = 0.01, batch_size: int | None = None) -> GradientTrainer:
    """Adam (Kingma and Ba, 2015)."""
    return GradientTrainer(optax.adam, {"learning_rate": learning_rate}, batch_size)


def annealed_adam(learning_rate: ArrayLike, steps: ArrayLike, batch_size: int | None = None) -> GradientTrainer:
    """Adam with weight decay, and a learning rate that falls to zero along a cosine over `steps` updates."""
    return GradientTrainer(_annealed_adam, {"learning_rate": learning_rate, "steps": steps}, batch_size)


def _annealed_adam(learning_rate: ArrayLike, steps: ArrayLike) -> optax.GradientTransformation:
    # optax's own schedules need the number of steps when they are built, and here it is data.
    def schedule(step: jax.Array) -> jax.Array:
        share_done = jnp.minimum(step / steps, 1)
        return learning_rate * (1 + jnp.cos(jnp.pi * share_done)) / 2

    return optax.adamw(schedule, b2=0.99, weight_decay=0.02)
