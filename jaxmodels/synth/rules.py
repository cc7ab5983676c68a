"""What every real row obeys, and so every synthetic one must: sums, and that one column never passes another."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from jaxmodels.synth.coding import Numbers, is_numeric
from jaxmodels.tables.sums import SumRule, find_sums

FLOAT_ROUNDING = 1e-9  # of a column's size
MOST_ORDERINGS = 30  # a short, wide table has many by luck. Those that are least likely by luck are kept


class Ordering(NamedTuple):
    lower: int
    upper: int
    may_tie: bool


class Rules:
    def __init__(self, real: pd.DataFrame) -> None:
        self.names = [name for name, column in real.items() if is_numeric(column)]
        self.columns = [Numbers(real[name]) for name in self.names]
        x = self._matrix(real)
        self.low, self.high = np.fmin.reduce(x), np.fmax.reduce(x)
        self.spread = np.nanstd(x, axis=0)
        with_zeros = find_sums(np.nan_to_num(x))  # in a recipe, a blank is none added
        ended = {rule.parts[-1] for rule in with_zeros}
        self.sums = [*with_zeros, *(rule for rule in find_sums(x) if rule.parts[-1] not in ended)]
        self.blank_is_zero = np.isin(np.arange(x.shape[1]), [part for rule in with_zeros for part in rule.parts])
        sizes = np.maximum(np.abs(self.low), np.abs(self.high))
        self.slack = [
            np.nanmax(np.abs(rule.excess(self._filled(x)))) + FLOAT_ROUNDING * sizes[rule.parts].max()
            for rule in self.sums
        ]
        self.orderings = _orderings(x, self.low, self.high)

    def obeying(self, drawn: pd.DataFrame) -> pd.DataFrame:
        """The rows with their sums mended, less those that still break a rule."""
        as_drawn = self._matrix(drawn)
        x = self._filled(as_drawn)
        settled: set[int] = set()
        for rule in self.sums:
            self._mend(x, rule, settled)
            settled.update(rule.parts.tolist())
        breaks = np.zeros(len(x), bool)
        for rule, slack in zip(self.sums, self.slack, strict=True):
            breaks |= np.abs(rule.excess(x)) > slack
        x[np.isnan(as_drawn) & (x == 0)] = np.nan
        breaks |= ((x < self.low) | (x > self.high)).any(axis=1)
        for lower, upper, may_tie in self.orderings:
            breaks |= x[:, lower] > x[:, upper] if may_tie else x[:, lower] >= x[:, upper]
        mended: pd.DataFrame = drawn[~breaks].copy()
        for place in settled:
            mended[self.names[place]] = pd.Series(x[~breaks, place], mended.index).astype(self.columns[place].dtype)
        return mended

    def _filled(self, x: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(x) & self.blank_is_zero, 0, x)

    def _matrix(self, frame: pd.DataFrame) -> np.ndarray:
        return frame[self.names].to_numpy(float, na_value=np.nan, copy=True)

    def _room_in(self, part: int) -> tuple[float, ...]:
        return -self.columns[part].gap_share, self.columns[part].decimals, self.spread[part]

    def _mend(self, x: np.ndarray, rule: SumRule, settled: set[int]) -> None:
        """The parts share the excess by their variances. Settings and zeros stay, and one part takes the rounding."""
        weights = dict(zip(rule.parts.tolist(), rule.weights, strict=True))
        loose = [part for part in weights if part not in settled] or [*weights]
        rows = np.flatnonzero(np.isfinite(rule.excess(x)))
        moving = [part for part in loose if not self.columns[part].is_setting]
        pulls = (x[np.ix_(rows, moving)] != 0) * [weights[part] * self.spread[part] ** 2 for part in moving]
        total_pull = pulls @ np.array([weights[part] for part in moving])
        shares = rule.excess(x[rows]) / np.where(total_pull > 0, total_pull, np.inf)
        for part, pull in zip(moving, pulls.T, strict=True):
            moved = np.clip(x[rows, part] - pull * shares, self.low[part], self.high[part])
            x[rows, part] = np.where(pull != 0, self.columns[part].as_written(moved), x[rows, part])
        last = max(loose, key=lambda part: (abs(weights[part]), *self._room_in(part)))
        x[rows, last] = self.columns[last].as_written(x[rows, last] - rule.excess(x[rows]) / weights[last])


def _orderings(x: np.ndarray, low: np.ndarray, high: np.ndarray) -> Sequence[Ordering]:
    """Only where the ranges meet, since synthetic values keep to those anyway."""
    luck = {}
    for lower, upper in np.argwhere((high[:, None] >= low) & (high[:, None] <= high) & (low[:, None] <= low)).tolist():
        gaps = x[:, upper] - x[:, lower]
        if lower != upper and np.isfinite(gaps).any() and not (gaps < 0).any():
            others = np.sort(x[np.isfinite(x[:, lower]), lower])
            chances = np.searchsorted(others, x[np.isfinite(gaps), upper], "right") / len(others)
            luck[Ordering(lower, upper, may_tie=bool((gaps == 0).any()))] = np.log(chances).sum()
    return sorted(luck, key=luck.__getitem__)[:MOST_ORDERINGS]
