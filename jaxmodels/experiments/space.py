"""The settings that an experimenter can dial: ranges in steps, lists of levels, and linear limits among them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import scipy  # its parts load on first use

from jaxmodels.errors import InputError, listing
from jaxmodels.explain import typed
from jaxmodels.explain.constraints import Constraints
from jaxmodels.model.inputs import Category
from jaxmodels.names import loose
from jaxmodels.tables.table import Table

FEWEST_STEPS = 50  # in a range whose step is not given
MOST_FACTORS = 40
DIGITS = 12  # beyond which a multiple of a step is rounding error
CORNER_SEARCHES = 400
MIXING_STEPS = 30
REPAIR_STEPS = (-2, -1, 1, 2)


@dataclass(frozen=True, eq=False)
class Dial:
    """One factor. A category's values are places among its `labels`."""

    name: str
    low: float
    high: float
    step: float = 0  # of a range
    levels: tuple[float, ...] = ()  # if only these can be set
    labels: tuple[str, ...] = ()
    is_exact: bool = False  # whether case tells its labels apart, as in SMILES

    @classmethod
    def of_range(cls, name: str, low: float, high: float, step: float = 0) -> "Dial":
        return cls(name, low, high, step or _settable_step(low, high))

    @classmethod
    def of_levels(cls, name: str, levels: Sequence[float]) -> "Dial":
        return cls(name, min(levels), max(levels), levels=tuple(sorted(set(levels))))

    @classmethod
    def of_labels(cls, name: str, labels: Sequence[str]) -> "Dial":
        return cls(name, 0, len(labels) - 1, levels=tuple(range(len(labels))), labels=tuple(labels))

    def nearest(self, values: np.ndarray) -> np.ndarray:
        if self.levels:
            levels = np.array(self.levels, float)
            return np.asarray(levels[np.searchsorted((levels[1:] + levels[:-1]) / 2, values)])
        stepped = np.clip(self.low + np.round((values - self.low) / self.step) * self.step, self.low, self.high)
        return np.asarray(stepped.round(DIGITS - math.ceil(math.log10(max(abs(self.low), abs(self.high), self.step)))))

    def at(self, shares: np.ndarray) -> np.ndarray:
        """From 0 to 1 over its range, or evenly over its levels."""
        if self.levels:
            return np.asarray(
                np.array(self.levels, float)[np.minimum(shares * len(self.levels), len(self.levels) - 1).astype(int)]
            )
        return self.nearest(self.low + shares * (self.high - self.low))

    def spread(self, count: int) -> np.ndarray:
        """Its levels, or so many evenly over its range."""
        return np.array(self.levels, float) if self.levels else np.unique(self.at(np.linspace(0, 1, count)))

    def read(self, table: Table) -> np.ndarray:
        """NaN for a gap, or for a label that it does not have."""
        if not self.labels:
            return table.numbers(self.name)
        labels = table.text(self.name)
        exact = pd.Index(self.labels).get_indexer(pd.Index(labels))
        places = exact if self.is_exact else Category(self.name, self.labels).positions(np.asarray(labels, object))
        return np.where(places < 0, np.nan, places)


def parse_dials(factors: typed.Assignments) -> list[Dial]:
    """From "oven=40:100", "oven=40:100:5", "oven=40,70,100" and "clay=a,b", or a mapping to tuples and lists."""
    if isinstance(factors, Mapping):
        pairs = list(factors.items())
    else:
        pairs = [typed.split(text, ()) for text in ([factors] if isinstance(factors, str) else factors)]
    dials = [_dial(name.strip(), value) for name, value in pairs]
    if len({loose(dial.name) for dial in dials} - {""}) < len(dials):
        raise InputError("Each --factor needs a name of its own.")
    if len(dials) > MOST_FACTORS:
        raise InputError(f"There are {len(dials)} factors, and the limit is {MOST_FACTORS}.")
    return dials


