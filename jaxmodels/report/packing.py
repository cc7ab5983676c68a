"""A record that holds a model, made small for the page."""

from dataclasses import replace

import numpy as np
from pydantic_core import to_json

from jaxmodels.model.steps import Chain, Nesting, Step, Trees
from jaxmodels.report.page import packed

ALIGNMENT = 8  # bytes, as a Float64Array needs


def pack(record: object) -> tuple[str, str]:
    """It as JSON, in which each array is a place in a buffer; and that buffer. Equal arrays are held once."""
    buffer, offsets = bytearray(), {}

    def place(array: np.ndarray) -> dict[str, str | int]:
        array = array.astype(np.int32) if array.dtype.kind in "ib" else array
        content = array.tobytes()
        if content not in offsets:
            offsets[content] = len(buffer)
            buffer.extend(content + bytes(-len(content) % ALIGNMENT))
        return {"dtype": array.dtype.name, "offset": offsets[content], "length": array.size}

    # JSON has no infinity, but JavaScript's arithmetic reads the string "Infinity" as one.
    return to_json(record, fallback=place, inf_nan_mode="strings").decode(), packed(buffer)


def compact(chain: Chain) -> Chain:
    return tuple(map(_compact_step, chain))


def _compact_step(step: Step) -> Step:
    """A tree's children become offsets from their parent, which compress better."""
    if isinstance(step, Trees):
        own = np.arange(len(step.left))
        return replace(step, left=step.left - own, right=step.right - own, value=step.value.astype(np.float32))
    if isinstance(step, Nesting):
        return replace(step, members=tuple(map(compact, step.members)))
    return step
