"""The scaling laws as an ordinary fitted model, with its scores on polymers left out."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from jaxmodels.fire.paper import folds_for, score_row
from jaxmodels.fire.scaling_laws import fit_law, new_polymer_interval
from jaxmodels.fire.tests_table import ConeTests
from jaxmodels.model.features import Derived
from jaxmodels.model.fitted import Domain, Model, Predictor, Target
from jaxmodels.model.inputs import Number
from jaxmodels.model.steps import evaluate

NAME = "physics"
UNITS = {"tti_s": "s", "sea_m2_kg": "m²/kg"}
MARGIN = 0.15  # of each term's range: the laws are smooth, so a little beyond the data is not extrapolation


class DefaultModel(NamedTuple):
    model: Model
    scores: list[dict[str, Any]]
    predictions: pd.DataFrame  # each made without its polymer
    coefficients: dict[str, dict[str, float]]


def fit_default(tests: ConeTests, seed: int = 0) -> DefaultModel:
    x, targets, scores, frames, coefficients = tests.terms.to_numpy(float), [], [], [], {}
    for name in tests.targets:
        y = tests.rows[name].to_numpy()
        rows, predicted = np.flatnonzero(~np.isnan(y)), np.full(len(y), np.nan)
        for way, folds in folds_for(tests, name, seed).items():  # by polymer comes last, and its predictions stay
            for train, held in folds:
                predicted[held] = evaluate(
                    fit_law(name, tests.terms.iloc[train], y[train], tests.polymers[train]).chain, x[held]
                )
            scores.append(score_row(name, NAME, way, y[rows], predicted[rows]))
        law = fit_law(name, tests.terms.iloc[rows], y[rows], tests.polymers[rows])
        interval = new_polymer_interval(tests.terms.iloc[rows], predicted[rows], y[rows], tests.polymers[rows])
        low, high = interval.around(predicted, x)
        figures = {"measured": y, "predicted": predicted, "lo": low, "hi": high, "fitted": evaluate(law.chain, x)}
        frames.append(tests.rows[["line", "smiles"]].assign(target=name, set="by polymer", **figures).iloc[rows])
        predictor = Predictor("physical scaling laws", law.chain, interval)
        targets.append(Target(name, UNITS.get(name, "kW/m²"), predictor, None, _domain(x[rows])))
        coefficients[name] = law.coefficients
    derived = Derived("combustion", "smiles")
    model = Model(tuple(Number(derived.name_of(str(name))) for name in tests.terms), tuple(targets), (derived,))
    return DefaultModel(model, scores, pd.concat(frames, ignore_index=True), coefficients)


def _domain(x: np.ndarray) -> Domain:
    low, high, margin = x.min(axis=0), x.max(axis=0), MARGIN * np.ptp(x, axis=0)
    return Domain(low - margin, high + margin, x.mean(axis=0), np.zeros(len(low), bool), np.zeros((len(low), 0)))