def _dial(name: str, value: object) -> Dial:
    if isinstance(value, str):
        value = tuple(value.split(":")) if ":" in value and "," not in value else value.split(",")
    if isinstance(value, tuple) and len(value) in (2, 3) and not np.isnan(pd.to_numeric(value, errors="coerce")).all():
        low, high, *step = (typed.number(each, name) for each in value)
        if not (low < high and all(0 < each <= high - low for each in step)):
            raise InputError(f"The range of {name!r} must be LOW:HIGH or LOW:HIGH:STEP, such as 40:100:5.")
        return Dial.of_range(name, low, high, *step)
    labels = list(dict.fromkeys(filter(None, (str(each).strip() for each in np.ravel(np.array(value, object))))))
    numbers = pd.to_numeric(labels, errors="coerce")
    are_numbers = np.isfinite(numbers).all()
    if len(set(numbers) if are_numbers else labels) < 2:
        raise InputError(f"{name!r} needs a range, such as 40:100, or two levels or more, such as a,b.")
    return Dial.of_levels(name, numbers.tolist()) if are_numbers else Dial.of_labels(name, labels)


def _settable_step(low: float, high: float) -> float:
    """A power of ten, or half of one where the middle needs that. Ends with more digits get up to two more."""
    coarse = 10.0 ** math.floor(math.log10((high - low or abs(high) or 1) / FEWEST_STEPS))
    for step in (coarse, coarse / 2, coarse / 10, coarse / 20, coarse / 100):
        multiples = np.array([low, (low + high) / 2]) / step
        if np.allclose(multiples, multiples.round(), rtol=0, atol=1e-6):
            return step
    return coarse


