"""The report on a sweep or a fit."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from jaxmodels.errors import listing
from jaxmodels.explain.importance import importance
from jaxmodels.learners.options import GRID
from jaxmodels.model.derived import is_feature_of, molecule_columns
from jaxmodels.model.fitted import Model, Target
from jaxmodels.model.inputs import Category, code
from jaxmodels.report import table_figures as draw
from jaxmodels.report.page import Page, Section
from jaxmodels.report.profiler import profiler_for
from jaxmodels.report.style import shortened
from jaxmodels.runs.summary import AnyScores, ClassTargetScores, TargetScores
from jaxmodels.selection.standings import Stage
from jaxmodels.tabular.methods import methods_paragraph
from jaxmodels.tabular.run import SweepRun, board_columns, confusion_table, formula_in_words, parameter_table

PROFILER_BYTES = 3_200_000  # for all targets together
SAMPLED_ROWS = 2_000
RANGES_NAMED = 12
LEVELS_NAMED = 6
SUSPECT_MISS = 1.5  # times the interval's half-width
SUSPECTS_SHOWN = 15
FEWEST_FOR_GRID_MAPS = 13


def sweep_page(run: SweepRun) -> Page:
    model, summary = run.model, run.typed_summary
    data = run.data[:: math.ceil(len(run.data) / SAMPLED_ROWS)]
    x = code(model.inputs, {column.name: np.asarray(data[column.name]) for column in model.inputs})
    answer, sections = [], []
    for target in model.targets:
        scores = summary.scores[target.name]
        rows, board = run.rows_of("predictions.csv", target.name), run.rows_of("leaderboard.csv", target.name)
        set_name = "fold" if scores.scored_on == "cross-validation" else scores.scored_on
        scored = rows[rows["set"].str.startswith(set_name)]
        if len(model.targets) > 1:
            sections.append(Section(target.name, heading=True))
        if isinstance(scores, ClassTargetScores):
            answer.append(f"{scores.verdict} The model is {scores.model}.")
            sections.append(Section("Predicted against found", table=confusion_table(scores)))
        else:
            answer.append(_answer(scores, scored, board))
            if scores.formula:
                text = " ".join([formula_in_words(scores.formula), *scores.formula.doubts])
                sections.append(Section("The formula", text, table=parameter_table(scores)))
            sections += _agreement_sections(model.target(target.name), scores, rows, scored)
        if scores.learned:
            sections += _effect_sections(model, target.responses()[-1], x)
        sections += _candidate_sections(board, scores)
        if isinstance(scores, TargetScores):
            sections += _model_sections(run, model.target(target.name), scores)
    answer.append(f"It holds for rows like the training rows: {_ranges(model)}.")
    sections.append(Section("Methods", methods_paragraph(run), heading=True))
    source = Path(run.folder.manifest.spec["data"]).name
    title = listing(target.name for target in model.targets) + (f" from {source}" if source else "")
    return Page(title, answer, summary.notes, sections)


def _answer(scores: TargetScores, scored: pd.DataFrame, board: pd.DataFrame) -> str:
    if not scores.learned:
        return scores.verdict
    baselines = f"Always guessing the mean would miss by {scored['measured'].std(ddof=0):.3g}"
    linear_rmse = board.loc[board["learner"] == "linear", "rmse"].min()
    if scores.scored_on != "test" and len(board) > 1 and pd.notna(linear_rmse):
        baselines += f", and a linear model by {linear_rmse:.3g}"
    return f"{scores.verdict} {baselines}. The model is {scores.model}."


def _ranges(model: Model) -> str:
    molecules = molecule_columns(model.derived)
    ranges = [f"molecules like those in {column}" for column in molecules]
    domain, term = model.targets[0].domain, 0
    for column in model.inputs:
        if isinstance(column, Category):
            ranges.append(f"{column.name} one of {listing(column.levels, LEVELS_NAMED)}")
        elif not any(is_feature_of(column.name, smiles) for smiles in molecules):
            ranges.append(f"{column.name} {domain.low[term]:.4g} to {domain.high[term]:.4g} {column.unit}".strip())
        term += len(column.terms)
    unnamed = len(ranges) - RANGES_NAMED
    return "; ".join(ranges[:RANGES_NAMED]) + (f"; and {unnamed} more inputs" if unnamed > 0 else "")


def _agreement_sections(
    target: Target, scores: TargetScores, rows: pd.DataFrame, scored: pd.DataFrame
) -> Iterator[Section]:
    label = shortened(target.name) + (f" ({target.unit})" if target.unit else "")
    text = "No row here helped to make its own prediction. Bars are 90% intervals, and rows outside them are red. "
    if scores.scored_on == "test":
        inside = scored["measured"].between(scored["lo"], scored["hi"]).mean()
        text += f"They hold {inside:.0%} of these test rows, which took no part in sizing them."
    else:
        text += "The bars were sized on these same errors, so only new rows can test them: see --test."
    yield Section("Predicted against measured", text, draw.agreement(scored, label))

    rows = rows.assign(excess=2 * (rows["measured"] - rows["predicted"]).abs() / (rows["hi"] - rows["lo"]))
    suspects = rows[(rows["excess"] > SUSPECT_MISS) | (rows["set"] == "outlier")].nlargest(SUSPECTS_SHOWN, "excess")
    if len(suspects):
        text = "These miss by more than one and a half times their interval. Check them against the notebook."
        yield Section("Suspect rows", text, table=suspects[["line", "set", "measured", "predicted", "lo", "hi"]])


def _effect_sections(model: Model, target: Target, x: np.ndarray) -> Iterator[Section]:
    shares = importance(target.best.chain, model.inputs, x)
    text = (
        "How much the prediction changes when one input is shuffled. Interactions count for each input in "
        "them, and correlated inputs share their credit."
    )
    yield Section("Input importance", text, draw.importance_bars(shares))
    for predictor in filter(None, (target.best, target.single)):
        profiler = profiler_for(
            target, predictor, model.inputs, x, list(shares.index), [each.domain for each in model.targets]
        )
        if not profiler.inputs:
            return
        if len(profiler.arrays) < PROFILER_BYTES / len(model.targets):
            text = "Move an input to see the prediction and its 90% band. A combination unlike any measured is a guess."
            if predictor is not target.best:
                text += " The blend is too large for this page, so this is the single model."
            yield Section("Profiler", text, profiler=profiler)
            return
    yield Section("Profiler", "The model is too large for this page. Try settings with jaxmodels predict.")


def _candidate_sections(board: pd.DataFrame, scores: AnyScores) -> Iterator[Section]:
    nets = board[board["learner"] == GRID].dropna(subset=["upper", "rmse"])
    if (board["stage"] == Stage.RACE).any():
        text = (
            "Finalists come first. Candidates from the heat were trained briefly on fewer rows, "
            "so compare them only with each other."
        )
        compared, marked = nets[nets["stage"] == Stage.RACE], nets[nets["stage"] == Stage.FINAL]
        where = "in the heat; red dots went on to the final"
    else:
        text = ""
        compared, marked = nets, nets[:1]
        where = "on the rows that ranked it; the red dot won"
    yield Section(
        "Leaderboard", text, table=board[[*board_columns(scores), "stage", "status"]].dropna(axis="columns", how="all")
    )
    if len(compared) >= FEWEST_FOR_GRID_MAPS:
        yield Section("The grid", f"Each network's error {where}.", draw.grid_maps(compared, marked))
        text = "AIC and MDL are from the training error, and mislead once the weights are nearly as many as the rows."
        yield Section("Error against size", text, draw.error_against_size(compared))


def _model_sections(run: SweepRun, target: Target, scores: TargetScores) -> Iterator[Section]:
    if len(curves := run.rows_of("curves.csv", target.name)):
        yield Section("Learning curves", figure=draw.learning_curves(curves))
    terms = [term for column in run.model.inputs for term in column.terms]
    if target.single and (diagram := draw.network_diagram(target.single.chain, terms, target.name)):
        text = f"{target.single.description}. Blue links are positive and orange ones negative; thicker is larger."
        yield Section("The single network", text, diagram)
    if len(coefficients := run.rows_of("coefficients.csv", target.name)):
        logged = ", for the log of the target" if run.folder.manifest.spec["log_target"] else ""
        text = f"A least-squares polynomial in the inputs' own units{logged}."
        if test := scores.lack_of_fit:
            text += f" Lack of fit: F = {test.f:.3g}, p = {test.p:.3g}."
        yield Section("Response surface", text, table=coefficients)
