"""What a search found for one target, put into figures and tables."""

from dataclasses import asdict, dataclass, replace

import numpy as np
import pandas as pd

from jaxmodels import scoring
from jaxmodels.model.fitted import ClassTarget, Target
from jaxmodels.model.steps import evaluate
from jaxmodels.runs.summary import AnyScores, AugmentationEffect, DriftFound, SetScores, TargetScores, finite_or_none
from jaxmodels.selection.records import Selection, SyntheticComparison
from jaxmodels.tabular import class_conclusions, wording
from jaxmodels.tabular.assessing import Assessment, assess
from jaxmodels.tabular.estimates import fitted_parameters, formula_fit
from jaxmodels.tabular.leaderboard import leaderboard
from jaxmodels.tabular.scored_sets import scored_sets, set_names
from jaxmodels.tabular.study import Study
from jaxmodels.tabular.surface import Surface, fit_surface


@dataclass(frozen=True, kw_only=True)
class Conclusion:
    target: Target | ClassTarget
    scores: AnyScores
    leaderboard: pd.DataFrame
    predictions: pd.DataFrame
    curves: pd.DataFrame
    coefficients: pd.DataFrame
    notes: list[str]


def conclude(study: Study, name: str, selection: Selection) -> Conclusion:
    dataset = study.dataset
    surface = None if name in dataset.classes else _surface(study, name, selection)
    target, scores, columns = (
        class_conclusions.conclude(study, name, selection)
        if name in dataset.classes
        else _conclude_number(study, name, selection, surface)
    )
    rows = {"target": name, "line": dataset.lines, "set": set_names(selection, len(dataset.lines))}
    curves = [(name, model, epoch, loss) for model, curve in selection.curves.items() for epoch, loss in curve]
    measure = "train_log_loss" if name in dataset.classes else "scaled_train_mse"
    return Conclusion(
        target=target,
        scores=scores,
        leaderboard=leaderboard(name, selection),
        predictions=pd.DataFrame(rows | columns),
        curves=pd.DataFrame(curves, columns=["target", "model", "epoch", measure]),
        coefficients=surface.coefficients.assign(target=name) if surface else pd.DataFrame(),
        notes=wording.notes(study, name, selection),
    )


def _conclude_number(
    study: Study, name: str, selection: Selection, surface: Surface | None
) -> tuple[Target, TargetScores, dict[str, np.ndarray]]:
    """The model, its scores, and its columns of `predictions.csv`."""
    dataset, assessment = study.dataset, assess(study, name, selection)
    fitted = evaluate(selection.best.chain, dataset.x)
    predicted = fitted.copy()  # without its own row, wherever a row was held out
    predicted[selection.split.held] = selection.best.held_predictions
    _, low, high, _ = assessment.target.best.around(predicted, dataset.x)
    columns = {"measured": dataset.targets[name], "predicted": predicted, "lo": low, "hi": high, "fitted": fitted}
    return assessment.target, _scores(study, selection, assessment, fitted, surface), columns


def _scores(
    study: Study, selection: Selection, assessment: Assessment, fitted: np.ndarray, surface: Surface | None
) -> TargetScores:
    name, split, single = assessment.target.name, selection.split, selection.single
    y, limits, drift = study.dataset.targets[name], study.limits[name], assessment.drift
    sets = {kind: _set_scores(y[rows], predicted) for kind, rows, predicted in scored_sets(selection, fitted)}
    *_, scored_on = sets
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
        disputed=wording.disputed_names(study.dataset, selection),
    )
    if (equation := study.equation) and (formula := selection.formula):
        rows = (
            split.trained
            if len(split.test) and not split.is_cross_validation and formula is selection.best
            else split.usable
        )
        scores = replace(
            scores, parameters=fitted_parameters(equation, formula), formula=formula_fit(study, equation, formula, rows)
        )
    return replace(scores, verdict=wording.verdict(study, name, selection, scores))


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


def _surface(study: Study, name: str, selection: Selection) -> Surface | None:
    tried = {standing.candidate.learner.name for standing in selection.standings}
    if not tried & {"linear", "quadratic"} or study.knowledge[name].signs:  # it would not keep to them
        return None
    rows = selection.split.trained
    y = study.dataset.targets[name][rows]
    terms = [term for column in study.dataset.inputs for term in column.terms]
    errors = np.sqrt(study.dataset.variances[name][rows]) if name in study.dataset.variances else None
    if study.spec.log_target:
        y, errors = np.log(y), None if errors is None else errors / y
    return fit_surface(study.dataset.x[rows], y, terms, "quadratic" in tried, errors)


def _augmentation_effect(comparison: SyntheticComparison) -> AugmentationEffect:
    return AugmentationEffect(
        learner=comparison.candidate.learner.name,
        method=str(comparison.candidate.augment),
        rmse_without=comparison.rmse_without,
        rmse_with=comparison.rmse_with,
        helped=comparison.helped,
        verdict=wording.augmentation_verdict(comparison),
    )
