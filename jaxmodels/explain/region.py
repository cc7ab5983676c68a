"""The settings that may be proposed: those the user allows and the data support. A point has a value per factor."""

import re
from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist

from jaxmodels.arrays import column_ends
from jaxmodels.errors import InputError, listing
from jaxmodels.explain import typed
from jaxmodels.explain.constraints import Constraints
from jaxmodels.explain.factors import Factor, Inputs, Mixture, find_mixtures
from jaxmodels.explain.features import choice_features, number_features, unlike_levels
from jaxmodels.model.domain import Domain
from jaxmodels.model.lookup import resolve
from jaxmodels.model.steps import evaluate

MOST_ANCHORS = 1500  # the rows that distances are measured to; every point tried is compared with each
STEP = 0.25  # the distance between two categories, or a coarse factor's levels, where a whole range is 1
# A point is in a hole if it is further from every row than most rows are from their third neighbour.
NEIGHBOURS = 3
REACH_QUANTILE = 0.9
LEAST_REACH = 0.15  # or dense data would be full of tiny holes
RIM = 0.9  # of a reach; beyond this, the data's support is about to run out
# As shares of a factor's range.
PADDING = 0.05
EDGE_WIDTH = 1e-3
TOTAL_ROUNDING = 1e-9  # as a share of a mixture's total
PERCENT = re.compile(r"(?i)%|pct|percent")
TINY = 1e-300  # in place of a divisor of 0


