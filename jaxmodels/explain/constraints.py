"""Linear limits on inputs, such as "a + 2*b <= 130". The text is read as mathematics, and never run."""

import ast
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from jaxmodels.equations.syntax import Word, parse
from jaxmodels.errors import InputError, suggest

ROUNDING = 1e-9  # of the sizes of a limit's terms
PROJECTIONS = 60
_OF_RESULTS = "To limit a result, use --require."


class Constraints(NamedTuple):
    """low <= points @ weights.T <= high. An equation has both ends alike."""

    weights: np.ndarray
    low: np.ndarray
    high: np.ndarray

    @classmethod
    def parse(cls, texts: str | Sequence[str], names: Sequence[str], numbers: Sequence[str]) -> Self:
        """A point has an entry for each of `names`, and only `numbers` may be limited."""
        texts = [texts] if isinstance(texts, str) else texts
        rows = np.array([row for text in texts for row in _rows(text, names, numbers)]).reshape(-1, len(names) + 2)
        return cls(rows[:, :-2], rows[:, -2], rows[:, -1])

    def with_total(self, parts: Sequence[int], total: float) -> Self:
        adding = np.isin(np.arange(self.weights.shape[1]), parts)
        return type(self)(np.vstack([self.weights, adding]), np.append(self.low, total), np.append(self.high, total))

    @property
    def is_equation(self) -> np.ndarray:
        return np.asarray(self.low == self.high)

    @property
    def is_limited(self) -> np.ndarray:
        """For each entry of a point."""
        return np.asarray(self.weights.any(axis=0))

    def excess(self, points: np.ndarray) -> np.ndarray:
        """(…, limits): how far each sum lies above its limits, or below them if negative."""
        points = np.where(self.is_limited, points, 0)
        sums = points @ self.weights.T
        beyond = sums - np.clip(sums, self.low, self.high)
        return np.where(np.abs(beyond) <= ROUNDING * (np.abs(points) @ np.abs(self.weights.T)), 0, beyond)

    def hold(self, points: np.ndarray) -> np.ndarray:
        return np.asarray(~self.excess(points).any(axis=-1))

    def approach(self, points: np.ndarray, low: np.ndarray, high: np.ndarray, ease: np.ndarray) -> np.ndarray:
        """Nearby points that keep to them, by projecting on each in turn. `ease` is how freely each entry moves."""
        for _ in range(PROJECTIONS):
            if self.hold(points).all():
                break
            for place, weights in enumerate(self.weights):
                excess = self.excess(points)[:, [place]]
                can_move = np.where(excess * weights > 0, points > low, points < high)
                way = weights * ease**2 * can_move
                gain = (way @ weights)[:, None]
                points = np.clip(points - excess * way / np.where(gain > 0, gain, np.inf), low, high)
        return points


def _rows(text: str, names: Sequence[str], numbers: Sequence[str]) -> Iterator[list[float]]:
    """Its weights and both ends, for each comparison in the text."""
    try:
        tree, words = parse(text, {name.swapcase(): name for name in names} | {name: name for name in names})
        places = {name: _place(word, text, names, numbers) for name, word in words.items()}
        if not isinstance(tree, ast.Compare):
            raise ValueError
        sides = [_linear(side, places, len(names)) for side in (tree.left, *tree.comparators)]
        for (left, right), sign in zip(pairwise(sides), tree.ops, strict=True):
            *weights, constant = left - right
            if not (any(weights) and np.isfinite(left - right).all()):
                raise ValueError
            is_at_most, is_at_least = isinstance(sign, ast.Lt | ast.LtE), isinstance(sign, ast.Gt | ast.GtE)
            yield [*weights, -np.inf if is_at_most else -constant, np.inf if is_at_least else -constant]
    except InputError:
        raise
    except (SyntaxError, ValueError, RecursionError):
        raise InputError(f'--constraint {text!r} is not a linear limit. Write one like "a + 2*b <= 130".') from None


def _place(word: Word, text: str, names: Sequence[str], numbers: Sequence[str]) -> int:
    name = word.text
    if not word.is_known:
        raise InputError(f"--constraint {text!r}: there is no input {name!r}. {suggest(name, numbers)} {_OF_RESULTS}")
    if name not in numbers:
        raise InputError(f"--constraint {text!r}: {name!r} is a category, and only numbers can be summed.")
    return names.index(name)


def _linear(node: ast.expr, places: Mapping[str, int], size: int) -> np.ndarray:
    """A weight for each name, and then the constant."""
    match node:
        case ast.Constant(float(value)):
            return np.append(np.zeros(size), value)
        case ast.Name(name):
            return np.asarray(np.eye(1, size + 1, places[name])[0])
        case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
            return np.asarray((-1 if isinstance(sign, ast.USub) else 1) * _linear(operand, places, size))
        case ast.BinOp(first, operation, second):
            left, right = _linear(first, places, size), _linear(second, places, size)
            if isinstance(operation, ast.Add | ast.Sub):
                return np.asarray(left + right if isinstance(operation, ast.Add) else left - right)
            if isinstance(operation, ast.Mult) and not (left[:-1].any() and right[:-1].any()):
                return np.asarray(left * right[-1] if left[:-1].any() else right * left[-1])
            if isinstance(operation, ast.Div) and right[-1] and not right[:-1].any():
                return np.asarray(left / right[-1])
    raise ValueError
