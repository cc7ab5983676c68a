"""Inputs that would make a model look better than it is: labels of rows, and restatements of the target."""

import math
import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from jaxmodels.errors import listing
from jaxmodels.model.inputs import Category, Input
from jaxmodels.tables.correlations import FEWEST_CORRELATED_ROWS, correlations, rank_correlations
from jaxmodels.tables.spellings import LOSSY_AS_A_NUMBER
from jaxmodels.tables.table import Table

IDENTIFIER = re.compile(
    r"(.*[\W_])?(id|index|idx)"
    r"|(sample|specimen|run|test|trial|row|exp(eriment)?|obs|serial|s)?[\W_]*(no|nr|number|#)\.?"
    r"|sample|specimen|run|row|trial|obs|std|(std|standard|run)?[\W_]*order",
    re.IGNORECASE,
)
BATCH = re.compile(r"(.*[\W_])?(series|batch|lot|campaign|id)([\W_]*(no|nr|number))?", re.IGNORECASE)
CODE_NAME = re.compile(r"(.*[\W_])?(barcode|serial|lot|batch|cas|sku|ean)([\W_]*(no|nr|number|id))?", re.IGNORECASE)
DERIVED = re.compile(r"delta|Δ|change|diff|ratio|relative|normali[sz]ed|increase|reduction|gain|log|pred|calc", re.I)

UNIQUE_SHARE = 0.8  # labels that differ in more of the rows than this seldom recur in a new one
# With fewer rows, each of these happens by chance.
FEWEST_UNIQUE_ROWS, FEWEST_COUNTED_ROWS = 5, 11
RESTATING_CORRELATION = 0.998  # closer than two separate measurements come
RELATED_CORRELATION = 0.1  # enough, for a column that is also named after the target
FEW_INPUTS = 4
UNRELATED = 0.3
CONVERTING_CORRELATION = 0.9995
LEAST_DISTINCT_SHARE = 0.7  # of the target's values. A column with fewer is a setting, whose steps look like rounding
MOST_DIGITS = 7  # beyond which single precision, or a conversion factor, may have rounded a value
MOST_ROWS = 2_000  # on which correlations are worked out
MOST_NAMED = 8


def identifier_reason(column: Input, values: np.ndarray, table: Table) -> str | None:
    """Why a column only names its rows, if it does."""
    if isinstance(column, Category):
        filled = pd.notna(values).sum()
        is_nearly_unique = filled >= FEWEST_UNIQUE_ROWS and len(column.levels) > UNIQUE_SHARE * filled
        return "it is a label that differs in nearly every row" if is_nearly_unique else None
    if column.whole and len(pd.unique(values)) > UNIQUE_SHARE * len(values) and is_codes(table.written[column.name]):
        return "it is a code that differs in nearly every row"
    if column.whole and IDENTIFIER.fullmatch(column.name) and len(np.unique(values)) == len(values):
        steps = np.diff(np.sort(values))
        if np.median(steps) == 1 or column.name.casefold().endswith("id"):
            return "it numbers the rows"
    return None


def is_codes(written: pd.Series) -> bool:
    """Whether cells of digits are codes, as their leading zeros, their length or their column's name show."""
    text = written.head(MOST_ROWS).astype("str").dropna()
    is_called_so = CODE_NAME.fullmatch(str(written.name))
    return bool(is_called_so or text.str.fullmatch(LOSSY_AS_A_NUMBER).any())


