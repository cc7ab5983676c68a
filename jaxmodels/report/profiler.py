"""A predictor and its inputs, packed for the profiler in the page."""

import base64
import zlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pydantic_core import to_json

from jaxmodels.model.fitted import Predictor, Target
from jaxmodels.model.inputs import Category, Input
from jaxmodels.model.steps import Blend, Chain, Median, Sum, Trees

MOST_CONTROLS = 12
MOST_LEVELS = 40


def profiler_for(
    target: Target, predictor: Predictor, inputs: Sequence[Input], x: np.ndarray, ranked: Sequence[str]
) -> dict[str, Any]:
    """Controls for the first inputs of `ranked`. The others stay at their medians, or count as the average."""
    controls, usual, term = {}, np.full(x.shape[1], np.nan), 0
    for column in inputs:
        values = x[:, term : term + len(column.terms)]
        if isinstance(column, Category):
            coded = [column.levels.index(level) for level in column.coded_levels]
            if len(column.levels) <= MOST_LEVELS:
                commonest = coded[int(np.nansum(values, axis=0).argmax())]
                controls[column.name] = {"term": term, "levels": column.levels, "coded": coded, "value": commonest}
        elif (low := target.domain.low[term]) < (high := target.domain.high[term]):
            usual[term] = np.clip(np.nanmedian(values), low, high)
            controls[column.name] = {"term": term, "unit": column.unit, "low": low, "high": high, "value": usual[term]}
        term += len(column.terms)
    shown = [name for name in ranked if name in controls][:MOST_CONTROLS]
    return {
        "target": target.name,
        "unit": target.unit,
        "inputs": [{"name": name} | controls[name] for name in shown],
        "usual": [None if pd.isna(value) else value for value in usual.tolist()],
    } | _packed(predictor)


def _packed(predictor: Predictor) -> dict[str, str]:
    buffer = bytearray()

    def place(array: np.ndarray) -> dict[str, Any]:
        array = array.astype(np.int32) if array.dtype.kind == "i" else array
        spot = {"dtype": array.dtype.name, "offset": len(buffer), "length": array.size}
        buffer.extend(array.tobytes() + bytes(-array.nbytes % 8))
        return spot

    text = to_json(replace(predictor, chain=_compact(predictor.chain)), fallback=place).decode()
    return {"predictor": text, "arrays": base64.b64encode(zlib.compress(buffer, 3)).decode()}


def _compact(chain: Chain) -> Chain:
    def shrunk(step: Any) -> Any:
        if isinstance(step, Trees):
            own = np.arange(len(step.left))
            return replace(step, left=step.left - own, right=step.right - own, value=step.value.astype(np.float32))
        if isinstance(step, Sum | Blend | Median):
            return replace(step, members=tuple(map(_compact, step.members)))
        return step

    return tuple(map(shrunk, chain))
