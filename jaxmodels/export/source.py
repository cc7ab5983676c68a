"""What the exports to source code share: templates, the opening comment, numbers and the matching of labels."""

import textwrap
from collections.abc import Iterator
from typing import Any

import jinja2
import numpy as np

from jaxmodels.export.equation import LEGEND, equations
from jaxmodels.export.program import Program
from jaxmodels.model.inputs import Category
from jaxmodels.names import loose

SPACES = " \t\r\n\N{NO-BREAK SPACE}"
LONG = 2_000  # numbers in an array, beyond which an interpreter reads them faster from text than from code
TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("jaxmodels.export"),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)


def render(template: str, program: Program, **context: Any) -> str:
    used = {name for each in program.instructions for name in (each.op, each.transfer)}
    return TEMPLATES.get_template(template).render(program=program, used=used, about=about(program), **context)


def lines_of(array: np.ndarray, separator: str = ", ") -> list[str]:
    """The numbers of an array, row after row, with every digit kept."""
    spelled = list(map(repr, array.ravel().tolist()))
    each = 100 if array.size > LONG else 5 if array.dtype.kind == "f" else 20
    return [separator.join(spelled[start : start + each]) for start in range(0, len(spelled), each)]


class Folding:
    """`names.loose` as a table of replacements, for languages that know too little Unicode to do it themselves."""

    def __init__(self, program: Program) -> None:
        text = "".join(level for column in program.inputs if isinstance(column, Category) for level in column.levels)
        letters = set(text + loose(text)) - {"'"}
        variants = set(SPACES).union(letters, *map(str.upper, letters), *map(str.lower, letters))
        self.pairs = {letter: loose(letter) for letter in sorted(variants) if loose(letter) != letter and letters}

    def __call__(self, label: str) -> str:
        return label.translate(str.maketrans(self.pairs)).removeprefix("'")


def about(program: Program) -> Iterator[str]:
    """Lines for a comment. Users' text is always quoted by `repr`, so it cannot end a line or continue one."""
    yield "Inputs. A gap or an unknown label counts as the average; case and spaces in labels do not matter."
    for place, column in enumerate(program.inputs, 1):
        detail = f"one of {list(column.levels)!r}" if isinstance(column, Category) else _unit(column.unit)
        yield f"  {place}. {column.name!r} {detail}".rstrip()
    yield "Targets. Predictions and their 90% intervals hold only within the range of the training data."
    for place, (target, predictor, *_) in enumerate(program.outputs, 1):
        yield f"  {place}. {target.name!r} {_unit(target.unit)}".rstrip() + f": {predictor.description!r}"
    for equation in equations(program):
        yield from ("", f"Equation for y = {equation.target!r}", LEGEND)
        for line in equation.lines:
            yield from [f"  {line}"] if line[0] == "x" else textwrap.wrap(f"  {line}", 116, subsequent_indent=" " * 8)
        yield from ("", "Weights", f"  {'to':6}{'from':6}weight")
        yield from (f"  {sink:6}{source:6}{weight!r}" for sink, source, weight in equation.weights)


def _unit(unit: str) -> str:
    return f"in {unit!r}" if unit else ""
