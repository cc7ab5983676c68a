"""A sweep's inputs as the controls of its page."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from jaxmodels.equations.reading import expression_of
from jaxmodels.explain.factors import Factor, find_factors, find_mixtures
from jaxmodels.features.formulas import AS_TEXT, formula_name
from jaxmodels.model.derived import Derived, is_feature_of
from jaxmodels.model.fitted import Model
from jaxmodels.model.inputs import Number, code
from jaxmodels.report.what_if import MOST_DRAWN_CONTROLS, MOST_MARKED_ROWS, Controls, Menu, Parts, Slider, Worked


def controls_for(model: Model, data: pd.DataFrame, lines: np.ndarray, importance: pd.Series) -> Controls:
    """`data` has the rows that the model was made from. The controls start at the one nearest to their middle."""
    every = find_factors(model, data)
    factors = {factor.name: factor for factor in every}
    formulas = [
        each for each in model.derived if not each.is_molecular and {*each.columns, formula_name(each)} <= set(factors)
    ]
    worked = {formula_name(each): _worked(each, factors) for each in formulas if each.kind in AS_TEXT}
    joins = {formula_name(each): each.columns for each in formulas if each.kind not in AS_TEXT}
    own = [factor for factor in every if factor.name not in worked]
    mixtures = [Parts([own[part].name for part in each.parts], each.total) for each in find_mixtures(own)]
    parts = {name for each in mixtures for name in each.names}

    def rank(factor: Factor) -> tuple[bool, float]:
        is_own = [name == factor.name or is_feature_of(name, factor.name) for name in importance.index]
        return factor.name in joins, -importance[is_own].sum()

    start, marked = _middle_row(model, data, own), slice(None, None, math.ceil(len(data) / MOST_MARKED_ROWS))
    numbers = {column.name: column for column in model.inputs if isinstance(column, Number)}
    controls: list[Slider | Menu] = []
    for place, factor in enumerate(sorted(own, key=rank)):
        measured = factor.values[marked] if place < MOST_DRAWN_CONTROLS or factor.name in parts else np.empty(0)
        if factor.levels:
            controls.append(_menu(factor, start, measured, joins.get(factor.name)))
        else:
            controls.append(_slider(factor, numbers[factor.name], start, measured, factor.name in parts))
    targets = {
        name: model.classes[name].places(data[name].to_numpy(object))
        if name in model.classes
        else data[name].to_numpy(float)
        for name in (target.name for target in model.targets)
    }
    return Controls(
        each=controls,
        worked=list(worked.values()),
        mixtures=mixtures,
        lines=lines[marked],
        measured={name: values[marked] for name, values in targets.items()},
    )


def _worked(formula: Derived, factors: dict[str, Factor]) -> Worked:
    own, a, b = (int(factors[name].terms[0]) for name in (formula_name(formula), *formula.columns))
    return Worked(own, expression_of(AS_TEXT[formula.kind], a=a, b=b), formula_name(formula))


def _middle_row(model: Model, data: pd.DataFrame, factors: Sequence[Factor]) -> int:
    """Among those that are inside every target's data and have fewest gaps."""
    values = pd.DataFrame({factor.name: factor.values for factor in factors})
    from_middle = (values - values.median()).abs() / (values.max() - values.min())
    for factor in factors:
        if factor.levels:
            from_middle[factor.name] = (values[factor.name] != next(iter(values[factor.name].mode()), 0)) / 2
    x = code(model.inputs, {column.name: data[column.name].to_numpy() for column in model.inputs})
    is_outside = np.any([target.domain.excludes(x) for target in model.targets], axis=0)
    return int(np.lexsort(((from_middle**2).sum(axis="columns"), values.isna().sum(axis="columns"), is_outside))[0])


def _menu(factor: Factor, start: int, measured: np.ndarray, joins: Sequence[str] | None) -> Menu:
    assert factor.coding is not None
    return Menu(
        name=factor.name,
        terms=factor.terms,
        levels=factor.levels,
        coding=factor.coding,
        value=int(np.nan_to_num(factor.values[start])),
        measured=measured,
        joins=(joins[0], joins[1]) if joins else None,
    )


def _slider(factor: Factor, column: Number, start: int, measured: np.ndarray, is_part: bool) -> Slider:
    known = np.sort(factor.values[~np.isnan(factor.values)]) if np.isfinite(factor.values).any() else np.zeros(1)
    is_coded = known[0] == -known[-1]  # as a design's -1, 0 and 1 are
    return Slider(
        name=factor.name,
        unit=column.unit,
        term=int(factor.terms[0]),
        low=float(known[0]),
        high=float(known[-1]),
        value=float(np.nan_to_num(factor.values[start], nan=known[len(known) // 2])),
        in_whole_steps=column.whole and not (is_coded or is_part),
        only_whole=factor.whole and not is_part,
        measured=measured,
    )
