"""The inputs that a run's model expects to do best, among those its data support."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import scipy  # its parts load on first use

from jaxmodels.errors import InputError, listing
from jaxmodels.explain import trade_off, typed
from jaxmodels.explain.belief import Belief, Outlook
from jaxmodels.explain.best_measured import MeasuredRow, best_measured
from jaxmodels.explain.experiments import Forecast, chance_within, next_experiments
from jaxmodels.explain.factors import Inputs, find_factors
from jaxmodels.explain.goals import Aim, Goal, desirability, parse_goals, shortfall
from jaxmodels.explain.region import Region
from jaxmodels.model.derived import molecule_columns
from jaxmodels.model.fitted import Model, Prediction
from jaxmodels.model.steps import evaluate
from jaxmodels.runs.run import OpenedRun, Run
from jaxmodels.runs.summary import SweepSummary

CANDIDATES = 3000
POPULATION = 96
GENERATIONS = 80
POLISHING_STEPS = np.geomspace(0.2, 1e-5, 50)  # as shares of each range
ALMOST = 0.99  # of a goal that counts as met
WEAK_R2 = 0.3
FORBIDDEN = 1e6  # the cost of leaving the data, above that of missing any requirement
# An input matters if moving it this far in from its edge costs this much desirability, and this many spreads of a goal.
INWARDS, LEAST_LOSS, LEAST_SHIFT = 0.25, 0.01, 0.1


@dataclass(frozen=True)
class Setting:
    inputs: Inputs
    predicted: dict[str, float]
    interval: dict[str, tuple[float, float]]  # 90%
    spread: dict[str, float]
    extrapolating: bool
    chances: dict[str, float]  # that a measurement meets each requirement


@dataclass(frozen=True)
class Experiment(Setting):
    reason: str  # "promising" or "uncertain"


@dataclass(frozen=True)
class Optimum(Setting):
    goals: dict[str, Aim]
    desirability: float
    on_edge: bool
    edges: dict[str, str]
    best_measured: MeasuredRow | None  # None if no row has every goal's target
    suggestions: list[Experiment]
    front: list[Setting]  # of two goals that conflict, from the first one's best to the second's
    notes: list[str]


class _Problem:
    """The goals, the models that predict them, and where they may be looked for."""

    def __init__(self, model: Model, goals: Sequence[Goal], region: Region, single: bool, points: np.ndarray) -> None:
        self.model, self.goals, self.region, self.single = model, goals, region, single
        self.predictors = {goal.name: model.target(goal.name).predictor(single) for goal in goals}
        remoteness = region.remoteness(points)
        self.supported = bool(((remoteness <= 1) & ~region.excludes(points)).any())
        # Limits that force it out of the data leave the other inputs close by.
        self.furthest = 1 if self.supported else np.hypot(remoteness.min(), 1)

    def centres(self, points: np.ndarray) -> dict[str, np.ndarray]:
        x = self.region.coded(points)
        return {name: evaluate(predictor.chain, x) for name, predictor in self.predictors.items()}

    def cost(self, points: np.ndarray) -> np.ndarray:
        """Negative where a point is allowed. Elsewhere it slopes back towards the requirements, or the data."""
        region, centres = self.region, self.centres(points)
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
        x, targets = self.region.coded(point[None]), self.model.targets
        found: dict[str, Prediction] = {target.name: target.predictor(self.single)(x) for target in targets}
        return Setting(
            inputs=self.region.named(point),
            predicted={name: each.centre.item() for name, each in found.items()},
            interval={name: (each.low.item(), each.high.item()) for name, each in found.items()},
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
        region, points = self.region, np.vstack([optimum, points])
        forecasts = {}
        for goal in self.goals if count else ():
            known = learned[goal.name].notna().to_numpy()
            belief = Belief(region.features(region.rows[known]), learned[goal.name].to_numpy()[known], goal.ideal)
            modelled = self.predictors[goal.name](region.coded(points))
            forecasts[goal.name] = Forecast(Outlook(belief, region.features(points)), modelled)
        if not forecasts:
            return []
        is_open = (region.remoteness(points) > 1e-6) & (points != optimum).any(axis=1)
        chosen = next_experiments(
            self.goals, forecasts, is_open, [0], count, lambda at: region.distances(points, points[[at]])[:, 0]
        )
        return [Experiment(**vars(self.setting(points[at])), reason=reason) for at, reason in chosen]

    def front(self, points: np.ndarray, rng: np.random.Generator) -> list[Setting]:
        if len(aimed := [goal for goal in self.goals if goal.aim is not None]) != 2:
            return []

        def met(points: np.ndarray) -> np.ndarray:
            centres = self.centres(points)
            return np.where(self.cost(points) < 0, [goal.met(centres[goal.name]) for goal in aimed], -np.inf).T

        return [self.setting(point) for point in trade_off.front(met, self.region, points, rng)]

    def misses(self, points: np.ndarray, best: Setting) -> Iterator[str]:
        """What the optimum falls short of, and whether other goals are the cause. `points` are allowed ones."""
        centres = self.centres(points)
        for goal in self.goals:
            value, elsewhere = np.array(best.predicted[goal.name]), centres[goal.name]
            if goal.shortfall(value):
                is_possible, wanted = not goal.shortfall(elsewhere).all(), "keep to its limits"
            elif (aim := goal.aim if isinstance(goal.aim, float) else goal.enough) is not None and goal.met(
                value
            ) < ALMOST:
                is_possible, wanted = goal.met(elsewhere).max(initial=0) > ALMOST, f"reach {aim:g}"
            else:
                continue
            if is_possible and len(self.goals) > 1:
                yield f"{goal.name} could {wanted}, but only at other goals' cost. The compromise gives {value:.4g}."
            else:
                yield f"{goal.name} does not {wanted}: the best allowed point gives {value:.4g}."


def optimize(
    run: OpenedRun | str | Path,
    *,
    maximize: typed.Assignments = (),
    minimize: typed.Assignments = (),
    target: typed.Assignments = (),
    require: typed.Assignments = (),
    weight: typed.Assignments = (),
    fix: typed.Assignments = (),
    bound: typed.Assignments = (),
    constraint: str | Sequence[str] = (),
    single: bool = False,
    suggest: int = 3,
    seed: int = 0,
) -> Optimum:
    """Find the best inputs among those that the data support, as the `optimize` command does.

    Args:
        run: An opened run, or its folder.
        maximize: A target, or several, to make as large as possible. A mapping gives the value that is enough.
        minimize: The same, to make as small as possible.
        target: Targets and the values to hit, such as {"density": 1.2}.
        require: Targets and the limits that they must keep to: (low, high), with None for an open end.
        weight: Targets and how much their goals count; 1 unless given.
        fix: Inputs and the values or categories to hold them at.
        bound: Inputs and their limits: (low, high), or a list of categories.
        constraint: A linear limit on inputs, or several, such as "a + 2*b <= 130".
        single: Use the one small model, not the blend.
        suggest: How many further experiments to suggest.
        seed: Decides the search's random points.
    """
    run, summary = open_sweep(run)
    goals = parse_goals([each.name for each in run.model.targets], maximize, minimize, target, require, weight)
    if min(suggest, seed) < 0:
        raise InputError("--suggest and --seed cannot be negative.")
    doubts, learned = _doubts(goals, summary), _learned_from(run)[[goal.name for goal in goals]]
    goals = [goal.over(learned[goal.name].to_numpy()) for goal in goals]
    rng, used = np.random.default_rng(seed), learned.notna().any(axis="columns").to_numpy()
    lines = run.predictions["line"].to_numpy()[: len(used)][used]
    domains = [each.domain for each in run.model.targets if each.name in learned]
    region = Region(find_factors(run.model, run.data.loc[used].set_axis(lines)), domains, rng)
    region.restrict(fix, bound, constraint)

    candidates = region.sample(CANDIDATES, rng)
    if not len(candidates := candidates[~region.breaks_constraints(candidates)]):
        raise InputError("No setting within the data's ranges keeps to the constraints. Loosen one.")
    problem = _Problem(run.model, goals, region, single, candidates)
    costs = problem.cost(candidates)
    point = _search(problem.cost, region, candidates[costs.argsort(kind="stable")], rng)
    best, edges, allowed = problem.setting(point), problem.edges(point), candidates[costs < FORBIDDEN]
    at_hole = problem.supported and region.is_at_rim(point)
    notes = [*region.notes, *problem.misses(allowed, best), *doubts]
    if molecule_columns(run.model.derived):
        notes.append("Molecules are chosen among the training ones, and named by their line in the data file.")
    if at_hole:
        notes.append("The search stopped where the data thin out. Measure near this point to see further.")
    if best.extrapolating:
        notes.append("This point is outside the training data, so its prediction and interval do not hold.")
    return Optimum(
        **vars(best),
        goals={goal.name: goal.aim for goal in goals if goal.aim is not None},
        desirability=float(np.clip(-problem.cost(point[None])[0], 0, 1)),
        on_edge=bool(edges or at_hole),
        edges=edges,
        best_measured=best_measured(run, region, goals, learned),
        suggestions=problem.experiments(allowed, point, learned[used], suggest),
        front=problem.front(np.vstack([point, allowed]), rng),
        notes=notes,
    )


def open_sweep(run: OpenedRun | str | Path) -> tuple[Run, SweepSummary]:
    opened = OpenedRun.open(run)
    if not (isinstance(opened, Run) and isinstance(opened.typed_summary, SweepSummary)):
        raise opened.refusal("one of `sweep` or `fit`, as `optimize` needs")
    return opened, opened.typed_summary


def _learned_from(run: Run) -> pd.DataFrame:
    """Each target, with a gap where its model was not made from the row."""
    names = [each.name for each in run.model.targets]
    sets = run.predictions["set"].to_numpy().reshape(len(names), -1).T
    return run.data[names].mask(np.isin(sets, ["test", "outlier"]))


def _doubts(goals: Sequence[Goal], summary: SweepSummary) -> list[str]:
    scores = {goal.name: summary.scores[goal.name] for goal in goals}
    if not any(each.learned for each in scores.values()):
        names = listing(map(repr, scores))
        raise InputError(
            f"Nothing was learned about {names}, so there is no optimum. Add rows: `suggest` chooses them."
        )
    return [
        f"{name} is weakly modelled, so go by its interval rather than its prediction."
        for name, each in scores.items()
        if not each.learned or (each.r2 is not None and each.r2 < WEAK_R2)
    ]


def _search(
    cost: Callable[[np.ndarray], np.ndarray], region: Region, ranked: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Differential evolution, then a shrinking random search. Neither needs slopes, which trees lack."""
    starts = np.geomspace(1, len(ranked), POPULATION).astype(int) - 1  # mostly good points, and some of every kind
    evolved = scipy.optimize.differential_evolution(
        lambda columns: cost(region.settle(columns.T)),
        np.column_stack(region.padded).tolist(),
        strategy="rand1bin",
        init=ranked[starts],
        maxiter=GENERATIONS,
        tol=1e-6,
        rng=rng,
        polish=False,
        vectorized=True,
        updating="deferred",
    )
    best: np.ndarray = region.settle(evolved.x[None])[0]
    for size in POLISHING_STEPS:
        shape = (POPULATION, len(best))
        moves = rng.normal(size=shape) * (rng.random(shape) < rng.random((POPULATION, 1)))
        tried = np.vstack([best, region.settle(best + size * moves * (region.high - region.low))])
        best = tried[cost(tried).argmin()]
    return best
