"""A predictor and its inputs, packed for the profiler in the page."""

import base64
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from pydantic_core import to_json

from jaxmodels.model.fitted import Predictor, Target
from jaxmodels.model.inputs import Category, Input
from jaxmodels.model.steps import Blend, Chain, Median, Step, Sum, Trees

MOST_CONTROLS = 12
MOST_LEVELS = 40
ALIGNMENT = 8  # bytes, as a Float64Array needs
COMPRESSION = 3  # higher levels cost more time than they save space


@dataclass(frozen=True, kw_only=True)
class Slider:
    name: str
    term: int  # its column of the coded inputs
    unit: str
    low: float
    high: float
    value: float


@dataclass(frozen=True, kw_only=True)
class Menu:
    name: str
    term: int  # the first of its columns
    levels: tuple[str, ...]
    coded: list[int]  # the level that each column stands for
    value: int


@dataclass(frozen=True, kw_only=True)
class Profiler:
    target: str
    unit: str
    inputs: list[Slider | Menu]
    usual: list[float | None]  # for each coded column; None counts as the average
    predictor: str  # JSON, whose arrays are places in `arrays`
    arrays: str  # compressed, in base64


def profiler_for(
    target: Target, predictor: Predictor, inputs: Sequence[Input], x: np.ndarray, ranked: Sequence[str]
) -> Profiler:
    """Controls for the first inputs of `ranked`. The others stay at their medians, or count as the average."""
    controls: dict[str, Slider | Menu] = {}
    usual: list[float | None] = [None] * x.shape[1]
    term = 0
    for column in inputs:
        values = x[:, term : term + len(column.terms)]
        low, high = float(target.domain.low[term]), float(target.domain.high[term])
        if isinstance(column, Category):
            if len(column.levels) <= MOST_LEVELS:
                controls[column.name] = _menu(column, term, values)
        elif low < high:
            usual[term] = median = float(np.clip(np.nanmedian(values), low, high))
            controls[column.name] = Slider(
                name=column.name, term=term, unit=column.unit, low=low, high=high, value=median
            )
        term += len(column.terms)

    packed = bytearray()

    def place(array: np.ndarray) -> dict[str, str | int]:
        array = array.astype(np.int32) if array.dtype.kind == "i" else array
        offset = len(packed)
        packed.extend(array.tobytes() + bytes(-array.nbytes % ALIGNMENT))
        return {"dtype": array.dtype.name, "offset": offset, "length": array.size}

    return Profiler(
        target=target.name,
        unit=target.unit,
        inputs=[controls[name] for name in ranked if name in controls][:MOST_CONTROLS],
        usual=usual,
        predictor=to_json(replace(predictor, chain=_compact(predictor.chain)), fallback=place).decode(),
        arrays=base64.b64encode(zlib.compress(packed, COMPRESSION)).decode(),
    )


def _menu(column: Category, term: int, values: np.ndarray) -> Menu:
    coded = [column.levels.index(level) for level in column.coded_levels]
    commonest = coded[int(np.nansum(values, axis=0).argmax())]
    return Menu(name=column.name, term=term, levels=column.levels, coded=coded, value=commonest)


def _compact(chain: Chain) -> Chain:
    return tuple(map(_compact_step, chain))


def _compact_step(step: Step) -> Step:
    """A tree's children become offsets from their parent, which compress better."""
    if isinstance(step, Trees):
        own = np.arange(len(step.left))
        return replace(step, left=step.left - own, right=step.right - own, value=step.value.astype(np.float32))
    if isinstance(step, Sum | Blend | Median):
        return replace(step, members=tuple(map(_compact, step.members)))
    return step
