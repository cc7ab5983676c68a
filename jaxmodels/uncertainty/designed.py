"""The errors of a small designed experiment.

Its runs are its corners, so leaving one out is harder than any prediction inside it. How much harder follows from the
geometry alone: a quadratic's error at a point has the variance σ²(1 + leverage).
"""

from typing import NamedTuple

import numpy as np

from jaxmodels.learners.scaling import fit_scale, input_clip
from jaxmodels.model.spread import after_prediction
from jaxmodels.model.steps import Chain, Dense, Products, evaluate, length, linear, through
from jaxmodels.uncertainty.evidence import HeldOut, TrainingRows
from jaxmodels.uncertainty.noise import Noise

RIDGE = 1.0  # in rows, since the blend is steadier than least squares when few runs are to spare
INSIDE_POINTS = 500


class DesignedNoise(NamedTuple):
    noise: Noise
    inside_rmse: float  # the error to expect between the runs


def fit_designed_noise(rows: TrainingRows, held: HeldOut, errors: np.ndarray, seed: int) -> DesignedNoise:
    scale = fit_scale(rows.x, compress=False)
    terms: Chain = (input_clip(scale(rows.x)), Products(*np.triu_indices(len(scale.columns))))

    def inflation(trained: np.ndarray) -> Chain:
        """From scaled inputs to √(1 + leverage)."""
        design = through((scale, *terms), trained)
        centre = design.mean(axis=0)
        information = (design - centre).T @ (design - centre) + RIDGE * np.eye(len(centre))
        root = np.linalg.inv(np.linalg.cholesky(information))
        weights = np.vstack([root, np.zeros(len(centre))])
        return *terms, Dense(weights, np.append(-root @ centre, np.sqrt(1 + 1 / len(trained)))), length(len(weights))

    held_inflation = np.empty(len(errors))
    for fold in np.unique(held.folds):
        own = held.folds == fold
        held_inflation[own] = evaluate((scale, *inflation(held.x[~own])), held.x[own])
    sigma = float(np.sqrt(np.sum(errors**2) / np.sum(held_inflation**2)))
    whole = inflation(rows.x)
    inside = evaluate((scale, *whole), _between(rows, np.random.default_rng(seed)))
    noise = Noise((after_prediction(scale), *whole, linear(sigma)), sigma * held_inflation)
    return DesignedNoise(noise, sigma * float(np.sqrt(np.mean(inside**2))))


def _between(rows: TrainingRows, rng: np.random.Generator) -> np.ndarray:
    """Points on the lines between two runs, each with the categories of one of them."""
    one, other = rows.x[rng.integers(len(rows.x), size=(2, INSIDE_POINTS))]
    return np.asarray(np.where(rows.is_category, one, one + rng.random((INSIDE_POINTS, 1)) * (other - one)))
