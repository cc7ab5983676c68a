"""Setting one input of some rows, in a way that a mixture allows."""

from collections.abc import Sequence

import numpy as np


def moved(rows: np.ndarray, first: int, values: np.ndarray, mixtures: Sequence[Sequence[int]]) -> np.ndarray:
    """With `values` in the coded columns from `first` on. The other columns of its mixture make room, in proportion."""
    rows = rows.copy()
    for mixture in mixtures:
        if first in mixture:
            others = [each for each in mixture if each != first]
            held = rows[:, others].sum(axis=1, keepdims=True)
            evenly = np.full((len(rows), len(others)), 1 / len(others))
            shares = np.divide(rows[:, others], held, out=evenly, where=held > 0)
            rows[:, others] = shares * (held + rows[:, [first]] - values)
    rows[:, first : first + values.shape[1]] = values
    return rows
