"""Fit the microscale model to measured polymers."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sklearn.linear_model import RidgeCV

from jaxmodels.chem.microscale import CHAR, Microscale, MicroscaleModel, Pair, features_of, heat_balance
from jaxmodels.chem.structures import parse
from jaxmodels.learners.base import Examples
from jaxmodels.learners.forests import Forest
from jaxmodels.model.steps import Chain, Dense
from jaxmodels.scoring import COVERAGE

TREES = Forest(column_share=0.4, leaf_rows=2, random_cuts=True)
PENALTIES = np.logspace(-1, 3, 15)


def feature_matrix(smiles: Sequence[str]) -> np.ndarray:
    return np.array([features_of(parse(each).smiles) for each in smiles])


def fit_microscale(x: np.ndarray, measured: Microscale) -> MicroscaleModel:
    """Without intervals."""
    ln_capacity, heat, char = np.log(measured.hrc_J_gK), measured.thr_kJ_g, measured.char_pct / 100

    def pair(whole: np.ndarray, corrected: np.ndarray) -> Pair:
        return Pair(TREES.fit(Examples(x, whole), seed=0).chain, _ridge(x, corrected))

    return MicroscaleModel(
        char=pair(char, char - x[:, CHAR]),
        heat=pair(heat, np.log(heat / heat_balance(x, char))),
        capacity=pair(ln_capacity, ln_capacity - np.log(heat)),
        reach=np.zeros(3),
    )


def without(rows: np.ndarray, x: np.ndarray, measured: Microscale) -> MicroscaleModel:
    kept = np.delete(np.arange(len(x)), rows)
    return fit_microscale(x[kept], Microscale(*(each[kept] for each in measured)))


def left_out(x: np.ndarray, measured: Microscale) -> Microscale:
    """Each polymer as predicted by a model that has not seen it."""
    return Microscale(*np.hstack([without(np.array([row]), x, measured)(x[[row]]) for row in range(len(x))]))


def with_intervals(model: MicroscaleModel, measured: Microscale, unseen: Microscale) -> MicroscaleModel:
    misses = [
        np.log(unseen.hrc_J_gK / measured.hrc_J_gK),
        unseen.thr_kJ_g - measured.thr_kJ_g,
        np.sqrt(unseen.char_pct / 100) - np.sqrt(measured.char_pct / 100),
    ]
    level = min(1.0, COVERAGE * (1 + 1 / len(measured.char_pct)))
    return replace(model, reach=np.quantile(np.abs(misses), level, axis=1, method="higher"))


def _ridge(x: np.ndarray, y: np.ndarray) -> Chain:
    spread = np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), 1)
    found = RidgeCV(PENALTIES).fit(x / spread, y)
    return (Dense((found.coef_ / spread)[None], np.array([found.intercept_])),)
