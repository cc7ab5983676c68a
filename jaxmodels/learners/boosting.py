"""Gradient-boosted trees, from XGBoost."""

import json
from dataclasses import dataclass

import numpy as np

from jaxmodels.learners.base import LONG_TABLE, SHORT_TABLE, TINY_TABLE, Examples, Family, Fit, Learner, TableSize
from jaxmodels.learners.options import LearnerOptions
from jaxmodels.learners.trees import GrownTree, join_trees
from jaxmodels.model.steps import Trees

MOST_CELLS = 2_000_000  # a larger table is screened
COLUMNS_PER_TREE = 100  # at most, and so also the fewest that screening leaves
BEYOND_ANY_VALUE = 1e30


@dataclass(frozen=True, kw_only=True)
class Boosted(Learner):
    TRANSFORMS_TRIED = 0

    trees: int = 500
    depth: int = 5
    learning_rate: float = 0.05
    row_share: float = 0.7
    column_share: float = 0.7
    leaf_rows: int = 2
    name: str = "xgboost"

    def details(self) -> list[str]:
        return [f"{self.trees} trees of depth {self.depth}"]

    def seconds(self, size: TableSize) -> float:
        bins = min(size.rows, 2**self.depth * 8)
        per_column = 1.5e-9 * self.depth * size.rows + 3e-8 * bins
        return self.trees * (1e-4 + per_column * size.columns * self.column_share)

    def most_columns(self, size: TableSize) -> int:
        return min(size.columns, max(COLUMNS_PER_TREE, MOST_CELLS // size.rows))

    def fit(self, examples: Examples, seed: int) -> Fit:
        import xgboost

        x, y = examples
        settings = {
            "max_depth": self.depth,
            "eta": self.learning_rate,
            "subsample": self.row_share,
            "colsample_bytree": min(self.column_share, COLUMNS_PER_TREE / x.shape[1]) if self.column_share < 1 else 1,
            "min_child_weight": self.leaf_rows,
            "base_score": 0.0,  # the target is centred
            "seed": seed,
            "nthread": 1,
        }
        booster = xgboost.train(settings, xgboost.QuantileDMatrix(x, y, nthread=1), self.trees)
        grown = [
            GrownTree(
                feature=np.array(tree["split_indices"]),
                threshold=np.array(tree["split_conditions"]),
                left=np.array(tree["left_children"]),
                right=np.array(tree["right_children"]),
                value=np.array(tree["split_conditions"]),  # a leaf keeps its value there
            )
            for tree in json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]
        ]
        joined = join_trees(grown)
        _centre_thresholds(joined, x)
        return Fit((joined,))


def _centre_thresholds(trees: Trees, x: np.ndarray) -> None:
    """XGBoost cuts exactly at a training value, where rounding would flip the branch. Cut midway to the one below."""
    splits = np.flatnonzero(trees.left != np.arange(len(trees.left)))
    for column in np.unique(trees.feature[splits]):
        nodes = splits[trees.feature[splits] == column]
        seen = np.unique(x[:, column].astype(np.float32))
        edges = np.concatenate([[-BEYOND_ANY_VALUE], seen, [BEYOND_ANY_VALUE]])
        above = np.searchsorted(seen, trees.threshold[nodes].astype(np.float32)) + 1
        trees.threshold[nodes] = (edges[above - 1] + edges[above]) / 2


def _candidates(options: LearnerOptions, size: TableSize) -> list[Boosted]:
    """Many shallow trees suit smooth effects, and fewer deep ones suit interactions."""
    is_thorough = options.effort == "thorough"
    if size.rows <= (TINY_TABLE if is_thorough else SHORT_TABLE):
        return [Boosted(trees=150, depth=3, learning_rate=0.1, leaf_rows=1)]
    if size.rows > LONG_TABLE:
        shallow = Boosted(trees=600, depth=5, learning_rate=0.07, row_share=0.8, column_share=0.8, leaf_rows=5)
        deep = Boosted(trees=300, depth=9, learning_rate=0.05, row_share=0.7, column_share=0.6, leaf_rows=10)
    else:
        shallow = Boosted(trees=700, depth=3, learning_rate=0.1, row_share=0.8, column_share=0.9, leaf_rows=1)
        deep = Boosted(trees=400, depth=8, learning_rate=0.06, row_share=0.6, column_share=0.9, leaf_rows=5)
    for_noise = Boosted(trees=200, depth=2)
    return {"quick": [shallow], "normal": [shallow, deep], "thorough": [shallow, deep, for_noise]}[options.effort]


XGBOOST = Family(
    about="gradient-boosted trees (XGBoost)", alone=lambda options, size: Boosted(), candidates=_candidates
)
