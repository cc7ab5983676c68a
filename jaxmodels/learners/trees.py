"""Trees from any library, joined into one step."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jaxmodels.model.steps import Trees


class GrownTree(NamedTuple):
    """An entry for each node. A leaf has -1 for its children."""

    feature: np.ndarray
    threshold: np.ndarray
    left: np.ndarray
    right: np.ndarray
    value: np.ndarray


def join_trees(trees: Sequence[GrownTree]) -> Trees:
    sizes = [len(tree.left) for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])
    nodes = GrownTree(*map(np.concatenate, zip(*trees, strict=True)))
    is_leaf = nodes.left < 0
    own_root = np.repeat(roots, sizes)
    itself = np.arange(len(is_leaf))
    return Trees(
        roots=roots.astype(np.int32),
        feature=np.where(is_leaf, 0, nodes.feature).astype(np.int32),
        threshold=np.where(is_leaf, 0.0, nodes.threshold),
        left=np.where(is_leaf, itself, nodes.left + own_root).astype(np.int32),
        right=np.where(is_leaf, itself, nodes.right + own_root).astype(np.int32),
        value=np.where(is_leaf, nodes.value, 0.0),
    )
