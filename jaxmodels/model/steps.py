"""The operations of which every fitted model is made. Each maps a (rows, columns) matrix to another, in float64.

Each also has `output_width(width)`: the columns that it makes of so many, or a ValueError if its arrays do not fit.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from jaxmodels.arrays import Array
from jaxmodels.model import expressions
from jaxmodels.model.expressions import Expression

WORKING_CELLS = 1 << 19  # rows go through in pieces, so memory does not grow with the table
CACHE_FACTOR = 32  # trees and kernels pass over a piece many times, so theirs are this much smaller, to stay in cache
MANY_COLUMNS = 64  # from here on, a kernel's time goes on one matrix product, which is fastest on large pieces
USUAL_WIDTH = 64  # the columns that a chain is expected to make of a narrow table

Transfer = Literal["linear", "tanh", "sigmoid", "relu", "silu"]
Smoothness = Literal["5/2", "3/2"]  # of a Matérn kernel
MATERN_FALL = {"5/2": 5 / 6, "3/2": 3 / 2}
MATERN_MATRICES = 3  # that working one out takes


@dataclass(frozen=True, eq=False)
class Scale:
    """Choose columns, fill their gaps, compress the skewed ones as asinh(x / knee), and standardise."""

    columns: Array
    fill: Array
    knee: Array  # 0: not compressed. Well above its knee, asinh is a logarithm; unlike one, it accepts 0 and below.
    centre: Array
    spread: Array
    op: Literal["scale"] = "scale"

    def __call__(self, x: np.ndarray) -> np.ndarray:
        x = x[:, self.columns]
        np.copyto(x, self.fill, where=np.isnan(x))
        skewed = self.knee > 0
        if skewed.any():
            x[:, skewed] = np.arcsinh(x[:, skewed] / self.knee[skewed])
        return np.asarray((x - self.centre) / self.spread)

    def output_width(self, width: int) -> int:
        count = self.columns.size
        _check_indices("scale columns", self.columns, count, below=width)
        _check_numbers("scale fills", self.fill, (count,))
        _check_numbers("scale knees", self.knee, (count,))
        _check_numbers("scale centres", self.centre, (count,))
        _check_numbers("scale spreads", self.spread, (count,))
        return count


@dataclass(frozen=True, eq=False)
class Dense:
    """transfer(weights · x + bias). With `carry`, the inputs pass on too, ahead of the new columns."""

    weights: Array  # (outputs, inputs)
    bias: Array
    transfer: Transfer = "linear"
    carry: bool = False
    op: Literal["dense"] = "dense"

    def __call__(self, x: np.ndarray) -> np.ndarray:
        z: np.ndarray = x @ self.weights.T + self.bias
        if self.transfer == "tanh":
            z = np.tanh(z)
        elif self.transfer == "sigmoid":
            z = 0.5 + 0.5 * np.tanh(z / 2)  # unlike 1 / (1 + exp(-z)), it never overflows
        elif self.transfer == "relu":
            z = np.maximum(z, 0)
        elif self.transfer == "silu":
            z = z * (0.5 + 0.5 * np.tanh(z / 2))
        return np.hstack([x, z]) if self.carry else z

    def output_width(self, width: int) -> int:
        count = self.bias.size
        _check_numbers("dense biases", self.bias, (count,))
        _check_numbers("dense weights", self.weights, (count, width))
        return width + count if self.carry else count


@dataclass(frozen=True, eq=False)
class Products:
    """The inputs, followed by x[left] · x[right] for each pair."""

    left: Array
    right: Array
    op: Literal["products"] = "products"

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return np.hstack([x, x[:, self.left] * x[:, self.right]])

    def output_width(self, width: int) -> int:
        count = self.left.size
        _check_indices("products' left columns", self.left, count, below=width)
        _check_indices("products' right columns", self.right, count, below=width)
        return width + count


@dataclass(frozen=True, eq=False)
class Trees:
    """The sum of a leaf value from each tree. A row goes left if x[feature] <= threshold. A leaf is its own child."""

    roots: Array
    feature: Array
    threshold: Array
    left: Array
    right: Array
    value: Array
    op: Literal["trees"] = "trees"

    def __call__(self, x: np.ndarray) -> np.ndarray:
        children = np.stack([self.left, self.right], axis=1).astype(int).ravel()  # those of node n are at 2n and 2n + 1
        feature = self.feature.astype(int)
        depth = len(self.levels()) - 1
        total = np.empty((len(x), 1))
        for rows in pieces(len(x), CACHE_FACTOR * len(self.roots)):
            cells = x[rows].ravel()  # `take` from a flat array is faster than indexing by row and column
            row_starts = np.arange(0, cells.size, x.shape[1])[:, None]
            nodes = self.roots.astype(int)[None]
            for _ in range(depth):
                goes_right = cells.take(feature.take(nodes) + row_starts) > self.threshold.take(nodes)
                nodes = children.take(2 * nodes + goes_right)
            total[rows, 0] = self.value.take(nodes).sum(axis=1)
        return total

    def levels(self) -> list[np.ndarray]:
        """The nodes at each depth, from the roots down, with siblings side by side."""
        levels = [self.roots]
        while len(levels) <= len(self.left):  # which only a cycle could exceed
            nodes = levels[-1]
            splits = nodes[self.left.take(nodes) != nodes]
            if not len(splits):
                break
            levels.append(np.column_stack([self.left.take(splits), self.right.take(splits)]).ravel())
        return levels

    def output_width(self, width: int) -> int:
        count = self.value.size
        _check_numbers("tree values", self.value, (count,))
        _check_numbers("tree thresholds", self.threshold, (count,))
        _check_indices("tree features", self.feature, count, below=width)
        _check_indices("trees' left children", self.left, count, below=count)
        _check_indices("trees' right children", self.right, count, below=count)
        _check_indices("tree roots", self.roots, self.roots.size, below=count)
        if not self.roots.size:
            raise ValueError("trees have no roots")
        nodes = np.arange(count)
        is_split = self.left != nodes
        if (is_split != (self.right != nodes)).any():
            raise ValueError("a tree node has only one child")
        # To enter a cycle, a path needs a second way into one of its nodes.
        entered = np.concatenate([self.roots, self.left[is_split], self.right[is_split]])
        if np.bincount(entered).max() > 1:
            raise ValueError("trees have a cycle or a shared node")
        return 1


@dataclass(frozen=True, eq=False)
class Kernel:
    """Σ weights · a Matérn kernel of the distance from x / lengths to each point."""

    lengths: Array
    points: Array
    weights: Array
    smoothness: Smoothness = "5/2"
    op: Literal["kernel"] = "kernel"

    def __call__(self, x: np.ndarray) -> np.ndarray:
        cells_each = len(self.points)
        if x.shape[1] < MANY_COLUMNS:
            cells_each *= CACHE_FACTOR
        total = np.empty((len(x), 1))
        for rows in pieces(len(x), cells_each):
            total[rows, 0] = matern(x[rows] / self.lengths, self.points, self.smoothness)[0] @ self.weights
        return total

    def output_width(self, width: int) -> int:
        count = self.weights.size
        if not count:
            raise ValueError("a kernel has no points")
        _check_numbers("kernel weights", self.weights, (count,))
        _check_numbers("kernel lengths", self.lengths, (width,))
        _check_numbers("kernel points", self.points, (count, width))
        return 1


@dataclass(frozen=True, eq=False)
class Exp:
    """exp(min(x, ceiling)): the way back from a logged target."""

    ceiling: float
    op: Literal["exp"] = "exp"

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return np.asarray(np.exp(np.minimum(x, self.ceiling)))

    def output_width(self, width: int) -> int:
        return width


@dataclass(frozen=True, eq=False)
class Clip:
    """Each column held between its `low` and its `high`, which may be infinite. It is given no gaps."""

    low: Array
    high: Array
    op: Literal["clip"] = "clip"

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return np.asarray(np.clip(x, self.low, self.high))

    def output_width(self, width: int) -> int:
        _check_numbers("clip lows", self.low, (width,))
        _check_numbers("clip highs", self.high, (width,))
        if not (self.low <= self.high).all():
            raise ValueError("a clip's limits are not in order")
        return width


@dataclass(frozen=True, eq=False)
class Piecewise:
    """For each column, straight lines through its `values` at its rising `knots`; level beyond the first and last."""

    knots: Array  # (columns, points)
    values: Array
    op: Literal["piecewise"] = "piecewise"

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return np.column_stack([np.interp(*each) for each in zip(x.T, self.knots, self.values, strict=True)])

    def output_width(self, width: int) -> int:
        shape = (width, max(2, self.knots.size // width))
        _check_numbers("piecewise knots", self.knots, shape)
        _check_numbers("piecewise values", self.values, shape)
        if not (np.diff(self.knots) > 0).all():
            raise ValueError("piecewise knots do not rise")
        return width


@dataclass(frozen=True, eq=False)
class Nearest:
    """The distance to the nearest of `points`."""

    points: Array
    op: Literal["nearest"] = "nearest"

    def __call__(self, x: np.ndarray) -> np.ndarray:
        half_squares = (self.points**2).sum(axis=1) / 2
        distances = np.empty((len(x), 1))
        for rows in pieces(len(x), len(self.points)):
            # One product finds the point. Its distance is then taken directly, since that product loses digits near 0.
            nearest = self.points[(half_squares - x[rows] @ self.points.T).argmin(axis=1)]
            distances[rows, 0] = np.linalg.norm(x[rows] - nearest, axis=1)
        return distances

    def output_width(self, width: int) -> int:
        _check_numbers("nearest points", self.points, (max(1, self.points.size // width), width))
        return 1


@dataclass(frozen=True, eq=False)
class Beyond:
    """For each column, how far x is below `low`, above `high` or inside its hole; 0 elsewhere. A gap gives `gap`."""

    low: Array
    high: Array
    hole_low: Array  # equal to `hole_high` where there is no hole
    hole_high: Array
    gap: Array
    op: Literal["beyond"] = "beyond"

    def __call__(self, x: np.ndarray) -> np.ndarray:
        outside = np.maximum(self.low - x, x - self.high)
        in_hole = np.minimum(x - self.hole_low, self.hole_high - x)
        return np.where(np.isnan(x), self.gap, np.maximum(np.maximum(outside, in_hole), 0))

    def output_width(self, width: int) -> int:
        for array in (self.low, self.high, self.hole_low, self.hole_high, self.gap):
            _check_numbers("the limits of a beyond step", array, (width,))
        return width


@dataclass(frozen=True, eq=False)
class Above:
    """For each column, 1 if x > `limit`, and otherwise 0."""

    limit: float
    op: Literal["above"] = "above"

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return (x > self.limit).astype(float)

    def output_width(self, width: int) -> int:
        return width


@dataclass(frozen=True, eq=False)
class Arithmetic:
    """A column for each of some expressions in the columns. It is NaN where one is not defined."""

    results: tuple[Expression, ...]
    op: Literal["arithmetic"] = "arithmetic"

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return np.column_stack([expressions.worked_out(each, list(x.T)) for each in self.results])

    def output_width(self, width: int) -> int:
        for each in self.results:
            expressions.check(each, width)
        return len(self.results)


@dataclass(frozen=True, eq=False)
class Join:
    """The columns of several chains, side by side. An empty chain passes its input on."""

    members: tuple["Chain", ...]
    op: Literal["join"] = "join"

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return np.hstack([through(member, x) for member in self.members])

    def output_width(self, width: int) -> int:
        return sum(_width_after(member, width) for member in self.members)


@dataclass(frozen=True, eq=False)
class Sum:
    """The sum of several chains, each of which is only a part of the answer."""

    members: tuple["Chain", ...]
    op: Literal["sum"] = "sum"

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return np.asarray(np.sum([through(member, x) for member in self.members], axis=0))

    def output_width(self, width: int) -> int:
        _check_members(self.op, self.members, width)
        return 1


@dataclass(frozen=True, eq=False)
class Blend:
    """The weighted mean of several rival chains, each of which is a whole answer of one column or more."""

    members: tuple["Chain", ...]
    weights: Array
    op: Literal["blend"] = "blend"

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return np.asarray(np.stack([through(member, x) for member in self.members], axis=-1) @ self.weights)

    def output_width(self, width: int) -> int:
        made = _width_after(self.members[0], width) if self.members else 1
        _check_members(self.op, self.members, width, made)
        _check_numbers("blend weights", self.weights, (len(self.members),))
        return made


@dataclass(frozen=True, eq=False)
class Median:
    """The median of several rival chains."""

    members: tuple["Chain", ...]
    op: Literal["median"] = "median"

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return np.asarray(np.median([through(member, x) for member in self.members], axis=0))

    def output_width(self, width: int) -> int:
        _check_members(self.op, self.members, width)
        return 1


OneInOneOut = Scale | Exp | Clip | Piecewise | Beyond | Above  # each makes a column from one column
Nesting = Join | Sum | Blend | Median
Step = Annotated[
    OneInOneOut | Dense | Products | Trees | Kernel | Nearest | Arithmetic | Nesting, Field(discriminator="op")
]
Chain = tuple[Step, ...]


def taking(columns: Iterable[int]) -> Scale:
    """Just these columns, with 0 for a gap."""
    chosen = np.array(list(columns), int)
    zeros = np.zeros(len(chosen))
    return Scale(chosen, fill=zeros, knee=zeros, centre=zeros, spread=zeros + 1)


def linear(*slopes: float, plus: float = 0.0) -> Dense:
    """One weighted sum of the columns."""
    return Dense(np.array([slopes], float), np.array([plus], float))


def length(columns: int) -> Nearest:
    """The root of the sum of the columns' squares."""
    return Nearest(np.zeros((1, columns)))


