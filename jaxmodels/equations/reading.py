"""A user's formula, read against the columns of a table. Its other names are parameters."""

import ast
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from jaxmodels.equations.syntax import Syntax, Word, parse
from jaxmodels.errors import InputError, listing, suggest
from jaxmodels.model.expressions import Column, Expression, Function, call, columns_in, parts_of, substituted
from jaxmodels.units import sure_heading

MOST_PARAMETERS = 20
DEEPEST = 60  # so that a run's file can hold it
MOST_PARTS = 2_000
ALIKE = 0.75  # difflib's ratio for a name and its misspelling
EXAMPLE = '"a*exp(-k*t) + c"'

_OPERATORS: Mapping[type[ast.operator], Function] = {
    ast.Add: "add",
    ast.Sub: "subtract",
    ast.Mult: "multiply",
    ast.Div: "divide",
    ast.Pow: "pow",
}
_FIRST, _SECOND = Column(0), Column(1)
_RISING, _FALLING = call("exp", _FIRST), call("exp", call("negative", _FIRST))
# What a user may call, each as an expression of its arguments.
FUNCTIONS: Mapping[str, Expression] = {
    **{name: call(name, _FIRST) for name in ("exp", "log", "sqrt", "abs", "sin", "cos", "atan", "tanh", "erf")},
    "ln": call("log", _FIRST),
    "log10": call("divide", call("log", _FIRST), math.log(10)),
    "log2": call("divide", call("log", _FIRST), math.log(2)),
    "tan": call("divide", call("sin", _FIRST), call("cos", _FIRST)),
    "arctan": call("atan", _FIRST),
    "sinh": call("divide", call("subtract", _RISING, _FALLING), 2.0),
    "cosh": call("divide", call("add", _RISING, _FALLING), 2.0),
    "erfc": call("subtract", 1.0, call("erf", _FIRST)),
    "pow": call("pow", _FIRST, _SECOND),
    "min": call("minimum", _FIRST, _SECOND),
    "max": call("maximum", _FIRST, _SECOND),
}
CONSTANTS = {"pi": math.pi, "π": math.pi}


@dataclass(frozen=True)
class Parameter:
    name: str
    low: float = -math.inf
    high: float = math.inf
    guess: float | None = None

    @property
    def is_bounded(self) -> bool:
        return math.isfinite(self.low) or math.isfinite(self.high)


@dataclass(frozen=True)
class Equation:
    text: str
    expression: Expression  # whose columns are the inputs, and then the parameters
    inputs: tuple[str, ...]
    parameters: tuple[Parameter, ...]
    cautions: tuple[str, ...] = ()


def read_equation(text: str, columns: Sequence[str], target: str) -> Equation:
    """`columns` includes the target, which may stand before an equals sign."""
    try:
        syntax = _right_side(parse(text, _spellings(columns)), target)
        inputs, parameters = _names(syntax)
        places = {word: Column(place) for place, word in enumerate([*inputs, *parameters])}
        expression = _expression(syntax.tree, syntax.words, places.__getitem__, DEEPEST)
    except SyntaxError as error:
        raise InputError(f"--formula cannot be read: {error.msg}. Write one like {EXAMPLE}.") from None
    equation = Equation(
        text=" ".join(text.split()),
        expression=expression,
        inputs=tuple(word.text for word in inputs),
        parameters=tuple(Parameter(word.text) for word in parameters),
    )
    _check(equation, [name for name in columns if name != target], target)
    return equation


def near_misses(equation: Equation, columns: Sequence[str]) -> Iterator[str]:
    """On each parameter that may have been meant for a column which the formula does not use."""
    unused = {short: name for short, name in _spellings(columns).items() if name not in equation.inputs}
    for name in (each.name for each in equation.parameters):
        if alike := get_close_matches(name, unused, n=1, cutoff=ALIKE) or _differing_in_case(name, unused):
            yield f"{name} is fitted as a parameter. Did you mean the column {unused[alike[0]]!r}?"
        elif len(name) == 2 and (letter := next((each for each in name if each in unused and name.isupper()), None)):
            yield f"{name} is one name here. For a product with the column {letter!r}, write {'*'.join(name)}."


def _differing_in_case(name: str, spellings: Iterable[str]) -> list[str]:
    return [each for each in spellings if each.lower() == name.lower()]


def expression_of(text: str, **columns: int) -> Expression:
    """One of our own formulas, given the column that each of its names stands for."""
    tree, words = parse(text, {name: name for name in columns})
    return _expression(tree, words, lambda word: Column(columns[word.text]), DEEPEST)


