"""Fit a formula with no guess: try many starts, descend from the best of them at once, and polish the winner."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import jax
import jax.numpy as jnp
import numpy as np

from jaxmodels.arrays import NumpyOrJax
from jaxmodels.equations import in_jax
from jaxmodels.equations.estimates import Estimates
from jaxmodels.equations.reading import Equation
from jaxmodels.equations.separating import Separated, separate
from jaxmodels.equations.starts import draw_starts, positions
from jaxmodels.model.expressions import Expression, worked_out
from jaxmodels.programs.tiles import AXIS, Batch, run_batches
from jaxmodels.training.curves import CurveFit, least_squares
from jaxmodels.training.loop import Status

DRAWS_PER_START = 16
SEARCH_ROWS = 400  # a longer table is searched on a sample, and polished on all its rows
SEARCH_ITERATIONS = 150
POLISH_ITERATIONS = 2_000
LEAST_ROWS = 256  # rows are padded to this or a higher power of two, so that folds share programs
# Sums of squares this close are one answer written in two ways, as with a width's sign or the order of two peaks.
TIED = 1e-6
EXACT = 1e-16  # of the target's own sum of squares

Result = TypeVar("Result")


class Measurements(NamedTuple):
    x: NumpyOrJax  # (inputs, rows)
    y: NumpyOrJax
    root_weights: NumpyOrJax

    def padded(self) -> "Measurements":
        """With the last row again, at no weight."""
        places = np.arange(max(LEAST_ROWS, 1 << (len(self.y) - 1).bit_length()))
        chosen = np.minimum(places, len(self.y) - 1)
        return Measurements(self.x[:, chosen], self.y[chosen], self.root_weights[chosen] * (places == chosen))


class _Shared(NamedTuple):
    measurements: Measurements
    low: NumpyOrJax
    high: NumpyOrJax


class _Found(NamedTuple):
    values: NumpyOrJax
    sum_of_squares: NumpyOrJax


def fit_equation(
    equation: Equation, measured: Measurements, *, logged: bool, starts: int, seed: int
) -> Estimates | None:
    """None if it is defined on the rows at no start. `logged` fits the logarithms of both sides."""
    rng = np.random.default_rng(seed)
    sample = np.sort(rng.permutation(len(measured.y))[:SEARCH_ROWS])
    roughly = measured.root_weights / measured.y if logged else measured.root_weights
    searched = Measurements(measured.x[:, sample], measured.y[sample], roughly[sample])
    low, high = np.array([(each.low, each.high) for each in equation.parameters]).T
    with jax.enable_x64():
        found = _search(equation, _Shared(searched, low, high), starts, rng)
        if not np.isfinite(found.sum_of_squares).any():
            return None
        exact = EXACT * np.sum((searched.y * searched.root_weights) ** 2)
        best = _most_natural(equation, found, exact)
        shared = _Shared(measured.padded(), low, high)
        (polished,) = _run(_Polish(equation.expression, logged), best[None], shared)
    if polished.status[0] == Status.DIVERGED:
        return None
    # The padding was counted among the rows that show the noise.
    rows, count = len(measured.y), len(best)
    unpadding = (len(shared.measurements.y) - count) / (rows - count) if rows > count else np.inf
    return Estimates(
        values=np.asarray(polished.params[0]),
        covariance=np.asarray(polished.covariance[0]) * unpadding,
        sum_of_squares=float(polished.sum_of_squares[0]),
        rows=rows,
        converged=bool(polished.status[0] == Status.CONVERGED),
    )


def _search(equation: Equation, shared: _Shared, starts: int, rng: np.random.Generator) -> _Found:
    separated, (x, y, _) = separate(equation), shared.measurements
    draws = draw_starts(equation, np.asarray(x.T), np.asarray(y), DRAWS_PER_START * starts, rng)
    at_once = _with_linear(separated, draws, shared.measurements, worked_out)
    if not separated.others:
        return at_once
    # Half are the best as drawn. Those are often alike, so the others are any at which the formula is defined.
    defined = np.flatnonzero(np.isfinite(at_once.sum_of_squares))
    best = defined[np.argsort(at_once.sum_of_squares[defined])[: starts // 2]]
    if not len(chosen := [*best, *np.setdiff1d(defined, best)[: starts - len(best)]]):
        return at_once
    (found,) = _run(_Descend(separated), draws[chosen], shared._replace(measurements=shared.measurements.padded()))
    return found


def _with_linear(
    separated: Separated, values: NumpyOrJax, measured: Measurements, work_out: Callable[..., NumpyOrJax]
) -> _Found:
    """`values` is (…, parameters). Its linear ones are replaced by the best for the others."""
    xp = values.__array_namespace__()
    with np.errstate(all="ignore"):
        coefficients, misses = _projected(separated, values, measured, work_out)
        coefficients = xp.broadcast_to(coefficients, (*values.shape[:-1], len(separated.linear)))
        together = xp.concat([coefficients, values[..., np.array(separated.others, int)]], axis=-1)
        squares = xp.broadcast_to((misses**2).sum(axis=-1), values.shape[:-1])
    return _Found(together[..., np.argsort([*separated.linear, *separated.others])], squares)


def _projected(
    separated: Separated, values: NumpyOrJax, measured: Measurements, work_out: Callable[..., NumpyOrJax]
) -> tuple[NumpyOrJax, NumpyOrJax]:
    columns = [*measured.x, *(values[..., place, None] for place in range(values.shape[-1]))]
    return separated.projected(lambda part: work_out(part, columns), measured.y, measured.root_weights)


@dataclass(frozen=True)
class _Descend:
    separated: Separated

    def __call__(self, start: jax.Array, shared: _Shared) -> _Found:
        others = np.array(self.separated.others)

        def misses(moved: jax.Array) -> jax.Array:
            values = start.at[others].set(moved)
            return jnp.asarray(_projected(self.separated, values, shared.measurements, in_jax.worked_out)[1])

        bounds = shared.low[others], shared.high[others]
        fit = least_squares(misses, start[others], SEARCH_ITERATIONS, axis_name=AXIS, bounds=bounds)
        return _with_linear(self.separated, start.at[others].set(fit.params), shared.measurements, in_jax.worked_out)


@dataclass(frozen=True)
class _Polish:
    expression: Expression
    logged: bool

    def __call__(self, start: jax.Array, shared: _Shared) -> CurveFit:
        x, y, root_weights = map(jnp.asarray, shared.measurements)

        def misses(values: jax.Array) -> jax.Array:
            predicted = in_jax.worked_out(self.expression, [*x, *values])
            return root_weights * (jnp.log(predicted / y) if self.logged else predicted - y)

        return least_squares(misses, start, POLISH_ITERATIONS, axis_name=AXIS, bounds=(shared.low, shared.high))


def _run(function: Callable[[jax.Array, _Shared], Result], starts: np.ndarray, shared: _Shared) -> Sequence[Result]:
    bytes_each = 4 * starts[0].nbytes * len(shared.measurements.y)
    return run_batches([Batch(function, starts, shared, bytes_each, factorises=True)], threads=1)  # type: ignore[arg-type]


def _most_natural(equation: Equation, found: _Found, exact: float) -> np.ndarray:
    """Of the best answers: the nearest to any guesses; else with fewest minus signs, and its peaks in order."""
    squares, values = np.asarray(found.sum_of_squares), np.asarray(found.values)
    tied = values[squares <= np.nanmin(squares) * (1 + TIED) + exact]
    guesses = np.array([each.guess for each in equation.parameters], float)
    with np.errstate(invalid="ignore"):
        from_guesses = np.nansum(np.abs(tied - guesses) / (np.abs(tied) + np.abs(guesses)), axis=1).round(3)
    disorder = (np.diff(tied[:, list(positions(equation))], axis=1) < 0).sum(axis=1)
    largest_first = -tied[:, list(separate(equation).others[:1])].sum(axis=1)  # as the fast one of two decays
    return np.asarray(tied[np.lexsort((largest_first, disorder, (tied < 0).sum(axis=1), from_guesses))[0]])
