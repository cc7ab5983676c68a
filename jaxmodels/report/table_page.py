"""The report on a sweep or a fit."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from jaxmodels.errors import listing
from jaxmodels.explain.importance import importance
from jaxmodels.model.fitted import Target
from jaxmodels.model.inputs import Category, code
from jaxmodels.report import table_figures as draw
from jaxmodels.report.methods import methods_paragraph
from jaxmodels.report.page import Page, Section
from jaxmodels.report.profiler import profiler_for
from jaxmodels.report.style import shortened
from jaxmodels.search.runs import Run

PROFILER_BYTES = 3_200_000  # for all targets together
SAMPLED_ROWS = 2_000
BOARD_COLUMNS = ["model", "stage", "weights", "rmse", "r2", "aic", "mdl", "blend_weight", "status"]


def table_page(run: Run) -> Page:
    model, summary, board, predictions = run.model, run.summary, run.leaderboard, run.predictions
    data = run.data[:: -(-len(run.data) // SAMPLED_ROWS)]
    x = code(model.inputs, {column.name: np.asarray(data[column.name]) for column in model.inputs})
    answer, sections = [], []
    for target in model.targets:
        scores, rows = summary["scores"][target.name], predictions[predictions["target"] == target.name]
        own_board = board[board["target"] == target.name]
        scored = rows[
            rows["set"].str.startswith("fold" if scores["scored_on"] == "cross-validation" else scores["scored_on"])
        ]
        answer.append(_answer(scores, scored, own_board))
        sections += [Section(target.name, heading=True)] if len(model.targets) > 1 else []
        sections += _fit_sections(run, target, x, rows, scored)
        sections += _search_sections(run, target, own_board)
    answer.append(f"It holds for rows like the training rows: {_ranges(run)}.")
    sections.append(Section("Methods", methods_paragraph(run), heading=True))
    source = Path(run.folder.manifest.spec.get("data") or "").name
    title = listing(target.name for target in model.targets) + (f" from {source}" if source else "")
    return Page(title, answer, summary["notes"], sections)


def _answer(scores: dict[str, Any], scored: pd.DataFrame, board: pd.DataFrame) -> str:
    if not scores["learned"]:
        return str(scores["verdict"])
    baselines = f"Always guessing the mean would miss by {scored['measured'].std(ddof=0):.3g}"
    if (
        scores["scored_on"] != "test"
        and len(board) > 1
        and pd.notna(line := board.query("learner == 'linear'")["rmse"].min())
    ):
        baselines += f", and a linear model by {line:.3g}"
    return f"{scores['verdict']} {baselines}. The model is {scores['model']}."


def _ranges(run: Run) -> str:
    derived = tuple(each.name_of("") for each in run.model.derived)
    ranges = [
        f"molecules like those in {column}" for column in dict.fromkeys(each.column for each in run.model.derived)
    ]
    domain, term = run.model.targets[0].domain, 0
    for column in run.model.inputs:
        if isinstance(column, Category):
            ranges.append(f"{column.name} one of {listing(column.levels, 6)}")
        elif not column.name.startswith(derived):
            ranges.append(f"{column.name} {domain.low[term]:.4g} to {domain.high[term]:.4g} {column.unit}".strip())
        term += len(column.terms)
    return "; ".join(ranges[:12]) + (f"; and {len(ranges) - 12} more inputs" if len(ranges) > 12 else "")


def _fit_sections(
    run: Run, target: Target, x: np.ndarray, rows: pd.DataFrame, scored: pd.DataFrame
) -> Iterator[Section]:
    label = shortened(target.name) + (f" ({target.unit})" if target.unit else "")
    inside = scored["measured"].between(scored["lo"], scored["hi"]).mean()
    text = (
        "No row here helped to make its own prediction. Bars are 90% intervals; they hold "
        f"{inside:.0%} of these rows, and the rest are red."
    )
    yield Section("Predicted against measured", text, draw.agreement(scored, label))

    excess = (rows["measured"] - rows["predicted"]).abs() / (rows["hi"] - rows["predicted"])
    suspects = rows[(excess > 1.5) | (rows["set"] == "outlier")].assign(excess=excess).nlargest(15, "excess")
    if len(suspects):
        text = "These miss by more than one and a half times their interval. Check them against the notebook."
        yield Section("Suspect rows", text, table=suspects[["line", "set", "measured", "predicted", "lo", "hi"]])
    if not run.summary["scores"][target.name]["learned"]:
        return
    shares = importance(target.best.chain, run.model.inputs, x)
    text = (
        "How much the prediction changes when one input is shuffled. Interactions count for each input in "
        "them, and correlated inputs share their credit."
    )
    yield Section("Input importance", text, draw.importance_bars(shares))
    for predictor in filter(None, (target.best, target.single)):
        profiler = profiler_for(target, predictor, run.model.inputs, x, list(shares.index))
        if len(profiler["arrays"]) < PROFILER_BYTES / len(run.model.targets) and profiler["inputs"]:
            text = "Move an input to see the prediction and its 90% band. A combination unlike any measured is a guess."
            text += (
                ""
                if predictor is target.best
                else " The blend is too large for this page, so this is the single network."
            )
            yield Section("Profiler", text, profiler=profiler)
            break


def _search_sections(run: Run, target: Target, board: pd.DataFrame) -> Iterator[Section]:
    raced = (board["stage"] == "heat").any()
    text = (
        "Finalists come first. Candidates from the heat were trained briefly on fewer rows, "
        "so compare them only with each other." * int(raced)
    )
    yield Section("Leaderboard", text, table=board[BOARD_COLUMNS].dropna(axis="columns", how="all"))
    nets = board[board["learner"] == "nets"].dropna(subset=["upper", "rmse"])
    if len(compared := nets[nets["stage"] == ("heat" if raced else "final")]) > 12:
        where = "in the heat; red dots went on to the final" if raced else "on the rows that ranked it; the red dot won"
        marked = nets[nets["stage"] == "final"] if raced else nets[:1]
        yield Section("The grid", f"Each network's error {where}.", draw.grid_maps(compared, marked))
        text = "AIC and MDL are from the training error, and mislead once the weights are nearly as many as the rows."
        yield Section("Error against size", text, draw.error_against_size(compared))
    if run.has("curves.csv") and len(curves := run.table("curves.csv").query("target == @target.name")):
        yield Section("Learning curves", figure=draw.learning_curves(curves))
    terms = [term for column in run.model.inputs for term in column.terms]
    if target.single and (diagram := draw.network_diagram(target.single.chain, terms, target.name)):
        text = f"{target.single.description}. Blue links are positive and orange ones negative; thicker is larger."
        yield Section("The single network", text, diagram)
    if run.has("coefficients.csv") and len(surface := run.table("coefficients.csv").query("target == @target.name")):
        test = run.summary["scores"][target.name]["lack_of_fit"]
        text = "A least-squares polynomial in the inputs' own units" + (
            ", for the log of the target." if run.folder.manifest.spec["log_target"] else "."
        )
        text += f" Lack of fit: F = {test['f']:.3g}, p = {test['p']:.3g}." if test else ""
        yield Section("Response surface", text, table=surface.drop(columns="target"))
