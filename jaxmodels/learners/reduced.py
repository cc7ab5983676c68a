"""A response surface with only the terms that its training rows support; for a mixture, Scheffé's polynomial."""

from dataclasses import dataclass

import numpy as np

from jaxmodels.learners.base import LONG_TABLE, SHORT_TABLE, AsSingle, Examples, Family, Fit, Learner, TableSize
from jaxmodels.model.steps import Chain, Dense, Products
from jaxmodels.regression.choosing import scheffe_terms, stepwise
from jaxmodels.regression.least_squares import fit_terms
from jaxmodels.regression.terms import Term, as_numbers, terms_of
from jaxmodels.tables.sums import ROUNDING_OF_SUM

MOST_INPUTS = 10


@dataclass(frozen=True)
class Reduced(Learner):
    name: str = "reduced"

    def transforms_tried(self, size: TableSize) -> int:
        return 2 if size.rows <= SHORT_TABLE else 1

    def as_single(self) -> AsSingle:
        return AsSingle.IF_AS_GOOD

    def seconds(self, size: TableSize) -> float:
        return 1e-3 + 2e-5 * size.columns**4

    def most_columns(self, size: TableSize) -> int:
        return min(size.columns, MOST_INPUTS)

    def most_rows(self, columns: int) -> int:
        return 100_000

    def fit(self, examples: Examples, seed: int) -> Fit:
        x, y = examples.x, examples.y
        places = range(x.shape[1])
        curved = [place for place in places if len(np.unique(x[:, place])) > 2]
        parts, to_shares = _mixture(x, curved)
        coding = as_numbers(to_shares(x))
        if parts:
            terms = scheffe_terms(parts, places, curved, coding, y)
        else:
            terms = stepwise(terms_of("quadratic", places, curved), coding, y, always=[()])
        coefficients = fit_terms(terms, coding, y, examples.row_weights**-0.5).coefficients
        chain = _as_chain(terms, coefficients, x.shape[1])
        return Fit((to_shares, *chain) if parts else chain, weights=len(terms), effective_weights=len(terms))


def _mixture(x: np.ndarray, curved: list[int]) -> tuple[list[int], Dense]:
    """The parts among standardised columns, if any, and the step that makes them shares of exactly 1 in all.

    `tables.sums` cannot find them, since standardising has given each part another weight in the sum.
    """
    weights, bias = np.eye(x.shape[1]), np.zeros(x.shape[1])
    if 2 <= len(curved) < len(x) - 1:
        spreads = np.linalg.svd(x[:, curved], full_matrices=False).Vh[-1]  # the parts' own, but for a factor
        spreads /= spreads[np.abs(spreads).argmax()]
        is_part = spreads > ROUNDING_OF_SUM
        if is_part.sum() > 1 and np.std(x[:, curved] @ (spreads * is_part)) < ROUNDING_OF_SUM:
            parts, spreads = np.array(curved)[is_part], spreads[is_part]
            lowest = x[:, parts].min(axis=0) * spreads
            evened = np.eye(len(parts)) - 1 / len(parts)  # shares out what rounding added to their sum
            weights[np.ix_(parts, parts)] = evened * spreads / -lowest.sum()
            bias[parts] = lowest / lowest.sum()
            return parts.tolist(), Dense(weights, bias)
    return [], Dense(weights, bias)


def _as_chain(terms: list[Term], coefficients: np.ndarray, inputs: int) -> Chain:
    """Each degree of terms is the one before it times an input."""
    columns: list[Term] = [(place,) for place in range(inputs)]
    steps = []
    for degree in (2, 3):
        if products := sorted({term[:degree] for term in terms if len(term) >= degree}):
            left, right = np.array([(columns.index(term[:-1]), term[-1]) for term in products]).T
            steps.append(Products(left, right))
            columns += products
    value = dict(zip(terms, coefficients, strict=True))
    return *steps, Dense(np.array([[value.get(term, 0.0) for term in columns]]), np.array([value.get((), 0.0)]))


REDUCED = Family(
    about="a response surface of the significant terms",
    alone=lambda options, task: Reduced(),
    candidates=lambda options, task: [Reduced()],
    in_default_sweep=lambda task: task.rows <= LONG_TABLE and task.columns <= MOST_INPUTS,
)
