"""Train, run and score a whole population. Every function is pure and works inside `jit`, `vmap` and `grad`."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax

from jaxmodels import scoring
from jaxmodels.errors import InputError
from jaxmodels.nets.architecture import Architecture
from jaxmodels.nets.wiring import Frame, shared_frame, wire
from jaxmodels.training.gradient import from_optax
from jaxmodels.training.loop import Outcome, Trainer, minimise, recorded_epochs
from jaxmodels.training.population import Population
from jaxmodels.training.problem import ModuleRegression, NetworkRegression, Regression, Rows
from jaxmodels.training.tiles import AXIS, Batch, Meter, is_tracing, run_batches

Form = Frame | nn.Module  # what the networks of one compiled program share


class History(NamedTuple):
    """How training went. All but `epoch` start with the axes (models, starts)."""

    epoch: Any  # (points,)
    loss: Any  # (models, starts, points): the training MSE at those epochs
    status: Any  # a `Status`
    epochs: Any  # really run
    effective_weights: Any  # how many the data determine; NaN without Bayesian regularisation


def train(
    population: Population,
    x: Any,
    y: Any,
    trainer: Trainer | optax.GradientTransformation,
    epochs: int,
    *,
    row_weights: Any = None,
    validation: tuple[Any, Any] | None = None,
    patience: int = 0,
    threads: int | None = None,
    meter: Meter | None = None,
) -> tuple[Population, History]:
    """Train every network on `x` (rows, inputs) and `y` (rows,) or (rows, outputs), which should be standardised.

    With `validation`, each network keeps the weights that did best on it, and stops after `patience` epochs
    without improving (0: never).
    """
    if epochs < 1 or (patience and validation is None):
        raise InputError("Training needs at least one epoch, and `patience` needs `validation` rows to watch.")
    method: Trainer = from_optax(trainer) if isinstance(trainer, optax.GradientTransformation) else trainer
    rows = _rows(population, x, y, row_weights)
    watched = None if validation is None else _rows(population, *validation)
    shared = (watched, method, patience)
    outcome = _for_each(population, _train_one, epochs, rows, shared, method.second_order, threads, meter)
    history = History(np.minimum(recorded_epochs(epochs), epochs), *outcome[1:])
    return population.replace(weights=outcome.params), history


def predict(population: Population, x: Any) -> Any:
    """Every network's predictions: (models, starts, rows, outputs)."""
    rows = _rows(population, x, np.zeros((len(x), population.outputs)))
    return _for_each(population, _predict_one, None, rows, None, second_order=False)[:, :, : len(x)]


def score(population: Population, x: Any, y: Any) -> scoring.Scores:
    """Every network's scores on these rows, each (models, starts). R² is about each output's own mean."""
    predicted, measured = predict(population, x), _as_columns(population, y, len(x))
    centre = measured.mean(axis=0)
    sizes = np.array(population.sizes)[:, None]
    flat = (*predicted.shape[:2], -1)
    scores = scoring.measure(measured.ravel(), predicted.reshape(flat))
    centred = scoring.measure((measured - centre).ravel(), (predicted - centre).reshape(flat))
    return scores._replace(
        r2=centred.r2,
        squared_correlation=centred.squared_correlation,
        aic=scoring.aic(scores.mse, len(x), sizes),
        mdl=scoring.mdl(scores.mse, len(x), sizes),
    )


