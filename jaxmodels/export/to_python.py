"""A Python module that needs only the standard library."""

import inspect
from pathlib import Path

import numpy as np

from jaxmodels.export.program import Program
from jaxmodels.export.source import LONG, lines_of, render
from jaxmodels.names import loose


def translate(program: Program, out: Path) -> str:
    return render("python.jinja", program, array=_array, text=repr, loose=inspect.getsource(loose))


def _array(array: np.ndarray) -> str:
    numbers = "[" + ",\n         ".join(lines_of(array)) + "]"
    return f'json.loads("""{numbers}""")' if array.size > LONG else numbers
