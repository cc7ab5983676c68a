"""A fitted model: its inputs and, for each target, chains of steps, an interval and the range it is valid in."""

from dataclasses import dataclass

import numpy as np

from jaxmodels.arrays import Array
from jaxmodels.errors import InputError
from jaxmodels.model.derived import Derived
from jaxmodels.model.inputs import Input
from jaxmodels.model.steps import Chain, check_chain, evaluate

MANY_ROWS = 20_000  # enough to repay starting a thread


@dataclass(frozen=True, eq=False)
class Interval:
    """The 90% interval's half-width: linear in the prediction between two knots, and constant beyond them."""

    knots: tuple[float, float]
    half_widths: tuple[float, float]
    floor: float | None = None  # a logged target cannot go below 0
    ratio: Chain = ()  # in place of all that: from the inputs to a factor either way

    def around(self, predicted: np.ndarray, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if self.ratio:
            factor = evaluate(self.ratio, x)
            return predicted / factor, predicted * factor
        half_width = np.interp(predicted, self.knots, self.half_widths)
        return np.clip(predicted - half_width, self.floor, None), predicted + half_width


@dataclass(frozen=True, eq=False)
class Predictor:
    description: str
    chain: Chain
    interval: Interval

    def __call__(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The prediction and the ends of its interval, for coded inputs."""
        predicted = evaluate(self.chain, x) if len(x) <= MANY_ROWS else self._on_all_cores(x)
        return predicted, *self.interval.around(predicted, x)

    def _on_all_cores(self, x: np.ndarray) -> np.ndarray:
        from joblib import Parallel, delayed
        from threadpoolctl import threadpool_limits

        with threadpool_limits(1):
            parts = (delayed(evaluate)(self.chain, x[at : at + MANY_ROWS]) for at in range(0, len(x), MANY_ROWS))
            return np.concatenate(Parallel(-1, prefer="threads")(parts))


@dataclass(frozen=True, eq=False)
class Domain:
    """Where the training rows lie: a box, cut down to an ellipsoid so that unseen combinations count as outside too."""

    low: Array
    high: Array
    centre: Array
    had_gaps: Array
    whitening: Array  # (terms, axes); a row is inside while |(x - centre) · whitening| <= 1
    strays_allowed: int = 0  # among hundreds of columns, a few are always a little out of range

    def check(self, terms: int) -> None:
        by_term = (self.low, self.high, self.centre, self.had_gaps)
        shapes_fit = all(each.shape == (terms,) for each in by_term) and self.whitening.shape[:-1] == (terms,)
        if not shapes_fit or self.had_gaps.dtype != bool:
            raise ValueError("the domain does not fit the inputs")

    def excludes(self, x: np.ndarray) -> np.ndarray:
        gaps = np.isnan(x)
        margin = 1e-9 * (self.high - self.low)
        strays = (x < self.low - margin) | (x > self.high + margin) | (gaps & ~self.had_gaps)
        distance = np.linalg.norm(np.where(gaps, 0, x - self.centre) @ self.whitening, axis=1)
        return np.asarray((strays.sum(axis=1) > self.strays_allowed) | (distance > 1))


@dataclass(frozen=True, eq=False)
class Target:
    name: str
    unit: str
    best: Predictor
    single: Predictor | None  # the smallest good network, when networks were trained
    domain: Domain

    def predictor(self, single: bool) -> Predictor:
        if not single:
            return self.best
        if self.single is None:
            raise InputError(f"This run kept no single network for {self.name!r}. Leave out --single.")
        return self.single


@dataclass(frozen=True, eq=False)
class Model:
    inputs: tuple[Input, ...]
    targets: tuple[Target, ...]
    derived: tuple[Derived, ...] = ()  # how some of the inputs are made

    def check(self) -> None:
        """Raise ValueError unless the parts fit each other, as they may not in a file that has been edited."""
        terms = sum(len(column.terms) for column in self.inputs)
        if not self.targets or not all(column.terms for column in self.inputs):
            raise ValueError("a model needs inputs and targets")
        if any(len(each.columns) != (1 if each.is_molecular else 2) for each in self.derived):
            raise ValueError("a derived input has the wrong number of columns")
        for target in self.targets:
            target.domain.check(terms)
            for predictor in filter(None, (target.best, target.single)):
                check_chain(predictor.chain, terms)
                if predictor.interval.ratio:
                    check_chain(predictor.interval.ratio, terms)