def through(chain: Chain, x: np.ndarray) -> np.ndarray:
    """Pass a matrix through each step in turn."""
    for step in chain:
        x = step(x)
    return x


def evaluate(chain: Chain, x: np.ndarray) -> np.ndarray:
    """One prediction per row of coded inputs."""
    return evaluate_columns(chain, x)[:, 0]


def evaluate_columns(chain: Chain, x: np.ndarray) -> np.ndarray:
    """`through`, in bounded memory."""
    parts = [through(chain, x[rows]) for rows in pieces(len(x), max(USUAL_WIDTH, x.shape[1]))]
    return np.concatenate(parts) if parts else np.empty((0, _width_after(chain, x.shape[1])))


def check_chain(chain: Chain, columns: int, results: int = 1) -> None:
    """Raise ValueError unless the chain maps a matrix of this many columns to one of so many results."""
    if (width := _width_after(chain, columns)) != results:
        raise ValueError(f"a chain ends in {width} columns, not {results}")


def pieces(rows: int, cells_each: int) -> list[slice]:
    """Runs of rows that each take about `WORKING_CELLS` to work on."""
    size = max(1, WORKING_CELLS // cells_each)
    return [slice(start, start + size) for start in range(0, rows, size)]


def matern(
    a: np.ndarray, b: np.ndarray, smoothness: Smoothness = "5/2", room: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The Matérn kernel between rows of `a` and `b`, and how fast it falls with their squared distance.

    The second lacks the constant factor `MATERN_FALL[smoothness]`. Both are left in `room`, if that is given:
    `MATERN_MATRICES` matrices of their shape.
    """
    # For 5/2, r = √5 · distance, and they are (1 + r + r²/3) · exp(-r) and (1 + r) · exp(-r).
    # For 3/2, r = √3 · distance, and they are (1 + r) · exp(-r) and exp(-r).
    # The work is done in place, since this is most of a prediction's time.
    factor = 5 if smoothness == "5/2" else 3
    squared, r, decay = np.empty((MATERN_MATRICES, len(a), len(b))) if room is None else room
    np.matmul(-2 * factor * a, b.T, out=squared)
    squared += factor * (a**2).sum(axis=1)[:, None]
    squared += factor * (b**2).sum(axis=1)
    np.abs(squared, out=squared)  # rounding can take a distance of 0 below it
    np.sqrt(squared, out=r)
    np.exp(np.negative(r, out=decay), out=decay)

    rough = np.add(r, 1, out=r)
    rough *= decay
    if smoothness == "3/2":
        return rough, decay

    smooth = np.multiply(squared, decay, out=squared)
    smooth *= 1 / 3
    smooth += rough
    return smooth, rough


def _width_after(chain: Chain, width: int) -> int:
    for step in chain:
        if not width:
            raise ValueError(f"a {step.op} step has no columns to work on")
        width = step.output_width(width)
    return width


def _check_members(op: str, members: tuple[Chain, ...], width: int, results: int = 1) -> None:
    if not members:
        raise ValueError(f"a {op} has no members")
    for member in members:
        check_chain(member, width, results)


def _check_numbers(name: str, array: np.ndarray, shape: tuple[int, ...]) -> None:
    if array.dtype.kind not in "fi":
        raise ValueError(f"{name} are not numbers")
    if array.shape != shape:
        raise ValueError(f"{name} have shape {array.shape}, not {shape}")


def _check_indices(name: str, array: np.ndarray, count: int, below: int) -> None:
    if array.dtype.kind != "i":
        raise ValueError(f"{name} are not whole numbers")
    _check_numbers(name, array, (count,))
    if count and (array.min() < 0 or array.max() >= below):
        raise ValueError(f"{name} are not all from 0 to {below - 1}")
