"""Gradient-boosted trees, from XGBoost."""

import json
from dataclasses import dataclass

import numpy as np

from jaxmodels.learners.base import LONG_TABLE, SHORT_TABLE, TINY_TABLE, Examples, Family, Fit, Learner, TableSize, Task
from jaxmodels.learners.options import LearnerOptions
from jaxmodels.learners.trees import GrownTree, join_trees
from jaxmodels.model.chances import scores_needed, softmax
from jaxmodels.model.steps import Dense, Join, Trees

MOST_CELLS = 2_000_000  # a larger table is screened
COLUMNS_PER_TREE = 100  # at most, and so also the fewest that screening leaves
BEYOND_ANY_VALUE = 1e30
CANNOT_LOAD = "XGBoost cannot be loaded. It needs OpenMP: on a Mac, `brew install libomp`. Then add --overwrite."


@dataclass(frozen=True, kw_only=True)
class Boosted(Learner):
    TRANSFORMS_TRIED = 0
    CLASSIFIES = OBEYS_SIGNS = True

    trees: int = 500
    depth: int = 5
    learning_rate: float = 0.05
    row_share: float = 0.7
    column_share: float = 0.7
    leaf_rows: float = 2  # for classes, a row counts for a quarter at most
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
        try:
            import xgboost
        except (ImportError, ValueError) as error:  # its own error is a ValueError, and a page long
            raise ImportError(CANNOT_LOAD) from error

        x, y, classes = examples.x, examples.y, examples.classes
        settings: dict[str, object] = {
            "max_depth": self.depth,
            "eta": self.learning_rate,
            "subsample": self.row_share,
            "colsample_bytree": min(self.column_share, COLUMNS_PER_TREE / x.shape[1]) if self.column_share < 1 else 1,
            "min_child_weight": self.leaf_rows,
            "seed": seed,
            "nthread": 1,
        }
        if examples.signs is not None:
            settings["monotone_constraints"] = tuple(examples.signs.tolist())
        start = _starting_scores(examples)
        data = xgboost.QuantileDMatrix(
            x, y, weight=examples.weights, base_margin=np.tile(start, (len(y), 1)), nthread=1
        )
        booster = xgboost.train(settings | _objective(classes), data, self.trees)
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
        scores = [join_trees(grown[first :: len(start)]) for first in range(len(start))]  # a round grows one for each
        for trees in scores:
            _centre_thresholds(trees, x)
        if not classes:
            return Fit((scores[0],))
        return Fit((Join(tuple((trees,) for trees in scores)), Dense(np.eye(len(start)), start), *softmax(classes)))


def _objective(classes: int) -> dict[str, object]:
    if classes > 2:
        return {"objective": "multi:softprob", "num_class": classes}
    return {"objective": "binary:logistic" if classes else "reg:squarederror"}


def _starting_scores(examples: Examples) -> np.ndarray:
    """Those of the classes' shares. A number is centred already."""
    if not examples.classes:
        return np.zeros(1)
    logs = np.log(examples.row_weights @ examples.indicators)
    return np.asarray(logs - logs[0])[-scores_needed(examples.classes) :]


def _centre_thresholds(trees: Trees, x: np.ndarray) -> None:
    """XGBoost cuts exactly at a training value, where rounding would flip the branch. Cut midway to the one below."""
    splits = np.flatnonzero(trees.left != np.arange(len(trees.left)))
    for column in np.unique(trees.feature[splits]):
        nodes = splits[trees.feature[splits] == column]
        seen = np.unique(x[:, column].astype(np.float32))
        edges = np.concatenate([[-BEYOND_ANY_VALUE], seen, [BEYOND_ANY_VALUE]])
        above = np.searchsorted(seen, trees.threshold[nodes].astype(np.float32)) + 1
        trees.threshold[nodes] = (edges[above - 1] + edges[above]) / 2


def _candidates(options: LearnerOptions, task: Task) -> list[Boosted]:
    """Many shallow trees suit smooth effects, and fewer deep ones suit interactions."""
    if task.classes:
        return _for_classes(task)[: 1 if options.effort == "quick" else None]
    is_thorough = options.effort == "thorough"
    if task.rows <= (TINY_TABLE if is_thorough else SHORT_TABLE):
        return [Boosted(trees=150, depth=3, learning_rate=0.1, leaf_rows=1)]
    if task.rows > LONG_TABLE:
        shallow = Boosted(trees=600, depth=5, learning_rate=0.07, row_share=0.8, column_share=0.8, leaf_rows=5)
        deep = Boosted(trees=300, depth=9, learning_rate=0.05, row_share=0.7, column_share=0.6, leaf_rows=10)
    else:
        shallow = Boosted(trees=700, depth=3, learning_rate=0.1, row_share=0.8, column_share=0.9, leaf_rows=1)
        deep = Boosted(trees=400, depth=8, learning_rate=0.06, row_share=0.6, column_share=0.9, leaf_rows=5)
    for_noise = Boosted(trees=200, depth=2)
    return {"quick": [shallow], "normal": [shallow, deep], "thorough": [shallow, deep, for_noise]}[options.effort]


def _for_classes(task: Task) -> list[Boosted]:
    """Boosting grows too sure of itself, and the sooner the fewer the rows."""
    trees = 80 if task.rows <= SHORT_TABLE else 120 if task.rows <= LONG_TABLE else 300
    return [
        Boosted(trees=trees, depth=5, learning_rate=0.06, column_share=0.5, leaf_rows=0.5),
        Boosted(trees=trees, depth=2, learning_rate=0.1, column_share=0.5, leaf_rows=0.5),
    ]


XGBOOST = Family(
    about="gradient-boosted trees (XGBoost)",
    alone=lambda options, task: _for_classes(task)[0] if task.classes else Boosted(),
    candidates=_candidates,
)
