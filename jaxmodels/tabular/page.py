"""The report on a sweep or a fit."""

import math
from pathlib import Path

import numpy as np
import pandas as pd

from jaxmodels.errors import listing
from jaxmodels.explain.factors import find_factors, find_mixtures
from jaxmodels.explain.importance import importance
from jaxmodels.model.derived import is_feature_of, molecule_columns
from jaxmodels.model.fitted import Model
from jaxmodels.model.inputs import Category, code
from jaxmodels.report.page import Page, Section, methods_section
from jaxmodels.report.what_if import what_if_section
from jaxmodels.runs.summary import AnyScores, ClassTargetScores
from jaxmodels.tabular import candidates
from jaxmodels.tabular.controls import controls_for
from jaxmodels.tabular.effects import effects_section
from jaxmodels.tabular.methods import methods_paragraph
from jaxmodels.tabular.misses import Misses
from jaxmodels.tabular.run import SweepRun

SAMPLED_ROWS = 2_000
RANGES_NAMED = 12
LEVELS_NAMED = 6
INPUTS_LISTED = 12
WHAT_IF = (
    "Type a value or slide it. The numbers are those that predict gives, with 90% intervals. Each curve shows what "
    "one input would do from here."
)


def sweep_page(run: SweepRun) -> Page:
    model, summary = run.model, run.typed_summary
    rows = {name: own.reset_index(drop=True) for name, own in run.predictions.groupby("target", sort=False)}
    is_learned = np.any([~own["set"].isin(["test", "outlier", "no target"]) for own in rows.values()], axis=0)
    sampled = np.flatnonzero(is_learned)[:: math.ceil(is_learned.sum() / SAMPLED_ROWS)]
    x = code(model.inputs, {column.name: run.data[column.name].to_numpy()[sampled] for column in model.inputs})
    learned = [target for target in model.targets if summary.scores[target.name].learned]
    factors = find_factors(model, run.data.iloc[sampled])
    mixtures = [[int(factors[part].terms[0]) for part in each.parts] for each in find_mixtures(factors)]
    shares = {target.name: importance(target.best.chain, model.inputs, x, mixtures) for target in learned}
    overall = pd.DataFrame(shares).sum(axis="columns")
    lines = next(iter(rows.values()))["line"].to_numpy()
    controls = controls_for(model, run.data.iloc[sampled], lines[sampled], overall)

    answer, findings, details = [], [], []
    for target in model.targets:
        scores, board = summary.scores[target.name], run.rows_of("leaderboard.csv", target.name)
        misses = Misses(target, scores, rows[target.name], run.data[_listed_inputs(model, shares.get(target.name))])
        answer.append(_answer(scores, misses.scored, board))
        polynomial = list(candidates.polynomial_sections(run, target, scores))
        leads = candidates.leader(board) in candidates.POLYNOMIALS
        findings += [
            Section(target.name, heading=True),
            *candidates.formula_sections(scores),
            *misses.agreement_sections(),
        ]
        if scores.learned and len(model.inputs) > 1:
            findings.append(effects_section(model, target, x, shares[target.name], mixtures))
        findings += [*(polynomial if leads else []), misses.worst_rows_section()]
        tried = [
            *candidates.candidate_sections(board, scores),
            *candidates.network_sections(run, target),
            *([] if leads else polynomial),
        ]
        details += [Section(f"The models of {target.name}", heading=True), *tried] if tried else []
    what_if = [what_if_section(model, controls, WHAT_IF)] if learned else []
    if learned:
        answer.append(f"It holds for rows like the training rows: {_ranges(model)}.")
    source = Path(run.folder.manifest.spec["data"]).name
    title = listing(target.name for target in model.targets) + (f" from {source}" if source else "")
    leading = what_if + findings if len(model.inputs) == 1 else findings + what_if  # one curve says it all
    return Page(title, answer, summary.notes, [*leading, *details, methods_section(methods_paragraph(run))])


def _listed_inputs(model: Model, shares: pd.Series | None) -> list[str]:
    """Those to show beside a row: its molecules, and the other inputs that matter most."""
    molecules = molecule_columns(model.derived)
    ranked = dict.fromkeys([*(() if shares is None else shares.index), *(column.name for column in model.inputs)])
    written = [name for name in ranked if not any(is_feature_of(name, smiles) for smiles in molecules)]
    return [*molecules, *written][:INPUTS_LISTED]


def _answer(scores: AnyScores, scored: pd.DataFrame, board: pd.DataFrame) -> str:
    if not scores.learned:
        return scores.verdict
    if isinstance(scores, ClassTargetScores):
        return f"{scores.verdict} The model is {scores.model}."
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
