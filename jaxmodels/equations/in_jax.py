"""Expressions in JAX, with slopes that are finite wherever the value is."""

from collections.abc import Callable, Sequence
from functools import cache

import jax
import jax.numpy as jnp

from jaxmodels.model.expressions import OF_TWO, Expression, Function, function_in, walk

ALWAYS_SMOOTH = ("add", "subtract", "negative")


def worked_out(expression: Expression, columns: Sequence[jax.Array]) -> jax.Array:
    return walk(expression, columns, jnp.asarray, lambda function, arguments: _steady(function)(*arguments))


@cache
def _steady(function: Function) -> Callable[..., jax.Array]:
    """A slope that is not finite counts as 0. At a dose of 0, (K / dose)^n is infinite, and the curve is level."""
    plain: Callable[..., jax.Array] = function_in(jnp, jax.scipy.special, function)
    if function in ALWAYS_SMOOTH:
        return plain

    def along(place: int) -> Callable[..., jax.Array]:
        def change(tangent: jax.Array, value: jax.Array, *arguments: jax.Array) -> jax.Array:
            def of_one(moved: jax.Array) -> jax.Array:
                return plain(*arguments[:place], moved, *arguments[place + 1 :])

            _, slope = jax.jvp(of_one, (arguments[place],), (jnp.ones_like(arguments[place]),))
            return jnp.where(jnp.isfinite(slope), slope, 0) * tangent

        return change

    steady = jax.custom_jvp(lambda *arguments: plain(*arguments))
    steady.defjvps(*map(along, range(2 if function in OF_TWO else 1)))
    return steady
