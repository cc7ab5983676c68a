"""Divide rows into folds or sets, keeping each group of rows together."""

import heapq
from collections.abc import Sequence
from enum import IntEnum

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


def read_parts(table: Table, name: str) -> np.ndarray:
    """Each row's `Part`, from a column of the words train, validation and test."""
    known = {word: part for part, words in PART_SPELLINGS.items() for word in words}
    labels = table.text(name).fillna("")
    parts = labels.map(lambda label: known.get(loose(label), -1)).to_numpy(int)
    if (parts < 0).any():
        row = int(np.argmax(parts < 0))
        raise InputError(
            f"{table.source}, line {table.lines[row]}: {labels.iloc[row]!r} in the split column {name!r} "
            "must be train, validation or test."
        )
    return parts


def link_groups(labellings: Sequence[np.ndarray]) -> np.ndarray:
    """Number the rows so that two with the same label in any labelling get the same number. -1 is no label."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    count = len(labellings[0])
    links = []
    for labels in labellings:
        rows = np.flatnonzero(labels >= 0)
        _, first, which = np.unique(labels[rows], return_index=True, return_inverse=True)
        links.append([rows, rows[first][which]])
    rows, leaders = np.concatenate(links, axis=1)
    graph = coo_array((np.ones(len(rows)), (rows, leaders)), shape=(count, count))
    return np.asarray(connected_components(graph, directed=False)[1], int)


def deal(groups: np.ndarray, shares: Sequence[float], seed: int) -> np.ndarray:
    """Each row's hand, when whole groups are dealt at random into hands with these shares of the rows."""
    _, group_of_row, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    order = np.random.default_rng(seed).permutation(len(sizes))
    large = sizes[order] > len(groups) / 10  # dealt first, or one could land on a full hand
    order = np.concatenate([order[large], order[~large]])
    hand_of_group = np.empty(len(sizes), int)
    hands = [(0.0, -share, hand, 0) for hand, share in enumerate(shares) if share]
    heapq.heapify(hands)
    for group in order:
        _, minus_share, hand, held = hands[0]
        hand_of_group[group] = hand
        held += sizes[group]
        heapq.heapreplace(hands, ((held + 0.5) / -minus_share, minus_share, hand, held))
    return hand_of_group[group_of_row]
