"""The sets of rows that a model is scored on."""

from typing import NamedTuple

import numpy as np

from jaxmodels.runs.summary import ScoredOn
from jaxmodels.selection.records import Selection


class ScoredSet(NamedTuple):
    kind: ScoredOn
    rows: np.ndarray
    predicted: np.ndarray


def scored_sets(selection: Selection, fitted: np.ndarray) -> list[ScoredSet]:
    """The last is the one to report: the test rows if there are any, and otherwise the held-out ones."""
    split = selection.split
    held_as: ScoredOn = "cross-validation" if split.is_cross_validation else "validation"
    sets = [
        ScoredSet("train", split.trained, fitted[split.trained]),
        ScoredSet(held_as, split.held, selection.best.held_predictions),
        ScoredSet("test", split.test, fitted[split.test]),
    ]
    return [each for each in sets if len(each.rows)]


def set_names(selection: Selection, rows: int) -> np.ndarray:
    split = selection.split
    names = np.full(rows, "no target", object)
    names[split.usable] = "train"
    names[split.test] = "test"
    names[[outlier.row for outlier in selection.outliers]] = "outlier"
    for number, fold in enumerate(split.folds, start=1):
        names[fold.held] = f"fold {number}" if split.is_cross_validation else "validation"
    return names
