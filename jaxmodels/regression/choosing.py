"""Which terms the data support. A term that stays keeps the simpler ones within it."""

from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from jaxmodels.regression.least_squares import NO_SCATTER, LinearFit, Source, fit_terms
from jaxmodels.regression.orders import Order
from jaxmodels.regression.terms import Coding, Term, independent, matrix_of, terms_of, width_of, within

P_TO_STAY = 0.1
P_TO_ENTER = 0.05
FEWEST_ERROR_DF = 2  # with fewer, a test of terms is too blunt to choose by
TRACE = 0.03  # of a part's range: so little of it may be only rounding
FEWEST_CONTRASTS = 7
LENTH_FACTOR, LENTH_TRIM = 1.5, 2.5
LENTH_DRAWS = 100_000  # contrasts of pure noise, from which his p-values come


class Lenth(NamedTuple):
    """Lenth's (1989) method: most effects are nothing, so the small ones measure the noise."""

    terms: list[Term]
    coefficients: np.ndarray
    p: np.ndarray

    @property
    def active(self) -> list[Term]:
        return [term for term, p in zip(self.terms, self.p, strict=True) if p < P_TO_ENTER]


def lenth(terms: Sequence[Term], coding: Coding, y: np.ndarray) -> Lenth | None:
    """None unless the terms, after the intercept, use up the rows with uncorrelated contrasts of one size."""
    matrix = matrix_of(terms, coding)
    products = matrix.T @ matrix
    is_saturated = matrix.shape == (len(terms), len(terms)) and len(terms) > FEWEST_CONTRASTS
    if not (is_saturated and np.allclose(products, len(y) * np.eye(len(y)))):
        return None
    coefficients = (y @ matrix / len(y))[1:]
    error = max(float(_pseudo_errors(np.abs(coefficients))), np.sqrt(NO_SCATTER * y @ y))
    noise = np.abs(np.random.default_rng(0).normal(size=(LENTH_DRAWS // len(coefficients), len(coefficients))))
    by_chance = np.sort(noise / _pseudo_errors(noise)[:, None], axis=None)
    p = 1 - np.searchsorted(by_chance, np.abs(coefficients) / error) / (len(by_chance) + 1)
    return Lenth(list(terms[1:]), coefficients, p)


def _pseudo_errors(sizes: np.ndarray) -> np.ndarray:
    first = LENTH_FACTOR * np.median(sizes, axis=-1, keepdims=True)
    return np.asarray(LENTH_FACTOR * np.nanmedian(np.where(sizes <= LENTH_TRIM * first, sizes, np.nan), axis=-1))


def with_simpler(terms: Collection[Term]) -> list[Term]:
    """In the order of `terms_of`."""
    return sorted({*terms}.union(*map(within, terms)), key=lambda term: (len(term), -len(set(term)), term))


def stepwise(terms: Sequence[Term], coding: Coding, y: np.ndarray, always: Collection[Term]) -> list[Term]:
    """Backwards from all the terms if the rows can test them. If not, forwards from those that `always` stay."""
    kept = independent(terms, coding)
    if len(y) - width_of(kept, coding) < FEWEST_ERROR_DF:
        kept = _forwards(terms, coding, y, [term for term in kept if term in always])
    while True:
        needed = {*always}.union(*map(within, kept))
        fit = fit_terms(kept, coding, y)
        p = {term: _p(fit.of_term(term), fit) for term in kept if term not in needed}
        if not p or max(p.values()) <= P_TO_STAY:
            return [term for term in terms if term in kept]
        kept.remove(max(p, key=p.__getitem__))


def _forwards(terms: Sequence[Term], coding: Coding, y: np.ndarray, kept: list[Term]) -> list[Term]:
    """An interaction may enter once one of its factors has, and brings the others with it."""
    while True:
        fit, offers = fit_terms(kept, coding, y), []
        for term in terms:
            if term not in kept and (len(term) == 1 or within(term) & {*kept}):
                grown = with_simpler([*kept, term])
                matrix = matrix_of(grown, coding)
                if np.linalg.matrix_rank(matrix) == matrix.shape[1] <= len(y) - FEWEST_ERROR_DF:
                    offers.append((_p_of_gain(fit, fit_terms(grown, coding, y)), len(grown), grown))
        if not offers or min(offers)[0] > P_TO_ENTER:
            return kept
        *_, kept = min(offers)


def scheffe_terms(
    parts: Sequence[int],
    places: Sequence[int],
    curved: Collection[int],
    coding: Coding,
    y: np.ndarray,
    blocks: Sequence[Term] = (),
) -> list[Term]:
    """The parts' highest order that adds to the one before it. Terms with other factors are chosen one by one."""
    orders: list[Order] = ["linear", "quadratic", "special-cubic"]
    is_present = {part: coding[part] > coding[part].min() + TRACE * np.ptp(coding[part]) for part in parts}

    def was_blended(term: Term) -> bool:
        return bool(np.all([is_present[part] for part in term], axis=0).any())

    candidates = [
        independent([*filter(was_blended, terms_of(order, parts, (), parts)), *blocks], coding) for order in orders
    ]
    chosen = candidates[0]
    for simpler, richer in pairwise(candidates):
        if len(simpler) < len(richer) < len(y):
            gain = _p_of_gain(fit_terms(simpler, coding, y), fit_terms(richer, coding, y))
            chosen = richer if gain < P_TO_ENTER else chosen
    others = [term for term in terms_of("quadratic", places, curved, parts) if not {*term} <= {*parts}]
    return stepwise([*chosen, *others], coding, y, always=chosen)


def _p_of_gain(simpler: LinearFit, richer: LinearFit) -> float:
    gain = Source(max(simpler.error.sum_sq - richer.error.sum_sq, 0), simpler.error.df - richer.error.df)
    return _p(gain.against(richer.error), richer)


def _p(source: Source, fit: LinearFit) -> float:
    """An exact fit has no tests: there a term is either needed or nothing."""
    return float(source.sum_sq <= NO_SCATTER * fit.y @ fit.y) if np.isnan(source.p) else source.p