def _spellings(columns: Sequence[str]) -> dict[str, str]:
    """A column may go without its unit, as time for "time (s)"."""
    bare = {name: sure_heading(name).name for name in columns}
    counts = Counter(bare.values())
    return {short: name for name, short in bare.items() if counts[short] == 1} | {name: name for name in columns}


def _right_side(syntax: Syntax, target: str) -> Syntax:
    match syntax.tree:
        case ast.Compare(ast.Name(name), [ast.Eq()], [right]) if syntax.words[name].text in (target, "y"):
            return syntax._replace(tree=right)
        case ast.Compare(ast.Call(ast.Name(name))) if syntax.words[name].text.lower().startswith(("ln", "log")):
            raise SyntaxError(f"solve it for {target!r}; --log-target then fits the logarithms of both sides")
        case ast.Compare():
            raise SyntaxError(f"only the target {target!r} may stand before an equals sign")
    return syntax


def _names(syntax: Syntax) -> tuple[list[Word], list[Word]]:
    """Its inputs and its parameters. e is Euler's number if it is only ever raised to a power."""
    nodes = list(ast.walk(syntax.tree))
    called = {node.func for node in nodes if isinstance(node, ast.Call)}
    bases = {node.left for node in nodes if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Pow)}
    values = [node for node in nodes if isinstance(node, ast.Name) and node not in called]
    used = {node.id for node in values if not (node in bases and syntax.words[node.id] == Word("e", is_known=False))}
    words = [word for name, word in syntax.words.items() if name in used]
    inputs = [word for word in words if word.is_known]
    parameters = [word for word in words if not word.is_known and word.text not in CONSTANTS]
    return inputs, parameters


def _expression(node: ast.expr, words: Mapping[str, Word], place: Callable[[Word], Column], room: int) -> Expression:
    def inner(part: ast.expr) -> Expression:
        return _expression(part, words, place, room - 1)

    if not room:
        raise SyntaxError(f"it is nested more than {DEEPEST} deep")
    match node:
        case ast.Constant(float(value)):
            return value
        case ast.Name(name):
            try:
                return place(words[name])
            except KeyError:
                return CONSTANTS.get(words[name].text, math.e)
        case ast.UnaryOp(ast.UAdd(), operand):
            return inner(operand)
        case ast.UnaryOp(ast.USub(), operand):
            negated = inner(operand)
            return -negated if isinstance(negated, float) else call("negative", negated)
        case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
            function, first, second = _OPERATORS[type(operator)], inner(left), inner(right)
            return call("exp", second) if (function, first) == ("pow", math.e) else call(function, first, second)
        case ast.Call(ast.Name(name), arguments, []):
            made = substituted(_function(words[name].text, len(arguments)), list(map(inner, arguments)))
            if sum(1 for _ in parts_of(made)) > MOST_PARTS:  # some functions use their argument twice
                raise SyntaxError("it is too long")
            return made
        case ast.Call():
            raise SyntaxError("a * is missing before a bracket")
    raise SyntaxError("only numbers, names, + - * / ^ and functions may be used")


def _function(name: str, arguments: int) -> Expression:
    if name.lower() not in FUNCTIONS:
        raise InputError(
            f"--formula: {name!r} is not a function. For a product, write {name}*(…). "
            f"The functions are {listing(FUNCTIONS, most=len(FUNCTIONS))}."
        )
    function = FUNCTIONS[name.lower()]
    if arguments != (needed := len(columns_in(function))):
        raise InputError(f"--formula: {name} takes {needed} argument{'s' * (needed > 1)}, not {arguments}.")
    return function


def _check(equation: Equation, others: Sequence[str], target: str) -> None:
    names = [parameter.name for parameter in equation.parameters]
    if target in equation.inputs:
        raise InputError(f"--formula uses the target {target!r} to predict itself. Solve it for {target!r}.")
    if not equation.inputs:
        nearest = " ".join(near_misses(equation, others)) or suggest(max(names, key=len, default=""), others)
        raise InputError(f"--formula names no column, so it would be a constant. {nearest}")
    if not names:
        raise InputError(
            f"--formula has no parameter to fit, since each of its names is a column. Write one like {EXAMPLE}."
        )
    if len(names) > MOST_PARAMETERS:
        raise InputError(f"--formula has {len(names)} parameters, and the limit is {MOST_PARAMETERS}.")
    if bare := [name for name in names if name in FUNCTIONS]:
        raise InputError(f"--formula: {bare[0]} is a function, so write {bare[0]}(…), or rename that parameter.")
