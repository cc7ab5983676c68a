"""Bayesian optimisation: which of some points to measure next, as a batch."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import ndtr

from jaxmodels.explain.belief import Outlook
from jaxmodels.explain.goals import Goal, desirability
from jaxmodels.model.fitted import Prediction
from jaxmodels.model.spread import NORMAL_REACH

OPTIMISM = 1.0  # standard deviations of doubt that count in a point's favour
APART = 0.12  # of a range, between two runs of a batch whose settings are free
PROMISING_QUANTILE = 0.9  # of the points, by what is expected of them
TIE_BREAK = 1e-4  # many points may be hoped to hit a value, and then what is expected of them decides
LEAST_CHANCE = 1e-300


class Suggestion(NamedTuple):
    point: int
    reason: Literal["promising", "uncertain"]


@dataclass(frozen=True, eq=False)
class Forecast:
    """One response at the points. A run's model, if there is one, gives the distribution, and the belief only the
    share of it that is doubt rather than noise."""

    outlook: Outlook
    modelled: Prediction | None = None

    @property
    def prediction(self) -> Prediction:
        if self.modelled:
            return self.modelled
        mean, reach = self.outlook.mean, NORMAL_REACH * np.sqrt(self.outlook.variance + self.outlook.noise)
        belief = self.outlook.belief
        centre, low, high = belief.to_values(np.array([mean, mean - reach, mean + reach])).clip(min=belief.floor)
        return Prediction(centre, low, high, (high - low) / (2 * NORMAL_REACH))

    def hoped(self, ideal: float) -> np.ndarray:
        """As near the ideal as the benefit of the doubt brings it."""
        outlook = self.outlook
        if self.modelled:
            doubt = OPTIMISM * self.modelled.spread * np.sqrt(outlook.variance / (outlook.variance + outlook.noise))
            return np.asarray(np.clip(ideal, self.modelled.centre - doubt, self.modelled.centre + doubt))
        doubt = OPTIMISM * np.sqrt(outlook.variance)
        low, high = outlook.belief.to_values(np.array([outlook.mean - doubt, outlook.mean + doubt]))
        return np.asarray(np.clip(ideal, low, high))


class ClassForecast(Forecast):
    """The chance of a class, from a belief about its indicator alone: that of coming out nearer to 1 than to 0."""

    @property
    def prediction(self) -> Prediction:
        return Prediction.of_chance(self._chance(0))

    def hoped(self, ideal: float) -> np.ndarray:
        return np.asarray(np.clip(ideal, self._chance(-OPTIMISM), self._chance(OPTIMISM)))

    def _chance(self, doubts: float) -> np.ndarray:
        outlook = self.outlook
        lead = outlook.mean + doubts * np.sqrt(outlook.variance) - outlook.belief.to_scores(0.5)
        return np.asarray(ndtr(lead / np.sqrt(outlook.variance + outlook.noise)))


def chance_within(goal: Goal, prediction: Prediction) -> np.ndarray:
    """That a measurement keeps to the goal's limits. Each side of the interval is taken as half of a normal curve."""
    if goal.of_class:  # it will be of the class or not
        return prediction.centre if goal.low > 0 else 1 - prediction.centre

    def below(limit: float) -> np.ndarray:
        side = np.where(limit < prediction.centre, prediction.low, prediction.high) - prediction.centre
        with np.errstate(divide="ignore", invalid="ignore"):  # an interval may end at the prediction
            return np.asarray(NORMAL_REACH * (limit - prediction.centre) / np.abs(side))

    start, end = np.nan_to_num(below(goal.low), nan=-np.inf), np.nan_to_num(below(goal.high), nan=np.inf)
    return np.asarray(np.where(start > 0, ndtr(-start) - ndtr(-end), ndtr(end) - ndtr(start)))


def worth(goals: Sequence[Goal], forecasts: Mapping[str, Forecast]) -> np.ndarray:
    """The log of the desirability that may be hoped for, times the chance of keeping to every limit."""
    hoped = {goal.name: forecasts[goal.name].hoped(goal.ideal) for goal in goals}
    chances = [chance_within(goal, forecasts[goal.name].prediction) for goal in goals if goal.is_limited]
    expected = {goal.name: forecasts[goal.name].prediction.centre for goal in goals}
    merit = np.log(desirability(goals, hoped)) + TIE_BREAK * np.log(desirability(goals, expected))
    return np.asarray(merit + np.log(np.maximum(chances, LEAST_CHANCE)).sum(axis=0))


def next_experiments(
    goals: Sequence[Goal],
    forecasts: Mapping[str, Forecast],
    is_open: np.ndarray,
    planned: Sequence[int],
    count: int,
    distances_from: Callable[[int], np.ndarray] | None = None,
) -> list[Suggestion]:
    """Up to `count` of the open points, each chosen as if the `planned` ones and those before it had been measured."""
    expected = desirability(goals, {name: each.prediction.centre for name, each in forecasts.items()})
    nearest, is_open = np.full(len(is_open), np.inf), is_open.copy()

    def plan(point: int) -> None:
        is_open[point] = False
        np.minimum(nearest, distances_from(point) if distances_from else np.inf, out=nearest)
        for forecast in forecasts.values():
            forecast.outlook.suppose_measured(point)

    for point in planned:
        plan(point)
    chosen: list[Suggestion] = []
    while len(chosen) < count and is_open.any():
        allowed = np.flatnonzero(is_open & (nearest >= min(APART, nearest[is_open].max())))
        point = int(allowed[worth(goals, forecasts)[allowed].argmax()])
        is_good = expected[point] >= np.quantile(expected, PROMISING_QUANTILE)
        chosen.append(Suggestion(point, "promising" if is_good else "uncertain"))
        plan(point)
    return chosen
