"""Blend candidates' probabilities: their weighted mean, raised to the power that calibrates it.

As in `blend.py`, the choice is redone on resamples of the groups, and a row is scored only by those without it.
"""

from typing import NamedTuple

import numpy as np
import scipy  # its parts load on first use

from jaxmodels.learners.logistic import log_softmax
from jaxmodels.model.chances import as_shares
from jaxmodels.model.expressions import Column, call
from jaxmodels.model.steps import Arithmetic, Chain
from jaxmodels.selection.blend import UnseenMean, fair_shares, leading_members, resamples

MOST_ROWS = 5_000  # that choose each resample's weights
WEIGHT_WIDTH = 1.5  # of the normal prior on the log of each weight, which keeps few rows from chasing noise
POWER_WIDTH = 0.25  # and on that of the power


class Pool(NamedTuple):
    weights: np.ndarray  # for each candidate; none negative, and they sum to 1
    power: float

    def __call__(self, chances: np.ndarray) -> np.ndarray:
        return np.asarray(np.exp(log_softmax(self.power * np.log(chances @ self.weights))))

    def sharpening(self, classes: int) -> Chain:
        """What follows the weighted mean."""
        if self.power == 1:
            return ()
        raised = Arithmetic(tuple(call("pow", Column(place), self.power) for place in range(classes)))
        return raised, *as_shares(classes)


class Pooled(NamedTuple):
    pool: Pool
    chances: np.ndarray  # for each row, from pools that never saw it


def choose_pool(
    chances: np.ndarray,
    places: np.ndarray,
    row_weights: np.ndarray | float,
    groups: np.ndarray,
    seed: int,
    may_sharpen: bool,
) -> Pooled:
    """`chances` is (rows, classes, candidates), and `places` has each row's true class."""
    unseen, pools = UnseenMean(*chances.shape[:2]), []
    importance = row_weights * fair_shares(groups)
    for times_drawn in resamples(groups, seed):
        drawn = np.flatnonzero(times_drawn)
        drawn = drawn[:: 1 + len(drawn) // MOST_ROWS]
        pools.append(_likeliest(chances[drawn], places[drawn], (times_drawn * importance)[drawn], may_sharpen))
        unseen.add(pools[-1](chances), left_out=(times_drawn == 0)[:, None])
    weights = leading_members(np.mean([each.weights for each in pools], axis=0))
    pool = Pool(weights, float(np.mean([each.power for each in pools])))
    return Pooled(pool, unseen.mean(otherwise=pool(chances)))


def _likeliest(chances: np.ndarray, places: np.ndarray, row_weights: np.ndarray, may_sharpen: bool) -> Pool:
    """The search is in units of the priors' widths."""
    rows, classes, candidates = chances.shape
    stacked = chances.reshape(-1, candidates)
    found_at = (places[:, None] == np.arange(classes)) * row_weights[:, None]
    widths = np.append(np.full(candidates, WEIGHT_WIDTH), POWER_WIDTH if may_sharpen else 0)

    def pool_at(surprise: np.ndarray) -> Pool:
        *weights, power = np.exp(widths * surprise)
        return Pool(weights / np.sum(weights), float(power))

    def objective(surprise: np.ndarray) -> tuple[float, np.ndarray]:
        weights, power = pool_at(surprise)
        mean = (stacked @ weights).reshape(rows, classes)
        scores = power * np.log(mean)
        logs = log_softmax(scores)
        by_score = row_weights[:, None] * np.exp(logs) - found_at
        slope = np.append(weights * ((power * by_score / mean).ravel() @ stacked), np.vdot(by_score, scores))
        return surprise @ surprise / 2 - np.vdot(found_at, logs), surprise + widths * slope

    start, limits = np.zeros(len(widths)), scipy.optimize.Bounds(-8, 8)
    return pool_at(scipy.optimize.minimize(objective, start, jac=True, bounds=limits, options={"ftol": 1e-5}).x)
