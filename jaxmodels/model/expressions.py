"""Mathematics as a tree, and the one walk over it that works it out or writes it in some language."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import partial
from types import ModuleType
from typing import Literal, NamedTuple, TypeVar

import numpy as np
import scipy  # its parts load on first use

Value = TypeVar("Value")

Function = Literal[
    "add", "subtract", "multiply", "divide", "pow", "minimum", "maximum",
    "negative", "abs", "sqrt", "exp", "log", "sin", "cos", "atan", "tanh", "erf",
]  # fmt: skip
OF_TWO: tuple[Function, ...] = ("add", "subtract", "multiply", "divide", "pow", "minimum", "maximum")


@dataclass(frozen=True)
class Column:
    column: int


@dataclass(frozen=True)
class Call:
    function: Function
    arguments: tuple["Expression", ...]


Expression = float | Column | Call


def call(function: Function, *arguments: Expression) -> Call:
    return Call(function, arguments)


def walk(
    expression: Expression,
    columns: Sequence[Value],
    constant: Callable[[float], Value],
    apply: Callable[[Function, list[Value]], Value],
) -> Value:
    """From the leaves up."""
    if isinstance(expression, Column):
        return columns[expression.column]
    if isinstance(expression, Call):
        return apply(expression.function, [walk(each, columns, constant, apply) for each in expression.arguments])
    return constant(expression)


def parts_of(expression: Expression) -> Iterator[Expression]:
    """Itself and all that it holds."""
    yield expression
    for argument in expression.arguments if isinstance(expression, Call) else ():
        yield from parts_of(argument)


def columns_in(expression: Expression) -> set[int]:
    return {part.column for part in parts_of(expression) if isinstance(part, Column)}


def substituted(expression: Expression, columns: Sequence[Expression]) -> Expression:
    """With each column replaced by its entry of `columns`."""
    return walk(expression, columns, float, lambda function, arguments: call(function, *arguments))


def function_in(xp: ModuleType, special: ModuleType, function: Function) -> Callable[..., Value]:
    """NumPy and JAX use these same names."""
    found: Callable[..., Value] = getattr(special if function == "erf" else xp, function)
    return found


def worked_out(expression: Expression, columns: Sequence[np.ndarray]) -> np.ndarray:
    """The columns broadcast together. Where it is not defined, it is NaN."""

    def apply(function: Function, arguments: list[np.ndarray]) -> np.ndarray:
        return np.asarray(function_in(np, scipy.special, function)(*arguments))

    with np.errstate(all="ignore"):
        return walk(expression, columns, np.asarray, apply)


def check(expression: Expression, width: int) -> None:
    """Raise ValueError unless it can be worked out from so many columns."""
    for part in parts_of(expression):
        if isinstance(part, Call) and len(part.arguments) != (2 if part.function in OF_TWO else 1):
            raise ValueError(f"{part.function} has {len(part.arguments)} arguments")
        if isinstance(part, Column) and not 0 <= part.column < width:
            raise ValueError(f"an expression reads column {part.column} of {width}")
        if isinstance(part, float) and not math.isfinite(part):
            raise ValueError("an expression has a constant that is not finite")
    if not columns_in(expression):
        raise ValueError("an expression reads no column")


class _Binding(IntEnum):
    """How tightly a piece of text holds together."""

    SIGNED = 0
    SUM = 1
    PRODUCT = 2
    POWER = 3
    WHOLE = 4


class _Text(NamedTuple):
    text: str
    binding: _Binding

    def at_least(self, binding: _Binding) -> str:
        return self.text if self.binding >= binding else f"({self.text})"


class _Operator(NamedTuple):
    binding: _Binding
    operands: tuple[_Binding, ...]  # how tightly each must hold, to go without brackets


# Languages disagree on -a^b and a^b^c, so those always get brackets.
_OPERATORS: Mapping[Function, _Operator] = {
    "add": _Operator(_Binding.SUM, (_Binding.SIGNED, _Binding.PRODUCT)),
    "subtract": _Operator(_Binding.SUM, (_Binding.SIGNED, _Binding.PRODUCT)),
    "multiply": _Operator(_Binding.PRODUCT, (_Binding.PRODUCT, _Binding.POWER)),
    "divide": _Operator(_Binding.PRODUCT, (_Binding.PRODUCT, _Binding.POWER)),
    "pow": _Operator(_Binding.POWER, (_Binding.WHOLE, _Binding.WHOLE)),
    "negative": _Operator(_Binding.SIGNED, (_Binding.WHOLE,)),
}
PLAIN: Mapping[Function, str] = {
    "add": "{} + {}",
    "subtract": "{} - {}",
    "multiply": "{}*{}",
    "divide": "{}/{}",
    "pow": "{}^{}",
    "negative": "-{}",
    "minimum": "min({}, {})",
    "maximum": "max({}, {})",
    **{name: name + "({})" for name in ("abs", "sqrt", "exp", "log", "sin", "cos", "atan", "tanh", "erf")},
}


def spelled(
    expression: Expression,
    names: Sequence[str],
    patterns: Mapping[Function, str] = PLAIN,
    number: Callable[[float], str] = repr,
) -> str:
    """As text, with the columns' `names` and a language's `patterns`."""

    def constant(value: float) -> _Text:
        return _Text(number(value), _Binding.SIGNED if math.copysign(1, value) < 0 else _Binding.WHOLE)

    columns = [_Text(name, _Binding.WHOLE) for name in names]
    return walk(expression, columns, constant, partial(_joined, patterns)).text


def _joined(patterns: Mapping[Function, str], function: Function, arguments: list[_Text]) -> _Text:
    pattern = patterns[function]
    if pattern.endswith(")"):
        return _Text(pattern.format(*(each.text for each in arguments)), _Binding.WHOLE)
    binding, needed = _OPERATORS[function]
    return _Text(pattern.format(*map(_Text.at_least, arguments, needed)), binding)
