"""Goals, the models that predict them and the region to search: what any point is worth, and what to say of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from jaxmodels.explain import trade_off
from jaxmodels.explain.belief import Belief, Outlook
from jaxmodels.explain.experiments import Forecast, chance_within, next_experiments
from jaxmodels.explain.factors import Inputs
from jaxmodels.explain.goals import Goal, desirability, shortfall
from jaxmodels.explain.region import Region
from jaxmodels.model.fitted import Model, Prediction
from jaxmodels.model.steps import evaluate

ALMOST = 0.99  # of a goal that counts as met
ALREADY_RUN = 1e-6  # in reaches: a point this near to a row is that row
FORBIDDEN = 1e6  # the cost of leaving the data, above that of missing any requirement
# An input matters if moving it this far in from its edge costs this much desirability, and this many spreads of a goal.
INWARDS, LEAST_LOSS, LEAST_SHIFT = 0.25, 0.01, 0.1


@dataclass(frozen=True)
class Setting:
    inputs: Inputs
    predicted: dict[str, float]  # numbers, and the probabilities of classes
    interval: dict[str, tuple[float, float]]  # 90%, of the numbers
    spread: dict[str, float]
    extrapolating: bool
    chances: dict[str, float]  # that a measurement meets each requirement


@dataclass(frozen=True)
class Experiment(Setting):
    reason: str  # "promising" or "uncertain"


class Problem:
    def __init__(self, model: Model, goals: Sequence[Goal], region: Region, single: bool, points: np.ndarray) -> None:
        self.model, self.goals, self.region, self.single = model, goals, region, single
        self.predictors = {goal.name: goal.response(model).predictor(single) for goal in goals}
        remoteness = region.remoteness(points)
        self.supported = bool(((remoteness <= 1) & ~region.excludes(points)).any())
        # Limits that force it out of the data leave the other inputs close by.
        self.furthest = 1 if self.supported else np.hypot(remoteness.min(), 1)

    def centres(self, points: np.ndarray) -> dict[str, np.ndarray]:
        x = self.region.coded(points)
        return {name: evaluate(predictor.chain, x) for name, predictor in self.predictors.items()}

    def cost(self, points: np.ndarray) -> np.ndarray:
        """Negative where a point is allowed. Elsewhere it slopes back towards the requirements, or the data."""
        return self._cost(points, self.centres(points))

    def _cost(self, points: np.ndarray, centres: dict[str, np.ndarray]) -> np.ndarray:
        region = self.region
        remote, short = region.remoteness(points), shortfall(self.goals, centres)
        is_out = (
            (remote > self.furthest) | (self.supported & region.excludes(points)) | region.breaks_constraints(points)
        )
        return np.where(is_out, FORBIDDEN + remote, np.where(short > 0, short, -self._merit(points, centres)))

    def _merit(self, points: np.ndarray, centres: dict[str, np.ndarray]) -> np.ndarray:
        """With nothing but requirements, the chance of meeting them all."""
        if any(goal.aim is not None for goal in self.goals):
            return desirability(self.goals, centres)
        x = self.region.coded(points)
        return np.asarray(np.prod([chance_within(goal, self.predictors[goal.name](x)) for goal in self.goals], axis=0))

    def setting(self, point: np.ndarray) -> Setting:
        x, targets = self.region.coded(point[None]), self.model.responses
        numbers = {target.name for target in self.model.targets}
        found: dict[str, Prediction] = {target.name: target.predictor(self.single)(x) for target in targets}
        found |= {name: predictor(x) for name, predictor in self.predictors.items() if name not in found}
        return Setting(
            inputs=self.region.named(point),
            predicted={name: each.centre.item() for name, each in found.items()},
            interval={name: (each.low.item(), each.high.item()) for name, each in found.items() if name in numbers},
            spread={name: each.spread.item() for name, each in found.items()},
            extrapolating=not self.supported or any(target.domain.excludes(x)[0] for target in targets),
            chances={goal.name: chance_within(goal, found[goal.name]).item() for goal in self.goals if goal.is_limited},
        )

    def edges(self, point: np.ndarray) -> dict[str, str]:
        """Of the inputs that matter."""
        region, spread, found = self.region, self.setting(point).spread, {}
        for name, edge in region.edges(point).items():
            place, pair = [factor.name for factor in region.factors].index(name), np.array([point, point])
            pair[1, place] += INWARDS * (region.low[place] + region.high[place] - 2 * point[place])
            centres = self.centres(pair)
            is_felt = any(np.ptp(values) > LEAST_SHIFT * spread[target] for target, values in centres.items())
            if is_felt and -np.diff(self._merit(pair, centres)).item() > LEAST_LOSS:
                found[name] = edge
        return found

    def experiments(
        self, points: np.ndarray, optimum: np.ndarray, learned: pd.DataFrame, count: int
    ) -> list[Experiment]:
        if not count:
            return []
        region, points = self.region, np.vstack([optimum, points])
        x, features, forecasts = region.coded(points), region.features(points), {}
        for goal in self.goals:
            known = learned[goal.name].notna().to_numpy()
            belief = Belief(
                region.features(region.rows[known]),
                learned[goal.name].to_numpy()[known],
                goal.ideal,
                bool(goal.of_class),
            )
            forecasts[goal.name] = Forecast(Outlook(belief, features), self.predictors[goal.name](x))
        is_open = (region.remoteness(points) > ALREADY_RUN) & (points != optimum).any(axis=1)
        chosen = next_experiments(
            self.goals, forecasts, is_open, [0], count, lambda at: region.distances(points, points[[at]])[:, 0]
        )
        return [Experiment(**vars(self.setting(points[at])), reason=reason) for at, reason in chosen]

    def front(self, points: np.ndarray, rng: np.random.Generator) -> list[Setting]:
        if len(aimed := [goal for goal in self.goals if goal.aim is not None]) != 2:
            return []

        def met(points: np.ndarray) -> np.ndarray:
            centres = self.centres(points)
            is_allowed = self._cost(points, centres) < 0
            return np.where(is_allowed, [goal.met(centres[goal.name]) for goal in aimed], -np.inf).T

        return [self.setting(point) for point in trade_off.front(met, self.region, points, rng)]

    def misses(self, points: np.ndarray, best: Setting) -> Iterator[str]:
        """What the optimum falls short of, and whether other goals are the cause. `points` are allowed ones."""
        centres = self.centres(points)
        for goal in self.goals:
            value, elsewhere = np.array(best.predicted[goal.name]), centres[goal.name]
            aim = goal.aim if isinstance(goal.aim, float) else goal.enough
            if goal.shortfall(value):
                is_possible, wanted = not goal.shortfall(elsewhere).all(), "keep to its limits"
            elif aim is not None and goal.met(value) < ALMOST:
                is_possible, wanted = goal.met(elsewhere).max(initial=0) > ALMOST, f"reach {aim:g}"
            else:
                continue
            if is_possible and len(self.goals) > 1:
                yield f"{goal.name} could {wanted}, but only at other goals' cost. The compromise gives {value:.4g}."
            else:
                yield f"{goal.name} does not {wanted}: the best allowed point gives {value:.4g}."
