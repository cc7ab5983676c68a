"""A decision tree and random forests, from scikit-learn."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np

from jaxmodels.learners.base import SHORT_TABLE, Examples, Family, Fit, Learner, TableSize, Task
from jaxmodels.learners.options import LearnerOptions
from jaxmodels.learners.trees import GrownTree, join_trees
from jaxmodels.model.steps import Dense, Join, Trees

if TYPE_CHECKING:
    from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor

TREES = 100
TREES_FOR_CLASSES = 200  # a small probability takes many votes to measure
MOST_LEAVES = 1_000  # in one tree, so that the model stays small enough to export
# A large table is sampled and screened down to these many cells, but never below the fewest rows and columns.
CELLS_TRIED_PER_SPLIT = 100_000
MOST_CELLS = 400_000
FEWEST_ROWS = 2_000
FEWEST_COLUMNS = 50
WIDE_TABLE = 100  # columns, from which a split tries only a few


@dataclass(frozen=True)
class Forest(Learner):
    TRANSFORMS_TRIED = 0
    CLASSIFIES = OBEYS_SIGNS = True

    name: Literal["tree", "forest"] = "forest"
    column_share: float = 1.0  # tried at each split
    leaf_rows: int = 1
    random_cuts: bool = False  # extremely randomised trees
    trees: int = TREES

    def details(self) -> list[str]:
        unusual = {
            f"column share {self.column_share:g}": self.column_share < 1,
            f"leaf rows {self.leaf_rows}": self.leaf_rows > 1,
            "random cuts": self.random_cuts,
        }
        return [words for words, applies in unusual.items() if applies]

    def seconds(self, size: TableSize) -> float:
        return self._trees * (4e-4 + 1.5e-8 * size.rows * math.log2(size.rows) * size.columns * self.column_share)

    def most_rows(self, columns: int) -> int:
        if self._trees == 1:
            return super().most_rows(columns)
        return max(FEWEST_ROWS, int(CELLS_TRIED_PER_SPLIT / (columns * self.column_share)))

    def most_columns(self, size: TableSize) -> int:
        return min(size.columns, max(FEWEST_COLUMNS, MOST_CELLS // size.rows))

    @property
    def _trees(self) -> int:
        return 1 if self.name == "tree" else self.trees

    def fit(self, examples: Examples, seed: int) -> Fit:
        """On the classes' indicators, the squared error is Gini's impurity and a leaf's mean their probabilities."""
        from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor

        classes = examples.classes
        forest = (ExtraTreesRegressor if self.random_cuts else RandomForestRegressor)(
            n_estimators=self._trees,
            bootstrap=self._trees > 1 and not self.random_cuts,
            max_features=float(self.column_share),
            min_samples_leaf=self.leaf_rows,
            max_leaf_nodes=MOST_LEAVES if len(examples.y) > MOST_LEAVES else None,
            monotonic_cst=examples.signs,
            random_state=seed,
        )
        forest.fit(examples.x, examples.indicators if classes > 2 else examples.y, examples.weights)
        if not classes:
            return Fit((as_trees(forest),))
        # The first class has what the others leave.
        others = Join(tuple((as_trees(forest, place),) for place in range(1 - classes, 0)))
        return Fit((others, Dense(np.vstack([-np.ones(classes - 1), np.eye(classes - 1)]), np.eye(classes)[0])))


def as_trees(forest: "RandomForestRegressor | ExtraTreesRegressor", output: int = 0) -> Trees:
    trees = []
    for estimator in forest.estimators_:
        tree = estimator.tree_
        share_of_mean = tree.value[:, output, 0] / len(forest.estimators_)
        trees.append(GrownTree(tree.feature, tree.threshold, tree.children_left, tree.children_right, share_of_mean))
    return join_trees(trees)


def _forests(options: LearnerOptions, task: Task) -> list[Forest]:
    """Random cuts are smoother and quicker. The classic forest is for those who name it."""
    if task.classes:
        trees = TREES_FOR_CLASSES if task.rows <= MOST_LEAVES else TREES
        share = round(task.columns**-0.5, 2)
        return [
            Forest(column_share=max(share, 0.5 * (task.columns < WIDE_TABLE)), random_cuts=True, trees=trees),
            Forest(column_share=share, trees=trees),
        ]
    column_share = 0.7 if task.columns < WIDE_TABLE else 0.1
    smooth = Forest(column_share=column_share, random_cuts=True)
    return [smooth, Forest(column_share=column_share)] if options.learners else [smooth]


TREE = Family(
    about="a decision tree",
    alone=lambda options, task: Forest("tree"),
    candidates=lambda options, task: [Forest("tree"), Forest("tree", leaf_rows=5)],
    in_default_sweep=lambda task: False,
)
FOREST = Family(
    about="a random forest",
    alone=lambda options, task: _forests(options, task)[-1] if task.classes else Forest(),
    candidates=_forests,
    in_default_sweep=lambda task: task.rows > SHORT_TABLE or bool(task.classes),
    under_effort={"quick": False, "thorough": True},
)
