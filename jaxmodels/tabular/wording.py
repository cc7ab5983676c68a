"""What a search found for one target, put into words."""

import math

import numpy as np

from jaxmodels.runs.summary import ScoredOn, SetScores
from jaxmodels.selection.records import Selection, SyntheticComparison
from jaxmodels.selection.splits import Split
from jaxmodels.selection.standings import Stage
from jaxmodels.tables.dataset import Dataset

FEW_ROWS = 20


def verdict(dataset: Dataset, target: str, split: Split, scores: SetScores, scored_on: ScoredOn, learned: bool) -> str:
    error = f"{math.inf if scores.rmse is None else scores.rmse:.3g} {dataset.units[target]}".strip()
    if learned:
        explained = "" if scores.r2 is None else f", R² {scores.r2:.4g}"
        words = f"{target} is predicted to about {error} on unseen rows (RMSE{explained}; {scored_on})."
    else:
        words = f"Nothing was learned about {target}: no model beats its mean on unseen rows (RMSE {error})."
    if seen := int(np.isin(dataset.groups[split.test], dataset.groups[split.usable]).sum()):
        words += (
            f" But {seen:,} of the {len(split.test):,} test rows share their inputs or their group with a training "
            "row, which flatters that."
        )
    return words


def notes(dataset: Dataset, target: str, selection: Selection, scores: SetScores) -> list[str]:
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
    if scores.rows < FEW_ROWS:
        said.append(f"Few rows score {target!r} ({scores.rows}), so its scores and intervals are rough.")
    return said


def augmentation_verdict(comparison: SyntheticComparison) -> str:
    if comparison.rmse_with is None:
        return "failed"
    if comparison.helped:
        return "helped"
    return "hurt" if comparison.hurt else "no clear change"
