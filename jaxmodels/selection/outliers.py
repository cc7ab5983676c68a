"""Target values that are grossly wrong: far beyond every good model's miss, and either huge or a slipped decimal."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from jaxmodels.learners.scaling import fit_scale
from jaxmodels.selection.cross_validation import CrossValidator, Validated
from jaxmodels.selection.records import Outlier
from jaxmodels.selection.splits import Split

# Only the worst few rows are suspected, and only if they miss by this many times the best model's median miss.
FEWEST_SUSPECTS = 2
ROWS_PER_SUSPECT = 100
SUSPICIOUS = 6

USUAL_QUANTILE = 0.95  # of a model's misses
NEARLY_AS_GOOD = 2  # a model whose usual miss is within this factor of the best one's
GROSS = 5  # times the usual miss
CLOSE = 2  # times the usual miss
HUGE_SHARE_OF_SPAN = 0.5
SLIPS = (10, 100, 1000, 0.1, 0.01, 0.001)  # what a misplaced decimal mark multiplies by
# Errors often grow with the prediction, so a row's miss is also compared with those of the rows predicted most like it.
FEWEST_ALIKE = 20
ROWS_PER_ALIKE = 10
# A row is no mistake if one of its nearest neighbours misses the same way, by a good share as much.
FEWEST_NEIGHBOURS = 3
ROWS_PER_NEIGHBOUR = 10
MOST_NEIGHBOURS = 12
SUPPORTING_SHARE = 0.35
COMPARED_ROWS = 5_000
COLUMNS_PER_STRAY = 50  # in a wide table every row is strange in some column


def find_suspects(scouts: Sequence[Validated]) -> np.ndarray:
    """The few rows that stand out most, as positions among the held rows."""
    misses = np.abs([each.errors for each in scouts])
    miss = np.median(misses, axis=0)
    worst = np.argsort(-miss)[: max(FEWEST_SUSPECTS, len(miss) // ROWS_PER_SUSPECT)]
    return np.asarray(worst[miss[worst] > SUSPICIOUS * np.median(misses, axis=1).min()])


def confirm(
    validator: CrossValidator, split: Split, scouts: Sequence[Validated], suspects: np.ndarray
) -> list[Outlier]:
    """`scouts` were trained without the suspects."""
    measured = validator.y[split.held]
    ordinary = np.ones(len(measured), bool)
    ordinary[suspects] = False
    predicted = np.array([each.predicted for each in scouts])
    usual_misses = np.quantile(np.abs(predicted - measured)[:, ordinary], USUAL_QUANTILE, axis=1)
    best, usual_miss = predicted[usual_misses.argmin()], usual_misses.min()
    good = predicted[usual_misses <= NEARLY_AS_GOOD * usual_miss]

    value, expected = measured[suspects], best[suspects]
    miss = np.abs(good[:, suspects] - value).min(axis=0)
    local_miss = np.array([_usual_miss_near(at, best[ordinary], measured[ordinary]) for at in expected])
    span = np.ptp(np.quantile(measured[ordinary], [0.05, 0.95]))

    is_huge = (miss > HUGE_SHARE_OF_SPAN * span) & (miss > GROSS * np.maximum(usual_miss, local_miss))
    is_huge &= ~_unlike_the_rest(validator, split, split.held[suspects])
    miss_if_slipped = np.min([np.abs(value / slip - expected) for slip in SLIPS], axis=0)
    has_slipped = miss_if_slipped < np.minimum(CLOSE * local_miss, miss / GROSS)
    has_slipped &= (miss > GROSS * local_miss) & (miss > CLOSE * usual_miss)
    gross = (is_huge | has_slipped) & ~_supported(validator, split, suspects, measured - best)
    return [Outlier(int(row), float(at)) for row, at in zip(split.held[suspects[gross]], expected[gross], strict=True)]


def _usual_miss_near(at: float, predicted: np.ndarray, measured: np.ndarray) -> float:
    alike = np.argsort(np.abs(predicted - at))[: max(FEWEST_ALIKE, len(predicted) // ROWS_PER_ALIKE)]
    return float(np.quantile(np.abs(predicted - measured)[alike], USUAL_QUANTILE))


def _supported(validator: CrossValidator, split: Split, suspects: np.ndarray, excess: np.ndarray) -> np.ndarray:
    """A runaway or a resonance shows in neighbouring rows together. `excess` is measured less predicted."""
    x = validator.x[split.held]
    z = fit_scale(x, compress=False)(x)
    supported = np.zeros(len(suspects), bool)
    for columns, neighbours in _views(*z.shape):
        for place, suspect in enumerate(suspects):
            distances = ((z[:, columns] - z[suspect, columns]) ** 2).sum(axis=1)
            distances[suspect] = np.inf
            nearest = np.argsort(distances)[:neighbours]
            supported[place] |= (excess[nearest] / excess[suspect] > SUPPORTING_SHARE).any()
    return supported


def _views(rows: int, columns: int) -> Iterator[tuple[list[int], int]]:
    """Sets of columns in which to look for neighbours, and how many to take in each.

    A runaway may hang on one or two inputs alone. Sets of one size share their neighbours out, or any two mistakes
    would be neighbours in one of them.
    """
    neighbours = int(np.clip(rows // ROWS_PER_NEIGHBOUR, FEWEST_NEIGHBOURS, MOST_NEIGHBOURS))
    yield list(range(columns)), neighbours
    for size in (1, 2):
        if size < columns and (share := neighbours // math.comb(columns, size)):
            yield from ((list(chosen), share) for chosen in combinations(range(columns), size))


def _unlike_the_rest(validator: CrossValidator, split: Split, rows: np.ndarray) -> np.ndarray:
    """A gap, a category of its own or a far-out input explains a large miss, with nothing wrong in the target."""
    x = validator.x[rows]
    others = validator.x[validator.some_of(np.setdiff1d(split.usable, rows), COMPARED_ROWS)]
    low, high = np.fmin.reduce(others), np.fmax.reduce(others)
    strays = np.isnan(x) | (np.abs(x - (low + high) / 2) > high - low)
    return np.asarray(strays.sum(axis=1) > x.shape[1] // COLUMNS_PER_STRAY)
