"""Train, run and score a whole population. Every function is pure and works inside `jit`, `vmap` and `grad`."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import NamedTuple, TypeVar

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
from numpy.typing import ArrayLike

from jaxmodels import scoring
from jaxmodels.arrays import NumpyOrJax
from jaxmodels.errors import InputError
from jaxmodels.nets.architecture import Architecture
from jaxmodels.nets.wiring import Frame, Wiring, round_up, shared_frame, wire
from jaxmodels.training.gradient import from_optax
from jaxmodels.training.loop import Trainer, TrainingResult, minimise, recorded_epochs
from jaxmodels.training.population import Population
from jaxmodels.training.problem import ModuleRegression, NetworkRegression, Regression, WeightedRows
from jaxmodels.training.tiles import AXIS, Batch, Meter, is_tracing, run_batches

LEAST_ROWS_MULTIPLE = 16
ROW_COUNTS_PER_DOUBLING = 8  # so that padding adds at most an eighth

Form = Frame | nn.Module  # what the networks of one compiled program share
_Result = TypeVar("_Result")


class History(NamedTuple):
    """How training went. All but `epoch` start with the axes (models, starts)."""

    epoch: np.ndarray  # (points,)
    loss: NumpyOrJax  # (models, starts, points): the training MSE at those epochs
    status: NumpyOrJax  # a `Status`
    epochs: NumpyOrJax  # really run
    effective_weights: NumpyOrJax  # how many the data determine; NaN without Bayesian regularisation


class _Member(NamedTuple):
    """What is a network's own. In a `_Group`, each array has one more axis in front."""

    weights: NumpyOrJax  # flat, and padded to the form's length
    wiring: Wiring | None  # a Flax module has none


class _Group(NamedTuple):
    """The networks that one compiled program serves: every start of the models that have one form."""

    form: Form
    models: list[int]  # their places in the population
    members: _Member
    rows: WeightedRows  # with inputs padded to the form's
    bytes_each: int


class _Course(NamedTuple):
    """What all the networks of a group are trained on, and by."""

    rows: WeightedRows
    validation: WeightedRows | None
    trainer: Trainer
    patience: int


@dataclass(frozen=True)
class _TrainOne:
    form: Form
    epochs: int

    def __call__(self, member: _Member, course: _Course) -> TrainingResult:
        problem = _problem(self.form, member.wiring, course.rows)
        validation_loss = None if course.validation is None else problem.on(course.validation).loss
        start = problem.unflatten(jnp.asarray(member.weights))
        result = minimise(problem, start, course.trainer, self.epochs, validation_loss, course.patience, AXIS)
        return result._replace(params=problem.flatten(result.params))


@dataclass(frozen=True)
class _PredictOne:
    form: Form

    def __call__(self, member: _Member, rows: WeightedRows) -> jax.Array:
        problem = _problem(self.form, member.wiring, rows)
        return problem.predict(problem.unflatten(jnp.asarray(member.weights))).T


