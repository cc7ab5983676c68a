"""Columns that add up in every row: the parts of a mixture, a total, a difference or a mean."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

MOST_COLUMNS = 60
FEWEST_ROWS = 4
MOST_ROWS = 5_000
ROUNDING_OF_SUM = 0.03  # of the largest part's standard deviation
LEAST_SHARE = 0.05  # of one replicate in a mean


class SumRule(NamedTuple):
    """`x[:, parts] @ weights` is `total`, give or take rounding."""

    parts: np.ndarray  # ascending; the last has the weight 1
    weights: np.ndarray
    total: float

    @property
    def is_mixture(self) -> bool:
        return bool((self.weights == 1).all())

    def excess(self, x: np.ndarray) -> np.ndarray:
        return np.asarray(x[:, self.parts] @ self.weights - self.total)


def find_sums(x: np.ndarray) -> list[SumRule]:
    """Each column is tried against the free ones before it, so that no rule follows from the others."""
    x = x[:MOST_ROWS]
    varying = np.flatnonzero(np.fmax.reduce(x) > np.fmin.reduce(x))
    free: list[int] = []
    rules = []
    for last in varying.tolist() if len(varying) <= MOST_COLUMNS else []:
        if rule := _rule_ending_in(np.array([*free, last]), x):
            rules.append(rule)
        elif np.isnan(x[:, last]).mean() < 0.5:  # or too few rows would be left for the later columns
            free.append(last)
    return rules


def _rule_ending_in(columns: np.ndarray, x: np.ndarray) -> SumRule | None:
    rows = x[:, columns]
    rows = rows[~np.isnan(rows).any(axis=1)]
    if len(columns) < 2 or len(rows) < FEWEST_ROWS:
        return None
    centred = rows - rows.mean(axis=0)
    for slopes in _simple(np.linalg.lstsq(centred[:, :-1], centred[:, -1])[0]):
        weights = np.append(-slopes, 1)
        sums, is_part = rows @ weights, weights != 0
        if is_part.sum() > 1 and sums.std() < ROUNDING_OF_SUM * (rows * weights).std(axis=0).max():
            return SumRule(columns[is_part], weights[is_part], float(np.median(sums)))
    return None


def _simple(slopes: np.ndarray) -> Iterator[np.ndarray]:
    """The nearest slopes of a sum, and of a mean."""
    yield np.where(np.abs(slopes) < 1.5, slopes.round(), 0)
    if (is_replicate := slopes > LEAST_SHARE).any():
        yield is_replicate / is_replicate.sum()


def mixture_parts(x: np.ndarray) -> list[int]:
    """The columns of the first mixture, if there is one. The 0/1 columns of a category are none."""
    amounts = np.flatnonzero(~(np.isin(x, (0, 1)) | np.isnan(x)).all(axis=0))
    for rule in find_sums(x[:, amounts]):
        if rule.is_mixture and rule.total > 0 and np.nanmin(x[:, amounts[rule.parts]]) >= 0:
            return list(amounts[rule.parts].tolist())
    return []


def as_shares(x: np.ndarray, parts: list[int]) -> np.ndarray:
    """With the parts as fractions of exactly 1, since what rounding leaves over would be fitted as an effect."""
    shares = x.copy()
    shares[:, parts] /= x[:, parts].sum(axis=1, keepdims=True)
    return shares
