"""Random values for a formula's parameters, of the sizes that its form and the data's units imply.

As in dimensional analysis: terms that are added are alike in size, what goes into an exponential is about 1, and the
whole is like the target. In logarithms those are linear equations for the parameters' sizes.
"""

import numpy as np

from jaxmodels.equations.reading import Equation
from jaxmodels.model.expressions import Call, Column, Expression, columns_in, parts_of, worked_out

SCATTERS = (0.3, 0.7, 1.5)  # in decades. Each start has one of them
NEGATIVE_SHARE = 0.2  # people write a formula so that its parameters are positive
AMONG_THE_DATA = 0.8  # the share of starts that put a position, such as a peak's, within its input's range
NEAR_THE_GUESS = 0.5
GUESS_SCATTER = 0.15  # in decades
LOOSELY = 0.1  # the weight of an equation that holds less often


def positions(equation: Equation) -> dict[int, int]:
    """The places of the parameters that are taken from an input, as in x - centre, each with that input's."""
    first = len(equation.inputs)
    found = {}
    for part in parts_of(equation.expression):
        if (pair := _difference(part)) and pair[0] < first <= pair[1]:
            found[pair[1] - first] = pair[0]
    return dict(sorted(found.items()))


def draw_starts(equation: Equation, x: np.ndarray, y: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """(count, parameters), within their bounds. The first has every guess that the user gave."""
    shape = (count, len(equation.parameters))
    decades = _Sizes(equation, x, y).decades() + rng.choice(SCATTERS, (count, 1)) * rng.normal(size=shape)
    starts: np.ndarray = np.where(rng.random(shape) < NEGATIVE_SHARE, -1, 1) * 10.0**decades
    is_among = rng.random(count) < AMONG_THE_DATA
    for column, places in _by_input(positions(equation)).items():
        shares = np.sort(rng.random((is_among.sum(), len(places))), axis=1)  # peaks are named from left to right
        starts[np.flatnonzero(is_among)[:, None], places] = np.quantile(x[:, column], shares)

    is_near = rng.random(count) < NEAR_THE_GUESS
    for values, parameter in zip(starts.T, equation.parameters, strict=True):
        if parameter.guess is not None:
            values[is_near] = parameter.guess * 10.0 ** rng.normal(0, GUESS_SCATTER, is_near.sum())
            values[0] = parameter.guess
        _bring_within(values, parameter.low, parameter.high, rng)
    return starts


def _difference(part: Expression) -> tuple[int, int] | None:
    """The two columns, in order, if it is one less another."""
    match part:
        case Call("subtract", (Column(first), Column(second))):
            return min(first, second), max(first, second)
    return None


def _by_input(inputs: dict[int, int]) -> dict[int, list[int]]:
    return {column: [place for place in inputs if inputs[place] == column] for column in inputs.values()}


def _bring_within(values: np.ndarray, low: float, high: float, rng: np.random.Generator) -> None:
    outside = (values < low) | (values > high)
    if np.isfinite(high - low):
        values[outside] = rng.uniform(low, high, outside.sum())
    else:
        values[outside] = low + np.abs(values[outside]) if np.isfinite(low) else high - np.abs(values[outside])


class _Sizes:
    """A size is a row of numbers: in decades, it is so many times each parameter's, plus the last."""

    def __init__(self, equation: Equation, x: np.ndarray, y: np.ndarray) -> None:
        self._x, self._count = x, len(equation.parameters)
        self._zeros: list[np.ndarray] = []  # sizes that should come to 0
        whole = self._of(equation.expression)
        self._zeros.append(whole - self._known(y))

    def decades(self) -> np.ndarray:
        rows = np.array(self._zeros)
        return np.asarray(np.linalg.lstsq(rows[:, :-1], -rows[:, -1])[0])

    def _known(self, values: np.ndarray) -> np.ndarray:
        sizes = np.abs(values[np.isfinite(values) & (values != 0)])
        return np.append(np.zeros(self._count), np.log10(sizes.mean()) if sizes.size else 0)

    def _of(self, part: Expression) -> np.ndarray:
        inputs = self._x.shape[1]
        if max(columns_in(part), default=0) < inputs:
            return self._known(np.ravel(worked_out(part, list(self._x.T))))
        if isinstance(part, Column):
            return np.eye(1, self._count + 1, part.column - inputs).ravel()
        assert isinstance(part, Call)
        first, *rest = map(self._of, part.arguments)
        match part.function:
            case "multiply":
                return np.asarray(first + rest[0])
            case "divide":
                return np.asarray(first - rest[0])
            case "negative" | "abs":
                return first
            case "sqrt":
                return np.asarray(first / 2)
            case "add" | "subtract" | "minimum" | "maximum":
                return self._of_sum(part, first, rest[0])
            case "pow" if isinstance(exponent := part.arguments[1], float):
                return np.asarray(first * exponent)
            case "pow":
                self._zeros += [rest[0], LOOSELY * first]
                return first
        self._zeros.append(LOOSELY * first if part.function == "log" else first)
        return np.zeros_like(first)

    def _of_sum(self, part: Call, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        self._zeros.append(first - second)
        if (pair := _difference(part)) and pair[0] < self._x.shape[1]:
            column = self._x[:, pair[0]]
            return self._known(column - column.mean())
        return min(first, second, key=lambda size: np.count_nonzero(size[:-1]))
