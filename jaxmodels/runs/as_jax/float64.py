"""A function that works in float64 inside a program that may not.

A Gaussian process's weights can be huge and cancel, so float32 would give wrong numbers. `with jax.enable_x64()` alone
is not enough: JAX batches, differentiates and compiles a jitted function later, after that block has ended. So the
function is a primitive, which JAX cannot look into, and each derivative is another such function.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

ROWS_AT_ONCE = 1_024  # so that memory does not grow as rows × training points or trees


@dataclass(frozen=True, eq=False)
class Float64Function:
    """Of rows in three parts: `varied` numbers from JAX, `fixed` ones from NumPy, and whole-numbered `levels`."""

    of_row: Callable[[jax.Array, jax.Array, jax.Array], jax.Array]
    widen: Callable[[jax.Array], jax.Array]  # a row's varied numbers, from their own type to float64
    dtype: np.dtype  # of the result
    order: int = 0  # of the derivative that `of_row` is; each adds an axis, over the varied numbers

    def __call__(self, varied: jax.Array, fixed: np.ndarray, levels: jax.Array) -> jax.Array:
        """Each part is a (rows, columns) matrix."""
        # As pairs of 32-bit words, NumPy's numbers get through a float32 program unrounded.
        words = np.ascontiguousarray(fixed, np.float64).view(np.uint32).reshape(*fixed.shape, 2)
        result: jax.Array = _primitive.bind(varied, jnp.asarray(words), levels, function=self)
        return result

    @cached_property
    def derivative(self) -> "Float64Function":
        differentiate = jax.jacfwd if self.order else jax.grad
        return replace(self, of_row=differentiate(self.of_row), order=self.order + 1)

    @cached_property
    def compiled(self) -> Callable[..., jax.Array]:
        return jax.jit(self.of_rows)

    def of_rows(self, varied: jax.Array, words: jax.Array, levels: jax.Array) -> jax.Array:
        """Needs x64 to be on."""
        rows = jax.vmap(self.widen)(varied), jax.lax.bitcast_convert_type(words, jnp.float64), levels
        if len(varied) <= ROWS_AT_ONCE:
            return jax.vmap(self.of_row)(*rows).astype(self.dtype)
        results: jax.Array = jax.lax.map(lambda row: self.of_row(*row), rows, batch_size=ROWS_AT_ONCE)
        return results.astype(self.dtype)


def _result_type(varied: jax.core.ShapedArray, *_: object, function: Float64Function) -> jax.core.ShapedArray:
    rows, columns = varied.shape
    return jax.core.ShapedArray((rows, *[columns] * function.order), function.dtype)


def _evaluate(*parts: jax.Array, function: Float64Function) -> jax.Array:
    with jax.enable_x64():
        return function.compiled(*parts)


def _lower(context: mlir.LoweringRuleContext, *parts: object, function: Float64Function) -> Any:
    with jax.enable_x64():
        return mlir.lower_fun(function.of_rows, multiple_results=False)(context, *parts)


def _tangent(change: jax.Array, *parts: jax.Array, function: Float64Function) -> jax.Array:
    slopes: jax.Array = _primitive.bind(*parts, function=function.derivative)
    change = jnp.expand_dims(change, range(1, 1 + function.order))
    return (slopes * change.astype(function.dtype)).sum(axis=-1)


def _batch(parts: Sequence[jax.Array], axes: Sequence[int | None], function: Float64Function) -> tuple[jax.Array, int]:
    """A batch of tables is one longer table."""
    size = next(part.shape[axis] for part, axis in zip(parts, axes, strict=True) if axis is not None)
    batched = [
        jnp.broadcast_to(part, (size, *part.shape)) if axis is None else jnp.moveaxis(part, axis, 0)
        for part, axis in zip(parts, axes, strict=True)
    ]
    rows = batched[0].shape[1]
    results = _primitive.bind(*(part.reshape(size * rows, *part.shape[2:]) for part in batched), function=function)
    return results.reshape(size, rows, *results.shape[1:]), 0


_primitive = Primitive("jaxmodels_float64")
_primitive.def_abstract_eval(_result_type)
_primitive.def_impl(_evaluate)
mlir.register_lowering(_primitive, _lower)
ad.defjvp(_primitive, _tangent, None, None)
batching.primitive_batchers[_primitive] = _batch
