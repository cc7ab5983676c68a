"""Trees in three columns in place of five, which is how every export holds them."""

from dataclasses import dataclass

import numpy as np

from jaxmodels.model.steps import Trees

LEAF = -1  # in place of a feature


@dataclass(frozen=True, eq=False)
class PackedTrees:
    """Nodes level by level, so that the roots come first and siblings are neighbours.

    A split goes to `child`, or to `child` + 1 if x[feature] > `number`. A leaf's `number` is its value.
    """

    roots: np.ndarray
    feature: np.ndarray
    number: np.ndarray
    child: np.ndarray
    depth: int  # turns from a root to the deepest leaf

    @classmethod
    def of(cls, trees: Trees) -> "PackedTrees":
        levels = trees.levels()
        order = np.concatenate(levels)
        is_split = trees.left[order] != order
        splits_before = is_split.cumsum() - 1
        return cls(
            roots=np.arange(len(trees.roots)),
            feature=np.where(is_split, trees.feature[order].astype(int), LEAF),
            number=np.where(is_split, trees.threshold[order], trees.value[order]).astype(float),
            child=np.where(is_split, len(trees.roots) + 2 * splits_before, 0),
            depth=len(levels) - 1,
        )

    def paths(self, x: np.ndarray) -> np.ndarray:
        """The node that one row is at, for each tree and each depth. It stays at a leaf once it is there."""
        visited = [self.roots]
        for _ in range(self.depth):
            nodes = visited[-1]
            goes_right = x[self.feature[nodes]] > self.number[nodes]
            visited.append(np.where(self.feature[nodes] == LEAF, nodes, self.child[nodes] + goes_right))
        return np.column_stack(visited)
