"""The next experiments worth running: promising or uncertain, and unlike each other."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from jaxmodels.explain.goals import Goal, desirability
from jaxmodels.explain.region import Region

OPTIMISM = 3  # spreads added to a prediction, as in an upper confidence bound
GREED = 6  # so that novelty decides among good points, and does not make up for a poor one
REPEAT_DISTANCE = 0.25  # in reaches; a point nearer than this to a measured row teaches little
# A point is promising if it is expected to be among the best quarter, and owes little of its worth to doubt.
PROMISING_QUANTILE = 0.75
PROMISING_DOUBT = 0.1  # in desirability


class Suggestion(NamedTuple):
    point: np.ndarray
    reason: Literal["promising", "uncertain"]


def next_experiments(
    region: Region, goals: Sequence[Goal], candidates: np.ndarray, optimum: np.ndarray, count: int
) -> list[Suggestion]:
    """Up to `count` candidates besides the optimum."""
    remoteness = region.remoteness(candidates).clip(max=1)
    expected, hoped = _expected_and_hoped(goals, region.coded(candidates), remoteness)
    worth = hoped**GREED * _novelty(remoteness / REPEAT_DISTANCE)
    chosen: list[Suggestion] = []
    last = optimum
    while len(chosen) < count:
        from_last = region.distances(candidates, last[None])[:, 0] / region.reach
        worth = worth * _novelty(from_last)
        best = worth.argmax()
        if worth[best] <= 0:
            break
        last = candidates[best]
        is_sure = hoped[best] - expected[best] < PROMISING_DOUBT
        is_good = expected[best] >= np.quantile(expected, PROMISING_QUANTILE)
        chosen.append(Suggestion(last, "promising" if is_sure and is_good else "uncertain"))
    return chosen


def _expected_and_hoped(goals: Sequence[Goal], x: np.ndarray, remoteness: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's desirability as predicted, and with the benefit of every doubt."""
    expected, hoped = [], []
    for goal in goals:
        predicted, _, _, spread = goal.predictor(x)
        doubt = OPTIMISM * remoteness * spread  # at a measured row the spread is noise, which promises nothing
        at_best = np.clip(goal.ideal, predicted - doubt, predicted + doubt)
        expected.append(goal.met(predicted))
        hoped.append(goal.met(at_best))
    return desirability(expected), desirability(hoped)


def _novelty(distance: np.ndarray) -> np.ndarray:
    """1 - exp(-distance²): 0 for a repeat, and 1 far away."""
    return np.asarray(-np.expm1(-(distance**2)))
