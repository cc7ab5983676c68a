"""The operations of which every fitted model is made. Each maps a (rows, columns) matrix to another, in float64."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from jaxmodels.arrays import Array

WORKING_CELLS = 1 << 19  # rows go through in pieces, so memory does not grow with the table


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
        if (skewed := self.knee > 0).any():
            x[:, skewed] = np.arcsinh(x[:, skewed] / self.knee[skewed])
        return np.asarray((x - self.centre) / self.spread)


@dataclass(frozen=True, eq=False)
class Dense:
    """transfer(weights · x + bias). With `carry`, the inputs pass on too, ahead of the new columns."""

    weights: Array  # (outputs, inputs)
    bias: Array
    transfer: Literal["linear", "tanh", "sigmoid", "relu"] = "linear"
    carry: bool = False
    op: Literal["dense"] = "dense"

    def __call__(self, x: np.ndarray) -> np.ndarray:
        z: np.ndarray = x @ self.weights.T + self.bias
        if self.transfer == "tanh":
            z = np.tanh(z)
        elif self.transfer == "sigmoid":
            z = 0.5 + 0.5 * np.tanh(z / 2)
        elif self.transfer == "relu":
            z = np.maximum(z, 0)
        return np.hstack([x, z]) if self.carry else z


@dataclass(frozen=True, eq=False)
class Products:
    """The inputs, followed by x[left] · x[right] for each pair."""

    left: Array
    right: Array
    op: Literal["products"] = "products"

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return np.hstack([x, x[:, self.left] * x[:, self.right]])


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
        children, feature, depth = self._walkable
        total = np.empty((len(x), 1))
        for rows in pieces(len(x), 32 * len(self.roots)):  # small enough to stay in cache
            cells, nodes = x[rows].ravel(), self.roots.astype(int)[None]
            row_starts = np.arange(0, cells.size, x.shape[1])[:, None]
            for _ in range(depth):
                goes_right = cells.take(feature.take(nodes) + row_starts) > self.threshold.take(nodes)
                nodes = children.take(2 * nodes + goes_right)
            total[rows, 0] = self.value.take(nodes).sum(axis=1)
        return total

    @property
    def _walkable(self) -> tuple[np.ndarray, np.ndarray, int]:
        """Each node's two children side by side, its feature, and the greatest depth."""
        children, nodes, depth = np.stack([self.left, self.right], axis=1).astype(int), self.roots, 0
        while len(nodes := nodes[self.left[nodes] != nodes]) and depth < len(children):
            nodes, depth = children[nodes].ravel(), depth + 1
        return children.ravel(), self.feature.astype(int), depth


@dataclass(frozen=True, eq=False)
class Kernel:
    """Σ weights · Matérn 5/2 of the distance from x / lengths to each point."""

    lengths: Array
    points: Array
    weights: Array
    op: Literal["kernel"] = "kernel"

    def __call__(self, x: np.ndarray) -> np.ndarray:
        total = np.empty((len(x), 1))
        for rows in pieces(len(x), 32 * len(self.points) if x.shape[1] < 64 else len(self.points)):
            total[rows, 0] = matern(x[rows] / self.lengths, self.points)[0] @ self.weights
        return total


@dataclass(frozen=True, eq=False)
class Exp:
    """exp(min(x, ceiling)): the way back from a logged target."""

    ceiling: float
    op: Literal["exp"] = "exp"

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return np.asarray(np.exp(np.minimum(x, self.ceiling)))


@dataclass(frozen=True, eq=False)
class Sum:
    """The sum of several chains, each of which is only a part of the answer."""

    members: tuple["Chain", ...]
    op: Literal["sum"] = "sum"

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return np.asarray(np.sum([through(member, x) for member in self.members], axis=0))


@dataclass(frozen=True, eq=False)
class Blend:
    """The weighted mean of several rival chains, each of which is a whole answer."""

    members: tuple["Chain", ...]
    weights: Array
    op: Literal["blend"] = "blend"

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return np.asarray(np.stack([through(member, x) for member in self.members], axis=-1) @ self.weights)


@dataclass(frozen=True, eq=False)
class Median:
    """The median of several rival chains."""

    members: tuple["Chain", ...]
    op: Literal["median"] = "median"

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return np.asarray(np.median([through(member, x) for member in self.members], axis=0))


Step = Annotated[Scale | Dense | Products | Trees | Kernel | Exp | Sum | Blend | Median, Field(discriminator="op")]
Chain = tuple[Step, ...]


def through(chain: Chain, x: np.ndarray) -> np.ndarray:
    """Pass a matrix through each step in turn."""
    for step in chain:
        x = step(x)
    return x


def evaluate(chain: Chain, x: np.ndarray) -> np.ndarray:
    """One prediction per row of coded inputs."""
    parts = [through(chain, x[rows])[:, 0] for rows in pieces(len(x), max(64, x.shape[1]))]
    return np.concatenate(parts) if parts else np.empty(0)


def walk(chain: Chain) -> list[Step]:
    """Every step of a chain, those inside its blends included."""
    return [found for step in chain for found in (step, *(s for m in getattr(step, "members", ()) for s in walk(m)))]


def pieces(rows: int, cells_each: int) -> list[slice]:
    size = max(1, WORKING_CELLS // cells_each)
    return [slice(start, start + size) for start in range(0, rows, size)]


def matern(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The Matérn 5/2 kernel between rows of `a` and `b`, and -6/5 of its slope by their squared distance."""
    squared = (-10 * a) @ b.T  # in place from here on, since this is most of a prediction's time
    squared += 5 * (a**2).sum(axis=1)[:, None]
    squared += 5 * (b**2).sum(axis=1)
    slope = np.sqrt(np.abs(squared, out=squared))
    decay = np.exp(-slope)
    slope += 1
    slope *= decay
    squared *= decay
    squared *= 1 / 3
    squared += slope
    return squared, slope
