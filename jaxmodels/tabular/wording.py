"""What a search found for one target, put into words."""

import math
from collections.abc import Iterator

import numpy as np

from jaxmodels.runs.summary import AnyScores, ClassTargetScores, TargetScores
from jaxmodels.selection.records import Selection, SyntheticComparison
from jaxmodels.selection.standings import Stage
from jaxmodels.tables.classes import rarity_caveats
from jaxmodels.tables.dataset import Dataset
from jaxmodels.tables.grid import at_lines
from jaxmodels.tabular.limits import limits_note
from jaxmodels.tabular.study import Study
from jaxmodels.units import unit_of

FEW_ROWS = 20


def verdict(study: Study, target: str, selection: Selection, scores: TargetScores) -> str:
    """The answer, then all that changes what it means."""
    dataset = study.dataset

    def amount(value: float | None) -> str:
        return f"{math.inf if value is None else value:.3g} {unit_of(target, dataset.units[target])}".strip()

    error = amount(scores.rmse)
    measured_rmse = scores.sets[scores.scored_on].rmse
    explained = "" if scores.r2 is None else f", R² {scores.r2:.4g}"
    if not scores.learned:
        said = [
            f"Nothing was learned about {target}: once luck is allowed for, no model clearly beats its mean on unseen "
            f"rows (RMSE {error})."
        ]
    elif scores.rmse == measured_rmse:
        said = [f"{target} is predicted to within {error} on unseen rows (RMSE{explained}; {scores.scored_on})."]
    else:
        said = [
            f"{target} is predicted to within {error} inside the design (RMSE, estimated).",
            f"Its runs, which lie around the edge, were missed by {amount(measured_rmse)} when left out "
            f"(RMSE{explained}; {scores.scored_on}).",
        ]
    if drift := scores.drift:
        order = f"with {drift.order!r}" if drift.order else "down the file"
        said.append(
            f"But {target} drifts {order}, {'rising' if drift.rise > 0 else 'falling'} by {amount(abs(drift.rise))} "
            f"from first to last. If that goes on, later rows will be missed by {amount(drift.later_rmse)}; the "
            "intervals allow for it."
        )
    if scores.formula and selection.formula is selection.best:
        said += study.equation.cautions if study.equation else ()
        if any(each.stderr is None for each in scores.parameters):
            said.append("But the data do not fix all of its parameters.")
    return " ".join([*said, *_caveats(study, target, selection, scores)])


def class_verdict(study: Study, target: str, selection: Selection, scores: ClassTargetScores) -> str:
    dataset, guessing = study.dataset, scores.baseline
    losses = f"log loss {scores.log_loss:.3g} against {guessing.log_loss:.3g}"
    if scores.learned:
        said = (
            f"{target} is predicted rightly for {scores.accuracy:.0%} of unseen rows, against {guessing.accuracy:.0%} "
            f"by always guessing {guessing.commonest!r} ({losses}; {scores.scored_on})."
        )
    else:
        said = (
            f"Nothing was learned about {target}: on unseen rows no model clearly beats always guessing "
            f"{guessing.commonest!r}, which is right for {guessing.accuracy:.0%} of them ({losses})."
        )
    rare = rarity_caveats(dataset.classes[target], dataset.targets[target], dataset.groups, dataset.lines)
    return " ".join([said, *rare, *_caveats(study, target, selection, scores)])


def disputed_names(dataset: Dataset, selection: Selection) -> tuple[str, ...]:
    terms = [term for column in dataset.inputs for term in column.terms]
    return tuple(terms[column] for column in selection.disputed)


def _caveats(study: Study, target: str, selection: Selection, scores: AnyScores) -> Iterator[str]:
    dataset, split = study.dataset, selection.split
    for name, column in zip(scores.disputed, selection.disputed, strict=True):
        option, way = (
            ("--increasing", "fall") if study.knowledge[target].signs[column] > 0 else ("--decreasing", "rise")
        )
        yield (
            f"But the data disagree with {option} {name}: a model in which {target} may {way} with it predicts "
            "unseen rows clearly better. This one obeys you all the same."
        )
    if seen := int(np.isin(dataset.groups[split.test], dataset.groups[split.usable]).sum()):
        yield (
            f"But {seen:,} of the {len(split.test):,} test rows share their inputs or their group with a training "
            "row, which flatters that."
        )
    if scores.learned:
        yield from dataset.caveats[target]
    if len(lines := dataset.lines[[each.row for each in selection.outliers]]):
        yield f"That is without {at_lines(lines)}, set aside as wrong."
    if scores.rows < FEW_ROWS:
        yield f"Only {scores.rows} rows score it, so these figures are rough."


def notes(study: Study, target: str, selection: Selection) -> list[str]:
    dataset = study.dataset
    said = [
        f"Set aside as an outlier: line {dataset.lines[row]}, where {target!r} is {dataset.targets[target][row]:g} "
        f"but the other rows suggest about {expected:.3g}. --keep-outliers keeps it."
        for row, expected in selection.outliers
    ]
    if study.equation and not selection.formula:
        said.append("The formula could not be fitted to every fold, so it took no part. `fit --formula` says why.")
    finalists = [standing for standing in selection.standings if standing.stage == Stage.FINAL]
    if failed := sum(standing.figures is None for standing in finalists):
        said.append(f"Candidates that diverged or failed: {failed}. The leaderboard says which.")
    said += dict.fromkeys(
        f"{each.candidate.learner.name} failed with {each.reason}" for each in selection.standings if each.reason
    )
    if skipped := sum(standing.merit(selection.rank_by) == math.inf for standing in finalists) - failed:
        said.append(
            f"Candidates that {selection.rank_by.upper()} skips, for having no count of weights or nearly as many "
            f"weights as training rows: {skipped}."
        )
    if target in study.limits and not study.spec.range and (guess := limits_note(target, study.limits[target])):
        said.append(guess)
    return said


def augmentation_verdict(comparison: SyntheticComparison) -> str:
    if comparison.rmse_with is None:
        return "failed"
    if comparison.helped:
        return "helped"
    return "hurt" if comparison.hurt else "no clear change"
