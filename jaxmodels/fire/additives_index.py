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
    own = hazard.where(_is_plain(columns))
    setting = [*filter(None, map(columns.role, ("resin", "flux"))), *columns.saying("hardener smiles")]
    # A series' own control is the better match, since laboratories differ.
    for names in ([*setting, *columns.saying("series")], setting):
        plain = plain.fillna(own.groupby(joined(columns, names)).transform("mean"))
    return np.asarray(plain / hazard)


def joined(columns: Columns, names: list[str]) -> pd.Series:
    """One label for each row, the same wherever all these columns agree."""
    labels = pd.Series("", columns.table.frame.index, "str")
    for name in names:
        labels += columns.table.text(name).fillna("").map(loose) + "|"
    return labels


def _hazard(columns: Columns, found: list[list[str]]) -> pd.Series:
    if not all(found):
        return pd.Series(np.nan, columns.table.frame.index)
    total, peak, ignition = (pd.Series(columns.table.numbers(names[0])).where(lambda v: v > 0) for names in found)
    return total * peak / ignition


def _is_plain(columns: Columns) -> np.ndarray:
    table, lines = columns.table, columns.spec.plain_rows
    if unknown := sorted(set(lines) - set(table.lines.tolist())):
        raise InputError(f"{table.source} has no data on line {unknown[0]}. Check --plain-rows.")
    if lines or not (loadings := columns.loadings()):
        return np.isin(table.lines, lines)
    amounts = np.column_stack([table.numbers(name) for name in loadings])
    return np.asarray((amounts == 0).any(axis=1) & ~(amounts > 0).any(axis=1))
