"""From a table to synthetic rows: check it, fit a synthesiser, and draw until there are enough new rows."""

from importlib import import_module
from typing import get_args

import numpy as np
import pandas as pd

from jaxmodels.errors import InputError, listing, suggest
from jaxmodels.keywords import described_by
from jaxmodels.synth import bootstrap
from jaxmodels.synth.calendar import Calendar
from jaxmodels.synth.coding import Coding, is_numeric
from jaxmodels.synth.rules import Rules
from jaxmodels.synth.spec import MOST_ROWS, Method, SynthSpec

FEWEST_REAL_ROWS = 4
MOST_LEVELS = 100  # a column with more is a name, not a category
MOST_CHANNELS = 256  # the networks are small
MOST_CELLS = 10_000_000  # the result is held in memory
SMALLEST_DRAW = 4_096  # decoding by rank needs many rows
LARGEST_DRAW = 65_536  # memory wants few
LEAST_OBEYING_SHARE = 0.005
LEAST_NEW_SHARE = 0.1  # below this the table is so discrete that copies cannot be avoided


@described_by(SynthSpec)
def synthesise(real: pd.DataFrame, method: Method, rows: int, seed: int = 0) -> pd.DataFrame:
    """Rows with the columns and types of `real`, and its sums and orderings. Copies are redrawn, if they can be.

    Args:
        real: The measured rows.
        rows: How many to make.
        seed: Decides the training and the draws.
    """
    calendar = Calendar(real)
    _check(calendar.counted(real), method, rows)
    rng = np.random.default_rng(seed)
    if method == "bootstrap":
        return bootstrap.draw(finite(real), rows, rng)
    return calendar.written(_new_rows(finite(calendar.counted(real)), method, rows, rng))


def _new_rows(real: pd.DataFrame, method: Method, rows: int, rng: np.random.Generator) -> pd.DataFrame:
    coding, rules = Coding(real), Rules(real)
    synthesiser = import_module(f"jaxmodels.synth.{method.replace('-', '_')}")  # only networks load JAX
    sample = synthesiser.fit(coding.encode(real), rng)
    draws: list[pd.DataFrame] = []
    while (missing := rows - sum(map(len, draws))) > 0:
        channels = sample(int(np.clip(missing, SMALLEST_DRAW, LARGEST_DRAW)))
        if not np.isfinite(channels).all():
            raise InputError(f"The {method} diverged on this table. Try another --seed or --method.")
        drawn = rules.obeying(coding.decode(channels))
        if len(drawn) < LEAST_OBEYING_SHARE * len(channels):
            raise InputError(
                f"Hardly any row from the {method} keeps this table's sums and orderings. "
                "Try another --method, or --ignore the columns that are calculated from others."
            )
        new = ~is_copy(drawn, real)
        draws.append(drawn[new] if new.mean() >= LEAST_NEW_SHARE else drawn)
    return pd.concat(draws, ignore_index=True).head(rows)


def finite(frame: pd.DataFrame) -> pd.DataFrame:
    """With gaps in place of infinities."""
    return frame.mask(frame.isin([np.inf, -np.inf]))


def is_copy(made: pd.DataFrame, real: pd.DataFrame) -> np.ndarray:
    return pd.MultiIndex.from_frame(made).isin(pd.MultiIndex.from_frame(real))


def _check(real: pd.DataFrame, method: str, rows: int) -> None:
    if method not in get_args(Method):
        raise InputError(f"There is no method {method!r}. {suggest(method, get_args(Method))}")
    if len(real) < FEWEST_REAL_ROWS or real.empty or not real.columns.is_unique:
        raise InputError(f"Give a table of at least {FEWEST_REAL_ROWS} rows, whose columns have different names.")
    most_rows = min(MOST_ROWS, MOST_CELLS // real.shape[1])
    if not 1 <= rows <= most_rows:
        raise InputError(f"--rows must be from 1 to {most_rows:,} for a table of {real.shape[1]:,} columns.")
    levels = {name: column.nunique() for name, column in real.items() if not is_numeric(column)}
    if crowded := [repr(name) for name, count in levels.items() if count > MOST_LEVELS]:
        raise InputError(f"A column may have {MOST_LEVELS} categories. Leave out {listing(crowded)} with --ignore.")
    numeric_columns = real.shape[1] - len(levels)
    channels = numeric_columns + sum(levels.values())
    if channels > MOST_CHANNELS:
        raise InputError(
            f"The table has {channels:,} numeric columns and categories, and the limit is {MOST_CHANNELS}. "
            "Leave some columns out with --ignore."
        )
