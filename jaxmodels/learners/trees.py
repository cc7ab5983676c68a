"""A decision tree, a random forest and XGBoost, each written out as plain trees."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from jaxmodels.learners.base import Examples, Fit, Learner
from jaxmodels.model.steps import Trees

MOST_LEAVES = 1_000  # in one tree of a forest, so that the model stays small enough to export


class _Tree(NamedTuple):
    """A leaf has -1 for its children."""

    feature: np.ndarray
    threshold: np.ndarray
    left: np.ndarray
    right: np.ndarray
    value: np.ndarray


@dataclass(frozen=True)
class Forest(Learner):
    name: Literal["tree", "forest"] = "forest"
    column_share: float = 1.0  # tried at each split
    leaf_rows: int = 1
    random_cuts: bool = False  # extremely randomised trees

    def seconds(self, rows: int, columns: int) -> float:
        return (1 if self.name == "tree" else 100) * (
            4e-4 + 1.5e-8 * rows * math.log2(rows) * columns * self.column_share
        )

    def most_rows(self, columns: int) -> int:
        return (
            super().most_rows(columns) if self.name == "tree" else max(2_000, int(1e5 / (columns * self.column_share)))
        )

    def most_columns(self, rows: int, columns: int) -> int:
        return min(columns, max(50, 400_000 // rows))

    def fit(self, examples: Examples, seed: int) -> Fit:
        from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor

        alone = self.name == "tree"
        forest = (ExtraTreesRegressor if self.random_cuts else RandomForestRegressor)(
            n_estimators=1 if alone else 100,
            bootstrap=not (alone or self.random_cuts),
            max_features=float(self.column_share),
            min_samples_leaf=self.leaf_rows,
            max_leaf_nodes=MOST_LEAVES if len(examples.y) > MOST_LEAVES else None,
            random_state=seed % 2**32,
        ).fit(*examples)
        grown = [estimator.tree_ for estimator in forest.estimators_]
        trees = [
            _Tree(
                tree.feature, tree.threshold, tree.children_left, tree.children_right, tree.value.ravel() / len(grown)
            )
            for tree in grown
        ]
        return Fit((_join(trees),))


@dataclass(frozen=True)
class Boosted(Learner):
    trees: int = 500
    depth: int = 5
    learning_rate: float = 0.05
    row_share: float = 0.7
    column_share: float = 0.7
    leaf_rows: int = 2
    name: str = "xgboost"

    def seconds(self, rows: int, columns: int) -> float:
        bins = min(rows, 2**self.depth * 8)
        return self.trees * (1e-4 + (1.5e-9 * self.depth * rows + 3e-8 * bins) * columns * self.column_share)

    def most_columns(self, rows: int, columns: int) -> int:
        return min(columns, max(100, 2_000_000 // rows))

    def fit(self, examples: Examples, seed: int) -> Fit:
        import xgboost

        x, y = examples
        settings = {
            "max_depth": self.depth,
            "eta": self.learning_rate,
            "subsample": self.row_share,
            "colsample_bytree": min(self.column_share, 100 / x.shape[1]) if self.column_share < 1 else 1,
            "min_child_weight": self.leaf_rows,
            "base_score": 0.0,  # the target is centred
            "seed": seed,
            "nthread": 1,
        }
        booster = xgboost.train(settings, xgboost.QuantileDMatrix(x, y, nthread=1), self.trees)
        grown = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]
        fields = ("split_indices", "split_conditions", "left_children", "right_children", "split_conditions")
        joined = _join([_Tree(*(np.array(tree[field]) for field in fields)) for tree in grown])
        _centre_thresholds(joined, x)
        return Fit((joined,))


def _join(trees: Sequence[_Tree]) -> Trees:
    sizes = [len(tree.left) for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])
    feature, threshold, left, right, value = map(np.concatenate, zip(*trees, strict=True))
    leaf, offset, own = left < 0, np.repeat(roots, sizes), np.arange(len(left))
    return Trees(
        roots.astype(np.int32),
        np.where(leaf, 0, feature).astype(np.int32),
        np.where(leaf, 0.0, threshold),
        np.where(leaf, own, left + offset).astype(np.int32),
        np.where(leaf, own, right + offset).astype(np.int32),
        np.where(leaf, value, 0.0),
    )


def _centre_thresholds(trees: Trees, x: np.ndarray) -> None:
    """XGBoost cuts exactly at a training value, where rounding would flip the branch. Cut midway to the one below."""
    splits = np.flatnonzero(trees.left != np.arange(len(trees.left)))
    for column in np.unique(trees.feature[splits]):
        nodes = splits[trees.feature[splits] == column]
        seen = np.unique(x[:, column].astype(np.float32))
        edges = np.concatenate([[-1e30], seen, [1e30]])
        above = np.searchsorted(seen, trees.threshold[nodes].astype(np.float32)) + 1
        trees.threshold[nodes] = (edges[above - 1] + edges[above]) / 2
