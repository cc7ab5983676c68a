"""Graded classes as a series of questions of two answers: is it at least this grade? (Frank and Hall, 2001)"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

import numpy as np

from jaxmodels.learners.base import Examples, Fit, Learner, Lesson
from jaxmodels.model.expressions import Column, Expression, call
from jaxmodels.model.steps import Arithmetic, Dense, Join, taking


def fit_by_grade(learners: Sequence[Learner], lessons: Sequence[Lesson]) -> list[list[Fit]]:
    """As `Learner.fit_each`, for lessons with the same number of classes."""
    steps = range(1, lessons[0].examples.classes)
    by_step = [type(learners[0]).fit_each(learners, [_at_least(each, step) for each in lessons]) for step in steps]
    return [list(map(_joined, zip(*by_learner, strict=True))) for by_learner in zip(*by_step, strict=True)]


def _at_least(lesson: Lesson, grade: int) -> Lesson:
    def halved(examples: Examples) -> Examples:
        return examples._replace(y=(examples.y >= grade).astype(int), classes=2)

    return lesson._replace(examples=halved(lesson.examples), watch=lesson.watch and halved(lesson.watch))


def _joined(fits: Sequence[Fit]) -> Fit:
    """A higher grade is never likelier to be reached than a lower one, and each grade has the difference."""
    if failed := [fit for fit in fits if not fit.chain]:
        return failed[0]
    count = len(fits)
    columns: list[Expression] = list(map(Column, range(count)))
    falling = Arithmetic(tuple(accumulate(columns, lambda lower, higher: call("minimum", lower, higher))))
    differences = Dense(np.eye(count + 1, count, k=-1) - np.eye(count + 1, count), np.eye(count + 1)[0])
    return replace(
        fits[0],
        chain=(Join(tuple((*fit.chain, taking([1])) for fit in fits)), falling, differences),
        weights=sum(fit.weights for fit in fits),
        effective_weights=sum(fit.effective_weights for fit in fits),
        networks=sum(fit.networks for fit in fits),
        epochs=sum(fit.epochs for fit in fits),
        seconds=sum(fit.seconds for fit in fits),
    )
