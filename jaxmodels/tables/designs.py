"""Whether a table is a small designed experiment, whose runs lie around the region of interest and not in it."""

import numpy as np

MOST_RUNS = 100
MOST_LEVELS = 7
MOST_TERMS = 16
RUNS_PER_TERM = 3  # with more, no one run is needed to fix the surface
LARGEST_CORRELATION = 0.3
ROUNDING = 0.02  # of a mixture's sum, as a share of its largest part's range


def is_small_design(x: np.ndarray, is_category: np.ndarray) -> bool:
    """Few levels, set independently or as a mixture, and few runs for a quadratic surface."""
    if len(x) > MOST_RUNS or x.shape[1] > MOST_TERMS or np.isnan(x).any():
        return False
    numbers = x[:, ~is_category]
    if numbers.shape[1] < 2 or max(len(np.unique(column)) for column in numbers.T) > MOST_LEVELS:
        return False
    correlations = np.abs(np.corrcoef(numbers.T) - np.eye(numbers.shape[1]))
    is_mixture = np.ptp(numbers.sum(axis=1)) < ROUNDING * np.ptp(numbers, axis=0).max()
    if correlations.max() > LARGEST_CORRELATION and not is_mixture:
        return False
    with_one = np.column_stack([np.ones(len(x)), (x - x.mean(axis=0)) / np.maximum(x.std(axis=0), 1e-150)])
    left, right = np.triu_indices(with_one.shape[1])
    quadratic_terms = np.linalg.matrix_rank(with_one[:, left] * with_one[:, right])
    return bool(len(np.unique(x, axis=0)) < RUNS_PER_TERM * quadratic_terms)
