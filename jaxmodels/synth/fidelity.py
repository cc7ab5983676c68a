"""How like the real rows the synthetic ones are, and how near to them."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.neighbors import NearestNeighbors

from jaxmodels.synth.calendar import Calendar
from jaxmodels.synth.coding import Coding, is_numeric
from jaxmodels.synth.rows import finite, is_copy

COMPARED_ROWS = 5_000  # enough for a median and a correlation
DISTANCE_DECIMALS = 5  # rounding error leaves a copy not quite at 0
LEAST_SPREAD = 1e-9  # so that a constant channel correlates with nothing


class Fidelity(NamedTuple):
    marginal_distances: dict[str, float]  # Kolmogorov-Smirnov for numbers, total variation for categories
    correlation_difference: float  # mean absolute, between the channels of different columns
    copies: int
    nearest_real_distance: float  # median, in normal scores
    real_neighbour_distance: float  # the same from each real row to the others, for scale


def measure_fidelity(real: pd.DataFrame, made: pd.DataFrame) -> Fidelity:
    """Compare synthetic rows with real ones: their distributions, correlations and distances.

    Args:
        real: The measured rows.
        made: The synthetic rows, with the same columns.
    """
    calendar = Calendar(real)
    real, made = finite(calendar.counted(real)), calendar.counted(made)
    coding = Coding(real)
    real_values = coding.encode(real).values
    made_values = coding.encode(made.head(COMPARED_ROWS)).values
    differences = np.abs(_correlations(real_values) - _correlations(made_values))
    between_columns = differences[coding.owners[:, None] < coding.owners]
    neighbours = NearestNeighbors().fit(real_values)
    made_to_real, _ = neighbours.kneighbors(made_values, 1)
    real_to_real, _ = neighbours.kneighbors(real_values[:COMPARED_ROWS], 2)  # a row's nearest is itself
    return Fidelity(
        marginal_distances={str(name): _marginal_distance(real[name], made[name]) for name in real},
        correlation_difference=float(between_columns.mean()) if len(between_columns) else 0.0,
        copies=int(is_copy(made, real).sum()),
        nearest_real_distance=round(float(np.median(made_to_real)), DISTANCE_DECIMALS),
        real_neighbour_distance=round(float(np.median(real_to_real[:, 1])), DISTANCE_DECIMALS),
    )


def _marginal_distance(real: pd.Series, made: pd.Series) -> float:
    real_shares = real.value_counts(normalize=True)
    made_shares = made.value_counts(normalize=True)
    excess = real_shares.sub(made_shares, fill_value=0).fillna(0)
    if is_numeric(real):
        return float(excess.sort_index().cumsum().abs().max())
    return float(excess.abs().sum() / 2)


def _correlations(values: np.ndarray) -> np.ndarray:
    scores = (values - values.mean(axis=0)) / np.maximum(values.std(axis=0), LEAST_SPREAD)
    return np.asarray(scores.T @ scores / len(scores))
