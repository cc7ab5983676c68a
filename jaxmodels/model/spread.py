"""How far a measurement may fall from its prediction."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import NormalDist

import numpy as np

from jaxmodels.model.steps import Chain, Clip, Dense, Exp, Join, Products, Scale, check_chain, length, linear, taking
from jaxmodels.reprs import short_repr

NORMAL_REACH = NormalDist().inv_cdf(0.95)  # standard deviations to each end of a normal 90% interval
LARGEST_LOG_FACTOR = 20.0


@dataclass(frozen=True)
class Limits:
    """What a target cannot go beyond."""

    low: float = -math.inf
    high: float = math.inf

    def clip(self, columns: int = 1) -> Clip:
        return Clip(np.full(columns, self.low), np.full(columns, self.high))


@dataclass(frozen=True, eq=False, kw_only=True)
class Spread:
    """A standard deviation in two parts, which add as squares. Each is a chain of the prediction and the coded inputs.

    The prediction is their column 0.
    """

    noise: Chain  # the error among the data
    ignorance: Chain = ()  # what is added away from them
    logarithmic: bool = False  # both are of the target's logarithm
    below: float = NORMAL_REACH  # spreads to each end of the 90% interval
    above: float = NORMAL_REACH
    limits: Limits = Limits()

    __repr__ = short_repr

    @cached_property
    def total(self) -> Chain:
        return (Join((self.noise, self.ignorance)), length(2)) if self.ignorance else self.noise

    @cached_property
    def to_ends(self) -> Chain:
        """From a prediction and its total spread to the two ends of its interval."""
        if not self.logarithmic:
            return Dense(np.array([[1, -self.below], [1, self.above]]), np.zeros(2)), self.limits.clip(2)
        factors = [(linear(0, reach), Exp(LARGEST_LOG_FACTOR)) for reach in (-self.below, self.above)]
        times_each = Products(np.array([0, 0]), np.array([1, 2]))
        return Join(((taking([0]),), *factors)), times_each, taking([3, 4]), self.limits.clip(2)

    @cached_property
    def interval(self) -> Chain:
        """From the prediction and the coded inputs to the two ends of the interval."""
        return Join(((taking([0]),), self.total)), *self.to_ends

    def check(self, terms: int) -> None:
        check_chain(self.total, 1 + terms)


def after_prediction(scale: Scale) -> Scale:
    """The same step, for a matrix whose column 0 is the prediction."""
    return replace(scale, columns=scale.columns + 1)
