"""A function file for MATLAB and Octave."""

import re
from pathlib import Path

import numpy as np

from jaxmodels.errors import InputError
from jaxmodels.export.program import Program
from jaxmodels.export.source import LONG, Folding, lines_of, render
from jaxmodels.model.expressions import PLAIN, Function, spelled
from jaxmodels.model.steps import Arithmetic

KEYWORDS = (
    "break case catch classdef continue do else elseif end for function global if otherwise parfor persistent "
    "return spmd switch try until while"
)
NAME = re.compile(r"[A-Za-z]\w{0,62}", re.ASCII)  # MATLAB keeps 63 characters of a name
PATTERNS: dict[Function, str] = {**PLAIN, "multiply": "{} .* {}", "divide": "{} ./ {}", "pow": "{} .^ {}"}


def translate(program: Program, out: Path) -> str:
    code = render("matlab.jinja", program, array=_array, arithmetic=_arithmetic, text=_text, fold=Folding(program))
    # The file's name would hide any function of that name from the code inside it.
    taken = set(KEYWORDS.split()) | _functions_used(code)
    if not NAME.fullmatch(out.stem) or out.stem in taken:
        raise InputError(
            f"MATLAB names a function after its file, and cannot use {out.stem!r}. "
            "Give --out a name of letters, digits and _ that MATLAB does not use itself, such as my_model.m."
        )
    of_numbers, of_classes = "predicted, lo, hi, extrapolating, spread", "likeliest, chances"
    results = f"{of_classes}, extrapolating"
    if program.outputs:
        results = f"{of_numbers}, {of_classes}" if program.class_outputs else of_numbers
    return f"function [{results}] = {out.stem}(inputs)\n{code}"


def _arithmetic(step: Arithmetic, reads: list[int]) -> str:
    names = [f"x(:, {place})" for place in range(1, len(reads) + 1)]
    return f"@(x) real_or_nan(horzcat({', '.join(spelled(each, names, PATTERNS) for each in step.results)}))"


def _functions_used(code: str) -> set[str]:
    statements = re.sub(r"(?m)^\s*[%'\d-].*", "", code)  # without the comments and the lines of data
    called = re.findall(r"\b([a-z]\w*)\(", statements)
    handles = re.findall(r"@(\w+)", statements)
    return {*called, *handles}


def _array(values: np.ndarray | list[int]) -> str:
    """A row, or a matrix transposed."""
    array = np.asarray(values)
    lines = lines_of(array, " ")
    if array.size > LONG:
        numbers = "sscanf([" + " ...\n      ".join(f"'{line} '" for line in lines) + "], '%f').'"
    else:
        numbers = "[" + " ...\n      ".join(lines) + "]"
    return f"reshape({numbers}, {array.shape[1]}, [])" if array.ndim == 2 else numbers


def _text(text: str) -> str:
    if text.isascii() and text.isprintable():
        return "'" + text.replace("'", "''") + "'"
    return f"native2unicode(uint8({list(text.encode())}), 'UTF-8')"
