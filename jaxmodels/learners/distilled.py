"""A monotone network that copies a free Gaussian process as closely as its signs allow.

The process finds the interactions that few rows support, and the copy is the nearest monotone function to it. If the
truth is monotone, that can only be nearer to the truth.
"""

from dataclasses import dataclass

import numpy as np

from jaxmodels.learners.base import Examples, Fit, Learner, Lesson, TableSize
from jaxmodels.learners.networks import Net, Training
from jaxmodels.model.steps import evaluate
from jaxmodels.nets.architecture import mff

STUDENT = Net(mff(2, 5, 5, "II"), Training(epochs=100), name="gp")
POINTS = (512, 2_048)  # the fewest and the most at which the process is asked
SCATTER = 0.5  # of those points around the rows, in standard deviations


@dataclass(frozen=True)
class Distilled(Learner):
    OBEYS_SIGNS = True

    teacher: Learner
    name: str = "gp"

    def details(self) -> list[str]:
        return [*self.teacher.details(), "as a monotone network"]

    def seconds(self, size: TableSize) -> float:
        return self.teacher.seconds(size) + STUDENT.seconds(TableSize(_points(size.rows), size.columns))

    def transforms_tried(self, size: TableSize) -> int:
        return self.teacher.transforms_tried(size)

    def most_columns(self, size: TableSize) -> int:
        return STUDENT.most_columns(size)

    def most_rows(self, columns: int) -> int:
        return self.teacher.most_rows(columns)

    def fit(self, examples: Examples, seed: int) -> Fit:
        x, rng = examples.x, np.random.default_rng(seed)
        taught = self.teacher.fit(examples._replace(signs=None), seed).chain
        points = x[np.arange(_points(len(x))) % len(x)]
        is_continuous = np.array([len(np.unique(column)) > 2 for column in x.T])
        points = points + SCATTER * is_continuous * rng.normal(size=points.shape)
        points = np.clip(points, x.min(axis=0), x.max(axis=0))
        lesson = Lesson(Examples(points, evaluate(taught, points), signs=examples.signs), watch=None, seed=seed)
        ((fit,),) = Net.fit_each([STUDENT], [lesson])
        return fit


def _points(rows: int) -> int:
    """One of two numbers, since each is a program to compile."""
    fewest, most = POINTS
    return fewest if 2 * rows <= fewest else most