@dataclass(frozen=True, eq=False)
class Space:
    """A point has a value for each dial."""

    dials: Sequence[Dial]
    limits: Constraints

    @classmethod
    def of(cls, dials: Sequence[Dial], constraints: str | Sequence[str] = ()) -> "Space":
        names, numbers = [dial.name for dial in dials], [dial.name for dial in dials if not dial.labels]
        return cls(dials, Constraints.parse(constraints, names, numbers))

    @property
    def low(self) -> np.ndarray:
        return np.array([dial.low for dial in self.dials], float)

    @property
    def high(self) -> np.ndarray:
        return np.array([dial.high for dial in self.dials], float)

    @property
    def has_levels(self) -> np.ndarray:
        """For each dial."""
        return np.array([bool(dial.levels) for dial in self.dials])

    @property
    def spans(self) -> np.ndarray:
        """Never 0, so that they can be divided by."""
        return np.where(self.high > self.low, self.high - self.low, 1)

    @cached_property
    def corners(self) -> np.ndarray:
        """Of the region that the limits leave: the furthest points in random directions, as one linear programme."""
        aims = np.random.default_rng(0).normal(size=(CORNER_SEARCHES, len(self.dials))) / self.spans
        each = scipy.sparse.kron(scipy.sparse.eye(CORNER_SEARCHES), self.limits.weights)
        low, high, least, most = (np.tile(end, CORNER_SEARCHES) for end in (self.low, self.high, *self.limits[1:]))
        found = scipy.optimize.milp(aims.ravel(), bounds=(low, high), constraints=(each, least, most))
        if not found.success:
            raise self._emptiness()
        return np.unique(found.x.reshape(aims.shape).round(DIGITS), axis=0)

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Up to `count` distinct points, spread evenly."""
        points = self.at(scipy.stats.qmc.LatinHypercube(len(self.dials), rng=rng).random(count))
        if self.limits.is_limited.any():
            points = np.where(self.limits.is_limited, self._wandered(count, rng), points)
        return self.settle(points)

    def outline(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Points at the ends and middles of the ranges, and at the corners, edges and faces of the limited region."""
        points = self.at(rng.integers(3, size=(count, len(self.dials))) / 2)
        listed = self.at(rng.random(points.shape))
        points = np.where(self.has_levels, listed, points)
        if self.limits.is_limited.any():
            drawn = self.corners[rng.integers(len(self.corners), size=(3, count))]
            blends = [np.where(self.limits.is_limited, drawn[:size].mean(axis=0), points) for size in (1, 2, 3)]
            points = np.vstack([points[self.limits.hold(points)], *blends])
        return self.settle(points)

    def around(self, points: np.ndarray, reach: float, each: int, rng: np.random.Generator) -> np.ndarray:
        """Points that differ from these in a few dials, by about `reach` of their ranges or by any level."""
        points = np.repeat(points, each, axis=0)
        moved = np.clip(points + reach * rng.normal(size=points.shape) * (self.high - self.low), self.low, self.high)
        moved = np.where(self.has_levels, self.at(rng.random(points.shape)), moved)
        draws = rng.random(points.shape)
        changes = (draws < 1 / len(self.dials)) | (draws == draws.min(axis=1, keepdims=True))
        ease = np.where(self.has_levels, 0, self.high - self.low)
        near = self.limits.approach(np.where(changes, moved, points), self.low, self.high, ease)
        return self.settle(near, required=False)

    def at(self, shares: np.ndarray) -> np.ndarray:
        return np.column_stack([dial.at(own) for dial, own in zip(self.dials, shares.T, strict=True)])

    def rounded(self, points: np.ndarray) -> np.ndarray:
        """To settable values, a step further where that is what keeps them within the limits."""
        points = self._nearest(points)
        steps = np.array([dial.step for dial in self.dials])
        moves = np.vstack([size * np.diag(steps)[self.limits.is_limited] for size in (0, *REPAIR_STEPS)])
        for _ in range(2 * self.limits.is_limited.sum()):
            if not (wrong := ~self.limits.hold(points)).any():
                break
            tried = np.clip(points[wrong, None] + moves, self.low, self.high)
            misses = np.abs(self.limits.excess(tried) / np.abs(self.limits.weights).max(axis=1)).sum(axis=-1)
            points[wrong] = self._nearest(tried[np.arange(len(tried)), misses.round(DIGITS).argmin(axis=1)])
        return points

    def settle(self, points: np.ndarray, required: bool = True) -> np.ndarray:
        """The distinct settable points among these. An equation is met as nearly as the steps allow."""
        points = self.rounded(points)
        moves = np.abs(self.limits.weights) * [dial.step for dial in self.dials]
        leeway = np.where(self.limits.is_equation, np.min(moves, axis=1, where=moves > 0, initial=np.inf) / 2, 0)
        excess = np.abs(self.limits.excess(points))
        points = points[((excess == 0) | (excess < np.nan_to_num(leeway, posinf=0) * (1 - 1e-6))).all(axis=1)]
        if required and not len(points):
            raise self._emptiness()
        return np.unique(points, axis=0)

    def read(self, table: Table) -> np.ndarray:
        return np.column_stack([dial.read(table) for dial in self.dials])

    def distances(self, points: np.ndarray, point: np.ndarray) -> np.ndarray:
        """A whole range is 1, and so is another category."""
        apart = np.abs(points - point) / self.spans
        is_category = [bool(dial.labels) for dial in self.dials]
        return np.asarray(np.linalg.norm(np.where(is_category, apart > 0, apart), axis=1))

    def frame(self, points: np.ndarray) -> pd.DataFrame:
        columns = {}
        for dial, values in zip(self.dials, points.T, strict=True):
            labels = np.array([*dial.labels, None], object)
            columns[dial.name] = labels[np.nan_to_num(values, nan=-1).astype(int)] if dial.labels else values + 0.0
        return pd.DataFrame(columns)

    def _nearest(self, points: np.ndarray) -> np.ndarray:
        return np.column_stack([dial.nearest(values) for dial, values in zip(self.dials, points.T, strict=True)])

    def _wandered(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Hit-and-run along the lines between corners, which keep every equation."""
        limits = self.limits
        weights = np.vstack([np.eye(len(self.dials)), limits.weights[~limits.is_equation]])
        low, high = (
            np.append(self.low, limits.low[~limits.is_equation]),
            np.append(self.high, limits.high[~limits.is_equation]),
        )
        points = np.tile(self.corners.mean(axis=0), (count, 1))
        for _ in range(MIXING_STEPS):
            ways = np.subtract(*self.corners[rng.integers(len(self.corners), size=(2, count))])
            sums, rates = points @ weights.T, ways @ weights.T
            moving = np.abs(rates) > 10.0**-DIGITS * np.abs(ways).max()
            ends = np.array([low - sums, high - sums]) / np.where(moving, rates, 1)
            back = np.max(ends.min(axis=0), axis=1, where=moving, initial=-1)
            forth = np.min(ends.max(axis=0), axis=1, where=moving, initial=1)
            points += (back + rng.random(count) * (forth - back))[:, None] * ways
        return points

    def _emptiness(self) -> InputError:
        limited = listing(dial.name for dial, is_so in zip(self.dials, self.limits.is_limited, strict=True) if is_so)
        return InputError(f"No settings of {limited} keep to both their ranges and the constraints. Loosen one.")
