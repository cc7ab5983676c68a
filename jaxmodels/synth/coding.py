"""Columns to the channels that synthesisers model, and back to values like the column's own.

Decoding goes by rank within a draw. A synthesiser thus decides which values go together, while each column's
range, category shares and share of gaps come from the real column.
"""

from collections.abc import Callable
from decimal import Decimal
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

# A number with few values, much repeated, is a setting: nothing lies between them.
MOST_SETTINGS = 20
LEAST_REPEATS = 4  # on average

Sampler = Callable[[int], np.ndarray]  # that many new rows of channels


class Coded(NamedTuple):
    values: np.ndarray  # (rows, channels)
    owners: np.ndarray  # each channel's column
    is_level: np.ndarray  # whether each channel is one level of a category


class Numbers:
    """One channel of normal scores, and one more to mark gaps if there are any."""

    def __init__(self, real: pd.Series) -> None:
        self.dtype = real.dtype
        self.gap_share = float(real.isna().mean())
        self.width = 2 if self.gap_share > 0 else 1
        self.ordered = np.sort(real.dropna().to_numpy(float))
        self.distinct, counts = np.unique(self.ordered, return_counts=True)
        middle_ranks = counts.cumsum() - counts / 2
        self.scores = ndtri(middle_ranks / counts.sum())
        self.is_setting = len(self.distinct) <= min(MOST_SETTINGS, len(self.ordered) / LEAST_REPEATS)
        written = [Decimal(str(value)).normalize().as_tuple() for value in real.dropna().unique()]
        self.decimals = max(0, *(-int(number.exponent) for number in written))
        self.digits = max(len(number.digits) + max(0, int(number.exponent)) for number in written)

    def encode(self, column: pd.Series) -> np.ndarray:
        values = column.to_numpy(float, na_value=np.nan)
        gaps = np.isnan(values)
        scores = np.where(gaps, 0, np.interp(values, self.distinct, self.scores))
        return np.column_stack([scores, gaps] if self.gap_share > 0 else [scores])

    def decode(self, channels: np.ndarray) -> pd.Series:
        known = _ranks(channels[:, -1]) < 1 - self.gap_share
        places = _ranks(channels[known, 0]) * len(self.ordered)
        values = np.full(len(channels), np.nan)
        if self.is_setting:
            values[known] = self.ordered[places.astype(int)]
        else:
            between = np.interp(places - 0.5, np.arange(len(self.ordered)), self.ordered)
            values[known] = self.as_written(between)
        return pd.Series(values).astype(self.dtype)

    def as_written(self, values: np.ndarray) -> np.ndarray:
        """With no more decimals or significant digits than the real values have."""
        rounded = [float(f"{round(value, self.decimals):.{self.digits}g}") for value in values.tolist()]
        return np.asarray(np.array(rounded) + 0.0)  # the sum turns -0.0 into 0.0


class Labels:
    """A 0/1 channel for each level. A gap is one more level."""

    def __init__(self, real: pd.Series) -> None:
        self.levels = real.drop_duplicates().reset_index(drop=True)
        self.width = len(self.levels)
        self.shares = np.bincount(self._places(real)) / len(real)

    def _places(self, column: pd.Series) -> np.ndarray:
        keys = pd.concat([self.levels, column]).astype(object).map(repr)
        places, _ = pd.factorize(keys)  # numbered as they first appear, so in the order of `levels`
        return np.asarray(places[self.width :])

    def encode(self, column: pd.Series) -> np.ndarray:
        return np.asarray(self._places(column)[:, None] == np.arange(self.width), float)

    def decode(self, channels: np.ndarray) -> pd.Series:
        """Rare levels choose their rows first, so that none dies out."""
        *rarer, commonest = np.argsort(self.shares, kind="stable")
        chosen = np.full(len(channels), commonest)
        for level in rarer:
            free = np.flatnonzero(chosen == commonest)
            keenest_first = free[np.argsort(-channels[free, level])]
            due = round(self.shares[level] * len(channels))
            chosen[keenest_first[:due]] = level
        return self.levels.iloc[chosen].reset_index(drop=True)


class Coding:
    """The channels of all a table's columns, side by side."""

    def __init__(self, real: pd.DataFrame) -> None:
        self.names = real.columns
        self.columns = [Numbers(column) if is_numeric(column) else Labels(column) for _, column in real.items()]
        self.owners = np.repeat(np.arange(len(self.columns)), [column.width for column in self.columns])

    def encode(self, frame: pd.DataFrame) -> Coded:
        values = np.hstack([column.encode(frame.iloc[:, at]) for at, column in enumerate(self.columns)])
        is_category = np.array([isinstance(column, Labels) for column in self.columns])
        return Coded(values, self.owners, is_category[self.owners])

    def decode(self, values: np.ndarray) -> pd.DataFrame:
        decoded = {at: column.decode(values[:, self.owners == at]) for at, column in enumerate(self.columns)}
        return pd.DataFrame(decoded).set_axis(self.names, axis="columns")


def is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf" and bool(column.notna().any())


def _ranks(values: np.ndarray) -> np.ndarray:
    """Evenly spread between 0 and 1."""
    return np.asarray((values.argsort().argsort() + 0.5) / len(values))
