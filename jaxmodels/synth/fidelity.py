"""How like the real rows the synthetic ones are, and how near to them."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.neighbors import NearestNeighbors

from jaxmodels.synth.coding import Coding, is_numeric
from jaxmodels.synth.rows import finite, is_copy

COMPARED_ROWS = 5_000


class Fidelity(NamedTuple):
    marginal_distances: dict[str, float]  # Kolmogorov-Smirnov for numbers, total variation for categories
    correlation_difference: float  # mean absolute, between the channels of different columns
    copies: int
    nearest_real_distance: float  # median, in normal scores
    real_neighbour_distance: float  # the same from each real row to the others, for scale


def measure_fidelity(real: pd.DataFrame, made: pd.DataFrame) -> Fidelity:
    real = finite(real)
    coding = Coding(real)
    real_values, made_values = coding.encode(real).values, coding.encode(made.head(COMPARED_ROWS)).values
    differences = np.abs(_correlations(real_values) - _correlations(made_values))
    pairs = differences[coding.owners[:, None] < coding.owners]
    neighbours = NearestNeighbors().fit(real_values)
    return Fidelity(
        {str(name): _marginal_distance(real[name], made[name]) for name in real},
        float(pairs.mean()) if len(pairs) else 0.0,
        int(is_copy(made, real).sum()),
        round(float(np.median(neighbours.kneighbors(made_values, 1)[0])), 5),
        round(float(np.median(neighbours.kneighbors(real_values[:COMPARED_ROWS], 2)[0][:, 1])), 5),
    )


def _marginal_distance(real: "pd.Series[Any]", made: "pd.Series[Any]") -> float:
    excess = real.value_counts(normalize=True).sub(made.value_counts(normalize=True), fill_value=0).fillna(0)
    return float(excess.sort_index().cumsum().abs().max() if is_numeric(real) else excess.abs().sum() / 2)


def _correlations(values: np.ndarray) -> np.ndarray:
    scores = (values - values.mean(axis=0)) / np.maximum(values.std(axis=0), 1e-9)
    return np.asarray(scores.T @ scores / len(scores))
