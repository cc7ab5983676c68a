"""A Python module that needs only the standard library."""

import inspect
from pathlib import Path

import numpy as np

from jaxmodels.export.program import Program
from jaxmodels.export.source import LONG, lines_of, render
from jaxmodels.model.expressions import PLAIN, Function, spelled
from jaxmodels.model.steps import Arithmetic
from jaxmodels.names import loose

PATTERNS: dict[Function, str] = {
    **PLAIN,
    **{name: "math." + PLAIN[name] for name in ("sin", "cos", "atan", "tanh", "erf")},
    # The template's own, since Python raises an error where other languages give infinity or NaN.
    **{name: f"ieee({name!r}, {{}})" for name in ("sqrt", "exp", "log")},
    **{name: f"ieee({name!r}, {{}}, {{}})" for name in ("pow", "divide")},
}


def translate(program: Program, out: Path) -> str:
    return render(
        "python.jinja", program, array=_array, arithmetic=_arithmetic, text=repr, loose=inspect.getsource(loose)
    )


def _array(array: np.ndarray) -> str:
    numbers = "[" + ",\n         ".join(lines_of(array)) + "]"
    return f'json.loads("""{numbers}""")' if array.size > LONG else numbers


def _arithmetic(step: Arithmetic, reads: list[int]) -> str:
    names = [f"x[{place}]" for place in range(len(reads))]
    return f"lambda x: [{', '.join(spelled(each, names, PATTERNS) for each in step.results)}]"
