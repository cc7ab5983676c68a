"""The inputs that a run's model expects to do best, among those its data support."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import scipy  # its parts load on first use

from jaxmodels.errors import InputError, listing
from jaxmodels.explain import typed
from jaxmodels.explain.best_measured import MeasuredRow, best_measured
from jaxmodels.explain.factors import find_factors
from jaxmodels.explain.goals import Aim, Goal, parse_goals
from jaxmodels.explain.problem import FORBIDDEN, Experiment, Problem, Setting
from jaxmodels.explain.region import Region
from jaxmodels.model.derived import molecule_columns
from jaxmodels.runs.run import OpenedRun, Run
from jaxmodels.runs.summary import SweepSummary, TargetScores

CANDIDATES = 3000
POPULATION = 96
GENERATIONS = 80
POLISHING_STEPS = np.geomspace(0.2, 1e-5, 50)  # as shares of each range
WEAK_R2 = 0.3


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
        maximize: A target, or several, to make as large as possible. A mapping gives the value that is enough,
            or the class whose chance is meant.
        minimize: The same, to make as small as possible.
        target: Targets and the values to hit, such as {"density": 1.2}.
        require: Targets and the limits that they must keep to: (low, high), with None for an open end; or a class,
            or a list of those that will do.
        weight: Targets and how much their goals count; 1 unless given.
        fix: Inputs and the values or categories to hold them at.
        bound: Inputs and their limits: (low, high), or a list of categories.
        constraint: A linear limit on inputs, or several, such as "a + 2*b <= 130".
        single: Use the one small model, not the blend.
        suggest: How many further experiments to suggest.
        seed: Decides the search's random points.
    """
    run, summary = open_sweep(run)
    goals = parse_goals(
        [each.name for each in run.model.targets], maximize, minimize, target, require, weight, run.model.classes
    )
    if min(suggest, seed) < 0:
        raise InputError("--suggest and --seed cannot be negative.")
    doubts, measured = _doubts(goals, summary), pd.DataFrame({goal.name: _measured(run, goal) for goal in goals})
    learned = measured.mask(_is_unlearned(run, goals))
    goals = [goal.over(learned[goal.name].to_numpy()) for goal in goals]
    rng, used = np.random.default_rng(seed), learned.notna().any(axis="columns").to_numpy()
    lines = run.predictions["line"].to_numpy()[: len(used)][used]
    domains = [each.domain for each in run.model.targets if each.name in {goal.target for goal in goals}]
    region = Region(find_factors(run.model, run.data.loc[used].set_axis(lines)), domains, rng)
    region.restrict(fix, bound, constraint)

    candidates = region.sample(CANDIDATES, rng)
    if not len(candidates := candidates[~region.breaks_constraints(candidates)]):
        raise InputError("No setting within the data's ranges keeps to the constraints. Loosen one.")
    problem = Problem(run.model, goals, region, single, candidates)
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
        best_measured=best_measured(run, region, goals, measured, learned),
        suggestions=problem.experiments(allowed, point, learned[used], suggest),
        front=problem.front(np.vstack([point, allowed]), rng),
        notes=notes,
    )


def open_sweep(run: OpenedRun | str | Path) -> tuple[Run, SweepSummary]:
    opened = OpenedRun.open(run)
    if not (isinstance(opened, Run) and isinstance(opened.typed_summary, SweepSummary)):
        raise opened.refusal("one of `sweep` or `fit`, as `optimize` needs")
    return opened, opened.typed_summary


def _measured(run: Run, goal: Goal) -> np.ndarray:
    if not goal.of_class:
        return run.data[goal.name].to_numpy()
    return run.model.classes[goal.target].indicator(goal.of_class.labels, np.asarray(run.data[goal.target], object))


def _is_unlearned(run: Run, goals: Sequence[Goal]) -> np.ndarray:
    """(rows, goals): whether the goal's model was made without the row."""
    names = [each.name for each in run.model.targets]
    sets = run.predictions["set"].to_numpy().reshape(len(names), -1).T
    return np.isin(sets[:, [names.index(goal.target) for goal in goals]], ["test", "outlier"])


def _doubts(goals: Sequence[Goal], summary: SweepSummary) -> list[str]:
    scores = {goal.target: summary.scores[goal.target] for goal in goals}
    if not any(each.learned for each in scores.values()):
        names = listing(map(repr, scores))
        raise InputError(
            f"Nothing was learned about {names}, so there is no optimum. Add rows: `suggest` chooses them."
        )
    return [
        f"{name} is weakly modelled, so go by its interval rather than its prediction."
        if isinstance(each, TargetScores)
        else f"Nothing was learned about {name}, so its chances are the same everywhere."
        for name, each in scores.items()
        if not each.learned or (isinstance(each, TargetScores) and each.r2 is not None and each.r2 < WEAK_R2)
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
