"""From the user's options to each target's folds and test rows."""

import numpy as np

from jaxmodels.errors import InputError
from jaxmodels.selection.splits import Fold, Split, deal_folds
from jaxmodels.tables.dataset import Dataset
from jaxmodels.tables.folds import Part, deal
from jaxmodels.tabular.spec import DataSpec, SweepSpec

# Shares of training, validation and test rows.
ALL_TRAINING = (1, 0, 0)
PAPERS_SHARES = (50, 30, 20)
WITH_VALIDATION = (50, 30, 0)
WITH_TEST = (80, 0, 20)
FOLDS_UP_TO_ROWS = {200: 10, 5_000: 5}  # a short table cannot spare many rows, and a long one needs few folds
QUICK_FOLDS_UP_TO_ROWS = {30: 10, 500: 5}
FEWEST_FOLDS = 3
FEWEST_TRAINING_ROWS = 4


def split_for(spec: DataSpec, dataset: Dataset, target: str, needs_three_parts: bool) -> Split:
    """Cross-validation, unless there are validation rows. Test rows take no part in either."""
    rows = np.flatnonzero(~np.isnan(dataset.targets[target]))
    groups = dataset.groups[rows]

    def classes_of(some: np.ndarray) -> np.ndarray | None:
        return dataset.targets[target][some] if target in dataset.classes else None

    if dataset.parts is None:
        shares = _shares(spec) or (PAPERS_SHARES if needs_three_parts else ALL_TRAINING)
        parts = deal(groups, shares, spec.seed, classes_of(rows))
    else:
        parts = dataset.parts[rows]
    if needs_three_parts:
        _add_missing_parts(parts, groups, spec.seed)

    train, validation, test = (rows[parts == part] for part in Part)
    if len(validation):
        folds: tuple[Fold, ...] = (Fold(train, validation),)
    else:
        count = spec.folds or _usual_folds(len(train), spec)
        folds = deal_folds(train, dataset.groups[train], count, spec.seed, classes_of(train))
    fewest = min((len(fold.train) for fold in folds), default=0)
    wants_test = needs_three_parts or spec.split or spec.test
    if fewest < FEWEST_TRAINING_ROWS or (wants_test and not len(test)):
        raise InputError(
            f"{dataset.source}: this split leaves {fewest} rows of {target!r} to train on and {len(test)} to test on. "
            f"Training needs at least {FEWEST_TRAINING_ROWS}: change the split or the groups, or add rows."
        )
    return Split(folds, test)


def _shares(spec: DataSpec) -> tuple[float, ...] | None:
    if spec.split and len(spec.split) == 2:
        train, test = spec.split
        return train, 0, test
    return spec.split


def _add_missing_parts(parts: np.ndarray, groups: np.ndarray, seed: int) -> None:
    """The rows that choose a winner cannot also score it."""
    for part, shares in {Part.VALIDATION: WITH_VALIDATION, Part.TEST: WITH_TEST}.items():
        if part not in parts:
            training = parts == Part.TRAIN
            parts[training] = deal(groups[training], shares, seed)


def _usual_folds(rows: int, spec: DataSpec) -> int:
    is_quick = isinstance(spec, SweepSpec) and spec.effort == "quick"
    steps = QUICK_FOLDS_UP_TO_ROWS if is_quick else FOLDS_UP_TO_ROWS
    return next((folds for most_rows, folds in steps.items() if rows <= most_rows), FEWEST_FOLDS)
