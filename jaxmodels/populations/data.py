"""A caller's arrays, checked once at the door and laid out for the programs."""

from __future__ import annotations

from numbers import Integral

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Bool, Float, UInt32
from numpy.typing import ArrayLike

from jaxmodels.arrays import NumpyOrJax, round_up
from jaxmodels.errors import InputError
from jaxmodels.nets.architecture import Architecture
from jaxmodels.populations.namespace import computed, namespace, resized
from jaxmodels.populations.population import Population
from jaxmodels.training.regression import Loss, WeightedRows, as_targets

LEAST_ROWS_MULTIPLE = 16
ROW_COUNTS_PER_DOUBLING = 8  # so that padding adds at most an eighth
PROBED_TARGETS = (-2.0, -0.5, 0.0, 1.0, 3.0)
PROBED_ERRORS = (-3.0, -0.1, 0.1, 3.0)
PROBED_ROWS = 64
PROBED_PREDICTION = 0.5


def weighted_rows(
    population: Population, x: ArrayLike, y: ArrayLike, weight: ArrayLike | None = None, loss: Loss | None = None
) -> WeightedRows:
    """Under a `loss` of the caller's own, y need not have a column for each output."""
    xp = namespace()
    x = checked_x(population, x)
    is_classes = loss is not None and population.outputs > 1 and _is_integer_list(y, x)
    y = checked_y(population, y, x, any_width=loss is not None)
    y = y.astype(np.int32) if is_classes else y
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


def checked_signs(population: Population, signs: ArrayLike | None) -> Float[NumpyOrJax, " inputs"] | None:
    if signs is None:
        return None
    values = _as_numbers("signs", signs, population)
    if values.shape != (population.inputs,):
        raise InputError(f"signs must have the shape ({population.inputs},), not {values.shape}.")
    if not all(isinstance(model, Architecture) for model in population.models):
        raise InputError("`signs` is for architectures. A Flax module must keep to its own.")
    return values


def _is_integer_list(y: ArrayLike, x: NumpyOrJax) -> bool:
    values = namespace().asarray(y)
    return bool(values.ndim < x.ndim and values.dtype.kind in "iu")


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


def padded_row_count(count: int) -> int:
    """Rounded up, so that tables of similar size share programs."""
    power_of_two_below = 2 ** (count.bit_length() - 1)
    return round_up(count, max(LEAST_ROWS_MULTIPLE, power_of_two_below // ROW_COUNTS_PER_DOUBLING))


def padded(rows: WeightedRows, batch_size: int | None = None) -> WeightedRows:
    """With more rows, of weight 0, but with no more minibatches."""
    count = rows.weight.shape[-1]
    length = padded_row_count(count)
    if batch_size:
        length = round_up(count + 1, batch_size) - 1 if batch_size < count else min(length, batch_size)
    # The last row is repeated, since a caller's loss may not be finite on zeros.
    chosen = np.minimum(np.arange(length), count - 1)
    return WeightedRows(rows.x[..., chosen], rows.y[..., chosen], resized(rows.weight, length))


def check_loss(loss: Loss, rows: WeightedRows, outputs: int, second_order: bool) -> None:
    if not callable(loss):
        raise InputError(f"`loss` is a function such as optax.huber_loss, not {loss!r}.")
    columns = rows.y.shape[-2]
    count = outputs + columns + 1  # unlike any width, so that a loss which broadcasts by mistake shows
    predicted, y = jax.ShapeDtypeStruct((count, outputs), rows.x.dtype), np.zeros((columns, count), rows.y.dtype)
    shape = jax.eval_shape(lambda predicted: loss(predicted, as_targets(jnp.asarray(y))), predicted).shape
    if shape[:1] != (count,) or count in shape[1:]:
        raise InputError(
            f"`loss(predicted, y)` must give a value for each entry or row, but gives {shape} for predictions of "
            f"{predicted.shape} and y of {as_targets(y).shape}."
        )
    if second_order and (columns != outputs or not _grows_with_the_error(loss, outputs)):
        raise InputError(
            "Levenberg-Marquardt needs a loss that is least where predicted equals y, such as optax.huber_loss. "
            "Use a gradient trainer for this one."
        )


def _grows_with_the_error(loss: Loss, outputs: int) -> bool:
    if namespace() is not np:  # the loss may hold traced values
        return True
    y, errors = (np.tile(each.reshape(-1, 1), outputs) for each in np.meshgrid(PROBED_TARGETS, PROBED_ERRORS))
    return bool(np.all(computed(_slopes, y + errors, y, loss=loss) * errors >= 0))


def _slopes(predicted: jax.Array, y: jax.Array, loss: Loss) -> jax.Array:
    slopes: jax.Array = jax.grad(lambda predicted: jnp.sum(loss(predicted, y)))(predicted)
    return slopes


def task_fingerprint(rows: WeightedRows, watched: WeightedRows | None, loss: Loss | None, outputs: int) -> NumpyOrJax:
    """A number that changes with the rows or the loss."""
    parts = [*rows, *(watched or ())]
    if loss:
        some = rows.y.reshape(-1, *rows.y.shape[-2:])[0, :, :PROBED_ROWS]
        parts.append(computed(_probed, some, loss=loss, outputs=outputs))
    return fingerprints(namespace().concatenate([part.ravel() for part in parts]))


def _probed(y: jax.Array, loss: Loss, outputs: int) -> jax.Array:
    return loss(jnp.full((y.shape[1], outputs), PROBED_PREDICTION), as_targets(y))


def fingerprints(values: Float[NumpyOrJax, "*leading length"]) -> UInt32[NumpyOrJax, "*leading"]:
    """Sums of the bits, to which zeros add nothing."""
    plain = np.asarray(values) if namespace() is np else jax.lax.stop_gradient(values)
    sums: NumpyOrJax = plain.astype(np.float32).view(np.uint32).sum(axis=-1, dtype=np.uint32)
    return sums
