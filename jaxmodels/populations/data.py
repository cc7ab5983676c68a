"""A caller's arrays, checked once at the door and laid out for the programs."""

from __future__ import annotations

from numbers import Integral

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Bool, Float
from numpy.typing import ArrayLike

from jaxmodels.arrays import NumpyOrJax, round_up
from jaxmodels.errors import InputError
from jaxmodels.populations.namespace import namespace, resized
from jaxmodels.populations.population import Population
from jaxmodels.training.regression import Loss, WeightedRows

LEAST_ROWS_MULTIPLE = 16
ROW_COUNTS_PER_DOUBLING = 8  # so that padding adds at most an eighth
PROBED_TARGETS = (-2.0, -0.5, 0.0, 1.0, 3.0)
PROBED_ERRORS = (-3.0, -0.1, 0.1, 3.0)


def weighted_rows(
    population: Population, x: ArrayLike, y: ArrayLike, weight: ArrayLike | None = None, loss: Loss | None = None
) -> WeightedRows:
    """Under a `loss` of the caller's own, y need not have a column for each output."""
    xp = namespace()
    x = checked_x(population, x)
    y = checked_y(population, y, x, any_width=loss is not None)
    rows = x.shape[-2]
    weights = xp.ones(rows, x.dtype) if weight is None else xp.asarray(weight, x.dtype)
    if weights.shape[-1:] != (rows,) or weights.ndim > 2:
        raise InputError(f"row_weights must have the shape ({rows},) or (folds, {rows}), not {weights.shape}.")
    if xp is np and not (np.isfinite(x).all() and np.isfinite(y).all()):
        raise InputError("x and y must be finite: fill or drop the gaps first.")
    if xp is np and not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any(axis=-1).all()):
        raise InputError("row_weights must be finite and not negative, and some must be above 0.")
    return WeightedRows(x.swapaxes(-1, -2), y.swapaxes(-1, -2), weights)


def checked_x(population: Population, x: ArrayLike) -> Float[NumpyOrJax, "*folds rows inputs"]:
    values = _as_numbers("x", x, population)
    if values.ndim not in (2, 3) or values.shape[-1] != population.inputs or not values.size:
        raise InputError(f"x must have the shape (rows, {population.inputs}), not {values.shape}.")
    return values


def checked_y(
    population: Population, y: ArrayLike, x: NumpyOrJax, any_width: bool = False
) -> Float[NumpyOrJax, "*folds rows outputs"]:
    values = _as_numbers("y", y, population)
    columns = values[..., None] if values.ndim < x.ndim else values
    wanted = (*x.shape[:-1], population.outputs)
    if columns.shape[:-1] != wanted[:-1] or not (any_width or columns.shape == wanted):
        raise InputError(f"y must have the shape {wanted}, not {values.shape}.")
    return columns


def _as_numbers(name: str, values: ArrayLike, population: Population) -> NumpyOrJax:
    try:
        numbers: NumpyOrJax = namespace().asarray(values, population.weights.dtype)
    except (ValueError, TypeError) as error:
        raise InputError(f"{name} must be an array of numbers ({error}). For other tables, use `jm.sweep`.") from None
    return numbers


def held_out(folds: ArrayLike, rows: int) -> tuple[np.ndarray, Bool[np.ndarray, "folds rows"]]:
    """The folds' names, and the rows that each holds out. `folds` is their number, or each row's fold."""
    of_each_row = np.asarray(folds)
    if isinstance(folds, Integral) and 1 < folds <= rows:
        of_each_row = np.arange(rows) % folds
    names = np.unique(of_each_row)
    if of_each_row.shape != (rows,) or len(names) < 2:
        raise InputError(f"`folds` is a number from 2 to {rows}, or gives the fold of each of the {rows} rows.")
    return names, names[:, None] == of_each_row


def fold_count(*tables: WeightedRows | None) -> int | None:
    """The length of the axis of folds, if any of the arrays has one."""
    counts = {count for rows in tables if rows for count in (rows.x.shape[:-2], rows.weight.shape[:-1]) if count}
    if len(counts) > 1:
        raise InputError(f"The arrays disagree on the number of folds: {' and '.join(str(n) for (n,) in counts)}.")
    return counts.pop()[0] if counts else None


def padded(rows: WeightedRows, batch_size: int | None = None) -> WeightedRows:
    """With more rows, of weight 0, so that tables of similar size share programs; but with no more minibatches."""
    count = rows.weight.shape[-1]
    power_of_two_below = 2 ** (count.bit_length() - 1)
    length = round_up(count, max(LEAST_ROWS_MULTIPLE, power_of_two_below // ROW_COUNTS_PER_DOUBLING))
    if batch_size:
        length = round_up(count + 1, batch_size) - 1 if batch_size < count else min(length, batch_size)
    return WeightedRows(*(resized(part, length) for part in rows))


def check_loss(loss: Loss, rows: WeightedRows, outputs: int, second_order: bool) -> None:
    count = 2
    predicted, y = (jax.ShapeDtypeStruct((count, width), rows.y.dtype) for width in (outputs, rows.y.shape[-2]))
    if jax.eval_shape(loss, predicted, y).shape[:1] != (count,):
        raise InputError("`loss(predicted, y)` must give a value for each entry or row, not their mean or sum.")
    if second_order and (predicted.shape != y.shape or not _grows_with_the_error(loss, outputs)):
        raise InputError(
            "Levenberg-Marquardt needs a loss that is least where predicted equals y, such as optax.huber_loss. "
            "Use a gradient trainer for this one."
        )


def _grows_with_the_error(loss: Loss, outputs: int) -> bool:
    if namespace() is not np:  # the loss may hold traced values
        return True
    y, errors = (np.tile(each.reshape(-1, 1), outputs) for each in np.meshgrid(PROBED_TARGETS, PROBED_ERRORS))
    slopes = jax.jit(jax.grad(lambda predicted, y: jnp.sum(loss(predicted, y))))(y + errors, y)
    return bool(np.all(np.asarray(slopes) * errors >= 0))
