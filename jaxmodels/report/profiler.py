"""A predictor and its inputs, packed for the profiler in the page."""

import base64
import math
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from pydantic_core import to_json

from jaxmodels.model.domain import Domain
from jaxmodels.model.fitted import Predictor, Target
from jaxmodels.model.inputs import Category, Input
from jaxmodels.model.reasons import ODD, REMOTE, STRAYS_NAMED
from jaxmodels.model.steps import Beyond, Chain, Nesting, Step, Trees
from jaxmodels.store.codec import fingerprint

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
    usual: list[float | None]  # for each coded column; None is a gap
    model: str  # a `_PageModel` as JSON, whose arrays are places in `arrays`
    arrays: str  # compressed, in base64


@dataclass(frozen=True, kw_only=True)
class _PageDomain:
    """A domain's flag, and what `model.reasons` needs to explain it."""

    flag: Chain
    oddness: Chain
    strays: Beyond
    strays_allowed: int
    low: np.ndarray
    high: np.ndarray


@dataclass(frozen=True, kw_only=True)
class _Owner:
    """The input that a coded column comes from."""

    name: str
    kind: str


@dataclass(frozen=True, kw_only=True)
class _PageModel:
    centre: Chain
    interval: Chain
    domains: list[_PageDomain]
    owners: list[_Owner]
    odd: str = ODD
    remote: str = REMOTE
    strays_named: int = STRAYS_NAMED


class _Packer:
    """Gathers arrays into one buffer. Equal ones, such as the points of several kernels, are held once."""

    def __init__(self) -> None:
        self.buffer = bytearray()
        self._offsets: dict[bytes, int] = {}

    def place(self, array: np.ndarray) -> dict[str, str | int]:
        array = array.astype(np.int32) if array.dtype.kind == "i" else array
        content = array.tobytes()
        if content not in self._offsets:
            self._offsets[content] = len(self.buffer)
            self.buffer.extend(content + bytes(-len(content) % ALIGNMENT))
        return {"dtype": array.dtype.name, "offset": self._offsets[content], "length": array.size}


def profiler_for(
    target: Target,
    predictor: Predictor,
    inputs: Sequence[Input],
    x: np.ndarray,
    ranked: Sequence[str],
    domains: Sequence[Domain] = (),
) -> Profiler:
    """Controls for the first inputs of `ranked`. The others stay at their usual values.

    A setting is flagged if any of `domains` excludes it; `predict` uses every target's. The default is this target's.
    """
    usual = _usual_row(target.domain, inputs, x)
    controls = _controls(target.domain, inputs, usual)
    distinct = {fingerprint(domain): domain for domain in domains or [target.domain]}
    model = _PageModel(
        centre=_compact(predictor.chain),
        interval=_compact(predictor.spread.interval),
        domains=list(map(_page_domain, distinct.values())),
        owners=[_Owner(name=column.name, kind=column.kind) for column in inputs for _ in column.terms],
    )
    packer = _Packer()
    # JSON has no infinity, but JavaScript's arithmetic reads the string "Infinity" as one.
    text = to_json(model, fallback=packer.place, inf_nan_mode="strings").decode()
    return Profiler(
        target=target.name,
        unit=target.unit,
        inputs=[controls[name] for name in ranked if name in controls][:MOST_CONTROLS],
        usual=[None if math.isnan(value) else value for value in usual.tolist()],
        model=text,
        arrays=base64.b64encode(zlib.compress(packer.buffer, COMPRESSION)).decode(),
    )


def _with_terms(inputs: Sequence[Input]) -> Iterator[tuple[Input, slice]]:
    """Each input, and its columns of the coded inputs."""
    start = 0
    for column in inputs:
        yield column, slice(start, start + len(column.terms))
        start += len(column.terms)


def _usual_row(domain: Domain, inputs: Sequence[Input], x: np.ndarray) -> np.ndarray:
    """Medians and commonest levels; or, if that combination is outside the domain, the measured row nearest to it."""
    middle = np.hstack([_middle(column, x[:, terms]) for column, terms in _with_terms(inputs)])
    clipped = np.clip(middle, domain.low, domain.high)
    is_number = [not isinstance(column, Category) for column in inputs for _ in column.terms]
    middle = np.where(is_number, clipped, middle)
    if not domain.excludes(middle[None])[0]:
        return middle
    rows = np.where(np.isnan(x), middle, x)
    rows = rows[~domain.excludes(rows)]
    if not len(rows):
        return middle
    ranges = np.where(domain.high > domain.low, domain.high - domain.low, 1)
    distances = np.nansum(((rows - middle) / ranges) ** 2, axis=1)
    return np.asarray(rows[distances.argmin()])


def _middle(column: Input, values: np.ndarray) -> np.ndarray:
    """The coded median, or the coded commonest level."""
    values = values[~np.isnan(values).any(axis=1)]
    if not len(values):
        return np.full(len(column.terms), np.nan)
    if isinstance(column, Category):
        commonest = np.bincount(_levels_of(column, values)).argmax()
        return np.asarray(column.code(np.array([column.levels[commonest]], object))[0])
    return np.asarray(np.median(values, axis=0))


def _levels_of(column: Category, values: np.ndarray) -> np.ndarray:
    """For each coded row, its place among the levels. Of two levels, the first has no column."""
    places = np.arange(len(column.levels))[-len(column.terms) :]
    return np.asarray(np.nan_to_num(values) @ places, int)


def _controls(domain: Domain, inputs: Sequence[Input], usual: np.ndarray) -> dict[str, Slider | Menu]:
    controls: dict[str, Slider | Menu] = {}
    for column, terms in _with_terms(inputs):
        term = terms.start
        low, high = float(domain.low[term]), float(domain.high[term])
        if isinstance(column, Category):
            if len(column.levels) <= MOST_LEVELS:
                controls[column.name] = _menu(column, term, usual[terms])
        elif low < high and not np.isnan(usual[term]):
            value = float(np.clip(usual[term], low, high))
            controls[column.name] = Slider(
                name=column.name, term=term, unit=column.unit, low=low, high=high, value=value
            )
    return controls


def _menu(column: Category, term: int, usual: np.ndarray) -> Menu:
    coded = [column.levels.index(level) for level in column.coded_levels]
    return Menu(name=column.name, term=term, levels=column.levels, coded=coded, value=int(_levels_of(column, usual)))


def _page_domain(domain: Domain) -> _PageDomain:
    return _PageDomain(
        flag=_compact(domain.flag),
        oddness=domain.oddness,
        strays=domain.strays,
        strays_allowed=domain.strays_allowed,
        low=domain.low,
        high=domain.high,
    )


def _compact(chain: Chain) -> Chain:
    return tuple(map(_compact_step, chain))


def _compact_step(step: Step) -> Step:
    """A tree's children become offsets from their parent, which compress better."""
    if isinstance(step, Trees):
        own = np.arange(len(step.left))
        return replace(step, left=step.left - own, right=step.right - own, value=step.value.astype(np.float32))
    if isinstance(step, Nesting):
        return replace(step, members=tuple(map(_compact, step.members)))
    return step