def is_conversion(values: np.ndarray, y: np.ndarray) -> bool:
    """Whether a column is the target in other units, or its logarithm or reciprocal, to within their rounding."""
    both = ~(np.isnan(values) | np.isnan(y))
    values, y = values[both][:MOST_ROWS], y[both][:MOST_ROWS]
    distinct = len(np.unique(values))
    if distinct < max(FEWEST_CORRELATED_ROWS, LEAST_DISTINCT_SHARE * len(np.unique(y))) or not np.ptp(y):
        return False
    scales = [(y, np.ones(len(y)))]  # each with its slope by the target
    if y.min() > 0:
        scales += [(np.log(y), 1 / y), (1 / y, 1 / y**2)]
    for scaled, steepness in scales:
        if abs(np.corrcoef(scaled, values)[0, 1]) > CONVERTING_CORRELATION:
            centred = (scaled - scaled.mean()) / scaled.std()
            slope, intercept = np.polyfit(centred, values, 1)
            rounding = _rounding(values) + abs(slope) / scaled.std() * steepness * _rounding(y)
            if (np.abs(intercept + slope * centred - values) <= rounding + rounding.mean()).all():
                return True
    return False


def is_set_independently(name: str, inputs: Mapping[str, np.ndarray]) -> bool:
    """Whether it is one of a few numeric inputs, and follows none of the others as a result of theirs would."""
    others = pd.DataFrame(inputs).drop(columns=name)
    return 0 < others.shape[1] <= FEW_INPUTS and others.corrwith(pd.Series(inputs[name])).abs().max() < UNRELATED


def _rounding(values: np.ndarray) -> np.ndarray:
    """How far each value may be from what was rounded to give it, to so many decimals or so many digits."""
    magnitude = 10.0 ** np.floor(np.log10(np.maximum(np.abs(values), 1e-300)))

    def step_of(units: np.ndarray) -> np.ndarray:
        for digits in range(MOST_DIGITS):
            steps = values / units * 10.0**digits
            if np.allclose(steps, steps.round(), rtol=0, atol=1e-5):
                break
        return np.asarray(units / 10.0**digits)

    return np.asarray(np.maximum(step_of(np.full(len(values), magnitude.max())), step_of(magnitude)) / 2)


def restatement_caveats(inputs: Mapping[str, np.ndarray], targets: Mapping[str, np.ndarray]) -> dict[str, str]:
    """For each target that some numeric inputs follow suspiciously, a caveat that names them."""
    if not inputs:
        return {}
    stride = math.ceil(len(next(iter(inputs.values()))) / MOST_ROWS)
    sample = pd.DataFrame({name: values[::stride] for name, values in inputs.items()})
    leaks = {target: _restating(sample, target, y[::stride]) for target, y in targets.items()}
    return {target: restatement_caveat(target, names) for target, names in leaks.items() if names}


def restatement_caveat(target: str, names: Sequence[str]) -> str:
    return (
        f"{listing(map(repr, names), MOST_NAMED)} may restate the target {target!r}, which would flatter the "
        f"scores. Unless known before {target!r} is measured, use --ignore {','.join(names[:MOST_NAMED])!r}."
    )


def identifier_notes(inputs: Mapping[str, np.ndarray]) -> list[str]:
    """On numeric inputs that are kept, but that the user should think about."""
    names = [name for name, values in inputs.items() if _counts_up(values) or BATCH.fullmatch(name)]
    return [f"{name!r} looks like an identifier. If it is, use --ignore {name!r}." for name in names]


def _counts_up(values: np.ndarray) -> bool:
    return len(values) >= FEWEST_COUNTED_ROWS and bool((np.diff(values) == 1).all())


def _restating(inputs: pd.DataFrame, target: str, y: np.ndarray) -> list[str]:
    """The inputs that follow the target too closely, or that follow it and are named after it."""
    is_measured = ~np.isnan(y)
    x, y = inputs[is_measured], y[is_measured]
    pearson = correlations(x.to_numpy(float), y)
    spearman = rank_correlations(x.to_numpy(float), y)
    first_word = re.split(r"[\W_]", target.casefold())[0]
    return [
        name
        for name, linear, monotone in zip(inputs.columns, pearson, spearman, strict=True)
        if max(linear, monotone) > RESTATING_CORRELATION
        or (monotone > RELATED_CORRELATION and _is_named_after(name, first_word))
    ]


def _is_named_after(name: str, word: str) -> bool:
    """As "strength gain" is after "strength"."""
    return bool(DERIVED.search(name)) and word in re.split(r"[\W_]|Δ", name.casefold())
