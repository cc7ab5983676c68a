"""One C99 file that needs only the standard library."""

import re
from pathlib import Path

import numpy as np

from jaxmodels.export.program import Program
from jaxmodels.export.source import Folding, lines_of, render
from jaxmodels.model.expressions import PLAIN, Expression, Function, spelled

_PLAIN_BYTES = set(range(ord(" "), ord("~") + 1)) - set(b'"\\?')  # a ? could start a trigraph
MOST_STACK_SLOTS = 16_384  # 128 kB; a thread's whole stack may be only a few times that
PATTERNS: dict[Function, str] = {
    **PLAIN,
    "pow": "pow({}, {})",
    "abs": "fabs({})",
    "minimum": "fmin({}, {})",
    "maximum": "fmax({}, {})",
}


def translate(program: Program, out: Path) -> str:
    return render(
        "c.jinja",
        program,
        name=_prefix(out.stem),
        on_heap=program.size > MOST_STACK_SLOTS,
        array=_array,
        arithmetic=_arithmetic,
        text=_text,
        fold=Folding(program),
    )


def _prefix(stem: str) -> str:
    """Of the names of the public functions."""
    name = re.sub(r"\W", "_", stem, flags=re.ASCII)
    return name if name[:1].isalpha() else f"model_{name}"


def _array(c_type: str, name: str, values: np.ndarray | list[int]) -> str:
    numbers = ",\n    ".join(lines_of(np.asarray(values)))
    return f"static const {c_type} {name}[] = {{\n    {numbers}}};"


def _arithmetic(expression: Expression, reads: list[int]) -> str:
    return spelled(expression, [f"v[{slot}]" for slot in reads], PATTERNS)


def _text(text: str) -> str:
    """UTF-8, in octal wherever a byte could mean something else."""
    spelled = "".join(chr(byte) if byte in _PLAIN_BYTES else f"\\{byte:03o}" for byte in text.encode())
    return f'"{spelled}"'
