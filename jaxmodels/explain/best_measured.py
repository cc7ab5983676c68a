"""The best of the settings that were really run."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from jaxmodels.explain.factors import Inputs, find_factors
from jaxmodels.explain.goals import Goal, desirability, shortfall
from jaxmodels.explain.region import Region
from jaxmodels.runs.run import Run


@dataclass(frozen=True)
class MeasuredRow:
    line: int  # the first of `lines`
    lines: list[int]  # with these settings
    inputs: Inputs
    measured: dict[str, float]  # the mean of those rows
    within_limits: bool  # of the fixes, bounds, constraints and requirements
    set_aside: bool  # as outliers or test rows, so that the model has not learned from them


def best_measured(
    run: Run, region: Region, goals: Sequence[Goal], measured: pd.DataFrame, learned: pd.DataFrame
) -> MeasuredRow | None:
    """Among those within the limits, if any is. `learned` has the `measured` values that the model was made from."""
    factors = find_factors(run.model, run.data)
    points = np.column_stack([factor.values for factor in factors])
    setting = pd.DataFrame(points).groupby(list(range(len(factors))), dropna=False).ngroup().to_numpy()
    trusted = learned.groupby(setting).transform("mean")
    means = trusted.fillna(measured.groupby(setting).transform("mean"))
    if not len(complete := np.flatnonzero(means.notna().all(axis="columns"))):
        return None
    values = {goal.name: means[goal.name].to_numpy(float) for goal in goals}
    merit, short = desirability(goals, values), shortfall(goals, values)
    allowed = np.logical_and.reduce([region.allows(place, factor) for place, factor in enumerate(factors)])
    allowed &= region.constraints.hold(points)
    row = max(complete, key=lambda row: (allowed[row], -short[row], merit[row]))
    lines = run.predictions["line"].to_numpy()[: len(points)][setting == setting[row]].tolist()
    return MeasuredRow(
        line=lines[0],
        lines=lines,
        inputs={factor.name: factor.shown(factor.values[row]) for factor in factors},
        measured={name: float(each[row]) for name, each in values.items()},
        within_limits=bool(allowed[row] and not short[row]),
        set_aside=bool(trusted.iloc[row].isna().any()),
    )
