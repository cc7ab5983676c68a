"""What a search found for one target, put into figures and tables."""

from dataclasses import asdict, dataclass, replace

import numpy as np
import pandas as pd

from jaxmodels import scoring
from jaxmodels.model.fitted import Target
from jaxmodels.model.steps import evaluate
from jaxmodels.runs.summary import AugmentationEffect, DriftFound, ScoredOn, SetScores, TargetScores, finite_or_none
from jaxmodels.selection.records import Selection, SyntheticComparison
from jaxmodels.tabular import wording
from jaxmodels.tabular.assessing import Assessment, assess
from jaxmodels.tabular.leaderboard import leaderboard
from jaxmodels.tabular.study import Study
from jaxmodels.tabular.surface import Surface, fit_surface


@dataclass(frozen=True, kw_only=True)
class Conclusion:
    target: Target
    scores: TargetScores
    leaderboard: pd.DataFrame
    predictions: pd.DataFrame
    curves: pd.DataFrame
    coefficients: pd.DataFrame
    notes: list[str]


def conclude(study: Study, name: str, selection: Selection) -> Conclusion:
    dataset, split = study.dataset, selection.split
    assessment = assess(study, name, selection)
    fitted = evaluate(selection.best.chain, dataset.x)
    predicted = fitted.copy()  # without its own row, wherever a row was held out
    predicted[split.held] = selection.best.held_predictions
    _, low, high, _ = assessment.target.best.around(predicted, dataset.x)
    predictions = {
        "target": name,
        "line": dataset.lines,
        "set": _set_names(selection, len(fitted)),
        "measured": dataset.targets[name],
        "predicted": predicted,
        "lo": low,
        "hi": high,
        "fitted": fitted,
    }
    surface = _surface(study, name, selection)
    scores = _scores(study, selection, assessment, fitted, surface)
    curves = [(name, model, epoch, mse) for model, curve in selection.curves.items() for epoch, mse in curve]
    return Conclusion(
        target=assessment.target,
        scores=scores,
        leaderboard=leaderboard(name, selection),
        predictions=pd.DataFrame(predictions),
        curves=pd.DataFrame(curves, columns=["target", "model", "epoch", "scaled_train_mse"]),
        coefficients=surface.coefficients.assign(target=name) if surface else pd.DataFrame(),
        notes=wording.notes(study, name, selection),
    )


def _scores(
    study: Study, selection: Selection, assessment: Assessment, fitted: np.ndarray, surface: Surface | None
) -> TargetScores:
    """On the test rows if there are any, and otherwise on the held-out predictions."""
    name, split, single = assessment.target.name, selection.split, selection.single
    y, limits, drift = study.dataset.targets[name], study.limits[name], assessment.drift
    scored_on: ScoredOn = "cross-validation" if split.is_cross_validation else "validation"
    sets: dict[ScoredOn, SetScores] = {
        "train": _set_scores(y[split.trained], fitted[split.trained]),
        scored_on: _set_scores(y[split.held], selection.best.held_predictions),
    }
    if len(split.test):
        scored_on = "test"
        sets[scored_on] = _set_scores(y[split.test], fitted[split.test])
    main = sets[scored_on]
    learned = not selection.is_mean and (main.r2 is None or main.r2 > 0)
    if learned and scored_on == "cross-validation" and assessment.inside_rmse is not None:
        main = _inside_design(main, assessment.inside_rmse)
    scores = TargetScores(
        **asdict(main),
        scored_on=scored_on,
        model=selection.best.description,
        sets=sets,
        learned=learned,
        single=single.description if single else None,
        single_rmse=finite_or_none(np.sqrt(np.mean(single.held_errors**2))) if single else None,
        range=(finite_or_none(limits.low), finite_or_none(limits.high)),
        drift=drift and DriftFound(order=study.dataset.order.column, rise=drift.rise, later_rmse=drift.later_rmse),
        verdict="",
        lack_of_fit=surface.lack_of_fit if surface else None,
        augmentation=tuple(map(_augmentation_effect, selection.synthetic)),
    )
    return replace(scores, verdict=wording.verdict(study.dataset, name, selection, scores))


def _inside_design(left_out: SetScores, rmse: float) -> SetScores:
    """R² stays that of the runs left out, as a designer's predicted R² is."""
    if not (left_out.rmse and left_out.mae and rmse < left_out.rmse):
        return left_out
    share = rmse / left_out.rmse
    return replace(
        left_out, rmse=rmse, mae=share * left_out.mae, pct_error=left_out.pct_error and share * left_out.pct_error
    )


def _set_scores(measured: np.ndarray, predicted: np.ndarray) -> SetScores:
    scores = scoring.measure(measured, predicted)
    return SetScores(
        rmse=finite_or_none(scores.rmse),
        mae=finite_or_none(scores.mae),
        r2=finite_or_none(scores.r2),
        pct_error=finite_or_none(scores.pct_error),
        squared_correlation=finite_or_none(scores.squared_correlation),
        rows=len(measured),
    )


def _set_names(selection: Selection, rows: int) -> np.ndarray:
    split = selection.split
    names = np.full(rows, "no target", object)
    names[split.usable] = "train"
    names[split.test] = "test"
    names[[outlier.row for outlier in selection.outliers]] = "outlier"
    for number, fold in enumerate(split.folds, start=1):
        names[fold.held] = f"fold {number}" if split.is_cross_validation else "validation"
    return names


def _surface(study: Study, name: str, selection: Selection) -> Surface | None:
    tried = {standing.candidate.learner.name for standing in selection.standings}
    if not tried & {"linear", "quadratic"}:
        return None
    rows = selection.split.trained
    y = study.dataset.targets[name][rows]
    terms = [term for column in study.dataset.inputs for term in column.terms]
    return fit_surface(study.dataset.x[rows], np.log(y) if study.spec.log_target else y, terms, "quadratic" in tried)


def _augmentation_effect(comparison: SyntheticComparison) -> AugmentationEffect:
    return AugmentationEffect(
        learner=comparison.candidate.learner.name,
        method=str(comparison.candidate.augment),
        rmse_without=comparison.rmse_without,
        rmse_with=comparison.rmse_with,
        helped=comparison.helped,
        verdict=wording.augmentation_verdict(comparison),
    )
