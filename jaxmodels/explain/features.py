"""A factor's values as the columns in which a belief measures distances."""

import numpy as np

NUMBER_SCALE = 3.2  # features per range, which gives evenly spread values a deviation near 1
CATEGORY_SCALE = 0.5


def number_features(values: np.ndarray, low: float, high: float) -> np.ndarray:
    """A gap counts as the middle."""
    return np.asarray(np.nan_to_num(NUMBER_SCALE * (values - (low + high) / 2) / (high - low or 1))[:, None])


def choice_features(places: np.ndarray, of_levels: np.ndarray) -> np.ndarray:
    """A gap counts as the average level."""
    with_average = np.vstack([of_levels, of_levels.mean(axis=0)])
    return np.asarray(with_average[np.nan_to_num(places, nan=-1).astype(int)])


def unlike_levels(count: int) -> np.ndarray:
    return CATEGORY_SCALE * np.eye(count)
