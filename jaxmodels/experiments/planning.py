"""`design`: a run sheet for the factors, the model and the runs that can be afforded."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from jaxmodels.errors import InputError, listing
from jaxmodels.experiments import classical
from jaxmodels.experiments.exchange import Search, even_blocks, share_among_blocks
from jaxmodels.experiments.space import Dial, Space, parse_dials
from jaxmodels.experiments.spec import DesignSpec
from jaxmodels.explain import typed
from jaxmodels.keywords import keywords_from
from jaxmodels.model.inputs import Category, Number
from jaxmodels.regression.orders import Order
from jaxmodels.regression.terms import Coding, Term, contrasts, independent, matrix_of, terms_of, width_of
from jaxmodels.settings import TableFile, settle
from jaxmodels.tables.choosing import is_block
from jaxmodels.tables.loading import TableSource, load_table
from jaxmodels.tables.matching import conform

ORDERS: tuple[Order, ...] = ("quadratic", "interactions", "linear")
TEXTBOOK = ("factorial", "fractional", "central-composite", "box-behnken")
SPARE_RUNS = 4  # beyond the model's terms, for its error
FEWEST_SPARE_RUNS = 2  # for a model to be chosen unasked
CENTRE_POINTS = 3
MOST_TERMS = 150
MOST_SEARCHED_RUNS = 500
REGION_POINTS = 4_000
LEAST_POLISH = 0.01  # of efficiency, for which it is worth leaving round settings
BLOCK = "block"


@dataclass(frozen=True)
class Design:
    sheet: pd.DataFrame  # in the order to run them
    kind: str
    model: Order | None  # that the runs can fit
    d_efficiency: float | None  # 1 for an orthogonal design of two levels; a quadratic one reaches about a half
    mean_variance: float | None  # of a prediction, over the space, as a multiple of one measurement's
    notes: list[str]


@dataclass(frozen=True, eq=False)
class _Model:
    """The terms that the space lets a design tell apart."""

    order: Order
    terms: list[Term]
    space: Space
    region: np.ndarray  # points all over the space

    @classmethod
    def of(cls, order: Order, space: Space, region: np.ndarray) -> "_Model":
        places = range(len(space.dials))
        curved = [place for place, dial in enumerate(space.dials) if not dial.labels]
        bare = cls(order, terms_of(order, places, curved), space, region)
        if len(bare.terms) > 2 * MOST_TERMS:
            return bare
        return replace(bare, terms=independent(bare.terms, bare.coding(region)))

    def coding(self, points: np.ndarray) -> Coding:
        return [
            contrasts(values.astype(int), len(dial.labels))
            if dial.labels
            else (2 * (values - dial.low) / (dial.high - dial.low) - 1)[:, None]
            for dial, values in zip(self.space.dials, points.T, strict=True)
        ]

    def __call__(self, points: np.ndarray) -> np.ndarray:
        return matrix_of(self.terms, self.coding(points))

    @property
    def size(self) -> int:
        return width_of(self.terms, self.coding(self.region[:1]))

    @property
    def moments(self) -> np.ndarray:
        columns = self(self.region)
        return np.asarray(columns.T @ columns / len(columns))

    def is_fitted_by(self, points: np.ndarray) -> bool:
        return self.size <= len(points) and bool(np.linalg.matrix_rank(self(points)) == self.size)


@keywords_from(DesignSpec)
def design(
    factors: typed.Assignments,
    *,
    constraint: str | Sequence[str] = (),
    extend: TableSource | None = None,
    **options: object,
) -> Design:
    """Plan an experiment, as the `design` command does.

    Args:
        factors: Each one's range, as (low, high) or (low, high, step), or its levels, as a list.
        constraint: A linear limit, or several, such as "a + 2*b <= 130".
        extend: A table of runs already made, which the new ones complement.
    """
    spec = settle(DesignSpec, options)
    rng = np.random.default_rng(spec.seed)
    space, said = _space(parse_dials(factors), constraint, spec)
    earlier, last_block, notes = _earlier(extend, space)
    notes += said
    region = space.sample(REGION_POINTS, rng)
    models = [_Model.of(order, space, region) for order in ([spec.model] if spec.model else ORDERS)]

    if spec.kind in TEXTBOOK or spec.kind == "space-filling":
        points = _laid_out(space, spec, earlier, rng)
        model = next((each for each in models if each.is_fitted_by(np.vstack([earlier, points]))), None)
        if spec.model and not model:
            raise InputError(f"These {len(points)} runs cannot fit a {spec.model} model. Leave out --kind or --model.")
        _check_blocks(len(points), spec)
        blocks = share_among_blocks((model or models[-1])(points), spec.blocks, rng) if spec.blocks > 1 else None
    else:
        model, runs = _affordable(models, spec, earlier)
        blocks = even_blocks(runs, spec.blocks)
        points = _optimal(model, spec, earlier, blocks, rng)

    blocks = np.zeros(len(points), int) if blocks is None else blocks
    order = np.lexsort([rng.permutation(len(points)), blocks])
    sheet = space.frame(points[order])
    if spec.blocks > 1 or last_block:
        sheet.insert(0, BLOCK, last_block + 1 + blocks[order])
    sheet = sheet.assign(**dict.fromkeys(spec.response, np.nan))
    return _described(sheet, spec, model, np.vstack([earlier, points]), notes)


def _space(dials: list[Dial], constraints: str | Sequence[str], spec: DesignSpec) -> tuple[Space, list[str]]:
    if not dials:
        raise InputError("Name the factors, such as --factor oven=40:100 --factor clay=a,b,c.")
    if taken := {dial.name for dial in dials} & {*spec.response, *([BLOCK] if spec.blocks > 1 else [])}:
        raise InputError(f"{taken.pop()!r} would be two columns of the sheet. Rename the factor.")
    space = Space.of(dials, constraints)
    if spec.kind in TEXTBOOK and constraints:
        raise InputError(f"A {spec.kind} design cannot keep to constraints. Leave out --kind.")
    if spec.kind == "mixture" and not space.limits.is_equation.any():
        parts = [place for place, dial in enumerate(dials) if not dial.levels]
        if len(parts) < 2:
            raise InputError("A mixture needs two factors or more with ranges, such as --factor resin=0:1.")
        total = 1 if space.high[parts].max() <= 1 else 100
        rule = f"{listing(dials[place].name for place in parts)} add up to {total}"
        remedy = 'For other parts or another total, give their sum, such as --constraint "a + b + c = 1".'
        low, high = space.low[parts], space.high[parts]
        cannot_reach_middle = low.sum() - low + (low + high) / 2 > total  # even with the others at their lowest
        if not low.sum() < total < high.sum() or cannot_reach_middle.sum() > 1:
            raise InputError(f"These ranges leave little or no room for a mixture in which {rule}. {remedy}")
        return replace(space, limits=space.limits.with_total(parts, total)), [f"{rule}. {remedy}"]
    return space, []


def _earlier(source: TableSource | None, space: Space) -> tuple[np.ndarray, int, list[str]]:
    """Its complete runs, the number of its blocks, and notes."""
    if source is None:
        return np.empty((0, len(space.dials))), 0, []
    inputs = [Category(dial.name, dial.labels) if dial.labels else Number(dial.name) for dial in space.dials]
    table = conform(load_table(source, TableFile(), [dial.name for dial in space.dials]), inputs)
    points = space.read(table)
    is_whole, notes = ~np.isnan(points).any(axis=1), list(table.notes)
    if not is_whole.all():
        notes.append(f"Not counted, for a gap or another level: lines {listing(table.lines[~is_whole])}.")
    factors = {dial.name for dial in space.dials}
    others = [name for name in map(str, table.frame) if name not in factors]
    blocks = max((table.frame[name].nunique() for name in others if is_block(table, name)), default=0)
    return points[is_whole], blocks, notes


def _laid_out(space: Space, spec: DesignSpec, earlier: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Runs to spare go to whole repeats of the design, and then to its centre."""
    factors = len(space.dials)
    if spec.kind == "space-filling":
        return classical.space_filling(space, spec.runs or 10 * factors, earlier, rng)
    if len(earlier):
        raise InputError(f"A {spec.kind} design cannot take account of earlier runs. Leave out --kind.")
    if spec.kind == "factorial":
        points = classical.full_factorial(space, 3 if spec.model == "quadratic" else 2)
    elif spec.kind == "fractional":
        points = classical.fraction(space, spec.runs or 2 ** (2 * factors - 1).bit_length())
    else:
        points = classical.box_behnken(space) if spec.kind == "box-behnken" else classical.central_composite(space)
    needs_centre = spec.kind in ("box-behnken", "central-composite")
    runs = spec.runs or len(points) + CENTRE_POINTS * needs_centre
    fewest = len(points) + (spec.kind == "box-behnken")
    if runs < fewest:
        raise InputError(f"This {spec.kind} design needs {fewest} runs or more. Raise --runs, or leave out --kind.")
    repeats = max(1, (runs - CENTRE_POINTS * needs_centre) // len(points))
    return np.vstack([*[points] * repeats, classical.centre_points(space, runs - repeats * len(points))])


def _affordable(models: list[_Model], spec: DesignSpec, earlier: np.ndarray) -> tuple[_Model, int]:
    """The richest model that leaves runs to spare, and the runs."""

    def needed(model: _Model) -> int:
        known = np.linalg.matrix_rank(model(earlier)) if len(earlier) else 0
        return int(model.size - known + spec.blocks - 1)

    if not (models := [model for model in models if model.size <= MOST_TERMS]):
        raise InputError(f"The model has more than {MOST_TERMS} terms. Screen the factors first, with --model linear.")
    runs = spec.runs or needed(models[0]) + SPARE_RUNS
    spare = 0 if models[0].space.limits.is_equation.any() else FEWEST_SPARE_RUNS  # or a mixture would have no blends
    model = next((each for each in models if needed(each) + spare <= runs), models[-1])
    if runs < needed(model):
        raise InputError(f"A {model.order} model of these factors needs {needed(model)} runs or more. Raise --runs.")
    if runs > MOST_SEARCHED_RUNS:
        raise InputError(f"An optimal design has at most {MOST_SEARCHED_RUNS} runs. Repeat one, or choose a --kind.")
    _check_blocks(runs, spec)
    return model, runs


def _check_blocks(runs: int, spec: DesignSpec) -> None:
    if spec.blocks > 1 and runs < 2 * spec.blocks:
        raise InputError(f"{runs} runs are too few for {spec.blocks} blocks, which need two each.")


def _optimal(
    model: _Model, spec: DesignSpec, earlier: np.ndarray, blocks: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    padding = ((0, spec.blocks - 1),) * 2
    search = Search(
        space=model.space,
        expand=model,
        blocks=contrasts(blocks, spec.blocks),
        earlier=np.pad(model(earlier), ((0, 0), padding[1])),
        moments=np.pad(model.moments, padding) if spec.kind == "i-optimal" else None,
        rng=rng,
    )
    rivals = [search.best()]
    if model.order == "linear" and not model.space.limits.is_limited.any():
        rivals += classical.orthogonal(model.space, len(blocks))  # which a search seldom finds beyond 16 runs
    plain = max(rivals, key=search.merit)
    polished = search.polished(plain)
    is_worth_it = search.merit(polished) > search.merit(plain) + LEAST_POLISH
    points = polished if is_worth_it else plain
    if not model.is_fitted_by(np.vstack([earlier, points])):
        raise InputError(f"No {len(points)} runs that fit a {model.order} model were found. Raise --runs.")
    return points


def _described(
    sheet: pd.DataFrame, spec: DesignSpec, model: _Model | None, points: np.ndarray, notes: list[str]
) -> Design:
    kind = spec.kind or "d-optimal"
    opening = f"{len(sheet)} runs, {kind}, in a random order"
    if not model:
        return Design(sheet, kind, None, None, None, [*notes, f"{opening}. They are too few for a linear model."])
    columns = model(points)
    information = columns.T @ columns
    efficiency = float(np.exp(np.linalg.slogdet(information)[1] / model.size) / len(points))
    variance = float(np.trace(np.linalg.solve(information, model.moments)))
    spare = len(points) - model.size - (spec.blocks - 1)
    said = (
        f"{opening}. They fit the {model.order} model's {model.size} terms with {max(spare, 0)} to spare, "
        f"and its predictions will scatter {np.sqrt(variance):.2f} times as much as one measurement."
    )
    return Design(sheet, kind, model.order, efficiency, variance, [*notes, said])
