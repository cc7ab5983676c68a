"""Where the training rows lie. A row that fails any of three tests is `extrapolating`."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from jaxmodels.arrays import Array
from jaxmodels.model.steps import Above, Beyond, Chain, Dense, Scale, Sum, check_chain, evaluate, length, linear, taking
from jaxmodels.reprs import short_repr


@dataclass(frozen=True, eq=False, kw_only=True)
class Domain:
    """Each array has an entry for each coded column."""

    low: Array
    high: Array
    centre: Array
    strays: Beyond  # above 0 for a value that is out of range, in a hole, or missing where none was
    strays_allowed: int = 0
    whitening: Array  # (terms, axes); a row fits the inputs' correlations while |(x - centre) · whitening| <= 1
    remoteness: Chain = ()  # above 1 for a row that is far from every training row
    apart: tuple[tuple[int, int], ...] = ()  # pairs of amounts that no training row had both of

    __repr__ = short_repr

    @cached_property
    def stray_count(self) -> Chain:
        return self.strays, Above(0), linear(*np.ones(len(self.low)))

    @cached_property
    def oddness(self) -> Chain:
        """Above 1 for a combination that was never tried or is `uncorrelated`. Empty if there is no such test."""
        tests = tuple(filter(None, (self.uncorrelated, self.untried)))
        return (Sum(tests),) if len(tests) > 1 else next(iter(tests), ())

    @cached_property
    def untried(self) -> Chain:
        """2 for each pair of `apart` of which a row has both."""
        if not self.apart:
            return ()
        used = np.unique(self.apart)
        in_pair = np.array([np.isin(used, pair) for pair in self.apart], float)
        return taking(used), Above(0), Dense(in_pair, np.zeros(len(in_pair))), Above(1), linear(*[2] * len(in_pair))

    @cached_property
    def uncorrelated(self) -> Chain:
        """Above 1 for a combination that goes against the inputs' correlations."""
        used = np.flatnonzero(self.whitening.any(axis=1))
        if not len(used):
            return ()
        centre, zeros = self.centre[used], np.zeros(len(used))
        axes = self.whitening.shape[1]
        centring = Scale(used, fill=centre, knee=zeros, centre=centre, spread=zeros + 1)
        return centring, Dense(self.whitening[used].T, np.zeros(axes)), length(axes)

    @cached_property
    def flag(self) -> Chain:
        """1 for a row that is outside, and otherwise 0."""
        tests = [(*self.stray_count, Above(self.strays_allowed))]
        tests += [(*chain, Above(1)) for chain in (self.oddness, self.remoteness) if chain]
        return Sum(tuple(tests)), Above(0)

    def excludes(self, x: np.ndarray) -> np.ndarray:
        return evaluate(self.flag, x) > 0

    def check(self, terms: int) -> None:
        shapes = {self.low.shape, self.high.shape, self.centre.shape, self.whitening.shape[:-1]}
        if shapes != {(terms,)}:
            raise ValueError("the domain does not fit the inputs")
        check_chain(self.flag, terms)


def box(low: np.ndarray, high: np.ndarray, gaps_allowed: np.ndarray) -> Beyond:
    """The strays of ranges without holes."""
    return Beyond(low, high, hole_low=low, hole_high=low, gap=np.where(gaps_allowed, 0.0, 1.0))
