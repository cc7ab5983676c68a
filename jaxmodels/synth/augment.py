"""Synthetic rows for one training fold, in the coding that learners take."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.neighbors import NearestNeighbors

from jaxmodels.synth.coding import Coding
from jaxmodels.synth.rows import MOST_LEVELS, synthesise
from jaxmodels.synth.spec import Method


def augment(
    x: np.ndarray, y: np.ndarray, widths: Sequence[int], modelled: np.ndarray, method: Method, rows: int, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """New inputs and targets. `widths` counts each input's columns in `x`, which are several for a category.

    The inputs that have a column among `modelled` are synthesised with the target. The others, such as most of a
    molecule's descriptors, come together from the nearest real row.
    """
    if method == "bootstrap":
        drawn = synthesise(pd.DataFrame({"row": range(len(y))}), method, rows, seed)["row"].to_numpy()
        return x[drawn], y[drawn]
    blocks = np.split(np.arange(x.shape[1]), np.cumsum(widths)[:-1])
    blocks = sorted((block for block in blocks if np.isin(block, modelled).any()), key=len)
    blocks = blocks[: np.searchsorted(np.cumsum([len(block) for block in blocks]), MOST_LEVELS)]
    real = pd.DataFrame({str(at): _as_column(x[:, block]) for at, block in enumerate(blocks)} | {"target": y})
    made, coding = synthesise(real, method, rows, seed), Coding(real)
    nearest = NearestNeighbors(n_neighbors=1).fit(coding.encode(real).values).kneighbors(coding.encode(made).values)
    made_x = x[nearest[1][:, 0]]
    for at, block in enumerate(blocks):
        values = made[str(at)].to_numpy(float)[:, None]
        made_x[:, block] = values if len(block) == 1 else np.where(values < 0, np.nan, values == np.arange(len(block)))
    return made_x, made["target"].to_numpy()


def _as_column(block: np.ndarray) -> Any:
    """A number, or the place of a category's level, with -1 for a gap."""
    if block.shape[1] == 1:
        return block[:, 0]
    return pd.Categorical(np.where(np.isnan(block[:, 0]), -1, block.argmax(axis=1)))
