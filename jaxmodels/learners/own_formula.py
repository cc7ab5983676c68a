"""The user's own formula as a learner."""

from dataclasses import dataclass, replace

import numpy as np

from jaxmodels.equations.reading import Equation
from jaxmodels.learners.base import AsSingle, Ending, Examples, Fit, Learner, TableSize
from jaxmodels.learners.scaling import target_clip
from jaxmodels.model.expressions import Column, substituted
from jaxmodels.model.spread import Limits
from jaxmodels.model.steps import Arithmetic, Chain, Scale, evaluate, taking

NAME = "formula"
USUAL_STARTS = 128


@dataclass(frozen=True, kw_only=True)
class OwnFormula(Learner):
    UNSCALED = True
    MAY_STOP_EARLY = False

    equation: Equation
    columns: tuple[int, ...]  # the coded column of each of its inputs
    starts: int = USUAL_STARTS
    logged: bool = False  # fit the logarithms of both sides
    guarded: bool = False  # for a blend, which one member's pole or gap must not spoil
    name: str = NAME

    def details(self) -> list[str]:
        return [self.equation.text]

    def as_single(self) -> AsSingle:
        return AsSingle.IF_AS_GOOD

    def seconds(self, size: TableSize) -> float:
        return 1e-3 * self.starts + 1e-5 * size.rows

    def fit(self, examples: Examples, seed: int) -> Fit:
        from jaxmodels.equations.fitting import Measurements, fit_equation  # loads JAX

        complete = examples.only(~np.isnan(examples.x[:, self.columns]).any(axis=1))
        x, y = complete.x[:, self.columns], complete.y
        is_relative = self.logged and complete.weights is not None  # a logarithm's error is the relative one
        measured = Measurements(x.T, y, np.sqrt(complete.row_weights) * (y if is_relative else 1))
        estimates = fit_equation(self.equation, measured, logged=self.logged, starts=self.starts, seed=seed)
        if not estimates:
            return Fit((), Ending.DIVERGED)
        inputs = list(map(Column, range(len(self.columns))))
        formula = Arithmetic((substituted(self.equation.expression, [*inputs, *estimates.values.tolist()]),))
        chain: Chain = (_filling(self.columns, np.median(x, axis=0)), formula)
        if self.guarded or np.isnan(evaluate(chain, examples.x)).any():
            chain = (*chain, _filling((0,), y.mean(keepdims=True)), target_clip(y, Limits()))
        ending = Ending.CONVERGED if estimates.converged else Ending.FINISHED
        count = len(self.equation.parameters)
        return Fit(chain, ending, weights=count, effective_weights=count, estimates=estimates)


def _filling(columns: tuple[int, ...], fill: np.ndarray) -> Scale:
    return replace(taking(columns), fill=fill)
