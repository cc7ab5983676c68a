"""From a table to synthetic rows: check it, fit a synthesiser, and draw until there are enough new rows."""

from importlib import import_module
from typing import get_args

import numpy as np
import pandas as pd

from jaxmodels.errors import InputError, listing, suggest
from jaxmodels.synth import bootstrap
from jaxmodels.synth.coding import Coding, is_numeric
from jaxmodels.synth.spec import MOST_ROWS, Method

FEWEST_REAL_ROWS, MOST_LEVELS, MOST_CHANNELS, MOST_CELLS = 4, 100, 256, 10_000_000
SMALLEST_DRAW, LARGEST_DRAW = 4_096, 65_536  # decoding by rank needs many rows; memory wants few
LEAST_NEW_SHARE = 0.1


def synthesise(real: pd.DataFrame, method: Method, rows: int, seed: int = 0) -> pd.DataFrame:
    """Rows with the columns and types of `real`. Copies of real rows are redrawn, unless there is little else."""
    _check(real, method, rows)
    real, rng = finite(real), np.random.default_rng(seed)
    if method == "bootstrap":
        return bootstrap.draw(real, rows, rng)
    coding = Coding(real)
    synthesiser = import_module(f"jaxmodels.synth.{method.replace('-', '_')}")  # only networks load JAX
    sample = synthesiser.fit(coding.encode(real), rng)
    draws: list[pd.DataFrame] = []
    while (missing := rows - sum(map(len, draws))) > 0:
        channels = sample(int(np.clip(missing, SMALLEST_DRAW, LARGEST_DRAW)))
        if not np.isfinite(channels).all():
            raise InputError(f"The {method} diverged on this table. Try another --seed or --method.")
        drawn = coding.decode(channels)
        new = ~is_copy(drawn, real)
        draws.append(drawn[new] if new.mean() >= LEAST_NEW_SHARE else drawn)
    return pd.concat(draws, ignore_index=True).head(rows)


def finite(frame: pd.DataFrame) -> pd.DataFrame:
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
    if (channels := real.shape[1] - len(levels) + sum(levels.values())) > MOST_CHANNELS:
        raise InputError(
            f"The table has {channels:,} numeric columns and categories, and the limit is {MOST_CHANNELS}. "
            "Leave some columns out with --ignore."
        )
