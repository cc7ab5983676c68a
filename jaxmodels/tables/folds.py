"""Divide rows into folds or sets, keeping each group of rows together."""

import heapq
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from jaxmodels.errors import InputError
from jaxmodels.names import loose
from jaxmodels.tables.table import Table


class Part(IntEnum):
    TRAIN = 0
    VALIDATION = 1
    TEST = 2


PART_SPELLINGS = {
    Part.TRAIN: ("train", "training", "fit", "calibration"),
    Part.VALIDATION: ("validation", "validate", "valid", "val", "cv", "dev"),
    Part.TEST: ("test", "testing", "holdout", "hold-out"),
}
LARGE_GROUP_DIVISOR = 10  # a group of more than a tenth of the rows is dealt first, or it could land on a full hand


def read_parts(table: Table, name: str) -> np.ndarray:
    """Each row's `Part`, from a column of the words train, validation and test."""
    known = {word: part for part, words in PART_SPELLINGS.items() for word in words}
    labels = table.text(name).fillna("")
    parts = labels.map(lambda label: known.get(loose(label), -1)).to_numpy(int)
    is_unknown = parts < 0
    if is_unknown.any():
        row = int(is_unknown.argmax())
        raise InputError(
            f"{table.source}, line {table.lines[row]}: {labels.iloc[row]!r} in the split column {name!r} "
            "must be train, validation or test."
        )
    return parts


def link_groups(labellings: Sequence[np.ndarray]) -> np.ndarray:
    """Number the rows so that two with the same label in any labelling get the same number. -1 is no label."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = []  # from each row to the first row with its label
    for labels in labellings:
        labelled = np.flatnonzero(labels >= 0)
        _, first_of_label, label_of_row = np.unique(labels[labelled], return_index=True, return_inverse=True)
        links.append([labelled, labelled[first_of_label][label_of_row]])
    rows, first_rows = np.concatenate(links, axis=1)
    count = len(labellings[0])
    graph = coo_array((np.ones(len(rows)), (rows, first_rows)), shape=(count, count))
    _, groups = connected_components(graph, directed=False)
    return np.asarray(groups, int)


class _Turn(NamedTuple):
    """A hand's place in the queue for the next group. The least goes first."""

    fullness: float
    minus_share: float  # of equally full hands, the largest
    hand: int


def deal(groups: np.ndarray, shares: Sequence[float], seed: int, classes: np.ndarray | None = None) -> np.ndarray:
    """Each row's hand, when whole groups are dealt at random into hands with these shares of the rows.

    Given each row's class, they are dealt class by class, so that every hand gets its share of each.
    """
    _, group_of_row, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    order = np.random.default_rng(seed).permutation(len(sizes))
    if classes is not None and len(classes):
        order = order[np.argsort(_rarest_class(group_of_row, classes)[order], kind="stable")]
    is_large = sizes[order] > len(groups) / LARGE_GROUP_DIVISOR
    order = np.concatenate([order[is_large], order[~is_large]])

    queue = [_Turn(fullness=0.0, minus_share=-share, hand=hand) for hand, share in enumerate(shares) if share]
    heapq.heapify(queue)
    held = [0] * len(shares)
    hand_of_group = np.empty(len(sizes), int)
    for group, size in zip(order.tolist(), sizes[order].tolist(), strict=True):
        hand = queue[0].hand
        hand_of_group[group] = hand
        held[hand] += size
        fullness = (held[hand] + 0.5) / shares[hand]  # Sainte-Laguë's rule, which favours neither small nor large
        heapq.heapreplace(queue, _Turn(fullness, -shares[hand], hand))
    return hand_of_group[group_of_row]


def _rarest_class(group_of_row: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """For each group, the rank by size of the smallest class that it has."""
    _, class_of_row, sizes = np.unique(classes, return_inverse=True, return_counts=True)
    ranks = np.full(group_of_row.max() + 1, len(sizes))
    np.minimum.at(ranks, group_of_row, np.argsort(np.argsort(sizes, kind="stable"))[class_of_row])
    return ranks