def padded_rows(rows: int) -> int:
    """Row counts are rounded up, by at most an eighth or 16, so that tables of similar size share programs."""
    step = max(16, 1 << max(0, rows.bit_length() - 4))
    return -(-rows // step) * step


def _problem(form: Form, wiring: Any, rows: Rows) -> Regression:
    return NetworkRegression(form, wiring, rows) if isinstance(form, Frame) else ModuleRegression(form, rows)


def _train_one(static: tuple[Form, int], each: Any, shared: Any) -> Outcome:
    (form, epochs), (weights, wiring), (rows, (watched, trainer, patience)) = static, each, shared
    problem = _problem(form, wiring, rows)
    validation_loss = None if watched is None else problem.on(watched).loss
    outcome = minimise(problem, problem.unflatten(weights), trainer, epochs, validation_loss, patience, AXIS)
    return outcome._replace(params=problem.flatten(outcome.params))


def _predict_one(static: tuple[Form, None], each: Any, shared: Any) -> jax.Array:
    problem = _problem(static[0], each[1], shared[0])
    return problem.predict(problem.unflatten(each[0])).T


def _for_each(
    population: Population,
    function: Callable[[Any, Any, Any], Any],
    static: Any,
    rows: Rows,
    shared: Any,
    second_order: bool,
    threads: int | None = None,
    meter: Meter | None = None,
) -> Any:
    """Call `function` for every network, one program per form, and arrange the results as (models, starts, ...)."""
    xp = _namespace()
    models, inputs = population.models, population.inputs
    members: dict[Form, list[int]] = defaultdict(list)
    for index, model in enumerate(models):
        if isinstance(model, Architecture):
            members[shared_frame(model, inputs, population.outputs, len(rows.weight), second_order)].append(index)
        else:
            members[model].append(index)

    weights = xp.asarray(population.weights)
    starts, longest = weights.shape[1:]
    batches = []
    for form, indices in members.items():
        slots, units, wiring, padded = population.sizes[indices[0]], inputs, None, rows
        if isinstance(form, Frame):
            slots, units = form.slots, form.inputs + sum(form.widths)
            wirings = [wire(models[index], inputs, form) for index in indices]
            wiring = jax.tree.map(lambda *parts: np.repeat(np.stack(parts), starts, axis=0), *wirings)
            padded = rows._replace(x=_resize(rows.x.T, form.inputs).T)
        flat = _resize(weights[np.array(indices)], slots).reshape(-1, slots)
        numbers = rows.y.size * (2 * slots if second_order else 2 * units) + 4 * slots
        size = weights.itemsize * numbers
        batches.append(Batch(function, (form, static), (flat, wiring), (padded, shared), size, second_order))

    results = [
        result._replace(params=_resize(result.params, longest)) if isinstance(result, Outcome) else result
        for result in run_batches(batches, threads, meter)
    ]
    order = np.argsort(np.concatenate(list(members.values())))
    return jax.tree.map(lambda *parts: xp.concatenate(parts).reshape(-1, starts, *parts[0].shape[1:])[order], *results)


def _rows(population: Population, x: Any, y: Any, weight: Any = None) -> Rows:
    xp, dtype = _namespace(), population.weights.dtype
    x = xp.asarray(x, dtype)
    if x.ndim != 2 or x.shape[1] != population.inputs or not len(x):
        raise InputError(f"x must have the shape (rows, {population.inputs}), not {x.shape}.")
    y = _as_columns(population, y, len(x))
    if xp is np and not (np.isfinite(x).all() and np.isfinite(y).all()):
        raise InputError("x and y must be finite: fill or drop the gaps first.")
    # Padding repeats the last row, because a user's module may not be finite at zero.
    chosen = np.minimum(np.arange(padded_rows(len(x))), len(x) - 1)
    weight = xp.ones(len(x), dtype) if weight is None else xp.asarray(weight, dtype)
    return Rows(x[chosen].T, y[chosen].T, _resize(weight, len(chosen)))


def _as_columns(population: Population, y: Any, rows: int) -> Any:
    y = _namespace().asarray(y, population.weights.dtype)
    columns = y[:, None] if y.ndim == 1 else y
    if columns.shape != (rows, population.outputs):
        raise InputError(f"y must have the shape ({rows}, {population.outputs}), not {y.shape}.")
    return columns


def _resize(array: Any, length: int) -> Any:
    """Cut the last axis to `length`, or fill it up with zeros."""
    array = array[..., :length]
    return _namespace().pad(array, [(0, 0)] * (array.ndim - 1) + [(0, length - array.shape[-1])])


def _namespace() -> Any:
    """NumPy when the values are known, since each small JAX operation would be compiled."""
    return jnp if is_tracing() else np
