"""The terms of a linear model, and their columns."""

import math
from collections.abc import Collection, Iterable, Sequence
from itertools import combinations, combinations_with_replacement

import numpy as np

from jaxmodels.regression.orders import Order

NEW_SHARE = 1e-6  # of a term's column that earlier terms must leave unexplained, for it to be kept

Term = tuple[int, ...]  # the places of the factors that it multiplies, ascending; none for the intercept
Coding = Sequence[np.ndarray]  # (rows, columns) for each factor: one column for a number


def terms_of(order: Order, places: Sequence[int], curved: Collection[int], parts: Collection[int] = ()) -> list[Term]:
    """Simplest first. Only `curved` factors get squares.

    `parts` add up to a constant, so they get Scheffé's form: no intercept and no squares, which their products imply.
    """
    terms: list[Term] = [] if parts else [()]
    terms += [(place,) for place in places]
    if order != "linear":
        terms += combinations(places, 2)
    if order in ("quadratic", "special-cubic"):
        terms += [(place, place) for place in places if place in curved and place not in parts]
    if order == "special-cubic":
        terms += combinations(sorted(parts) or places, 3)
    return terms


def polynomial(factors: int, degree: int) -> list[Term]:
    return [term for size in range(degree + 1) for term in combinations_with_replacement(range(factors), size)]


def factorial(places: Sequence[int], highest: int) -> list[Term]:
    """The intercept, and every interaction of up to `highest` factors."""
    return [term for size in range(highest + 1) for term in combinations(places, size)]


def within(term: Term) -> set[Term]:
    """The simpler terms that a model with this one should have, so that it does not depend on where zero is."""
    return {part for size in range(1, len(term)) for part in combinations(term, size)}


def contrasts(places: np.ndarray, levels: int) -> np.ndarray:
    """A category's coding: each later level's difference from the mean of all. Two levels are -1 and 1."""
    return np.asarray(np.vstack([np.full(levels - 1, -1.0), np.eye(levels - 1)])[places])


def as_numbers(x: np.ndarray) -> Coding:
    return list(x.T[:, :, None])


def columns_of(term: Term, coding: Coding) -> np.ndarray:
    columns = np.ones((len(coding[0]), 1))
    for place in term:
        products = columns[:, :, None] * coding[place][:, None, :]
        rows, earlier, own = products.shape
        columns = products.reshape(rows, earlier * own)
    return columns


def matrix_of(terms: Iterable[Term], coding: Coding) -> np.ndarray:
    return np.hstack([columns_of(term, coding) for term in terms])


def width_of(terms: Iterable[Term], coding: Coding) -> int:
    """The columns of their matrix."""
    return sum(math.prod(coding[place].shape[1] for place in term) for term in terms)


def spans_of(terms: Iterable[Term], coding: Coding) -> dict[Term, range]:
    """Each term's columns in the matrix."""
    spans, start = {}, 0
    for term in terms:
        spans[term] = range(start, start + width_of([term], coding))
        start = spans[term].stop
    return spans


def independent(terms: Iterable[Term], coding: Coding) -> list[Term]:
    """Without those that earlier ones imply, in whole or in part. By Gram-Schmidt."""
    basis = np.empty((len(coding[0]), 0))
    kept = []
    for term in terms:
        columns = columns_of(term, coding)
        new, sizes = np.linalg.qr(columns - basis @ (basis.T @ columns))
        if (
            len(sizes) == columns.shape[1]
            and (abs(sizes.diagonal()) > NEW_SHARE * np.linalg.norm(columns, axis=0)).all()
        ):
            basis = np.hstack([basis, new])
            kept.append(term)
    return kept
