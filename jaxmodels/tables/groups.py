"""Which rows must share a fold, so that none is predicted from its own copy, twin or batch."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from jaxmodels.errors import InputError, listing
from jaxmodels.tables.folds import link_groups
from jaxmodels.tables.twins import find_twins

FEWEST_GROUPS = 3
FEWEST_SETTINGS = 6  # leaving out one of fewer would leave nothing to learn it from


class Grouping(NamedTuple):
    groups: np.ndarray  # rows with the same number share a fold
    together: str  # in words, as in "rows with … share a fold"; "" if each row is alone
    notes: list[str]
    caveats: list[str]  # which change what a score means


def group_rows(
    x: np.ndarray, targets: Sequence[np.ndarray], labels: Mapping[str, np.ndarray], is_design: bool, source: str
) -> Grouping:
    """`labels` has, for each column of `--group`, a number for each row."""
    alike = _by_inputs(x, targets, is_design)
    if not labels:
        return alike
    same_label = f"the same {listing(labels)}"
    groups = link_groups([alike.groups, *labels.values()])
    if groups.max() + 1 >= FEWEST_GROUPS and np.bincount(groups).max() <= len(x) / 2:
        together = " or ".join(filter(None, [alike.together, same_label]))
        return alike._replace(groups=groups, together=together)

    # The same settings, run in every batch, have chained the batches into one.
    groups = link_groups(list(labels.values()))
    if groups.max() + 1 < FEWEST_GROUPS:
        raise InputError(
            f"{source}: {listing(map(repr, labels))} makes {groups.max() + 1} groups, and at least "
            f"{FEWEST_GROUPS} are needed to test on one. Leave out --group."
        )
    settings = _settings(x)
    caveats = []
    if pd.Series(groups).groupby(settings).nunique().max() > 1:
        caveats = [
            f"Settings recur in several groups of {listing(labels)}, so that is for a new group at known settings."
        ]
    return Grouping(groups, same_label, notes=[], caveats=caveats)


def _by_inputs(x: np.ndarray, targets: Sequence[np.ndarray], is_design: bool) -> Grouping:
    rows, settings = len(x), _settings(x)
    count = settings.max() + 1
    if count < FEWEST_SETTINGS:
        caveat = f"The inputs take only {count} settings, so that is for repeating one of those."
        return Grouping(np.arange(rows), "", notes=[], caveats=[caveat])
    if count < rows and is_design and np.median(np.bincount(settings)) == 1:
        # A design repeats a few runs, such as its centre, and cannot spare them all at once. Copies stay together.
        note = "This is a designed experiment. Its repeated runs are left out one at a time."
        return Grouping(_settings(np.column_stack([x, *targets])), "", notes=[note], caveats=[])
    twins = find_twins(x[np.unique(settings, return_index=True)[1]])
    if twins is not None and (clusters := len(np.unique(twins))) >= FEWEST_SETTINGS:
        note = f"Rows with nearly the same inputs share a fold: {rows:,} rows have {clusters:,} different settings."
        return Grouping(link_groups([twins[settings]]), "nearly the same inputs", notes=[note], caveats=[])
    if count == rows:
        return Grouping(settings, "", notes=[], caveats=[])
    note = f"Rows with the same inputs share a fold: {rows:,} rows have {count:,} different settings."
    return Grouping(settings, "the same inputs", notes=[note], caveats=[])


def _settings(x: np.ndarray) -> np.ndarray:
    """A number that equal rows share, counted in their order of appearance."""
    return np.asarray(pd.factorize(pd.util.hash_pandas_object(pd.DataFrame(x, copy=False), index=False))[0])
