"""The scaling laws as an ordinary fitted model, with its scores on polymers left out."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from jaxmodels.fire.folds import folds_for, scored
from jaxmodels.fire.scaling_laws import Law, fit_law, new_polymer_spread
from jaxmodels.fire.summary import Comparison
from jaxmodels.fire.tests_table import ConeTests
from jaxmodels.model.derived import Derived, feature_name
from jaxmodels.model.domain import Domain, box
from jaxmodels.model.fitted import Model, Predictor, Target
from jaxmodels.model.inputs import Number
from jaxmodels.model.steps import evaluate
from jaxmodels.selection.splits import Fold

NAME = "physics"
UNITS = {"tti_s": "s", "sea_m2_kg": "m²/kg"}
HEAT_RELEASE_UNIT = "kW/m²"
MARGIN = 0.15  # of each term's range: the laws are smooth, so a little beyond the data is not extrapolation


class DefaultModel(NamedTuple):
    model: Model
    comparisons: list[Comparison]
    predictions: pd.DataFrame  # each made without its polymer
    coefficients: dict[str, dict[str, float]]


@dataclass(frozen=True)
class _TargetFit:
    target: Target
    comparisons: list[Comparison]
    predictions: pd.DataFrame
    coefficients: dict[str, float]


def fit_default(tests: ConeTests, seed: int = 0) -> DefaultModel:
    fits = [_fit_target(tests, name, seed) for name in tests.targets]
    inputs = tuple(Number(feature_name("smiles", str(term))) for term in tests.terms)
    return DefaultModel(
        model=Model(inputs, tuple(fit.target for fit in fits), (Derived("combustion", ("smiles",)),)),
        comparisons=[comparison for fit in fits for comparison in fit.comparisons],
        predictions=pd.concat([fit.predictions for fit in fits], ignore_index=True),
        coefficients={fit.target.name: fit.coefficients for fit in fits},
    )


def _fit_target(tests: ConeTests, name: str, seed: int) -> _TargetFit:
    rows = tests.rows_with(name)
    x, y = tests.terms.to_numpy(float)[rows], tests.rows[name].to_numpy()[rows]
    unseen = {way: _unseen(tests, name, folds)[rows] for way, folds in folds_for(tests, name, seed).items()}
    predicted = unseen["by polymer"]
    law = _law(tests, name, rows)
    spread = new_polymer_spread(tests.terms.iloc[rows], predicted, y, tests.polymers[rows])
    predictor = Predictor("physical scaling laws", law.chain, spread)
    _, low, high, _ = predictor.around(predicted, x)
    predictions = tests.rows.loc[rows, ["line", "smiles"]].assign(
        target=name, set="by polymer", measured=y, predicted=predicted, lo=low, hi=high, fitted=evaluate(law.chain, x)
    )
    return _TargetFit(
        target=Target(name, UNITS.get(name, HEAT_RELEASE_UNIT), predictor, single=None, domain=_domain(x)),
        comparisons=[scored(name, NAME, way, y, each) for way, each in unseen.items()],
        predictions=predictions,
        coefficients=law.coefficients,
    )


def _law(tests: ConeTests, name: str, rows: np.ndarray) -> Law:
    return fit_law(name, tests.terms.iloc[rows], tests.rows[name].to_numpy()[rows], tests.polymers[rows])


def _unseen(tests: ConeTests, name: str, folds: tuple[Fold, ...]) -> np.ndarray:
    """A law is one small linear solve, so its folds need no jobs."""
    x = tests.terms.to_numpy(float)
    predicted = np.full(len(x), np.nan)
    for fold in folds:
        predicted[fold.held] = evaluate(_law(tests, name, fold.train).chain, x[fold.held])
    return predicted


def _domain(x: np.ndarray) -> Domain:
    margin = MARGIN * np.ptp(x, axis=0)
    low, high = x.min(axis=0) - margin, x.max(axis=0) + margin
    strays = box(low, high, gaps_allowed=np.zeros(x.shape[1], bool))
    return Domain(low=low, high=high, centre=x.mean(axis=0), strays=strays, whitening=np.zeros((x.shape[1], 0)))
