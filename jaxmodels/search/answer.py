"""What a search finds for one target, and how that is put into figures and words."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from jaxmodels import scoring
from jaxmodels.errors import InputError, WorkError
from jaxmodels.model.fitted import Predictor, Target
from jaxmodels.model.inputs import Category
from jaxmodels.model.steps import evaluate
from jaxmodels.search import leaderboard
from jaxmodels.search.study import Design, Study
from jaxmodels.search.surface import Surface, fit_surface
from jaxmodels.search.uncertainty import fit_domain

FEW_ROWS = 20


@dataclass(frozen=True)
class Finding:
    """A search's own results, before they are scored."""

    design: Design
    best: Predictor
    single: Predictor | None
    held_predictions: np.ndarray  # for `design.held`, each made without its row
    rows: list[dict[str, Any]]  # of the leaderboard
    curves: dict[str, np.ndarray | None]
    notes: list[str] = field(default_factory=list)
    outliers: Sequence[int] = ()
    is_mean: bool = False  # nothing beat it
    augmentation: Sequence[dict[str, Any]] = ()  # for each learner, whether synthetic rows helped


@dataclass(frozen=True)
class Answer:
    target: Target
    scores: dict[str, Any]
    leaderboard: pd.DataFrame
    predictions: pd.DataFrame
    curves: pd.DataFrame
    coefficients: pd.DataFrame
    notes: list[str]


def require_ranked(study: Study, rows: Sequence[dict[str, Any]]) -> list[str]:
    """Refuse if no candidate can be ranked; otherwise, notes on those that cannot."""
    rank_by, failed = study.spec.rank_by, [row["status"] for row in rows if "mse" not in row]
    if len(failed) == len(rows):
        if failed[0] == "diverged":
            raise InputError(f"Every network for {study.target!r} diverged. Lower --learning-rate.")
        raise WorkError(f"Every candidate for {study.target!r} {failed[0]}")
    skipped = sum(leaderboard.merit(row, rank_by) == np.inf for row in rows) - len(failed)
    if skipped + len(failed) == len(rows):
        raise InputError(
            f"No candidate for {study.target!r} has fewer weights than training rows, so {rank_by.upper()} cannot "
            "rank them. Use --rank-by mse."
        )
    notes = [f"{len(failed)} candidates diverged or failed; the leaderboard says which."] if failed else []
    reason = "have no count of weights, or nearly as many weights as training rows"
    return notes + ([f"{rank_by.upper()} skips {skipped} candidates that {reason}."] if skipped else [])


def conclude(study: Study, finding: Finding) -> Answer:
    """Score a finding on the test rows if there are any, and otherwise on the held-out predictions."""
    dataset, design, y = study.dataset, finding.design, study.y
    predicted = evaluate(finding.best.chain, dataset.x)
    fitted = predicted.copy()
    predicted[design.held] = finding.held_predictions
    sets = np.full(len(y), "no target", object)
    sets[design.usable], sets[design.test], sets[list(finding.outliers)] = "train", "test", "outlier"
    for number, fold in enumerate(design.folds, start=1):
        sets[fold.held] = f"fold {number}" if len(design.folds) > 1 else "validation"

    held_name = "cross-validation" if len(design.folds) > 1 else "validation"
    trained = design.usable if len(design.folds) > 1 else design.folds[0].train
    by_set = {
        "train": _figures(y[trained], fitted[trained]),
        held_name: _figures(y[design.held], predicted[design.held]),
    }
    if len(design.test):
        by_set["test"] = _figures(y[design.test], predicted[design.test])
    scored_on = "test" if len(design.test) else held_name
    scores: dict[str, Any] = by_set[scored_on] | {
        "scored_on": scored_on,
        "model": finding.best.description,
        "sets": by_set,
    }
    scores["learned"] = not finding.is_mean and (scores["r2"] is None or scores["r2"] > 0)
    scores["single"] = finding.single.description if finding.single else None
    scores["verdict"] = _verdict(study.target, dataset.units[study.target], scores)
    if seen := int(np.isin(dataset.groups[design.test], dataset.groups[design.usable]).sum()):
        scores["verdict"] += (
            f" But {seen:,} of the {len(design.test):,} test rows share their inputs or their group with a training "
            "row, which flatters that."
        )
    surface = _surface(study, finding, trained)
    scores["lack_of_fit"] = surface and surface.lack_of_fit
    if finding.augmentation:
        scores["augmentation"] = list(finding.augmentation)
    notes = list(finding.notes)
    if scores["rows"] < FEW_ROWS:
        notes.append(f"Few rows score {study.target!r} ({scores['rows']}), so its scores and intervals are rough.")

    is_category = np.array([isinstance(column, Category) for column in dataset.inputs for _ in column.terms])
    domain = fit_domain(dataset.x[design.usable], is_category)
    low, high = finding.best.interval.around(predicted, dataset.x)
    predictions = {"line": dataset.lines, "set": sets, "measured": y, "predicted": predicted, "lo": low, "hi": high}
    curves = [
        (study.target, model, *point) for model, curve in finding.curves.items() if curve is not None for point in curve
    ]
    return Answer(
        Target(study.target, dataset.units[study.target], finding.best, finding.single, domain),
        scores,
        leaderboard.as_frame(study.target, finding.rows, study.spec.rank_by),
        pd.DataFrame({"target": study.target, **predictions, "fitted": fitted}),
        pd.DataFrame(curves, columns=["target", "model", "epoch", "scaled_train_mse"]),
        surface.coefficients.assign(target=study.target) if surface else pd.DataFrame(),
        notes,
    )


def _surface(study: Study, finding: Finding, rows: np.ndarray) -> Surface | None:
    tried = {row["learner"] for row in finding.rows}
    if not tried & {"linear", "quadratic"}:
        return None
    y = np.log(study.y[rows]) if study.spec.log_target else study.y[rows]
    names = [term for column in study.dataset.inputs for term in column.terms]
    return fit_surface(study.dataset.x[rows], y, names, quadratic="quadratic" in tried)


def _figures(measured: np.ndarray, predicted: np.ndarray) -> dict[str, Any]:
    scores = scoring.measure(measured, predicted)
    figures = {name: float(getattr(scores, name)) for name in ("rmse", "mae", "r2", "pct_error", "squared_correlation")}
    return {name: value if np.isfinite(value) else None for name, value in figures.items()} | {"rows": len(measured)}


def _verdict(target: str, unit: str, scores: dict[str, Any]) -> str:
    error = f"{scores['rmse']:.3g} {unit}".strip()
    if not scores["learned"]:
        return f"Nothing was learned about {target}: no model beats its mean on unseen rows (RMSE {error})."
    explained = "" if scores["r2"] is None else f", R² {scores['r2']:.4g}"
    return f"{target} is predicted to about {error} on unseen rows (RMSE{explained}; {scores['scored_on']})."
