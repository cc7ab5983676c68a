"""The inputs that a run's model expects to do best, among those its data support."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from scipy.optimize import differential_evolution

from jaxmodels.errors import InputError
from jaxmodels.explain import typed
from jaxmodels.explain.experiments import next_experiments
from jaxmodels.explain.factors import find_factors
from jaxmodels.explain.goals import Goal, desirability
from jaxmodels.explain.region import Region
from jaxmodels.model.derived import molecule_columns
from jaxmodels.model.fitted import Model
from jaxmodels.model.steps import evaluate
from jaxmodels.runs.run import OpenedRun, Run
from jaxmodels.runs.summary import SweepSummary

CANDIDATES = 3000
POPULATION = 96
GENERATIONS = 80
POLISHING_STEPS = np.geomspace(0.2, 1e-5, 50)  # as shares of each range
ALMOST = 0.99  # of a goal that counts as met

Inputs = dict[str, str | float | None]


@dataclass(frozen=True)
class Setting:
    inputs: Inputs
    predicted: dict[str, float]
    interval: dict[str, tuple[float, float]]  # 90%
    spread: dict[str, float]
    extrapolating: bool


@dataclass(frozen=True)
class Experiment(Setting):
    reason: str  # "promising" or "uncertain"


@dataclass(frozen=True)
class MeasuredRow:
    line: int
    inputs: Inputs
    measured: dict[str, float]
    within_limits: bool  # of the fixes and bounds
    set_aside: bool  # as an outlier or a test row, so that the model has not learned from it


@dataclass(frozen=True)
class Optimum(Setting):
    goals: dict[str, str | float]
    desirability: float
    on_edge: bool
    edges: dict[str, str]
    best_measured: MeasuredRow | None  # None if no row has every goal's target
    suggestions: list[Experiment]
    notes: list[str]


def optimize(
    run: OpenedRun | str | Path,
    *,
    maximize: str | Sequence[str] = (),
    minimize: str | Sequence[str] = (),
    target: typed.Assignments = (),
    fix: typed.Assignments = (),
    bound: typed.Assignments = (),
    single: bool = False,
    suggest: int = 3,
    seed: int = 0,
) -> Optimum:
    """Find the best inputs among those that the data support, as the `optimize` command does.

    Args:
        run: An opened run, or its folder.
        maximize: A target, or several, to make as large as possible.
        minimize: A target, or several, to make as small as possible.
        target: Targets and the values to hit, such as {"density": 1.2}.
        fix: Inputs and the values or categories to hold them at.
        bound: Inputs and their limits: (low, high), or a list of categories.
        single: Use the one small model, not the blend.
        suggest: How many further experiments to suggest.
        seed: Decides the search's random points.
    """
    run, summary = _open_sweep(run)
    goals = _goals(run, summary, maximize, minimize, target, single)
    if min(suggest, seed) < 0:
        raise InputError("--suggest and --seed cannot be negative.")
    rng, aims = np.random.default_rng(seed), {goal.name: goal.aim for goal in goals}
    used = np.asarray(~np.isnan([goal.measured for goal in goals]).all(axis=0))
    lines = run.predictions["line"].to_numpy()[: len(used)][used]
    domains = [each.domain for each in run.model.targets if each.name in aims]
    region = Region(find_factors(run.model, run.data.loc[used].set_axis(lines)), domains, rng)
    region.restrict(fix, bound)

    candidates = region.sample(CANDIDATES, rng)
    remoteness = region.remoteness(candidates)
    supported = bool(((remoteness <= 1) & ~region.excludes(candidates)).any())
    furthest = 1 if supported else np.hypot(remoteness.min(), 1)  # limits that force it out leave the rest close by

    def cost(points: np.ndarray) -> np.ndarray:
        """Negative where a point is allowed. Elsewhere it slopes back towards the data."""
        x, remote = region.coded(points), region.remoteness(points)
        merit = desirability([goal.met(evaluate(goal.predictor.chain, x)) for goal in goals])
        return np.where((remote > furthest) | (supported & region.excludes(points)), remote, -merit)

    def setting(point: np.ndarray) -> Setting:
        return _setting(run.model, region, point, single, supported)

    costs = cost(candidates)
    point = _search(cost, region, candidates[costs.argsort(kind="stable")], rng)
    best, edges = setting(point), region.edges(point)
    at_hole = supported and region.is_at_rim(point)
    experiments = next_experiments(region, goals, candidates[costs < 0], point, suggest)
    notes = region.notes + _missed(goals, best.predicted)
    if molecule_columns(run.model.derived):
        notes.append("Molecules are chosen among the training ones, and named by their line in the data file.")
    if at_hole:
        notes.append("The search stopped where the data thin out. Measure near this point to see further.")
    if best.extrapolating:
        notes.append("This point is outside the training data, so its prediction and interval do not hold.")
    return Optimum(
        **vars(best),
        goals=dict(aims),
        desirability=min(1.0, float(-cost(point[None])[0])),
        on_edge=bool(edges or at_hole),
        edges=edges,
        best_measured=_best_measured(run, region, goals),
        suggestions=[Experiment(**vars(setting(each)), reason=reason) for each, reason in experiments],
        notes=notes,
    )


def _open_sweep(run: OpenedRun | str | Path) -> tuple[Run, SweepSummary]:
    opened = OpenedRun.open(run)
    if not (isinstance(opened, Run) and isinstance(opened.typed_summary, SweepSummary)):
        raise opened.refusal("one of `sweep` or `fit`, as `optimize` needs")
    return opened, opened.typed_summary


def _setting(model: Model, region: Region, point: np.ndarray, single: bool, supported: bool) -> Setting:
    x = region.coded(point[None])
    predicted, interval, spread = {}, {}, {}
    for target in model.targets:
        centre, low, high, size = np.ravel(target.predictor(single)(x)).tolist()
        predicted[target.name], interval[target.name], spread[target.name] = centre, (low, high), size
    extrapolating = not supported or any(target.domain.excludes(x)[0] for target in model.targets)
    return Setting(region.named(point), predicted, interval, spread, extrapolating)


def _goals(
    run: Run,
    summary: SweepSummary,
    maximize: str | Sequence[str],
    minimize: str | Sequence[str],
    target: typed.Assignments,
    single: bool,
) -> list[Goal]:
    targets = {each.name: each for each in run.model.targets}
    names, predictions = list(targets), run.predictions
    aims: list[tuple[str, Literal["maximize", "minimize"] | float]] = [
        *((name, "maximize") for name in typed.resolve_all(maximize, names, "target")),
        *((name, "minimize") for name in typed.resolve_all(minimize, names, "target")),
        *((name, typed.number(value, name)) for name, value in typed.assigned(target, names, "target")),
    ]
    if not aims:
        raise InputError(
            f"Say what is wanted with --maximize, --minimize or --target, such as --maximize {names[0]!r}."
        )
    goals: dict[str, Goal] = {}
    for name, aim in aims:
        if name in goals:
            raise InputError(f"{name!r} has two goals. Keep one.")
        if not summary.scores[name].learned:
            raise InputError(f"Nothing was learned about {name!r}, so it has no optimum. Add rows or other inputs.")
        sets = predictions["set"].to_numpy().reshape(len(names), -1)[names.index(name)]
        measured = run.data[name].mask(np.isin(sets, ["test", "outlier"])).to_numpy(float)
        goals[name] = Goal(name, aim, targets[name].predictor(single), measured)
    return list(goals.values())


def _search(
    cost: Callable[[np.ndarray], np.ndarray], region: Region, ranked: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Differential evolution, then a shrinking random search. Neither needs slopes, which trees lack."""
    starts = np.geomspace(1, len(ranked), POPULATION).astype(int) - 1  # mostly good points, and some of every kind
    evolved = differential_evolution(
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


def _missed(goals: Sequence[Goal], predicted: dict[str, float]) -> list[str]:
    return [
        f"{goal.name} does not reach {goal.aim:g}: the best allowed point gives {predicted[goal.name]:.4g}."
        for goal in goals
        if not isinstance(goal.aim, str) and goal.met(np.array(predicted[goal.name])) < ALMOST
    ]


def _best_measured(run: Run, region: Region, goals: Sequence[Goal]) -> MeasuredRow | None:
    """The best of all the run's rows, among those within the limits if there are any."""
    measured = {goal.name: run.data[goal.name].to_numpy(float) for goal in goals}
    merit = desirability([goal.met(measured[goal.name]) for goal in goals])
    if not len(complete := np.flatnonzero(~np.isnan(merit))):
        return None
    factors = find_factors(run.model, run.data)
    within = np.logical_and.reduce([region.allows(place, factor) for place, factor in enumerate(factors)])
    row = max(complete, key=lambda row: (within[row], merit[row]))
    return MeasuredRow(
        line=int(run.predictions["line"].iloc[row]),
        inputs={factor.name: factor.shown(factor.values[row]) for factor in factors},
        measured={name: float(values[row]) for name, values in measured.items()},
        within_limits=bool(within[row]),
        set_aside=any(np.isnan(goal.measured[row]) for goal in goals),
    )
