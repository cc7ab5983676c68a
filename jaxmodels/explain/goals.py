"""What is wanted of each response, and how well values meet it (Derringer and Suich, 1980)."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import starmap

import numpy as np

from jaxmodels.errors import InputError
from jaxmodels.explain import typed
from jaxmodels.explain.class_goals import Aim as Aim
from jaxmodels.explain.class_goals import Chances, Outcome
from jaxmodels.model.classes import Classes
from jaxmodels.model.fitted import ClassTarget, Model, Target
from jaxmodels.model.lookup import matches

ROUNDING = 0.02  # of the corner where a desirability would reach 0


@dataclass(frozen=True)
class Goal:
    name: str
    aim: Aim | None = None  # None for a response that only has limits
    enough: float | None = None  # beyond which more, or less, is no better
    low: float = -math.inf
    high: float = math.inf
    weight: float = 1
    measured: tuple[float, float] = (0, 1)  # the lowest and highest value
    of_class: Outcome | None = None  # if the response is its probability

    @property
    def target(self) -> str:
        return self.of_class.target if self.of_class else self.name

    @property
    def ideal(self) -> float:
        if isinstance(self.aim, str):
            return math.inf if self.aim == "maximize" else -math.inf
        return math.nan if self.aim is None else self.aim

    @property
    def is_limited(self) -> bool:
        return math.isfinite(self.low) or math.isfinite(self.high)

    @property
    def span(self) -> float:
        return self.measured[1] - self.measured[0] or 1.0

    def met(self, y: np.ndarray) -> np.ndarray:
        """0 at its limit or else the worst measured value, 1 at the aim or else the best, and linear beyond both."""
        least, most = self.measured
        if isinstance(self.aim, str):
            sign, worst, best, limit = (1, least, most, self.low) if self.ideal > 0 else (-1, most, least, self.high)
            worst = limit if math.isfinite(limit) else worst
            reach = sign * ((best if self.enough is None else self.enough) - worst)
            gained = sign * (y - worst)
            if self.enough is None:
                return np.asarray(gained / (reach if reach > 0 else self.span))
            return np.asarray(np.minimum(1, 1 + (gained - reach) / (reach if reach > 0 else self.span)))
        worst_miss = max(most - self.ideal, self.ideal - least) or self.span
        below, above = (
            room if 0 < room < math.inf else worst_miss for room in (self.ideal - self.low, self.high - self.ideal)
        )
        return np.asarray(1 - np.maximum((self.ideal - y) / below, (y - self.ideal) / above))

    def shortfall(self, y: np.ndarray) -> np.ndarray:
        """How far outside its limits, as a share of the measured range."""
        return np.asarray(np.abs(y - np.clip(y, self.low, self.high)) / self.span)

    def response(self, model: Model) -> Target:
        if not self.of_class:
            return model.target(self.name)
        (target,) = (each for each in model.targets if isinstance(each, ClassTarget) and each.name == self.target)
        return target.response(self.of_class.labels)

    def over(self, measured: np.ndarray) -> "Goal":
        if self.of_class:
            return self
        return replace(self, measured=(float(np.nanmin(measured)), float(np.nanmax(measured))))


def desirability(goals: Sequence[Goal], values: Mapping[str, np.ndarray]) -> np.ndarray:
    """The weighted geometric mean of a smooth max(met, 0). It is never flat, so it ranks points beyond the data."""
    if not (aimed := [goal for goal in goals if goal.aim is not None]):
        return np.ones(len(values[goals[0].name]))
    met = np.array([goal.met(values[goal.name]) for goal in aimed])
    logs = np.arcsinh(met / ROUNDING)  # well above the corner, log(2 · met / ROUNDING)
    return np.asarray(ROUNDING / 2 * np.exp(np.average(logs, axis=0, weights=[goal.weight for goal in aimed])))


def shortfall(goals: Sequence[Goal], values: Mapping[str, np.ndarray]) -> np.ndarray:
    return np.asarray(np.sum([goal.shortfall(values[goal.name]) for goal in goals], axis=0))


def parse_goals(
    names: Sequence[str],
    maximize: typed.Assignments,
    minimize: typed.Assignments,
    target: typed.Assignments,
    require: typed.Assignments,
    weight: typed.Assignments,
    classes: Mapping[str, Classes] = {},
) -> list[Goal]:
    """Of the targets that `names` lists, some of which have `classes`. Their measured ranges are still to be set."""
    chances = Chances(names, classes)
    aimed = [
        *(Goal(*chances.directed(name, "maximize", value)) for name, value in _directed(maximize, chances.names)),
        *(Goal(*chances.directed(name, "minimize", value)) for name, value in _directed(minimize, chances.names)),
        *(Goal(*chances.hitting(name, value)) for name, value in typed.assigned(target, chances.names, "target")),
    ]
    goals: dict[str, Goal] = {}
    for goal in aimed:
        if goals.setdefault(goal.name, goal) is not goal:
            raise InputError(f"{goal.name!r} has two goals. Keep one.")
    for typed_name, value in typed.assigned(weight, chances.names, "target"):
        of_target = (each for each in goals if each in chances.outcomes and chances.outcomes[each].target == typed_name)
        name = next(of_target, chances.meant(typed_name))
        if name not in goals or (number := typed.number(value, name)) <= 0:
            raise InputError(f"A --weight must be above 0, and for a response with a goal. Check that of {name!r}.")
        goals[name] = replace(goals[name], weight=number)
    for name, (low, high) in starmap(chances.required, typed.assigned(require, chances.names, "target")):
        goal = goals.get(name, Goal(name))
        goals[name] = goal = replace(goal, low=max(low, goal.low), high=min(high, goal.high))
        if goal.low >= goal.high or (isinstance(goal.aim, float) and not goal.low <= goal.aim <= goal.high):
            raise InputError(f"The limits on {name!r} must leave a range, with any --target in it.")
    if not goals:
        raise InputError(
            f"Say what is wanted with --maximize, --minimize or --target, such as --maximize {names[-1]!r}."
        )
    return [replace(goal, of_class=chances.outcomes.get(goal.name)) for goal in goals.values()]


def _directed(given: typed.Assignments, names: Sequence[str]) -> list[tuple[str, object]]:
    """Each name, with any value that follows it."""
    if isinstance(given, Mapping):
        return typed.assigned(given, names, "target")
    found: list[tuple[str, object]] = []
    for text in [given] if isinstance(given, str) else map(str, given):
        if "=" in text and not matches(text, names):
            found += typed.assigned([text], names, "target")
        else:
            found += [(name, None) for name in typed.resolve_all(text, names, "target")]
    return found
