"""First-order trainers: any optax optimiser, on all rows at once or on minibatches."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import optax
from flax import struct

from jaxmodels.nets.network import Params
from jaxmodels.training.loop import Step
from jaxmodels.training.problem import Problem, Regression, Rows


class GradientTrainer(struct.PyTreeNode):
    """The optimiser `build(**settings)`. The settings are data, so changing one compiles nothing."""

    build: Callable[..., optax.GradientTransformation] = struct.field(pytree_node=False)
    settings: dict[str, Any]
    batch_size: int | None = struct.field(pytree_node=False, default=None)

    @property
    def second_order(self) -> bool:
        return False

    def init(self, problem: Problem, params: Params) -> Any:
        return self.build(**self.settings).init(params)

    def step(self, problem: Problem, params: Params, state: Any, epoch: jax.Array) -> Step:
        if not (self.batch_size and isinstance(problem, Regression) and self.batch_size < len(problem.rows.weight)):
            return Step(*self._descend(problem, params, state))

        def on_batch(carry: tuple[Params, Any], chosen: jax.Array) -> tuple[tuple[Params, Any], jax.Array]:
            *carry_on, loss = self._descend(problem.on(Rows(*(part[..., chosen] for part in problem.rows))), *carry)
            return (carry_on[0], carry_on[1]), loss

        order = jax.random.permutation(jax.random.key(epoch), len(problem.rows.weight))
        batches = order[: len(order) - len(order) % self.batch_size].reshape(-1, self.batch_size)
        (params, state), losses = jax.lax.scan(on_batch, (params, state), batches)
        return Step(params, state, jnp.mean(losses))

    def _descend(self, problem: Problem, params: Params, state: Any) -> tuple[Params, Any, jax.Array]:
        loss, gradient = problem.loss_and_gradient(params)
        optimiser = optax.with_extra_args_support(self.build(**self.settings))
        updates, state = optimiser.update(gradient, state, params, value=loss, grad=gradient, value_fn=problem.loss)
        return optax.apply_updates(params, problem.confine(updates)), state, loss


def from_optax(optimiser: optax.GradientTransformation, batch_size: int | None = None) -> GradientTrainer:
    """Train with any optax optimiser."""
    return GradientTrainer(lambda: optimiser, {}, batch_size)


def gradient_descent(learning_rate: Any = 0.03, batch_size: int | None = None) -> GradientTrainer:
    """Plain gradient descent on the mean squared error."""
    return GradientTrainer(optax.sgd, {"learning_rate": learning_rate}, batch_size)


def momentum(learning_rate: Any = 0.03, momentum: Any = 0.7, batch_size: int | None = None) -> GradientTrainer:
    """Gradient descent that remembers its last step."""
    return GradientTrainer(optax.sgd, {"learning_rate": learning_rate, "momentum": momentum}, batch_size)


def adam(learning_rate: Any = 0.01, batch_size: int | None = None) -> GradientTrainer:
    """Adam (Kingma and Ba, 2015)."""
    return GradientTrainer(optax.adam, {"learning_rate": learning_rate}, batch_size)


def annealed_adam(learning_rate: Any, steps: Any, batch_size: int | None = None) -> GradientTrainer:
    """Adam with weight decay, and a learning rate that falls to zero along a cosine over `steps` updates."""
    return GradientTrainer(_annealed_adam, {"learning_rate": learning_rate, "steps": steps}, batch_size)


def _annealed_adam(learning_rate: Any, steps: Any) -> optax.GradientTransformation:
    # optax's own schedules need the number of steps when they are built, and here it is data.
    def schedule(step: jax.Array) -> jax.Array:
        return jnp.asarray(learning_rate * (1 + jnp.cos(jnp.pi * jnp.minimum(step / steps, 1))) / 2)

    return optax.adamw(schedule, b2=0.99, weight_decay=0.02)