def train(
    population: Population,
    x: ArrayLike,
    y: ArrayLike,
    trainer: Trainer | optax.GradientTransformation,
    epochs: int,
    *,
    row_weights: ArrayLike | None = None,
    validation: tuple[ArrayLike, ArrayLike] | None = None,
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
    rows = _weighted_rows(population, x, y, row_weights)
    watched = None if validation is None else _weighted_rows(population, *validation)
    groups = _groups(population, rows, method.second_order)
    batches = [
        Batch(
            function=_TrainOne(group.form, epochs),
            each=group.members,
            shared=_Course(group.rows, watched, method, patience),
            bytes_each=group.bytes_each,
            factorises=method.second_order,
        )
        for group in groups
    ]
    results = run_batches(batches, threads, meter)
    _, starts, longest = population.weights.shape
    results = [result._replace(params=_resize(result.params, longest)) for result in results]
    result = _in_population_order(results, groups, starts)
    history = History(
        epoch=np.minimum(recorded_epochs(epochs), epochs),
        loss=result.loss,
        status=result.status,
        epochs=result.epochs,
        effective_weights=result.effective_weights,
    )
    return population.replace(weights=result.params), history


def predict(population: Population, x: ArrayLike) -> NumpyOrJax:
    """Every network's predictions: (models, starts, rows, outputs)."""
    x = _checked_x(population, x)
    rows = _weighted_rows(population, x, y=np.zeros((len(x), population.outputs)))
    groups = _groups(population, rows, second_order=False)
    batches = [
        Batch(_PredictOne(group.form), group.members, group.rows, group.bytes_each, factorises=False)
        for group in groups
    ]
    predicted = _in_population_order(run_batches(batches), groups, starts=population.weights.shape[1])
    return predicted[:, :, : len(x)]


def score(population: Population, x: ArrayLike, y: ArrayLike) -> scoring.Scores:
    """Every network's scores on these rows, each (models, starts). R² is about each output's own mean."""
    predicted = predict(population, x)
    models, starts, rows, _ = predicted.shape
    measured = _checked_y(population, y, rows)
    centre = measured.mean(axis=0)
    sizes = np.array(population.sizes)[:, None]
    scores = scoring.measure(measured.ravel(), predicted.reshape(models, starts, -1))
    centred = scoring.measure((measured - centre).ravel(), (predicted - centre).reshape(models, starts, -1))
    return scores._replace(
        r2=centred.r2,
        squared_correlation=centred.squared_correlation,
        aic=scoring.aic(scores.mse, rows, sizes),
        mdl=scoring.mdl(scores.mse, rows, sizes),
    )


def _problem(form: Form, wiring: Wiring | None, rows: WeightedRows) -> Regression:
    if isinstance(form, nn.Module):
        return ModuleRegression(form, rows)
    assert wiring is not None
    return NetworkRegression(form, wiring, rows)


def _groups(population: Population, rows: WeightedRows, second_order: bool) -> list[_Group]:
    by_form: dict[Form, list[int]] = defaultdict(list)
    for index, model in enumerate(population.models):
        if isinstance(model, Architecture):
            frame = shared_frame(model, population.inputs, population.outputs, len(rows.weight), second_order)
            by_form[frame].append(index)
        else:
            by_form[model].append(index)
    return [_group(population, form, models, rows, second_order) for form, models in by_form.items()]


def _group(population: Population, form: Form, models: list[int], rows: WeightedRows, second_order: bool) -> _Group:
    weights = _namespace().asarray(population.weights)[np.array(models)]
    if isinstance(form, Frame):
        slots = form.slots
        units = form.inputs + sum(form.widths)
        wiring = _stacked_wiring(population, form, models)
        rows = rows._replace(x=_resize(rows.x.T, form.inputs).T)
    else:
        slots = population.sizes[models[0]]
        units = population.inputs  # its hidden ones are unknown
        wiring = None
    members = _Member(_resize(weights, slots).reshape(-1, slots), wiring)
    # Roughly: the Jacobian or the activations, twice over; and the weights, their best, their slopes and a momentum.
    numbers_per_residual = 2 * (slots if second_order else units)
    numbers = rows.y.size * numbers_per_residual + 4 * slots
    return _Group(form, models, members, rows, bytes_each=weights.itemsize * numbers)


def _stacked_wiring(population: Population, frame: Frame, models: list[int]) -> Wiring:
    """These architectures' wirings, each repeated for every start."""
    starts = population.weights.shape[1]
    wirings = [wire(population.models[index], population.inputs, frame) for index in models]
    return Wiring(*(np.repeat(np.stack(parts), starts, axis=0) for parts in zip(*wirings, strict=True)))


def _in_population_order(results: Sequence[_Result], groups: Sequence[_Group], starts: int) -> _Result:
    """The groups' results as one, whose arrays start with the axes (models, starts)."""
    order = np.argsort(np.concatenate([group.models for group in groups]))

    def join(*parts: NumpyOrJax) -> NumpyOrJax:
        networks: NumpyOrJax = _namespace().concatenate(parts)
        return networks.reshape(-1, starts, *networks.shape[1:])[order]

    joined: _Result = jax.tree.map(join, *results)
    return joined


def _weighted_rows(population: Population, x: ArrayLike, y: ArrayLike, weight: ArrayLike | None = None) -> WeightedRows:
    xp = _namespace()
    x = _checked_x(population, x)
    y = _checked_y(population, y, len(x))
    if xp is np and not (np.isfinite(x).all() and np.isfinite(y).all()):
        raise InputError("x and y must be finite: fill or drop the gaps first.")
    weights = xp.ones(len(x), x.dtype) if weight is None else xp.asarray(weight, x.dtype)
    # Padding repeats the last row, because a user's module may not be finite at zero.
    chosen = np.minimum(np.arange(_padded_row_count(len(x))), len(x) - 1)
    return WeightedRows(x[chosen].T, y[chosen].T, _resize(weights, len(chosen)))


def _padded_row_count(rows: int) -> int:
    """Row counts are rounded up, so that tables of similar size share programs."""
    power_of_two_below = 2 ** (rows.bit_length() - 1)
    return round_up(rows, max(LEAST_ROWS_MULTIPLE, power_of_two_below // ROW_COUNTS_PER_DOUBLING))


def _checked_x(population: Population, x: ArrayLike) -> NumpyOrJax:
    values: NumpyOrJax = _namespace().asarray(x, population.weights.dtype)
    if values.ndim != 2 or values.shape[1] != population.inputs or not len(values):
        raise InputError(f"x must have the shape (rows, {population.inputs}), not {values.shape}.")
    return values


def _checked_y(population: Population, y: ArrayLike, rows: int) -> NumpyOrJax:
    """(rows, outputs)"""
    values: NumpyOrJax = _namespace().asarray(y, population.weights.dtype)
    columns = values[:, None] if values.ndim == 1 else values
    if columns.shape != (rows, population.outputs):
        raise InputError(f"y must have the shape ({rows}, {population.outputs}), not {values.shape}.")
    return columns


def _resize(array: NumpyOrJax, length: int) -> NumpyOrJax:
    """Cut the last axis to `length`, or fill it up with zeros."""
    cut = array[..., :length]
    other_axes = [(0, 0)] * (cut.ndim - 1)
    filled: NumpyOrJax = _namespace().pad(cut, [*other_axes, (0, length - cut.shape[-1])])
    return filled


def _namespace() -> ModuleType:
    """NumPy when the values are known, since each small JAX operation would be compiled."""
    return jnp if is_tracing() else np
