"""`--formula`: from the options to a learner."""

from dataclasses import replace

import numpy as np

from jaxmodels.equations.reading import Equation, read_equation
from jaxmodels.errors import InputError, listing
from jaxmodels.explain import typed
from jaxmodels.learners.own_formula import USUAL_STARTS, OwnFormula
from jaxmodels.tables.dataset import Dataset, resolve_columns
from jaxmodels.tables.grid import at_lines
from jaxmodels.tables.table import Table
from jaxmodels.tabular.spec import FitSpec, ModelSpec

FEWEST_SPARE_ROWS = 3  # beyond the parameters, so that a fold can be left out and the noise still shows


def equation_for(spec: ModelSpec, table: Table) -> Equation | None:
    if spec.formula is None:
        return None
    target, *others = resolve_columns(table, spec.target)
    if others:
        raise InputError("--formula is for one target. Make a run for each.")
    if table.frame[target].dtype != float:
        raise InputError(f"--formula predicts a number, and {target!r} holds labels. Check --target.")
    equation = read_equation(spec.formula, list(map(str, table.frame)), target)
    parameters = {each.name: each for each in equation.parameters}
    for name, ends in typed.assigned(spec.bound, list(parameters), "parameter"):
        low, high = typed.span(ends, name)
        if low == high:
            raise InputError(f"The bound on {name!r} leaves it one value. Write {low:g} in the formula instead.")
        parameters[name] = replace(parameters[name], low=low, high=high)
    for name, value in typed.assigned(spec.guess, list(parameters), "parameter"):
        parameters[name] = replace(parameters[name], guess=(guess := typed.number(value, name)))
        if not parameters[name].low <= guess <= parameters[name].high:
            raise InputError(f"The --guess for {name!r} is outside its --bound.")
    return replace(equation, parameters=tuple(parameters.values()))


def with_complete_rows(table: Table, equation: Equation, kept_lines: tuple[int, ...]) -> Table:
    """Filling a gap would bend the parameters. `kept_lines` are left for --drop-rows to find."""
    has_gap = table.frame[list(equation.inputs)].isna().any(axis="columns").to_numpy() & ~np.isin(
        table.lines, kept_lines
    )
    if not has_gap.any():
        return table
    note = f"Set aside for a gap in {listing(map(repr, equation.inputs))}: {at_lines(table.lines[has_gap])}."
    return replace(table, notes=(*table.notes, note)).without(has_gap)


def formula_learner(spec: ModelSpec, dataset: Dataset, equation: Equation) -> OwnFormula:
    ((target, y),) = dataset.targets.items()
    if (rows := int(np.isfinite(y).sum())) < (fewest := len(equation.parameters) + FEWEST_SPARE_ROWS):
        raise InputError(
            f"--formula has {len(equation.parameters)} parameters, which need {fewest} rows of {target!r}, not {rows}."
        )
    is_alone = isinstance(spec, FitSpec)
    return OwnFormula(
        equation=equation,
        columns=tuple(dataset.number_column(name, "--formula") for name in equation.inputs),
        starts=spec.starts if is_alone and spec.starts else USUAL_STARTS,
        logged=spec.log_target,
        guarded=not is_alone,
    )
