"""`suggest`: the next runs worth making, from a table or from a run's model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from jaxmodels.errors import InputError, listing
from jaxmodels.experiments import evidence
from jaxmodels.experiments.evidence import Columns, Encoder
from jaxmodels.experiments.space import Dial, Space, parse_dials
from jaxmodels.experiments.spec import SuggestSpec
from jaxmodels.explain import typed
from jaxmodels.explain.belief import Belief, Outlook
from jaxmodels.explain.experiments import ClassForecast, Forecast, chance_within, next_experiments, worth
from jaxmodels.explain.goals import Goal, parse_goals
from jaxmodels.explain.optimum import open_sweep
from jaxmodels.keywords import keywords_from
from jaxmodels.model.classes import Classes, chance_name
from jaxmodels.model.derived import molecule_columns
from jaxmodels.model.fitted import Prediction
from jaxmodels.model.inputs import Category
from jaxmodels.runs.run import Run
from jaxmodels.settings import TableFile, settle
from jaxmodels.tables.classes import possible_classes
from jaxmodels.tables.dataset import resolve_columns
from jaxmodels.tables.loading import TableSource, load_table
from jaxmodels.tables.reading import from_frame
from jaxmodels.tables.table import Table

FEWEST_ROWS = 2
MOST_CANDIDATES = 100_000
MOST_PLANNED = 200
SHOWN_DIGITS = 7
POOL = 2_000
REFINED_POINTS, NEAR_POINTS = 20, 25
REFINING_REACHES = (0.2, 0.1, 0.03)
SURE_ROWS_PER_FACTOR = 4


@dataclass(frozen=True)
class Suggestions:
    sheet: pd.DataFrame  # the settings, best first; then each response's prediction and 90% interval
    notes: list[str]


class _Adviser:
    def __init__(self, table: Table, run: Run | None, goals: Sequence[Goal], space: Space, encode: Encoder) -> None:
        self.run, self.space, self.encode = run, space, encode
        self.points = space.read(table)
        self.goals, self.beliefs = [], {}
        is_planned = np.ones(len(self.points), bool)
        for goal in goals:
            y = table.numbers(goal.name)
            if (known := ~np.isnan(y)).sum() < FEWEST_ROWS:
                raise InputError(f"{table.source} needs {FEWEST_ROWS} rows with {goal.name!r}. Start with `design`.")
            self.goals.append(goal.over(y))
            self.beliefs[goal.name] = Belief(encode(self.points[known]), y[known], goal.ideal, bool(goal.of_class))
            is_planned &= ~known
        self.planned = self.points[is_planned & ~np.isnan(self.points).any(axis=1)][-MOST_PLANNED:]

    def forecasts(self, points: np.ndarray) -> dict[str, Forecast]:
        features = self.encode(points)
        outlooks = {goal: Outlook(self.beliefs[goal.name], features) for goal in self.goals}
        if not self.run:
            return {goal.name: (ClassForecast if goal.of_class else Forecast)(each) for goal, each in outlooks.items()}
        found = self.run.predict(self.space.frame(points))
        return {goal.name: Forecast(each, _prediction(goal, found)) for goal, each in outlooks.items()}

    def searched(self, rng: np.random.Generator) -> np.ndarray:
        """Points all over the space, and ever more closely around the best of them."""
        space = self.space
        measured = np.clip(self.points[~np.isnan(self.points).any(axis=1)][-POOL:], space.low, space.high)
        points = newest = np.vstack(
            [space.sample(POOL, rng), space.outline(POOL // 4, rng), space.settle(measured, required=False)]
        )
        worths = np.empty(0)
        for reach in REFINING_REACHES:
            worths = np.append(worths, worth(self.goals, self.forecasts(newest)))
            newest = space.around(points[np.argsort(-worths)[:REFINED_POINTS]], reach, NEAR_POINTS, rng)
            if not len(newest):
                break
            points = np.vstack([points, newest])
        return np.unique(points, axis=0)

    def choose(self, points: np.ndarray, count: int, are_free: bool) -> tuple[list[int], pd.DataFrame]:
        """Places among the points, and what is predicted for them. No setting is given twice."""
        every = np.vstack([points, self.planned])
        run_first = pd.DataFrame(np.vstack([self.points, every]), dtype="float32")  # so that rounding makes none new
        is_new = ~run_first.duplicated().to_numpy()[len(self.points) :]
        forecasts = self.forecasts(every)
        predictions = {name: each.prediction for name, each in forecasts.items()}
        is_open = is_new if are_free else is_new & self.space.limits.hold(every)
        is_open &= np.isfinite([each.centre for each in predictions.values()]).all(axis=0)
        distances = (lambda point: self.space.distances(every, every[point])) if are_free else None
        chosen = next_experiments(self.goals, forecasts, is_open, range(len(points), len(every)), count, distances)
        places = [each.point for each in chosen]
        columns: dict[str, np.ndarray] = {}
        for goal in self.goals:
            found = Prediction(*(part[places] for part in predictions[goal.name]))
            if goal.of_class:
                columns[goal.name] = found.centre.round(3)
                continue
            columns |= {f"{goal.name}_pred": found.centre, f"{goal.name}_lo": found.low, f"{goal.name}_hi": found.high}
            columns |= {f"{goal.name}_chance": chance_within(goal, found).round(3)} if goal.is_limited else {}
        return places, pd.DataFrame(columns).map(lambda value: float(f"{value:.{SHOWN_DIGITS}g}"))


def _prediction(goal: Goal, predicted: pd.DataFrame) -> Prediction:
    if goal.of_class:
        chances = predicted[[chance_name(goal.target, label) for label in goal.of_class.labels]]
        return Prediction.of_chance(chances.to_numpy(float).sum(axis=1))
    return Prediction(*(predicted[f"{goal.name}_{part}"].to_numpy(float) for part in ("pred", "lo", "hi", "spread")))


@keywords_from(SuggestSpec)
def suggest(
    data: TableSource | Run,
    *,
    maximize: typed.Assignments = (),
    minimize: typed.Assignments = (),
    target: typed.Assignments = (),
    require: typed.Assignments = (),
    weight: typed.Assignments = (),
    factor: typed.Assignments = (),
    constraint: str | Sequence[str] = (),
    candidates: TableSource | None = None,
    **options: object,
) -> Suggestions:
    """Choose the next runs by Bayesian optimisation, as the `suggest` command does.

    Args:
        data: A table of the runs so far, or a sweep's run. A row without results counts as planned.
        maximize: A response, or several, to make large. A mapping gives the value that is enough, or the class
            whose chance is meant.
        minimize: The same, to make small.
        target: Responses and the values to hit.
        require: Responses and their limits, as (low, high).
        weight: Responses and how much their goals count.
        factor: Ranges or levels, as `design` takes them, in place of the data's own.
        constraint: A linear limit, or several, such as "a + 2*b <= 130".
        candidates: A table whose rows are the only runs on offer.
    """
    spec, given = settle(SuggestSpec, options), parse_dials(factor)
    if given and candidates is not None:
        raise InputError("Give either --factor or --candidates. To narrow a list, use --constraint.")
    run = _run_in(data)
    table = from_frame(run.data) if run else load_table(data, spec)  # type: ignore[arg-type]
    names = [each.name for each in run.model.targets] if run else list(map(str, table.frame))
    classes = run.model.classes if run else possible_classes(table)
    goals = parse_goals(names, maximize, minimize, target, require, weight, classes)
    table = _with_chances(table, goals, classes)
    columns, notes = _columns(table, run, goals, spec), [] if run else list(table.notes)
    given = [replace(dial, name=table.column(dial.name)) for dial in given]
    if clash := {dial.name for dial in given} & set(columns.responses):
        raise InputError(f"{clash.pop()!r} is both a --factor and a response.")

    listed = None if candidates is None else load_table(candidates, TableFile())
    if listed:
        if len(listed.lines) > MOST_CANDIDATES:
            raise InputError(f"{listed.source} has {len(listed.lines):,} rows, and the limit is {MOST_CANDIDATES:,}.")
        factors, conformed = evidence.shared_factors(table, listed, columns, notes)
        space = Space.of([evidence.dial_over([table, conformed], name, columns) for name in factors], constraint)
    else:
        space = _free_space(table, columns, given, constraint, bool(run), notes)
    adviser = _Adviser(table, run, goals, space, Encoder(space.dials, columns, notes))
    points = space.read(conformed) if listed else adviser.searched(np.random.default_rng(spec.seed))
    places, predicted = adviser.choose(points, spec.batch, are_free=not listed)
    if not places:
        raise InputError("Every allowed setting has been run or planned. Widen the factors, or add candidates.")
    sheet = listed.frame.iloc[places].reset_index(drop=True) if listed else space.frame(points[places])
    sheet = sheet.drop(columns=list(predicted), errors="ignore").join(predicted)
    return Suggestions(sheet, [*notes, *_remarks(adviser, points[places], spec.batch)])


def _run_in(data: TableSource | Run) -> Run | None:
    """None for a table."""
    if isinstance(data, Run) or (isinstance(data, str | Path) and Path(data).is_dir()):
        return open_sweep(data)[0]
    return None


def _with_chances(table: Table, goals: Sequence[Goal], classes: Mapping[str, Classes]) -> Table:
    """With a column of 1 and 0 for each class that has a goal."""
    for goal in goals:
        if goal.of_class:
            indicator = classes[goal.target].indicator(goal.of_class.labels, table.labels(goal.target))
            table = table.with_columns({goal.name: indicator})
    return table


def _columns(table: Table, run: Run | None, goals: Sequence[Goal], spec: SuggestSpec) -> Columns:
    responses = [goal.name for goal in goals]
    if not run:
        ignored, *others = (resolve_columns(table, each) for each in (spec.ignore, spec.categorical, spec.smiles))
        return Columns(responses, [*ignored, *(goal.target for goal in goals if goal.of_class)], *others)
    if spec.ignore or spec.categorical or spec.smiles:
        raise InputError(
            "A run's model has its own inputs. Leave out --ignore, --categorical and --smiles, or give its table."
        )
    unused = set(map(str, table.frame)) - {*evidence.factors_of_run(run), *responses}
    categories = [each.name for each in run.model.inputs if isinstance(each, Category)]
    return Columns(responses, sorted(unused), categories, molecule_columns(run.model.derived))


def _free_space(
    table: Table,
    columns: Columns,
    given: Sequence[Dial],
    constraint: str | Sequence[str],
    of_run: bool,
    notes: list[str],
) -> Space:
    dials = {dial.name: replace(dial, is_exact=columns.is_molecule(dial.name)) for dial in given}
    if of_run:
        names = [name for name in map(str, table.frame) if name not in {*columns.ignored, *columns.responses}]
    else:
        names = evidence.factors_of_table(table, columns, list(dials), notes)
    if of_run and (unknown := set(dials) - set(names)):
        raise InputError(f"{unknown.pop()!r} is not an input of this run. Choose from {listing(names)}.")
    if taken := [name for name in names if name not in dials]:
        notes.append(
            f"Kept within what the data cover: {listing(taken)}. --factor widens that, and --ignore drops one."
        )
    space = Space.of([dials.get(name) or evidence.dial_over([table], name, columns) for name in names], constraint)
    return evidence.with_mixture(space, space.read(table), notes)


def _remarks(adviser: _Adviser, chosen: np.ndarray, batch: int) -> list[str]:
    found = len(chosen)
    untried = [
        f"{dial.name} = {dial.labels[int(level)]}"
        for dial, new, old in zip(adviser.space.dials, chosen.T, adviser.points.T, strict=True)
        if dial.labels and not dial.is_exact
        for level in np.setdiff1d(new[~np.isnan(new)], old)
    ]
    rows = min(len(belief.scores) for belief in adviser.beliefs.values())
    remarks = {
        f"Never run before, so their predictions are guesses: {listing(untried)}.": untried,
        f"Rows without results are taken as planned: {len(adviser.planned)}.": len(adviser.planned),
        f"Only {found} allowed settings are still to be run.": found < batch,
        f"With {rows} runs so far, the predictions are rough.": rows < SURE_ROWS_PER_FACTOR * len(adviser.space.dials),
    }
    return [remark for remark, applies in remarks.items() if applies]
