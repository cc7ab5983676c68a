"""The next experiments worth running: promising or uncertain, and unlike each other."""

from collections.abc import Sequence

import numpy as np

from jaxmodels.explain.goals import Goal, desirability
from jaxmodels.explain.region import Region
from jaxmodels.model.steps import Blend, Chain, Median, evaluate

OPTIMISM = 2  # doubts added to a prediction, as in an upper confidence bound
GREED = 6  # so that novelty decides among good points, and does not make up for a poor one


def next_experiments(
    region: Region, goals: Sequence[Goal], candidates: np.ndarray, optimum: np.ndarray, count: int
) -> list[tuple[np.ndarray, str]]:
    """Up to `count` candidates besides the optimum, each with its reason."""
    x, remoteness = region.coded(candidates), region.remoteness(candidates).clip(max=1)
    expected, hoped = [], []
    for goal in goals:
        predicted, low, high = goal.predictor(x)
        doubt = OPTIMISM * np.hypot(disagreement(goal.predictor.chain, x), remoteness * (high - low) / 2)
        at_best = {"maximize": np.inf, "minimize": -np.inf}[goal.aim] if isinstance(goal.aim, str) else goal.aim
        expected.append(goal.met(predicted))
        hoped.append(goal.met(np.clip(at_best, predicted - doubt, predicted + doubt)))
    promise, hope = desirability(expected), desirability(hoped)
    worth = hope**GREED * _novelty(4 * remoteness)  # repeating a measured row teaches little
    chosen, last = list[tuple[np.ndarray, str]](), optimum
    while len(chosen) < count:
        worth = worth * _novelty(region.distances(candidates, last[None])[:, 0] / region.reach)
        if worth[best := worth.argmax()] <= 0:
            break
        last = candidates[best]
        is_promising = hope[best] - promise[best] < 0.1 and promise[best] >= np.quantile(promise, 0.75)
        chosen.append((last, "promising" if is_promising else "uncertain"))
    return chosen


def _novelty(distance: np.ndarray) -> np.ndarray:
    return np.asarray(-np.expm1(-(distance**2)))


def disagreement(chain: Chain, x: np.ndarray) -> np.ndarray:
    """The standard deviation among a blend's members; 0 for one model."""
    for place, step in enumerate(chain):
        if isinstance(step, Blend | Median):
            alone = np.array([evaluate((*chain[:place], *member, *chain[place + 1 :]), x) for member in step.members])
            weights = np.abs(step.weights) if isinstance(step, Blend) else None
            return np.asarray(np.sqrt(np.average((alone - evaluate(chain, x)) ** 2, axis=0, weights=weights)))
    return np.zeros(len(x))
