"""A fitted model and its controls, for asking "what if" in the page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from jaxmodels.model.domain import Domain
from jaxmodels.model.expressions import Expression
from jaxmodels.model.fitted import ClassTarget, Model, Target
from jaxmodels.model.reasons import ODD, REMOTE, STRAYS_NAMED
from jaxmodels.model.steps import Beyond, Chain
from jaxmodels.report.packing import compact, pack
from jaxmodels.report.page import Section
from jaxmodels.store.codec import fingerprint

MOST_BYTES = 12_000_000  # of a model in the page
MOST_MARKED_ROWS = 1_000
MOST_DRAWN_CONTROLS = 12  # the others have no curves, and are folded away


@dataclass(frozen=True, eq=False, kw_only=True)
class Slider:
    name: str
    unit: str = ""
    term: int  # its column of the coded inputs; or one beyond them, if only `Worked` terms read it
    low: float
    high: float
    value: float
    in_whole_steps: bool = False
    only_whole: bool = False  # even when typed
    measured: np.ndarray  # in each row


@dataclass(frozen=True, eq=False, kw_only=True)
class Menu:
    name: str
    terms: np.ndarray
    levels: Sequence[str]
    coding: np.ndarray  # (levels, terms)
    value: int
    measured: np.ndarray
    joins: tuple[str, str] | None = None  # it is not shown, and has the label that those two menus make together


@dataclass(frozen=True)
class Worked:
    """A coded column that follows from the others."""

    term: int
    expression: Expression
    source: str  # what to blame if it is outside the data


@dataclass(frozen=True)
class Parts:
    """Sliders that add up."""

    names: Sequence[str]
    total: float


@dataclass(frozen=True, kw_only=True)
class Controls:
    each: Sequence[Slider | Menu]  # the most important first
    worked: Sequence[Worked] = ()
    mixtures: Sequence[Parts] = ()
    lines: np.ndarray  # of the measured rows
    measured: Mapping[str, np.ndarray]  # each target in those rows; of a class, its place


@dataclass(frozen=True)
class WhatIf:
    SCRIPT: ClassVar[str] = "whatIf"

    model: str  # a `_PageModel`, as `pack` gives it
    arrays: str


@dataclass(frozen=True, kw_only=True)
class _Response:
    name: str
    unit: str
    centre: Chain
    interval: Chain = ()
    labels: Sequence[str] = ()  # of classes, whose probabilities `centre` then gives
    measured: np.ndarray


@dataclass(frozen=True, kw_only=True)
class _PageDomain:
    """A domain's flag, and what `model.reasons` needs to explain it."""

    flag: Chain
    oddness: Chain
    apart: Sequence[tuple[int, int]]
    strays: Beyond
    strays_allowed: int
    low: np.ndarray
    high: np.ndarray


@dataclass(frozen=True)
class _Owner:
    """The input that a coded column comes from."""

    name: str
    kind: str


@dataclass(frozen=True, kw_only=True)
class _PageModel:
    responses: list[_Response]
    domains: list[_PageDomain]
    owners: list[_Owner]
    controls: Sequence[Slider | Menu]
    worked: Sequence[Worked]
    mixtures: Sequence[Parts]
    lines: np.ndarray
    most_drawn: int = MOST_DRAWN_CONTROLS
    odd: str = ODD
    remote: str = REMOTE
    strays_named: int = STRAYS_NAMED


def what_if_section(model: Model, controls: Controls, text: str, words: Mapping[str, str] = {}) -> Section:
    """`words` has a title for any of the targets."""
    if len((widget := what_if(model, controls, words)).arrays) < MOST_BYTES:
        return Section("What if", text, widget=widget, heading=True)
    if all(target.single for target in model.targets):
        text += " The blend is too large for this page, so these are the numbers of predict --single."
        return Section("What if", text, widget=what_if(model, controls, words, single=True), heading=True)
    return Section(
        "What if", "The model is too large for this page. Try settings with jaxmodels predict.", heading=True
    )


def what_if(model: Model, controls: Controls, words: Mapping[str, str] = {}, single: bool = False) -> WhatIf:
    owners = [_Owner(column.name, column.kind) for column in model.inputs for _ in column.terms]
    for each in controls.worked:
        owners[each.term] = _Owner(each.source, "worked")
    distinct = {fingerprint(target.domain): target.domain for target in model.targets}
    page_model = _PageModel(
        responses=[
            _response(target, words.get(target.name, target.name), controls.measured[target.name], single)
            for target in model.targets
        ],
        domains=list(map(_page_domain, distinct.values())),
        owners=owners,
        controls=controls.each,
        worked=controls.worked,
        mixtures=controls.mixtures,
        lines=controls.lines,
    )
    return WhatIf(*pack(page_model))


def _response(target: Target | ClassTarget, name: str, measured: np.ndarray, single: bool) -> _Response:
    centre = compact(target.predictor(single).chain)
    if isinstance(target, ClassTarget):
        return _Response(name=name, unit="", centre=centre, labels=target.classes.labels, measured=measured)
    interval = compact(target.predictor(single).spread.interval)
    return _Response(name=name, unit=target.unit, centre=centre, interval=interval, measured=measured)


def _page_domain(domain: Domain) -> _PageDomain:
    return _PageDomain(
        flag=compact(domain.flag),
        oddness=domain.oddness,
        apart=domain.apart,
        strays=domain.strays,
        strays_allowed=domain.strays_allowed,
        low=domain.low,
        high=domain.high,
    )
