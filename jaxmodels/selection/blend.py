"""Choose or blend candidates from their out-of-fold errors, and say how well that choosing does on unseen rows.

The second part is bootstrap bias correction (Tsamardinos, Greasidou and Borboudakis, 2018): the choice is redone on
resamples of the groups, and each row is scored only by the choices made without it.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import scipy  # its parts load on first use

RESAMPLES = 100
MOST_MEMBERS = 16
LEAST_WEIGHT = 0.015
EVENNESS = 5.0  # imagined groups on which all candidates' errors are independent
WILDEST_ERROR = 1e6  # times the best candidate's usual one, so that squares stay finite
LARGE_GROUP = 0.1  # of the rows
# A gain is clear beyond this many standard errors. One that removes much of the squared error needs fewer.
CLEAR_GAIN = 1.5
CLEAR_LARGE_GAIN = 0.5
LARGE_GAIN = 0.25


class Choice(NamedTuple):
    weights: np.ndarray  # for each candidate; none negative, and they sum to 1
    errors: np.ndarray  # for each row, of choices that never saw it


def choose_blend(errors: np.ndarray, groups: np.ndarray, seed: int) -> Choice:
    """`errors` is (rows, candidates). The weights are the average over the resamples, cut to a few members."""
    group_count = len(np.unique(groups))
    total_weights = np.zeros(errors.shape[1])
    unseen = UnseenMean(len(errors))
    comparable = _comparable(errors, groups)
    never_singular = 1e-12 * np.eye(errors.shape[1])
    for times_drawn in resamples(groups, seed):
        weights = _least_squares_weights((comparable.T * times_drawn) @ comparable + never_singular, group_count)
        total_weights += weights
        unseen.add(errors @ weights, left_out=times_drawn == 0)
    weights = leading_members(total_weights / RESAMPLES)
    return Choice(weights, unseen.mean(otherwise=errors @ weights))


def choose_one(errors: np.ndarray, groups: np.ndarray, seed: int) -> Choice:
    """A lone winner is one of the resamples' choices, not their average, so their errors must not cancel."""
    squares = _comparable(errors, groups) ** 2
    unseen = UnseenMean(len(errors))
    for times_drawn in resamples(groups, seed):
        unseen.add(errors[:, (times_drawn @ squares).argmin()] ** 2, left_out=times_drawn == 0)
    winner = int(squares.sum(axis=0).argmin())
    own_errors = errors[:, winner]
    size = np.sqrt(unseen.mean(otherwise=own_errors**2))
    return Choice((np.arange(errors.shape[1]) == winner).astype(float), np.copysign(size, own_errors))


def clearly_smaller(errors: np.ndarray, others: np.ndarray, groups: np.ndarray) -> bool:
    """Whether the first errors are smaller by more than luck."""
    shares = fair_shares(groups)
    gains = np.bincount(numbered(groups), shares * (others**2 - errors**2))
    is_large = gains.sum() > LARGE_GAIN * (shares @ others**2)
    standard_error = gains.std() / np.sqrt(max(len(gains) - 1, 1))
    return bool(gains.mean() > (CLEAR_LARGE_GAIN if is_large else CLEAR_GAIN) * standard_error)


def numbered(groups: np.ndarray) -> np.ndarray:
    """The same groups, numbered from 0 without gaps."""
    return np.asarray(np.unique(groups, return_inverse=True)[1])


class UnseenMean:
    """Each row's mean over the resamples that left it out."""

    def __init__(self, *shape: int) -> None:
        self._total = np.zeros(shape)
        self._count = np.zeros(shape)

    def add(self, values: np.ndarray, left_out: np.ndarray) -> None:
        self._total += left_out * values
        self._count += left_out

    def mean(self, otherwise: np.ndarray) -> np.ndarray:
        return np.where(self._count > 0, self._total / np.maximum(self._count, 1), otherwise)


def resamples(groups: np.ndarray, seed: int) -> Iterator[np.ndarray]:
    """For each resample of the groups, how often each row was drawn."""
    group_of_row = numbered(groups)
    count = group_of_row.max() + 1
    rng = np.random.default_rng(seed)
    for _ in range(RESAMPLES):
        yield np.bincount(rng.integers(count, size=count), minlength=count)[group_of_row]


def _comparable(errors: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """In units of the best candidate's usual error, and with each row's fair weight."""
    unit = np.abs(errors).mean(axis=0).min() or 1.0
    return np.asarray(np.clip(errors / unit, -WILDEST_ERROR, WILDEST_ERROR) * np.sqrt(fair_shares(groups))[:, None])


def _least_squares_weights(gram: np.ndarray, groups: int) -> np.ndarray:
    """The weights with least squared error. A ridge that fades with more groups keeps them from chasing noise."""
    size = np.sqrt(gram.diagonal() / gram.diagonal().min())
    correlation = gram / gram.diagonal().min() / np.outer(size, size)
    factor = np.linalg.cholesky(correlation + np.eye(len(gram)) * (EVENNESS / groups + 1e-9))
    # With the sum as one more equation, the non-negative solution is the constrained one up to its scale.
    equations = np.vstack([factor.T, 1 / size])
    wanted = np.append(np.zeros(len(gram)), 1)
    weights = scipy.optimize.nnls(equations, wanted, maxiter=100 * len(gram))[0] / size
    return np.asarray(weights / weights.sum())


def leading_members(weights: np.ndarray) -> np.ndarray:
    ranks = np.argsort(np.argsort(-weights))
    is_member = (weights >= min(LEAST_WEIGHT, weights.max())) & (ranks < MOST_MEMBERS)
    kept = np.where(is_member, weights, 0)
    return np.asarray(kept / kept.sum())


def fair_shares(groups: np.ndarray) -> np.ndarray:
    """Each row's weight. A large group, such as a design's centre, counts as a typical one."""
    group_of_row = numbered(groups)
    sizes = np.bincount(group_of_row)
    shares = np.where(sizes > LARGE_GROUP * len(groups), np.minimum(np.median(sizes) / sizes, 1), 1)
    return np.asarray(shares[group_of_row])
