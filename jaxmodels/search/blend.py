"""Choose or blend candidates from their out-of-fold errors, and say how well that choosing does on unseen rows.

The second part is bootstrap bias correction (Tsamardinos, Greasidou and Borboudakis, 2018): the choice is redone on
resamples of the groups, and each row is scored only by the choices made without it.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

RESAMPLES = 100
MOST_MEMBERS = 16
LEAST_WEIGHT = 0.015
EVENNESS = 5.0

Chooser = Callable[[np.ndarray, int], np.ndarray]  # from the errors' Gram matrix and the number of groups to weights


class Choice(NamedTuple):
    weights: np.ndarray  # for each candidate; none negative, and they sum to 1
    errors: np.ndarray  # for each row, of choices that never saw it


def blend_weights(gram: np.ndarray, groups: int) -> np.ndarray:
    """The weights with least squared error. A ridge that fades with more groups keeps them from chasing noise."""
    size = np.sqrt(gram.diagonal() / gram.diagonal().min())
    correlation = gram / gram.diagonal().min() / np.outer(size, size)
    factor = np.linalg.cholesky(correlation + np.eye(len(gram)) * (EVENNESS / groups + 1e-9))
    # With the sum as one more equation, the non-negative solution is the constrained one up to its scale.
    found = nnls(np.vstack([factor.T, 1 / size]), np.eye(len(gram) + 1)[-1], maxiter=100 * len(gram))[0] / size
    return np.asarray(found / found.sum())


def best_alone(gram: np.ndarray, groups: int) -> np.ndarray:
    return np.asarray(np.eye(len(gram))[gram.diagonal().argmin()])


def choose(errors: np.ndarray, groups: np.ndarray, seed: int, chooser: Chooser = blend_weights) -> Choice:
    """`errors` is (rows, candidates). The weights are the average over the resamples, cut to a few members."""
    group_of_row = np.unique(groups, return_inverse=True)[1]
    count = group_of_row.max() + 1
    unit = np.abs(errors).mean(axis=0).min() or 1.0
    scaled = np.clip(errors / unit, -1e6, 1e6) * np.sqrt(_fair_shares(group_of_row))[:, None]
    rng = np.random.default_rng(seed)
    total, unseen_sum, unseen_count = np.zeros(errors.shape[1]), np.zeros(len(errors)), np.zeros(len(errors))
    for _ in range(RESAMPLES):
        drawn = np.bincount(rng.integers(count, size=count), minlength=count)[group_of_row]
        weights = chooser((scaled.T * drawn) @ scaled + 1e-12 * np.eye(len(total)), count)
        total += weights
        error = errors @ weights
        # A blend is the average of these choices; a lone winner is one of them, so its errors must not cancel.
        unseen_sum += (drawn == 0) * (error if chooser is blend_weights else error**2)
        unseen_count += drawn == 0
    if chooser is not blend_weights:
        weights = chooser(scaled.T @ scaled, count)
        seen = errors @ weights
        size = np.sqrt(np.where(unseen_count > 0, unseen_sum / np.maximum(unseen_count, 1), seen**2))
        return Choice(weights, np.copysign(size, seen))
    weights = total / RESAMPLES
    weights[(weights < min(LEAST_WEIGHT, weights.max())) | (np.argsort(np.argsort(-weights)) >= MOST_MEMBERS)] = 0
    weights /= weights.sum()
    return Choice(weights, np.where(unseen_count > 0, unseen_sum / np.maximum(unseen_count, 1), errors @ weights))


def clearly_smaller(errors: np.ndarray, others: np.ndarray, groups: np.ndarray) -> bool:
    """Whether the first errors are smaller by more than luck: by 1.5 standard errors, or 0.5 for a large gain."""
    group_of_row = np.unique(groups, return_inverse=True)[1]
    shares = _fair_shares(group_of_row)
    gain = np.bincount(group_of_row, shares * (others**2 - errors**2))
    needed = 0.5 if gain.sum() > shares @ others**2 / 4 else 1.5
    return bool(gain.mean() > needed * gain.std() / np.sqrt(max(len(gain) - 1, 1)))


def _fair_shares(group_of_row: np.ndarray) -> np.ndarray:
    """Each row's weight. A group with over a tenth of the rows, such as a design's centre, counts as a typical one."""
    sizes = np.bincount(group_of_row)
    shares = np.where(sizes > len(group_of_row) / 10, np.minimum(np.median(sizes) / sizes, 1), 1)
    return np.asarray(shares[group_of_row])
