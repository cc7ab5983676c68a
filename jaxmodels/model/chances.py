"""The steps that end a model of classes, whose chain gives each class's probability."""

from functools import reduce

import numpy as np

from jaxmodels.model.expressions import Column, Expression, call
from jaxmodels.model.steps import Above, Arithmetic, Chain, Clip, Dense, linear

LARGEST_SCORE = 300.0  # whose exponential, and a sum of many, is still finite


def softmax(classes: int) -> Chain:
    """From a score for each class. For two, from the one score by which the second is likelier."""
    if classes == 2:
        return (Dense(np.array([[-1.0], [1.0]]), np.zeros(2), "sigmoid"),)
    bound = np.full(classes, LARGEST_SCORE)
    exponentials = Arithmetic(tuple(call("exp", Column(place)) for place in range(classes)))
    return Clip(-bound, bound), exponentials, *as_shares(classes)


def scores_needed(classes: int) -> int:
    """By `softmax`."""
    return 1 if classes == 2 else classes


def as_shares(classes: int) -> Chain:
    """Each column over their sum."""
    with_total = Dense(np.ones((1, classes)), np.zeros(1), carry=True)
    return with_total, Arithmetic(tuple(call("divide", Column(place), Column(classes)) for place in range(classes)))


def likeliest(classes: int) -> Chain:
    """From probabilities to the place of the first of the largest: the count of those before it."""

    def largest(count: int) -> Expression:
        columns: list[Expression] = list(map(Column, range(count)))
        return reduce(lambda first, second: call("maximum", first, second), columns)

    still_ahead = Arithmetic(tuple(call("subtract", largest(classes), largest(count)) for count in range(1, classes)))
    return still_ahead, Above(0), linear(*np.ones(classes - 1))
