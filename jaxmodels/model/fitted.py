"""A fitted model: its inputs and, for each target, a distribution and the domain that it holds in."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from jaxmodels.errors import InputError, listing
from jaxmodels.model.classes import Classes, chance_name
from jaxmodels.model.derived import Derived
from jaxmodels.model.domain import Domain
from jaxmodels.model.expressions import Column, call
from jaxmodels.model.inputs import Input
from jaxmodels.model.lookup import resolve
from jaxmodels.model.spread import Spread
from jaxmodels.model.steps import Arithmetic, Chain, check_chain, evaluate, evaluate_columns, linear, taking, through
from jaxmodels.reprs import short_repr

MANY_ROWS = 20_000  # enough to repay starting a thread

PredictorT = TypeVar("PredictorT", "Predictor", "Classifier")


class Prediction(NamedTuple):
    """An entry for each row, in the target's units."""

    centre: np.ndarray
    low: np.ndarray  # the ends of the 90% interval
    high: np.ndarray
    spread: np.ndarray  # about a standard deviation

    @classmethod
    def of_chance(cls, chance: np.ndarray) -> "Prediction":
        """As `Classifier.chance_of` spreads it. A probability has no interval."""
        return cls(chance, chance, chance, np.sqrt(chance * (1 - chance)))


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
        return _chosen(self.name, self.best, self.single, single)

    def responses(self) -> list["Target"]:
        return [self]

    def check(self, terms: int) -> None:
        for predictor in filter(None, (self.best, self.single)):
            check_chain(predictor.chain, terms)
            predictor.spread.check(terms)


@dataclass(frozen=True, eq=False)
class Classifier:
    description: str
    chain: Chain  # gives each class's probability

    __repr__ = short_repr

    def __call__(self, x: np.ndarray) -> np.ndarray:
        """(rows, classes), for coded inputs."""
        return evaluate_columns(self.chain, x)

    def chance_of(self, places: Sequence[int]) -> Predictor:
        """That of any of these classes. Its spread is that of the outcome, as 1 or 0. Its interval has no width."""
        chance = Column(0)
        deviation = call("sqrt", call("abs", call("multiply", chance, call("subtract", 1.0, chance))))
        spread = Spread(noise=(Arithmetic((deviation,)),), below=0, above=0)
        return Predictor(self.description, (*self.chain, taking(places), linear(*[1.0] * len(places))), spread)


@dataclass(frozen=True, eq=False)
class ClassTarget:
    name: str
    classes: Classes
    best: Classifier
    single: Classifier | None
    domain: Domain

    __repr__ = short_repr

    def predictor(self, single: bool) -> Classifier:
        return _chosen(self.name, self.best, self.single, single)

    def responses(self) -> list[Target]:
        """Each class's probability, as a number to optimise or draw."""
        return [self.response([label]) for label in self.classes.labels]

    def response(self, labels: Sequence[str]) -> Target:
        """The probability of any of these."""
        places = list(map(self.classes.labels.index, labels))
        return Target(
            name=chance_name(self.name, *labels),
            unit="",
            best=self.best.chance_of(places),
            single=self.single.chance_of(places) if self.single else None,
            domain=self.domain,
        )

    def check(self, terms: int) -> None:
        for classifier in filter(None, (self.best, self.single)):
            check_chain(classifier.chain, terms, results=len(self.classes.labels))


def _chosen(name: str, best: PredictorT, small: PredictorT | None, single: bool) -> PredictorT:
    if not single:
        return best
    if small is None:
        raise InputError(
            f"This run tried no network or polynomial, so {name!r} has no single model. Leave out --single."
        )
    return small


@dataclass(frozen=True, eq=False)
class Model:
    inputs: tuple[Input, ...]
    targets: tuple[Target | ClassTarget, ...]
    derived: tuple[Derived, ...] = ()  # how some of the inputs are made

    def __repr__(self) -> str:
        targets = listing(repr(target.name) for target in self.targets)
        return f"<Model of {targets} from {listing(repr(column.name) for column in self.inputs)}>"

    @property
    def classes(self) -> dict[str, Classes]:
        """By target, for those that have any."""
        return {target.name: target.classes for target in self.targets if isinstance(target, ClassTarget)}

    @property
    def responses(self) -> list[Target]:
        """Every number that it predicts."""
        return [response for target in self.targets for response in target.responses()]

    def target(self, name: str | None) -> Target:
        """One of its `responses`. The name may be left out if there is only one. Case and spacing do not matter."""
        responses = {response.name: response for response in self.responses}
        if name is not None:
            return responses[resolve(name, list(responses), "target")]
        if len(responses) > 1:
            raise InputError(f"This run has several targets. Name one of {listing(map(repr, responses))}.")
        return self.responses[0]

    def check(self) -> None:
        """Raise ValueError unless the parts fit each other, as they may not in a file that has been edited."""
        terms = sum(len(column.terms) for column in self.inputs)
        if not self.targets or not all(column.terms for column in self.inputs):
            raise ValueError("a model needs inputs and targets")
        if any(len(each.columns) != (1 if each.is_molecular else 2) for each in self.derived):
            raise ValueError("a derived input has the wrong number of columns")
        for target in self.targets:
            target.domain.check(terms)
            target.check(terms)
