"""How large the errors are, as a function of the inputs and the prediction.

Two simple models of the held-out errors' sizes are averaged: a smooth one, and a small forest. Each is drawn towards a
constant by as much as serves best on rows that it did not see.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from jaxmodels.learners.forests import as_trees
from jaxmodels.learners.scaling import fit_scale
from jaxmodels.model.steps import Chain, Clip, Dense, Exp, Join, Piecewise, Sum, evaluate, linear, taking, through
from jaxmodels.tables.folds import deal
from jaxmodels.uncertainty.evidence import HeldOut, TrainingRows

FEWEST_ROWS = 30  # for a noise that varies
FEWEST_FOR_TREES = 60
FOLDS = 5
MOST_TERMS = 24
PREDICTION_KNOTS = (0.0, 0.15, 0.4, 0.6, 0.85, 1.0)  # as quantiles
PRIOR_WIDTHS = (0.1, 0.3, 0.8)  # of the smooth model's slopes
TREES = 40
MOST_LEAVES = 64
LEAF_ROWS = 5
SMOOTH_SHARE = 0.5
LEAST_SIZE = 1e-12  # of the mean error, since rows that are fitted exactly can make it 0
CONSTANT_SHARES = (0.05, 0.25, 0.5)


class Noise(NamedTuple):
    chain: Chain  # gives the mean size of an error
    held: np.ndarray  # that for each held-out row, from a fit that did not see its error


Fitter = Callable[[np.ndarray, np.ndarray], Chain]  # from features and sizes to a chain of the features


def fit_noise(rows: TrainingRows, held: HeldOut, errors: np.ndarray, seed: int, brief: bool) -> Noise:
    """`errors` are those of `held`, on the scale that the noise is for. A `brief` one has no forest."""
    unit = float(np.abs(errors).mean())
    if len(errors) < FEWEST_ROWS or not unit or len(np.unique(held.groups)) < FOLDS:
        return Noise((taking([0]), linear(0, plus=unit)), np.full(len(errors), unit))
    sizes = np.abs(errors) / unit
    featuring = _featuring(rows, held)
    features = through(featuring, held.with_predictions)
    hands = deal(held.groups, [1] * FOLDS, seed)

    def unseen(fitter: Fitter) -> np.ndarray:
        expected = np.empty(len(sizes))
        for hand in range(FOLDS):
            others = hands != hand
            expected[~others] = evaluate(fitter(features[others], sizes[others]), features[~others])
        return expected

    smooth = {fitter: unseen(fitter) for fitter in map(_smooth, PRIOR_WIDTHS)}
    best_smooth = min(smooth, key=lambda fitter: _misfit(sizes, smooth[fitter]))
    parts = {best_smooth: (1.0, smooth[best_smooth])}
    if len(sizes) >= FEWEST_FOR_TREES and not brief:
        forest = _forest(seed)
        parts = {best_smooth: (SMOOTH_SHARE, smooth[best_smooth]), forest: (1 - SMOOTH_SHARE, unseen(forest))}
    varying = np.sum([share * expected for share, expected in parts.values()], axis=0)
    constant = min(CONSTANT_SHARES, key=lambda share: _misfit(sizes, share + (1 - share) * varying))

    members = tuple((*fitter(features, sizes), linear(share)) for fitter, (share, _) in parts.items())
    chain = (*featuring, Sum(members), linear(unit * (1 - constant), plus=unit * constant))
    return Noise(chain, unit * (constant + (1 - constant) * varying))


def _misfit(sizes: np.ndarray, expected: np.ndarray) -> float:
    """The negative log-likelihood of errors with long tails, which no single wild one decides."""
    expected = expected.clip(min=LEAST_SIZE)
    return float(np.mean(sizes / expected + np.log(expected)))


def _featuring(rows: TrainingRows, held: HeldOut) -> Chain:
    """Ramps along the prediction's quantiles, then the inputs that matter most; all standardised and bounded."""
    knots = np.unique(np.quantile(held.predicted, PREDICTION_KNOTS))
    if len(knots) < 2:
        knots = np.array([knots[0], np.nextafter(knots[0], np.inf)])
    ramps = Piecewise(np.column_stack([knots[:-1], knots[1:]]), np.tile([-0.5, 0.5], (len(knots) - 1, 1)))
    of_prediction: Chain = (taking([0] * (len(knots) - 1)), ramps)
    if not len(columns := rows.leading(MOST_TERMS)):
        return of_prediction
    scale = fit_scale(rows.x[:, columns], compress=True)
    scaled = scale(rows.x[:, columns])
    scale = replace(scale, columns=1 + columns[scale.columns])
    return (Join((of_prediction, (scale, Clip(scaled.min(axis=0), scaled.max(axis=0))))),)


def _smooth(prior_width: float) -> Fitter:
    """The log of the size is linear in the features."""

    def fit(features: np.ndarray, sizes: np.ndarray) -> Chain:
        design = np.column_stack([np.ones(len(sizes)), features])
        precision = np.append(0, np.full(features.shape[1], prior_width**-2))

        def objective(slopes: np.ndarray) -> tuple[float, np.ndarray]:
            logs = design @ slopes
            ratios = sizes * np.exp(-logs.clip(min=-30))
            return np.sum(ratios + logs) + precision @ slopes**2 / 2, (1 - ratios) @ design + precision * slopes

        found = minimize(objective, np.zeros(len(precision)), jac=True, method="L-BFGS-B").x
        return Dense(found[None, 1:], found[:1]), Exp(float((design @ found).max()))

    return fit


def _forest(seed: int) -> Fitter:
    def fit(features: np.ndarray, sizes: np.ndarray) -> Chain:
        from sklearn.ensemble import ExtraTreesRegressor

        forest = ExtraTreesRegressor(TREES, min_samples_leaf=LEAF_ROWS, max_leaf_nodes=MOST_LEAVES, random_state=seed)
        return (as_trees(forest.fit(features, sizes)),)

    return fit
