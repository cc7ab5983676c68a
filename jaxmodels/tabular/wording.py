"""What a search found for one target, put into words."""

import math
from collections.abc import Iterator

import numpy as np

from jaxmodels.runs.summary import TargetScores
from jaxmodels.selection.records import Selection, SyntheticComparison
from jaxmodels.selection.standings import Stage
from jaxmodels.tables.dataset import Dataset
from jaxmodels.tables.grid import at_lines
from jaxmodels.tabular.limits import limits_note
from jaxmodels.tabular.study import Study
from jaxmodels.units import unit_of

FEW_ROWS = 20


def verdict(dataset: Dataset, target: str, selection: Selection, scores: TargetScores) -> str:
    """The answer, then all that changes what it means."""

    def amount(value: float | None) -> str:
        return f"{math.inf if value is None else value:.3g} {unit_of(target, dataset.units[target])}".strip()

    error = amount(scores.rmse)
    measured_rmse = scores.sets[scores.scored_on].rmse
    explained = "" if scores.r2 is None else f", R² {scores.r2:.4g}"
    if not scores.learned:
        said = [f"Nothing was learned about {target}: no model beats its mean on unseen rows (RMSE {error})."]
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
    return " ".join([*said, *_caveats(dataset, target, selection, scores)])


def _caveats(dataset: Dataset, target: str, selection: Selection, scores: TargetScores) -> Iterator[str]:
    split = selection.split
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
        yield f"Only {scores.rows} rows score it, so the figures and intervals are rough."


def notes(study: Study, target: str, selection: Selection) -> list[str]:
    dataset = study.dataset
    said = [
        f"Set aside as an outlier: line {dataset.lines[row]}, where {target!r} is {dataset.targets[target][row]:g} "
        f"but the other rows suggest about {expected:.3g}. --keep-outliers keeps it."
        for row, expected in selection.outliers
    ]
    finalists = [standing for standing in selection.standings if standing.stage == Stage.FINAL]
    if failed := sum(standing.figures is None for standing in finalists):
        said.append(f"{failed} candidates diverged or failed; the leaderboard says which.")
    if skipped := sum(standing.merit(selection.rank_by) == math.inf for standing in finalists) - failed:
        said.append(
            f"{selection.rank_by.upper()} skips {skipped} candidates that have no count of weights, "
            "or nearly as many weights as training rows."
        )
    if not study.spec.range and (guess := limits_note(target, study.limits[target])):
        said.append(guess)
    return said


def augmentation_verdict(comparison: SyntheticComparison) -> str:
    if comparison.rmse_with is None:
        return "failed"
    if comparison.helped:
        return "helped"
    return "hurt" if comparison.hurt else "no clear change"
