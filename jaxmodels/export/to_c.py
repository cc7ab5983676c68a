"""One C99 file that needs only the standard library."""

import re
from pathlib import Path

import numpy as np

from jaxmodels.export.program import Program
from jaxmodels.export.source import Folding, lines_of, render

_PLAIN_BYTES = set(range(ord(" "), ord("~") + 1)) - set(b'"\\?')  # a ? could start a trigraph


def translate(program: Program, out: Path) -> str:
    return render("c.jinja", program, name=_function_name(out.stem), array=_array, text=_text, fold=Folding(program))


def _function_name(stem: str) -> str:
    name = re.sub(r"\W", "_", stem, flags=re.ASCII)
    if not name[:1].isalpha():
        name = f"model_{name}"
    return f"{name}_predict"


def _array(c_type: str, name: str, values: np.ndarray | list[int]) -> str:
    numbers = ",\n    ".join(lines_of(np.asarray(values)))
    return f"static const {c_type} {name}[] = {{\n    {numbers}}};"


def _text(text: str) -> str:
    """UTF-8, in octal wherever a byte could mean something else."""
    spelled = "".join(chr(byte) if byte in _PLAIN_BYTES else f"\\{byte:03o}" for byte in text.encode())
    return f'"{spelled}"'
