"""What each target cannot go beyond: as the user says, or else as its name and values suggest."""

import math
import re

import numpy as np

from jaxmodels.errors import InputError
from jaxmodels.explain import typed
from jaxmodels.model.spread import Limits
from jaxmodels.selection.splits import Split
from jaxmodels.tables.dataset import Dataset, resolve_columns
from jaxmodels.tables.table import Table
from jaxmodels.tabular.spec import DataSpec

SHARE = re.compile(
    r"%|\b(pct|percent\w*|yield|yld|conversion|purity|recovery|selectivity|efficiency|fraction|probability|ee)\b"
)
NO_SHARE = re.compile(
    r"\b(strength|stress|point|strain|elongation|swelling|uptake|increase|change|[kmg]pa|[km]?g|t|ha)\b"
)
# Values that crowd up against 1 or 100 show the limit, whatever they are called.
NEAR_THE_TOP = 0.97
CROWDED_SHARE = 0.1
FEWEST_CROWDED = 3


def limits_for(dataset: Dataset, splits: dict[str, Split], ranges: tuple[str, ...]) -> dict[str, Limits]:
    """`ranges` are words such as yield=0:100. Test rows take no part."""
    stated = dict(typed.assigned(ranges, list(splits), "target"))
    limits = {}
    for name, split in splits.items():
        y = dataset.targets[name][split.usable]
        if name in stated:
            limits[name] = Limits(*typed.span(stated[name], name))
            _check_possible(name, y, limits[name])
        else:
            limits[name] = _guess(f"{name} {dataset.units[name]}", y)
    return limits


def ranged_targets(spec: DataSpec, table: Table) -> list[str]:
    """A target that is given limits or a formula is a number, even if it is only ever 0 or 1."""
    targets = resolve_columns(table, spec.target)
    return targets if spec.formula else [name for name, _ in typed.assigned(spec.range, targets, "target")]


def limits_note(name: str, limits: Limits) -> str | None:
    """Only an upper limit is a bold enough guess to need saying."""
    if limits.high in (0, math.inf):
        return None
    return f"{name!r} is taken to lie between {limits.low:g} and {limits.high:g}. --range overrules that."


def _guess(name: str, y: np.ndarray) -> Limits:
    if y.min() < 0:
        return Limits(high=0.0) if y.max() <= 0 else Limits()
    words = name.casefold().replace("_", " ")
    is_share = SHARE.search(words) and not NO_SHARE.search(words)
    is_percentage = "%" in words or "pct" in words or "percent" in words
    for whole in (100.0,) if is_percentage else (1.0, 100.0):
        crowded = np.sum(y > NEAR_THE_TOP * whole) >= max(FEWEST_CROWDED, CROWDED_SHARE * len(y))
        if y.max() <= whole and (is_share or (crowded and y.min() < whole / 2)):
            return Limits(0.0, whole)
    return Limits(low=0.0)


def _check_possible(name: str, y: np.ndarray, limits: Limits) -> None:
    """Noise may carry a measurement past a true limit, but not most of them."""
    if not limits.low < limits.high or np.mean((y < limits.low) | (y > limits.high)) > 0.5:
        raise InputError(
            f"{name!r} was measured from {y.min():g} to {y.max():g}, mostly outside its --range. Check it."
        )
