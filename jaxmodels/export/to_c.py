"""One C99 file that needs only the standard library."""

import re
from pathlib import Path

import numpy as np

from jaxmodels.export.program import Program
from jaxmodels.export.source import Folding, lines_of, render


def translate(program: Program, out: Path) -> str:
    name = re.sub(r"^(?![A-Za-z])", "model_", re.sub(r"\W", "_", out.stem, flags=re.ASCII)) + "_predict"
    return render("c.jinja", program, name=name, array=_array, text=_text, fold=Folding(program))


def _array(name: str, values: np.ndarray | list[int]) -> str:
    array = np.asarray(values)
    kind = "int" if name.endswith(("reads", "left", "right", "roots", "feature", "child")) else "double"
    return f"static const {kind} {name}[] = {{\n    " + ",\n    ".join(lines_of(array)) + "};"


def _text(text: str) -> str:
    """UTF-8, in octal wherever a byte could mean something else; `?` could start a trigraph."""
    return '"' + "".join(chr(b) if 32 <= b < 127 and b not in b'"\\?' else f"\\{b:03o}" for b in text.encode()) + '"'
