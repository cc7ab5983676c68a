"""An experiment's table as a linear model takes it: numbers from -1 to 1, contrasts, and a mixture's shares."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from jaxmodels.errors import InputError, listing, suggest
from jaxmodels.experiments.spec import EffectsSpec
from jaxmodels.model.inputs import Category
from jaxmodels.model.lookup import matches
from jaxmodels.regression.orders import Order
from jaxmodels.regression.terms import Coding, Term, contrasts, terms_of
from jaxmodels.tables.choosing import Asked, choose_inputs, is_block, mostly_empty
from jaxmodels.tables.dataset import resolve_columns, without_dropped
from jaxmodels.tables.grid import at_lines
from jaxmodels.tables.loading import TableSource, load_table
from jaxmodels.tables.sums import as_shares, mixture_parts

FEWEST_ROWS = 3
MOST_ROWS = 100_000
MOST_FACTORS = 60
HIGHEST_POWER = 5


class CodedFactor(NamedTuple):
    name: str
    labels: tuple[str, ...]  # of its columns
    centre: float = 0
    half_range: float = 1


@dataclass(frozen=True, eq=False)
class CodedTable:
    response: str
    y: np.ndarray
    factors: list[CodedFactor]
    coding: Coding
    blocks: list[int]  # places among the factors; they shift the mean, and interact with nothing
    parts: list[int]
    notes: list[str]

    @property
    def places(self) -> list[int]:
        return [place for place in range(len(self.factors)) if place not in self.blocks]

    @property
    def curved(self) -> list[int]:
        is_number = [factor.labels == (factor.name,) for factor in self.factors]
        return [place for place in self.places if is_number[place] and len(np.unique(self.coding[place])) > 2]

    @property
    def always(self) -> list[Term]:
        """What every model has."""
        return [*([] if self.parts else [()]), *((place,) for place in (*self.parts, *self.blocks))]

    def terms_of(self, order: Order) -> list[Term]:
        return list(dict.fromkeys([*self.always, *terms_of(order, self.places, self.curved, self.parts)]))

    def is_contrast(self, term: Term) -> bool:
        """Whether its column runs from -1 to 1."""
        is_plain = all(len(self.factors[place].labels) == 1 and place not in self.parts for place in term)
        return bool(term) and is_plain and len(set(term)) == len(term)

    def name_of(self, term: Term) -> str:
        return spelled([self.factors[place].name for place in term])

    def column_names(self, term: Term) -> list[str]:
        return [spelled(labels) for labels in product(*(self.factors[place].labels for place in term))]

    def parse_terms(self, texts: Sequence[str]) -> list[Term]:
        return [tuple(sorted(self._places_in(text))) for text in texts if text.casefold() != "intercept"]

    def _places_in(self, text: str) -> list[int]:
        """From a*b, a:b or a^2. A name may hold those signs itself."""
        names = [factor.name for factor in self.factors]
        if found := matches(text.strip(), names):
            return [names.index(found[0])]
        for at in (at for at, sign in enumerate(text) if sign in "*:×"):
            if matches(text[:at].partition("^")[0].strip(), names) or matches(text[:at].strip(), names):
                return self._places_in(text[:at]) + self._places_in(text[at + 1 :])
        base, _, power = text.rpartition("^")
        if power.strip() in map(str, range(1, HIGHEST_POWER + 1)) and base:
            return self._places_in(base) * int(power)
        raise InputError(f"--terms: {text.strip()!r} is no factor, product or power. {suggest(text, names)}")


def spelled(names: Sequence[str]) -> str:
    """Such as q*u or q^2."""
    return "*".join(name if power == 1 else f"{name}^{power}" for name, power in Counter(names).items()) or "intercept"


def code_table(data: TableSource, spec: EffectsSpec) -> CodedTable:
    table = load_table(data, spec, [spec.response, *spec.factors])
    response, notes = table.column(spec.response), list(table.notes)
    table = without_dropped(table, spec.drop_rows, notes)
    if (unmeasured := np.isnan(table.numbers(response))).any():
        notes.append(f"Set aside for having no {response!r}: {at_lines(table.lines[unmeasured])}.")
        table = table.without(unmeasured)
    _check_response(table.source, response, table.numbers(response), spec)

    named, blocks = resolve_columns(table, spec.factors), [table.column(spec.block)] if spec.block else []
    labels = [*resolve_columns(table, spec.categorical), *blocks]
    ignored = resolve_columns(table, spec.ignore)
    ignored += [] if named else mostly_empty(table, [*labels, *ignored], notes)
    asked = Asked(named and list(dict.fromkeys([*blocks, *named])), ignored, labels, computed=(), option="--factors")
    inputs, columns = choose_inputs(table, asked, {response: table.numbers(response)}, notes)
    if len(inputs) > MOST_FACTORS:
        raise InputError(f"{table.source} has {len(inputs)} factors, and the limit is {MOST_FACTORS}. Name --factors.")
    x = np.column_stack([each.code(columns[each.name])[:, 0] for each in inputs])
    if not (whole := ~np.isnan(x).any(axis=1)).all():
        gappy = listing(repr(each.name) for each, values in zip(inputs, x.T, strict=True) if np.isnan(values).any())
        notes.append(f"Set aside for a gap in {gappy}: {at_lines(table.lines[~whole])}.")
        if whole.sum() < FEWEST_ROWS:
            raise InputError(f"{table.source}: nearly every row has a gap in {gappy}. Fill them, or use --ignore.")
    x, y = x[whole], table.numbers(response)[whole]
    _check_response(table.source, response, y, spec)
    if parts := mixture_parts(x):
        x = as_shares(x, parts)
        notes.append(
            f"{listing(inputs[place].name for place in parts)} are a mixture: its terms are Scheffé's, in shares of 1."
        )

    factors, coding = [], []
    for place, column in enumerate(inputs):
        values = x[:, [place]]
        if isinstance(column, Category):
            seen, at = np.unique(column.positions(columns[column.name][whole]), return_inverse=True)
            factors.append(CodedFactor(column.name, tuple(f"{column.name}={column.levels[each]}" for each in seen[1:])))
            coding.append(contrasts(at, len(seen)))
        else:
            ends = () if place in parts else (float(values.min() + values.max()) / 2, float(np.ptp(values)) / 2 or 1)
            factors.append(CodedFactor(column.name, (column.name,), *ends))
            coding.append((values - factors[-1].centre) / factors[-1].half_range)
    block_places = [place for place, each in enumerate(inputs) if each.name in blocks or is_block(table, each.name)]
    if spec.log_response:
        response, y = f"ln({response})", np.log(y)
    return CodedTable(response, y, factors, coding, block_places, parts, notes)


def _check_response(source: str, name: str, y: np.ndarray, spec: EffectsSpec) -> None:
    if not FEWEST_ROWS <= len(y) <= MOST_ROWS:
        raise InputError(f"{source} has {len(y):,} whole rows with {name!r}. It needs {FEWEST_ROWS} to {MOST_ROWS:,}.")
    if not np.ptp(y):
        raise InputError(f"{source}: {name!r} never changes, so there is nothing to explain.")
    if spec.log_response and y.min() <= 0:
        raise InputError(f"{source}: {name!r} goes down to {y.min():g}, which has no logarithm.")
