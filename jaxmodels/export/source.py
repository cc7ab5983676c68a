"""What the exports to source code share: templates, the opening comment, numbers and the matching of labels."""

import textwrap
from collections.abc import Iterator
from typing import NamedTuple, assert_never

import jinja2
import numpy as np

from jaxmodels.export.equation import Equation, equations
from jaxmodels.export.packed_trees import PackedTrees
from jaxmodels.export.program import MATERN_HALVES, Operation, Program
from jaxmodels.model.inputs import Category
from jaxmodels.model.steps import (
    Above,
    Arithmetic,
    Beyond,
    Clip,
    Dense,
    Exp,
    Kernel,
    Median,
    Nearest,
    Piecewise,
    Products,
    Scale,
    Trees,
)
from jaxmodels.names import loose

SPACES = " \t\r\n\N{NO-BREAK SPACE}"
LONG = 2_000  # numbers in an array, beyond which an interpreter reads them faster from text than from code
# Numbers on a line: as many as fit on a screen, except in long arrays, which nobody reads.
FLOATS_PER_LINE, INTEGERS_PER_LINE, PER_LONG_LINE = 5, 20, 100
COMMENT_WIDTH = 116  # 120, less the mark that starts a comment
TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("jaxmodels.export"),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)


class Argument(NamedTuple):
    """An array that a step's function takes."""

    name: str
    values: np.ndarray
    is_index: bool = False


def arguments(step: Operation) -> list[Argument]:
    """The arrays that every template's function for this step takes, in turn."""
    match step:
        case Scale():
            return [
                Argument("fill", step.fill),
                Argument("knee", step.knee),
                Argument("centre", step.centre),
                Argument("spread", step.spread),
            ]
        case Dense():
            return [Argument("weights", step.weights), Argument("bias", step.bias)]
        case Products():
            return [Argument("left", step.left, is_index=True), Argument("right", step.right, is_index=True)]
        case Trees():
            packed = PackedTrees.of(step)
            return [
                Argument("roots", packed.roots, is_index=True),
                Argument("feature", packed.feature, is_index=True),
                Argument("number", packed.number),
                Argument("child", packed.child, is_index=True),
            ]
        case Kernel():
            return [
                Argument("halves", np.array([MATERN_HALVES[step.smoothness]], float)),
                Argument("points", step.points),
                Argument("weights", step.weights),
            ]
        case Nearest():
            return [Argument("points", step.points)]
        case Clip():
            return [Argument("low", step.low), Argument("high", step.high)]
        case Piecewise():
            return [Argument("knots", step.knots), Argument("values", step.values)]
        case Beyond():
            return [
                Argument("low", step.low),
                Argument("high", step.high),
                Argument("hole_low", step.hole_low),
                Argument("hole_high", step.hole_high),
                Argument("gap", step.gap),
            ]
        case Above():
            return [Argument("limit", np.array([step.limit]))]
        case Exp():
            return [Argument("ceiling", np.array([step.ceiling]))]
        case Median() | Arithmetic():
            return []
        case _:
            assert_never(step)


def render(template: str, program: Program, **context: object) -> str:
    steps = [each.step for each in program.instructions]
    operations = {step.op for step in steps}
    transfers = {step.transfer for step in steps if isinstance(step, Dense)}
    return TEMPLATES.get_template(template).render(
        program=program, arguments=arguments, used=operations | transfers, about=about(program), **context
    )


def lines_of(array: np.ndarray, separator: str = ", ") -> list[str]:
    """The numbers of an array, row after row, with every digit kept."""
    if array.size > LONG:
        per_line = PER_LONG_LINE
    elif array.dtype.kind == "f":
        per_line = FLOATS_PER_LINE
    else:
        per_line = INTEGERS_PER_LINE
    spelled = list(map(repr, array.ravel().tolist()))
    return [separator.join(spelled[start : start + per_line]) for start in range(0, len(spelled), per_line)]


class Folding:
    """`names.loose` as a table of replacements, for languages that know too little Unicode to do it themselves."""

    def __init__(self, program: Program) -> None:
        text = "".join(level for column in program.categories for level in column.levels)
        letters = set(text + loose(text)) - {"'"}  # `loose` drops an apostrophe only at the start of a label
        variants = set(SPACES) if letters else set()
        for letter in letters:
            variants.update(letter + letter.upper() + letter.lower())
        self.pairs = {letter: loose(letter) for letter in sorted(variants) if loose(letter) != letter}

    def __call__(self, label: str) -> str:
        return label.translate(str.maketrans(self.pairs)).removeprefix("'")


def about(program: Program) -> Iterator[str]:
    """Lines for a comment. Users' text is always quoted by `repr`, so it cannot end a line or continue one."""
    yield "Inputs. A gap or an unknown label counts as the average; case and spaces in labels do not matter."
    for place, column in enumerate(program.inputs, 1):
        detail = f" one of {list(column.levels)!r}" if isinstance(column, Category) else _unit(column.unit)
        yield f"  {place}. {column.name!r}{detail}"
    if program.outputs:
        yield "Targets. Each has a prediction, a 90% interval and a spread, which is about a standard deviation."
    for place, output in enumerate(program.outputs, 1):
        yield f"  {place}. {output.target.name!r}{_unit(output.target.unit)}: {output.predictor.description!r}"
    if program.class_outputs:
        yield "Targets that are classes. Each has its likeliest label, and a probability for every label."
    for place, each in enumerate(program.class_outputs, 1):
        labels = list(each.target.classes.labels)
        yield f"  {place}. {each.target.name!r}, one of {labels!r}: {each.predictor.description!r}"
    yield "A row is extrapolating if it is unlike the training data or has an unknown label. Its results are guesses."
    for equation in equations(program):
        yield from _about_equation(equation)


def _about_equation(equation: Equation) -> Iterator[str]:
    yield ""
    yield f"Equation for {equation.title}"
    yield from equation.legend
    for line in equation.inputs:  # never wrapped, since they quote users' text
        yield f"  {line}"
    for line in (*equation.formulas, *equation.plainly):
        yield from textwrap.wrap(f"  {line}", COMMENT_WIDTH, subsequent_indent=" " * 8)
    if equation.weights:
        yield from ("", "Weights", f"  {'to':6}{'from':9} weight")
    for weight in equation.weights:
        yield f"  {weight.sink:6}{weight.source:9} {weight.value!r}"


def _unit(unit: str) -> str:
    return f" in {unit!r}" if unit else ""
