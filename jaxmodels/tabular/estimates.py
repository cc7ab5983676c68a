"""What is reported of the user's formula: its parameters, and how far the data fix them."""

from collections.abc import Iterator

import numpy as np
from scipy.special import stdtrit

from jaxmodels.equations.reading import Equation
from jaxmodels.errors import listing
from jaxmodels.model.steps import evaluate
from jaxmodels.runs.summary import FittedParameter, FormulaFit, finite_or_none
from jaxmodels.selection.records import Chosen
from jaxmodels.tabular.study import Study

CONFIDENCE = 0.95
ENTANGLED = 0.995  # a correlation beyond which neither parameter is known without the other
KNOWN_VALUES = {"R": "8.314", "kB": "1.381e-23", "F": "96485", "g": "9.807"}  # in SI units
MISFIT = 2.0  # the factor between the scatter and the stated errors that is worth a word


def fitted_parameters(equation: Equation, formula: Chosen) -> tuple[FittedParameter, ...]:
    assert formula.estimates
    values, errors = formula.estimates.values, np.sqrt(formula.estimates.covariance.diagonal())
    reach = errors * stdtrit(formula.estimates.rows - len(values), (1 + CONFIDENCE) / 2)
    return tuple(
        FittedParameter(
            name=each.name,
            value=float(value),
            stderr=finite_or_none(error),
            lo=finite_or_none(max(value - half, each.low)),
            hi=finite_or_none(min(value + half, each.high)),
        )
        for each, value, error, half in zip(equation.parameters, values, errors, reach, strict=True)
    )


def formula_fit(study: Study, equation: Equation, formula: Chosen, rows: np.ndarray) -> FormulaFit:
    """`rows` are those that it was fitted to."""
    assert formula.estimates
    dataset, covariance = study.dataset, formula.estimates.covariance
    ((target, y),) = dataset.targets.items()
    rows = rows[~np.isnan([dataset.columns[name][rows] for name in equation.inputs]).any(axis=0)]
    squares, spare_rows = (evaluate(formula.chain, dataset.x[rows]) - y[rows]) ** 2, len(rows) - len(covariance)
    with np.errstate(invalid="ignore"):
        correlations = covariance / np.sqrt(np.outer(covariance.diagonal(), covariance.diagonal()))
    chi_square = None
    if target in dataset.variances:
        chi_square = float(np.sum(squares / dataset.variances[target][rows]) / spare_rows)
    return FormulaFit(
        text=equation.text,
        rmse=finite_or_none(np.sqrt(np.mean(formula.held_errors**2))),
        residual_sd=finite_or_none(np.sqrt(squares.sum() / spare_rows)),
        degrees_of_freedom=spare_rows,
        reduced_chi_square=chi_square,
        correlations=[list(map(finite_or_none, row)) for row in correlations],
        doubts=tuple(_doubts(equation, formula, correlations, chi_square)),
    )


def _doubts(equation: Equation, formula: Chosen, correlations: np.ndarray, chi_square: float | None) -> Iterator[str]:
    assert formula.estimates
    names, values = np.array([each.name for each in equation.parameters]), formula.estimates.values
    errors = np.sqrt(formula.estimates.covariance.diagonal())
    yield from equation.cautions
    if len(free := names[np.isinf(errors)]):
        such_as = "".join(f", such as {KNOWN_VALUES[name]} for {name}" for name in free if name in KNOWN_VALUES)
        yield f"The data cannot fix {listing(free)}: other values fit as well. Write a known one as a number{such_as}."
    elif not formula.estimates.converged:
        yield "The fit had not settled when it stopped, so a parameter may be running away. --bound can hold it."
    if len(vague := names[np.isfinite(errors) & (errors > np.abs(values))]):
        yield f"The standard error exceeds the value of {listing(vague)}."
    if pairs := [" and ".join(names[pair]) for pair in np.argwhere(np.triu(np.abs(correlations) > ENTANGLED, 1))]:
        yield f"These trade off against each other, with correlations beyond ±{ENTANGLED}: {listing(pairs, 4)}."
    if held := [
        each.name for each, value in zip(equation.parameters, values, strict=True) if value in (each.low, each.high)
    ]:
        yield f"At a bound, where a standard error is only a rough guide: {listing(held)}."
    if chi_square and not 1 / MISFIT < (factor := chi_square**0.5) < MISFIT:
        yield f"The rows scatter by {factor:.2g} times their stated errors. The standard errors follow the scatter."