class Region:
    """Its arrays have an entry for each factor, and a factor's `place` is its index in them."""

    def __init__(self, factors: Sequence[Factor], domains: Sequence[Domain], rng: np.random.Generator) -> None:
        self.factors = factors
        self.domains = domains
        self.mixtures = find_mixtures(factors)
        self.rows = np.column_stack([factor.values for factor in factors])
        self.is_choice = np.array([bool(factor.levels) for factor in factors])
        self.is_whole = np.array([factor.whole for factor in factors])
        for mixture in self.mixtures:  # rounding only some parts would break the total
            self.is_whole[mixture.parts] = self.is_whole[mixture.parts].all()
        self.data_low, self.data_high = column_ends(self.rows)
        place_of = {int(factor.terms[0]): place for place, factor in enumerate(factors) if not factor.levels}
        pairs = {pair for domain in domains for pair in domain.apart if set(pair) <= set(place_of)}
        self.apart = [(place_of[first], place_of[second]) for first, second in sorted(pairs)]

        # What `restrict` changes.
        self.low = self.data_low.copy()
        self.high = self.data_high.copy()
        self.allowed = {place: _seen(factor) for place, factor in enumerate(factors) if factor.levels}
        self.constraints = Constraints.parse((), [factor.name for factor in factors], ())
        self.notes: list[str] = []

        usual_steps = np.array([_usual_step(factor) for factor in factors])
        self.scale = np.maximum(self.data_high - self.data_low, usual_steps / STEP)
        self.anchors = rng.permutation(self._distinct_rows())[:MOST_ANCHORS]
        self.reach = self._reach()

    def _distinct_rows(self) -> np.ndarray:
        """With a middling value in each gap."""
        middling = [seen[len(seen) // 2] for seen in map(_seen, self.factors)]
        return np.unique(np.where(np.isnan(self.rows), middling, self.rows), axis=0)

    def _reach(self) -> float:
        """How far from a row the data still say something."""
        nearest_first = np.sort(self.distances(self.anchors, self.anchors))
        spacing = nearest_first[:, : 1 + NEIGHBOURS].max(axis=1)  # the nearest is the row itself
        return max(LEAST_REACH, float(np.quantile(spacing, REACH_QUANTILE)))

    def restrict(self, fix: typed.Assignments, bound: typed.Assignments, constraint: str | Sequence[str]) -> None:
        names = [factor.name for factor in self.factors]
        numbers = [factor.name for factor in self.factors if not factor.levels]
        self.constraints = Constraints.parse(constraint, names, numbers)
        fixed = typed.assigned(fix, names, "input")
        given = fixed + typed.assigned(bound, names, "input")
        chosen: dict[int, list[int]] = {}
        for turn, (name, value) in enumerate(given):
            place = names.index(name)
            factor = self.factors[place]
            is_fixed = turn < len(fixed)
            may_repeat = bool(factor.levels) and not is_fixed  # each bound on a category allows more of its levels
            if not may_repeat and name in dict(given[turn + 1 :]):
                raise InputError(f"{name!r} is fixed or bounded twice. Keep one.")
            if factor.levels:
                chosen.setdefault(place, []).extend(_levels_named(factor, value, only_one=is_fixed))
            elif is_fixed:
                number = typed.number(value, name)
                self._narrow(place, number, number)
            else:
                self._narrow(place, *typed.span(value, name))
        for place, levels in (self.allowed | chosen).items():
            self.allowed[place] = np.unique(levels)
            self.low[place] = min(levels)
            self.high[place] = max(levels)
        for mixture in self.mixtures:
            self._check_total(mixture)

    def _narrow(self, place: int, low: float, high: float) -> None:
        name = self.factors[place].name
        least, most = self.data_low[place], self.data_high[place]
        covered = f"{name} was measured from {least:g} to {most:g}"
        if self.is_whole[place]:
            low, high = np.ceil(low), np.floor(high)
            if low > high:
                raise InputError(f"{name!r} is a count or a switch. Allow it a whole number.")
        if low > most or high < least:
            nearest = low if low > most else high
            self.notes.append(f"{covered}. It is held at {nearest:g}, outside the data.")
            self.low[place] = self.high[place] = nearest
            return
        if -np.inf < low < least or most < high < np.inf:
            self.notes.append(f"{covered}, so only that part of its bound is searched.")
        self.low[place] = max(low, least)
        self.high[place] = min(high, most)

    def _check_total(self, mixture: Mixture) -> None:
        parts = listing(self.factors[place].name for place in mixture.parts)
        rule = f"{parts} add up to {mixture.total:g} in the data"
        least = self.low[mixture.parts].sum()
        most = self.high[mixture.parts].sum()
        slack = TOTAL_ROUNDING * abs(mixture.total)
        if not least - slack <= mixture.total <= most + slack:
            raise InputError(f"{rule}, but these limits allow {least:g} to {most:g}. Loosen --fix or --bound.")
        self.notes.append(f"{rule}, and are kept so.")

    def settle(self, points: np.ndarray) -> np.ndarray:
        """The nearest points that keep to the limits, the levels, whole numbers, mixtures' totals and pairs tried."""
        points = np.clip(points, self.low, self.high)
        for place, levels in self.allowed.items():
            midpoints = (levels[1:] + levels[:-1]) / 2
            points[:, place] = levels[np.searchsorted(midpoints, points[:, place])]
        high = self._highest_beside(points)
        points = np.minimum(points, high)
        for mixture in self.mixtures:
            points[:, mixture.parts] = self._brought_to_total(mixture, points[:, mixture.parts], high[:, mixture.parts])
        if self.constraints.is_limited.any():
            return self._constrained(points, high)
        return np.asarray(np.where(self.is_whole, points.round(), points))

    def _constrained(self, points: np.ndarray, high: np.ndarray) -> np.ndarray:
        """Once whole numbers are rounded, the others make up for it. Some points may still miss the constraints."""
        limits, ease = self.constraints, self.high - self.low
        for mixture in self.mixtures:
            limits = limits.with_total(mixture.parts.tolist(), mixture.total)
        points = limits.approach(points, self.low, high, ease)
        return limits.approach(np.where(self.is_whole, points.round(), points), self.low, high, ease * ~self.is_whole)

    def breaks_constraints(self, points: np.ndarray) -> np.ndarray:
        broken = ~self.constraints.hold(points)
        for mixture in self.mixtures if self.constraints.is_limited.any() else ():
            broken |= ~np.isclose(points[:, mixture.parts].sum(axis=1), mixture.total, rtol=1e-6)
        return broken

    def features(self, points: np.ndarray) -> list[np.ndarray]:
        """For a belief."""
        return [
            choice_features(values, unlike_levels(len(factor.levels)))
            if factor.levels
            else number_features(values, low, high)
            for factor, values, low, high in zip(self.factors, points.T, self.data_low, self.data_high, strict=True)
        ]

    def _highest_beside(self, points: np.ndarray) -> np.ndarray:
        """The upper limits at each point. Of two amounts never tried together, the lesser may only be its lowest."""
        high = np.tile(self.high, (len(points), 1))
        for first, second in self.apart:
            shares = {
                place: np.minimum(points[:, place], high[:, place]) / self.scale[place] + (self.low[place] > 0)
                for place in (first, second)
            }
            lesser = np.where(shares[first] < shares[second], first, second)
            high[np.arange(len(points)), lesser] = self.low[lesser]
        return high

    def _brought_to_total(self, mixture: Mixture, amounts: np.ndarray, high: np.ndarray) -> np.ndarray:
        """What is lacking is shared among the parts that can still move, in proportion to their ranges."""
        low = self.low[mixture.parts]
        for _ in mixture.parts:  # each pass reaches the total, or takes another part to its limit
            lack = mixture.total - amounts.sum(axis=1, keepdims=True)
            can_move = np.where(lack > 0, amounts < high, amounts > low)
            room = np.where(can_move, high - low, 0)
            all_room = room.sum(axis=1, keepdims=True).clip(min=TINY)
            amounts = np.clip(amounts + lack * room / all_room, low, high)
        if self.is_whole[mixture.parts].all():  # rounding the running sums keeps the total
            running = np.floor(amounts.cumsum(axis=1) + 0.5)
            amounts = np.diff(running, axis=1, prepend=0)
        return amounts

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Distinct points: the rows, points around them, and points anywhere up to and on the limits."""
        near = rng.choice(self.anchors, count // 2)
        moves = rng.normal(size=near.shape) * np.where(self.is_choice, 0, self.scale)
        near += moves * self.reach / np.sqrt(len(self.factors))  # about one reach, over all the factors
        anywhere = rng.uniform(*self.padded, size=near.shape)
        return np.unique(self.settle(np.vstack([self.anchors, near, anywhere])), axis=0)

    @property
    def padded(self) -> tuple[np.ndarray, np.ndarray]:
        """Limits a little too wide, so that a search lands exactly on the true ones."""
        pad = np.where(self.is_whole, 0.5, PADDING * (self.high - self.low))
        return self.low - pad, self.high + pad

    def coded(self, points: np.ndarray) -> np.ndarray:
        """The matrix that a model's chains take."""
        x = np.empty((len(points), len(self.domains[0].low)))
        for factor, values in zip(self.factors, points.T, strict=True):
            if factor.coding is None:
                x[:, factor.terms] = values[:, None]
            else:
                x[:, factor.terms] = factor.coding[values.astype(int)]
        return x

    def distances(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """From each point of `a` to each of `b`."""
        weights = np.where(self.is_choice, 0, 1 / self.scale)
        squared = cdist(a * weights, b * weights, "sqeuclidean")
        for place in self.allowed:
            differs = a[:, place, None] != b[:, place]
            squared += STEP**2 * differs  # several times faster than adding under a mask
        return np.asarray(np.sqrt(squared))

    def remoteness(self, points: np.ndarray) -> np.ndarray:
        """The distance to the nearest row, in reaches: above 1 in a hole."""
        return np.asarray(self.distances(points, self.anchors).min(axis=1) / self.reach)

    def is_at_rim(self, point: np.ndarray) -> bool:
        """Whether it is about as far from the rows as either the search or a model's domain allows."""
        x = self.coded(point[None])
        reaches = [evaluate(domain.remoteness, x) for domain in self.domains if domain.remoteness]
        return bool(np.max([self.remoteness(point[None]), *reaches]) > RIM)

    def excludes(self, points: np.ndarray) -> np.ndarray:
        x = self.coded(points)
        return np.asarray(np.any([domain.excludes(x) for domain in self.domains], axis=0))

    def allows(self, place: int, factor: Factor) -> np.ndarray:
        """Which of a factor's values, perhaps from other rows than the region's, keep to the user's limits."""
        if factor.levels:
            own = self.factors[place]
            refused = {own.levels[int(level)] for level in np.setdiff1d(_seen(own), self.allowed[place])}
            return np.array([factor.shown(value) not in refused for value in factor.values])
        too_low = (factor.values < self.low[place]) & (self.low[place] != self.data_low[place])
        too_high = (factor.values > self.high[place]) & (self.high[place] != self.data_high[place])
        return np.asarray(~(too_low | too_high))

    def edges(self, point: np.ndarray) -> dict[str, str]:
        """The free numbers that have run into a limit that could be moved, as none of an amount cannot."""
        found = {}
        for place, factor in enumerate(self.factors):
            low, high = self.low[place], self.high[place]
            if low >= high or factor.levels or _is_switch(factor):
                continue
            width = EDGE_WIDTH * (high - low)
            wholes = [mixture.total for mixture in self.mixtures if place in mixture.parts]
            if PERCENT.search(factor.name):
                wholes.append(100)
            if abs(point[place] - low) <= width and low != 0:
                found[factor.name] = "lower end of the data" if low == self.data_low[place] else "lower bound"
            elif abs(point[place] - high) <= width and high not in wholes:
                found[factor.name] = "upper end of the data" if high == self.data_high[place] else "upper bound"
        return found

    def named(self, point: np.ndarray) -> Inputs:
        return {factor.name: factor.shown(value) for factor, value in zip(self.factors, point, strict=True)}


def _seen(factor: Factor) -> np.ndarray:
    """Its distinct values, in order; 0 if it has only gaps."""
    values = np.unique(factor.values[~np.isnan(factor.values)])
    return values if len(values) else np.zeros(1)


def _usual_step(factor: Factor) -> float:
    seen = _seen(factor)
    return float(np.median(np.diff(seen))) if len(seen) > 1 else 1.0


def _is_switch(factor: Factor) -> bool:
    return factor.whole and set(_seen(factor)) == {0, 1}


def _levels_named(factor: Factor, value: object, only_one: bool) -> list[int]:
    """The places of the levels that a user named."""
    what = f"{factor.name} called"
    if only_one or not isinstance(value, str | list | tuple):
        labels = [resolve(str(value), factor.levels, what)]
    else:
        labels = typed.resolve_all(value, factor.levels, what)
    return [factor.levels.index(label) for label in labels]
