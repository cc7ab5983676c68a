"""The settings that may be proposed: those the user allows and the data support. A point has a value per factor."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from jaxmodels.errors import InputError, listing
from jaxmodels.explain import typed
from jaxmodels.explain.factors import Factor, find_mixtures
from jaxmodels.model.fitted import Domain

MOST_ANCHORS = 1500
STEP = 0.25  # the distance between two categories, or a coarse factor's levels, where a whole range is 1
LEAST_REACH = 0.15


class Region:
    def __init__(self, factors: Sequence[Factor], domains: Sequence[Domain], rng: np.random.Generator) -> None:
        self.factors, self.domains, self.mixtures = factors, domains, find_mixtures(factors)
        self.rows = np.column_stack([factor.values for factor in factors])
        self.is_choice = np.array([bool(factor.levels) for factor in factors])
        self.whole = np.array([factor.whole for factor in factors])
        for mixture in self.mixtures:
            self.whole[mixture.parts] = self.whole[mixture.parts].all()
        self.data_low, self.data_high = np.nan_to_num([np.fmin.reduce(self.rows), np.fmax.reduce(self.rows)])
        self.low, self.high = self.data_low.copy(), self.data_high.copy()
        self.allowed = {place: _seen(factor) for place, factor in enumerate(factors) if factor.levels}
        self.notes: list[str] = []

        typical = [_seen(factor)[len(_seen(factor)) // 2] for factor in factors]
        distinct = np.unique(np.where(np.isnan(self.rows), typical, self.rows), axis=0)
        self.anchors = rng.permutation(distinct)[:MOST_ANCHORS]
        steps = np.array([np.median(np.diff(seen)) if len(seen) > 1 else 1 for seen in map(_seen, factors)])
        self.scale = np.maximum(self.data_high - self.data_low, steps / STEP)
        # A point is in a hole if it is further from every row than rows are from their third neighbour.
        spacing = np.sort(self.distances(self.anchors, self.anchors))[:, :4].max(axis=1)
        self.reach = max(LEAST_REACH, float(np.quantile(spacing, 0.9)))

    def restrict(self, fix: typed.Assignments, bound: typed.Assignments) -> None:
        names = [factor.name for factor in self.factors]
        fixed, bounded = typed.assigned(fix, names, "input"), typed.assigned(bound, names, "input")
        chosen: dict[int, list[int]] = {}
        for turn, (name, value) in enumerate(given := fixed + bounded):
            place, is_fixed = names.index(name), turn < len(fixed)
            levels = self.factors[place].levels
            if (is_fixed or not levels) and name in dict(given[turn + 1 :]):
                raise InputError(f"{name!r} is fixed or bounded twice. Keep one.")
            if levels:
                several = not is_fixed and isinstance(value, str | list | tuple)
                what = f"{name} called"
                labels = (
                    typed.resolve_all(value, levels, what) if several else [typed.resolve(str(value), levels, what)]
                )
                chosen.setdefault(place, []).extend(map(levels.index, labels))
            else:
                self._narrow(place, *((typed.number(value, name),) * 2 if is_fixed else typed.span(value, name)))
        for place, allowed in (self.allowed | chosen).items():
            self.allowed[place] = np.unique(allowed)
            self.low[place], self.high[place] = min(allowed), max(allowed)
        for mixture in self.mixtures:
            parts = listing(names[part] for part in mixture.parts)
            rule = f"{parts} add up to {mixture.total:g} in the data"
            least, most, slack = self.low[mixture.parts].sum(), self.high[mixture.parts].sum(), 1e-9 * mixture.total
            if not least - abs(slack) <= mixture.total <= most + abs(slack):
                raise InputError(f"{rule}, but these limits allow {least:g} to {most:g}. Loosen --fix or --bound.")
            self.notes.append(f"{rule}, and are kept so.")

    def _narrow(self, place: int, low: float, high: float) -> None:
        name, least, most = self.factors[place].name, self.data_low[place], self.data_high[place]
        covered = f"{name} was measured from {least:g} to {most:g}"
        if self.whole[place]:
            low, high = np.ceil(low), np.floor(high)
            if low > high:
                raise InputError(f"{name!r} is a count or a switch. Allow it a whole number.")
        if low > most or high < least:
            low = high = low if low > most else high
            self.notes.append(f"{covered}. It is held at {low:g}, outside the data.")
        else:
            if -np.inf < low < least or most < high < np.inf:
                self.notes.append(f"{covered}, so only that part of its bound is searched.")
            low, high = max(low, least), min(high, most)
        self.low[place], self.high[place] = low, high

    def settle(self, points: np.ndarray) -> np.ndarray:
        """The nearest points that keep to the limits, the levels, whole numbers and mixtures' totals."""
        points = np.clip(points, self.low, self.high)
        for place, allowed in self.allowed.items():
            points[:, place] = allowed[np.searchsorted((allowed[1:] + allowed[:-1]) / 2, points[:, place])]
        for mixture in self.mixtures:
            parts = mixture.parts
            shares, low, high = points[:, parts], self.low[parts], self.high[parts]
            for _ in parts:  # each pass reaches the total, or takes another part to its limit
                lack = mixture.total - shares.sum(axis=1, keepdims=True)
                room = np.where(lack > 0, shares < high, shares > low) * (high - low)
                shares = np.clip(shares + lack * room / room.sum(axis=1, keepdims=True).clip(1e-300), low, high)
            if self.whole[parts].all():
                shares = np.diff(np.floor(shares.cumsum(axis=1) + 0.5), axis=1, prepend=0)
            points[:, parts] = shares
        return np.asarray(np.where(self.whole, points.round(), points))

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Distinct points: the rows, points around them, and points anywhere up to and on the limits."""
        near = rng.choice(self.anchors, count // 2)
        near += rng.normal(size=near.shape) * self.scale * ~self.is_choice * self.reach / np.sqrt(len(self.factors))
        anywhere = rng.uniform(*self.padded, size=near.shape)
        return np.unique(self.settle(np.vstack([self.anchors, near, anywhere])), axis=0)

    @property
    def padded(self) -> tuple[np.ndarray, np.ndarray]:
        """Limits a little too wide, so that a search lands exactly on the true ones."""
        pad = np.where(self.whole, 0.5, 0.05 * (self.high - self.low))
        return self.low - pad, self.high + pad

    def coded(self, points: np.ndarray) -> np.ndarray:
        x = np.empty((len(points), len(self.domains[0].low)))
        for factor, values in zip(self.factors, points.T, strict=True):
            x[:, factor.terms] = values[:, None] if factor.coding is None else factor.coding[values.astype(int)]
        return x

    def distances(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        weights = ~self.is_choice / self.scale
        squared = cdist(a * weights, b * weights, "sqeuclidean")
        for place in self.allowed:
            squared += STEP**2 * (a[:, place, None] != b[:, place])
        return np.asarray(np.sqrt(squared))

    def remoteness(self, points: np.ndarray) -> np.ndarray:
        """The distance to the nearest row: above 1 in a hole."""
        return np.asarray(self.distances(points, self.anchors).min(axis=1) / self.reach)

    def excludes(self, points: np.ndarray) -> np.ndarray:
        x = self.coded(points)
        return np.asarray(np.any([domain.excludes(x) for domain in self.domains], axis=0))

    def edges(self, point: np.ndarray) -> dict[str, str]:
        """The free numbers that have run into a limit."""
        found = {}
        for place, factor in enumerate(self.factors):
            low, high = self.low[place], self.high[place]
            if low < high and not factor.levels and not (factor.whole and set(_seen(factor)) == {0, 1}):
                for side, limit, measured in (("lower", low, self.data_low), ("upper", high, self.data_high)):
                    if abs(point[place] - limit) <= 1e-3 * (high - low):
                        found[factor.name] = f"{side} {'end of the data' if limit == measured[place] else 'bound'}"
        return found

    def named(self, point: np.ndarray) -> dict[str, Any]:
        return {factor.name: factor.shown(value) for factor, value in zip(self.factors, point, strict=True)}


def _seen(factor: Factor) -> np.ndarray:
    values = np.unique(factor.values[~np.isnan(factor.values)])
    return values if len(values) else np.zeros(1)
