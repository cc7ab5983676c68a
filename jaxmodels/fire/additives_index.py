"""The flame retardancy index: THR × PHRR / TTI of the plain resin, over the same with the additive."""

import numpy as np
import pandas as pd

from jaxmodels.errors import InputError
from jaxmodels.fire.additives_columns import Columns
from jaxmodels.names import loose

FACTORS = ("thr", "phrr", "tti")


def flame_retardancy_index(columns: Columns) -> np.ndarray:
    """NaN for a row that lacks one of the three, or a plain resin to compare with."""
    hazard = _hazard(columns, [columns.measuring(kind) for kind in FACTORS])
    plain = _hazard(columns, [columns.of_plain_resin(kind) for kind in FACTORS])

    # Where no columns give the plain resin's values, rows of plain resin do.
    controls = hazard.where(_is_plain(columns))
    roles = [columns.role("resin"), columns.role("flux")]
    same_setting = [name for name in roles if name] + columns.saying("hardener smiles")
    same_series = same_setting + columns.saying("series")
    for names in (same_series, same_setting):  # a series' own control is the better match, since laboratories differ
        plain = plain.fillna(controls.groupby(joined(columns, names)).transform("mean"))
    return np.asarray(plain / hazard)


def joined(columns: Columns, names: list[str]) -> pd.Series:
    """One label for each row, the same wherever all these columns agree."""
    labels = pd.Series("", columns.table.frame.index, "str")
    for name in names:
        labels += columns.table.text(name).fillna("").map(loose) + "|"
    return labels


def _hazard(columns: Columns, found: list[list[str]]) -> pd.Series:
    """THR × PHRR / TTI, from the first column found for each of the `FACTORS`."""
    if not all(found):
        return pd.Series(np.nan, columns.table.frame.index)
    total, peak, ignition = (_positive(columns.table.numbers(names[0])) for names in found)
    return pd.Series(total * peak / ignition)


def _positive(values: np.ndarray) -> np.ndarray:
    return np.where(values > 0, values, np.nan)


def _is_plain(columns: Columns) -> np.ndarray:
    """The rows that the user named, or else those in which every loading given is 0."""
    table, named_lines = columns.table, columns.spec.plain_rows
    if named_lines:
        if unknown := set(named_lines) - set(table.lines.tolist()):
            raise InputError(f"{table.source} has no data on line {min(unknown)}. Check --plain-rows.")
        return np.isin(table.lines, named_lines)
    loadings = columns.loadings()
    if not loadings:
        return np.zeros(len(table.lines), bool)
    amounts = np.column_stack([table.numbers(name) for name in loadings])
    return np.asarray((amounts == 0).any(axis=1) & ~(amounts > 0).any(axis=1))
