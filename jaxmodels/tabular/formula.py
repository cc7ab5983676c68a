"""`--formula`: from the options to a learner."""

from dataclasses import replace

import numpy as np

from jaxmodels.equations.reading import Equation, near_misses, read_equation
from jaxmodels.errors import InputError, listing
from jaxmodels.explain import typed
from jaxmodels.learners.own_formula import USUAL_STARTS, OwnFormula
from jaxmodels.model.expressions import Call, Column, Expression, parts_of
from jaxmodels.tables.dataset import Dataset, resolve_columns
from jaxmodels.tables.grid import at_lines
from jaxmodels.tables.table import Table
from jaxmodels.tabular.spec import FitSpec, ModelSpec
from jaxmodels.units import symbol, unit_of

TO_KELVIN = {"°C": "(T + 273.15)", "°F": "((T + 459.67)/1.8)"}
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
    _check_inputs(equation, table)
    parameters = {each.name: each for each in equation.parameters}
    for name, ends in typed.assigned(spec.bound, list(parameters), "parameter"):
        low, high = typed.span(ends, name)
        if low == high:
            raise InputError(f"The bound on {name!r} leaves it one value. Write {low:g} in the formula instead.")
        parameters[name] = replace(parameters[name], low=low, high=high)
    for name, value in typed.assigned(spec.guess, list(parameters), "parameter"):
        guess = typed.number(value, name)
        if not parameters[name].low <= guess <= parameters[name].high:
            raise InputError(f"The --guess for {name!r} is outside its --bound.")
        parameters[name] = replace(parameters[name], guess=guess)
    return replace(equation, parameters=tuple(parameters.values()), cautions=tuple(_cautions(equation, table, target)))


def _check_inputs(equation: Equation, table: Table) -> None:
    for name in equation.inputs:
        if len(values := table.frame[name].dropna().unique()) == 1:
            raise InputError(f"--formula: {name!r} is always {values[0]}. Write that number in its place.")


def _cautions(equation: Equation, table: Table, target: str) -> list[str]:
    """On what the formula says, but its writer may not have meant."""
    said = list(near_misses(equation, [name for name in map(str, table.frame) if name != target]))
    for place, name in enumerate(equation.inputs):
        unit = symbol(unit_of(name, table.units.get(name, "")))
        if unit in TO_KELVIN and _divides_by(equation.expression, Column(place)):
            said.append(f"The formula divides by {name!r}, which is in {unit}. For kelvin, write {TO_KELVIN[unit]}.")
    return said


def _divides_by(expression: Expression, column: Column) -> bool:
    def is_factor(part: Expression) -> bool:
        if isinstance(part, Call) and part.function == "multiply":
            return any(map(is_factor, part.arguments))
        return part == column

    calls = (part for part in parts_of(expression) if isinstance(part, Call))
    return any(each.function == "divide" and is_factor(each.arguments[1]) for each in calls)


def with_complete_rows(table: Table, equation: Equation, kept_lines: tuple[int, ...]) -> Table:
    """Filling a gap would bend the parameters. `kept_lines` are left for --drop-rows to find."""
    has_gap = table.frame[list(equation.inputs)].isna().any(axis="columns").to_numpy()
    has_gap = has_gap & ~np.isin(table.lines, kept_lines)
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
