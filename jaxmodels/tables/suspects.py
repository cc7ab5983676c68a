"""Inputs that would make a model look better than it is: labels of rows, and restatements of the target."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from jaxmodels.errors import listing
from jaxmodels.model.inputs import Category, Input

IDENTIFIER = re.compile(
    r"(.*[\W_])?(id|index|idx)|(sample|specimen|run|test|trial|row|exp(eriment)?|obs|serial|s)?[\W_]*(no|nr|number|#)\.?"
    r"|sample|specimen|run|row|trial|obs",
    re.IGNORECASE,
)
BATCH = re.compile(r"(.*[\W_])?(series|batch|lot|id)([\W_]*(no|nr|number))?", re.IGNORECASE)
DERIVED = re.compile(r"delta|Δ|change|diff|ratio|relative|normali[sz]ed|increase|reduction|gain|log|pred|calc", re.I)
MOST_ROWS = 2_000


def identifier_reason(column: Input, values: np.ndarray) -> str | None:
    """Why a column only names its rows, if it does."""
    if isinstance(column, Category):
        nearly_unique = len(column.levels) > 0.8 * pd.notna(values).sum() >= 4
        return "it is a label that differs in nearly every row" if nearly_unique else None
    if column.whole and IDENTIFIER.fullmatch(column.name) and len(np.unique(values)) == len(values):
        steps = np.diff(np.sort(values))
        if np.median(steps) == 1 or column.name.casefold().endswith("id"):
            return "it numbers the rows"
    return None


def restatement_notes(
    inputs: Mapping[str, np.ndarray], targets: Mapping[str, np.ndarray], lines: np.ndarray
) -> list[str]:
    """Notes on numeric inputs that are kept, but that the user should think about."""
    notes: list[str] = []
    if not inputs:
        return notes
    counters = [name for name, values in inputs.items() if len(values) > 10 and (np.diff(values) == 1).all()]
    for name in dict.fromkeys([*counters, *filter(BATCH.fullmatch, inputs)]):
        grouping = "" if name in counters else f", or --group {name!r} to test on whole unseen groups"
        notes.append(f"{name!r} looks like an identifier. If it is, use --ignore {name!r}{grouping}.")
    sample = slice(None, None, -(-len(lines) // MOST_ROWS))
    frame = pd.DataFrame({name: values[sample] for name, values in inputs.items()})
    for target, y in targets.items():
        measured = ~np.isnan(y[sample])
        x, y = frame[measured], y[sample][measured]
        straight, ranked = _correlations(x.to_numpy(float), y), _correlations(x.rank().to_numpy(float), _ranks(y))
        stem = re.split(r"[\W_]", target.casefold())[0]
        leaks = [
            name
            for name, linear, monotone in zip(inputs, straight, ranked, strict=True)
            if max(linear, monotone) > 0.998
            or (monotone > 0.1 and DERIVED.search(name) and stem in re.split(r"[\W_]|Δ", name.casefold()))
        ]
        if leaks:
            notes.append(
                f"{listing(map(repr, leaks))} may restate the target {target!r}, which would flatter the scores. "
                f"Unless known before {target!r} is measured, use --ignore {','.join(leaks[:8])!r}."
            )
    return notes


def _ranks(values: np.ndarray) -> np.ndarray:
    return pd.Series(values).rank().to_numpy()


def _correlations(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """|Pearson's r| of each column with y, over the rows where it has a value; 0 if those are too few."""
    present = ~np.isnan(x)
    count = np.maximum(present.sum(axis=0), 1)
    a = np.where(present, x - np.nansum(x, axis=0) / count, 0)
    b = np.where(present, y[:, None] - y @ present / count, 0)
    scale = np.sqrt((a**2).sum(axis=0) * (b**2).sum(axis=0))
    return np.asarray(np.abs((a * b).sum(axis=0)) / np.where((scale > 0) & (count >= 8), scale, np.inf))
