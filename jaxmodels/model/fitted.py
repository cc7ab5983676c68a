"""A fitted model: its inputs and, for each target, a centre, a spread and the domain that they hold in."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from jaxmodels.errors import InputError, listing
from jaxmodels.model.derived import Derived
from jaxmodels.model.domain import Domain
from jaxmodels.model.inputs import Input
from jaxmodels.model.lookup import resolve
from jaxmodels.model.spread import Spread
from jaxmodels.model.steps import Chain, check_chain, evaluate, through
from jaxmodels.reprs import short_repr

MANY_ROWS = 20_000  # enough to repay starting a thread


class Prediction(NamedTuple):
    """An entry for each row, in the target's units."""

    centre: np.ndarray
    low: np.ndarray  # the ends of the 90% interval
    high: np.ndarray
    spread: np.ndarray  # about a standard deviation


@dataclass(frozen=True, eq=False)
class Predictor:
    description: str
    chain: Chain
    spread: Spread

    __repr__ = short_repr

    def __call__(self, x: np.ndarray) -> Prediction:
        """For coded inputs."""
        if len(x) <= MANY_ROWS:
            return self.around(evaluate(self.chain, x), x)
        from joblib import Parallel, delayed
        from threadpoolctl import threadpool_limits

        with threadpool_limits(1):
            parts = (delayed(self)(x[at : at + MANY_ROWS]) for at in range(0, len(x), MANY_ROWS))
            return Prediction(*np.hstack(Parallel(-1, prefer="threads")(parts)))

    def around(self, centre: np.ndarray, x: np.ndarray) -> Prediction:
        """The distribution about any predictions for these rows, such as those made without them."""
        total = evaluate(self.spread.total, np.column_stack([centre, x]))
        low, high = through(self.spread.to_ends, np.column_stack([centre, total])).T
        return Prediction(centre, low, high, total * centre if self.spread.logarithmic else total)


@dataclass(frozen=True, eq=False)
class Target:
    name: str
    unit: str
    best: Predictor
    single: Predictor | None  # a small model that is nearly as good, when networks were trained
    domain: Domain

    __repr__ = short_repr

    def predictor(self, single: bool) -> Predictor:
        if not single:
            return self.best
        if self.single is None:
            raise InputError(f"This run trained no network, so {self.name!r} has no single model. Leave out --single.")
        return self.single


@dataclass(frozen=True, eq=False)
class Model:
    inputs: tuple[Input, ...]
    targets: tuple[Target, ...]
    derived: tuple[Derived, ...] = ()  # how some of the inputs are made

    def __repr__(self) -> str:
        targets = listing(repr(target.name) for target in self.targets)
        return f"<Model of {targets} from {listing(repr(column.name) for column in self.inputs)}>"

    def target(self, name: str | None) -> Target:
        """The name may be left out if there is only one. Case and spacing do not matter."""
        targets = {target.name: target for target in self.targets}
        if name is None:
            if len(targets) > 1:
                raise InputError(f"This run has several targets. Name one of {listing(map(repr, targets))}.")
            return self.targets[0]
        return targets[resolve(name, list(targets), "target")]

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
                predictor.spread.check(terms)
