"""The scaling laws as an ordinary fitted model, with its scores on polymers left out."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from jaxmodels.fire.burning import PEAK, SPANS_S, fit_means
from jaxmodels.fire.folds import folds_for, scored
from jaxmodels.fire.scaling_laws import PRIORS, Law, fit_law, new_polymer_spread
from jaxmodels.fire.summary import Comparison, Way
from jaxmodels.fire.tests_table import ConeTests
from jaxmodels.model.derived import Derived, feature_name
from jaxmodels.model.domain import Domain, box
from jaxmodels.model.fitted import Model, Predictor, Target
from jaxmodels.model.inputs import Number
from jaxmodels.model.steps import evaluate
from jaxmodels.selection.splits import Fold

LawsWithout = Callable[[tuple[int, ...]], dict[str, Law]]  # some rows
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
    @cache  # the targets' folds are mostly the same
    def laws_without(held: tuple[int, ...]) -> dict[str, Law]:
        return fit_laws(tests, np.setdiff1d(np.arange(len(tests.rows)), held))

    fits = [_fit_target(tests, name, seed, laws_without) for name in tests.targets]
    inputs = tuple(Number(feature_name("smiles", str(term))) for term in tests.terms)
    return DefaultModel(
        model=Model(inputs, tuple(fit.target for fit in fits), (Derived("combustion", ("smiles",)),)),
        comparisons=[comparison for fit in fits for comparison in fit.comparisons],
        predictions=pd.concat([fit.predictions for fit in fits], ignore_index=True),
        coefficients={fit.target.name: fit.coefficients for fit in fits},
    )


def fit_laws(tests: ConeTests, rows: np.ndarray) -> dict[str, Law]:
    """For each of the tests' targets, from some of their rows."""
    terms, polymers, measured = tests.terms.iloc[rows], tests.polymers[rows], tests.rows.iloc[rows]
    laws = {name: fit_law(name, terms, measured[name].to_numpy(), polymers) for name in PRIORS}
    if means := {name: measured[name].to_numpy() for name in SPANS_S if name in tests.targets}:
        laws |= fit_means(laws[PEAK], terms, means, polymers)
    return {name: laws[name] for name in tests.targets}


def _fit_target(tests: ConeTests, name: str, seed: int, laws_without: LawsWithout) -> _TargetFit:
    rows = tests.rows_with(name)
    x, y = tests.terms.to_numpy(float)[rows], tests.rows[name].to_numpy()[rows]
    unseen = {
        way: _unseen(tests, name, way, folds, laws_without)[rows] for way, folds in folds_for(tests, rows, seed).items()
    }
    predicted = unseen["by polymer"]
    law = laws_without(())[name]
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


def _unseen(tests: ConeTests, name: str, way: Way, folds: tuple[Fold, ...], laws_without: LawsWithout) -> np.ndarray:
    """The laws are small solves, so their folds need no jobs. A polymer is left out with its other targets too."""
    x = tests.terms.to_numpy(float)
    predicted = np.full(len(x), np.nan)
    for fold in folds:
        held = fold.held if way == "shuffled" else np.flatnonzero(np.isin(tests.polymers, tests.polymers[fold.held]))
        predicted[fold.held] = evaluate(laws_without(tuple(held.tolist()))[name].chain, x[fold.held])
    return predicted


def _domain(x: np.ndarray) -> Domain:
    margin = MARGIN * np.ptp(x, axis=0)
    low, high = x.min(axis=0) - margin, x.max(axis=0) + margin
    strays = box(low, high, gaps_allowed=np.zeros(x.shape[1], bool))
    return Domain(low=low, high=high, centre=x.mean(axis=0), strays=strays, whitening=np.zeros((x.shape[1], 0)))
