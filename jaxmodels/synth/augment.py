"""Synthetic rows for one training fold, in the coding that learners take."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray
from sklearn.neighbors import NearestNeighbors

from jaxmodels.synth.coding import Coding
from jaxmodels.synth.rows import MOST_LEVELS, synthesise
from jaxmodels.synth.spec import Method

GAP_LEVEL = -1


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
    blocks = _synthesised_blocks(x.shape[1], widths, modelled)
    real = pd.DataFrame({str(at): _as_column(x[:, block]) for at, block in enumerate(blocks)} | {"target": y})
    made = synthesise(real, method, rows, seed)
    made_x = x[_nearest_rows(real, made)]
    for at, block in enumerate(blocks):
        made_x[:, block] = _as_block(made[str(at)].to_numpy(float), width=len(block))
    return made_x, made["target"].to_numpy()


def _synthesised_blocks(columns: int, widths: Sequence[int], modelled: np.ndarray) -> list[np.ndarray]:
    """The columns of each modelled input, narrowest first, for as many inputs as a synthesiser can take."""
    blocks = np.split(np.arange(columns), np.cumsum(widths)[:-1])
    wanted = [block for block in blocks if np.isin(block, modelled).any()]
    wanted.sort(key=len)
    columns_so_far = np.cumsum([len(block) for block in wanted])
    return wanted[: np.searchsorted(columns_so_far, MOST_LEVELS)]


def _nearest_rows(real: pd.DataFrame, made: pd.DataFrame) -> np.ndarray:
    coding = Coding(real)
    neighbours = NearestNeighbors(n_neighbors=1).fit(coding.encode(real).values)
    _, nearest = neighbours.kneighbors(coding.encode(made).values)
    return np.asarray(nearest[:, 0])


def _as_column(block: np.ndarray) -> np.ndarray | ExtensionArray:
    """A number, or the place of a category's level."""
    if block.shape[1] == 1:
        return block[:, 0]
    return pd.Categorical(np.where(np.isnan(block[:, 0]), GAP_LEVEL, block.argmax(axis=1)))


def _as_block(column: np.ndarray, width: int) -> np.ndarray:
    """The inverse of `_as_column`."""
    values = column[:, None]
    if width == 1:
        return values
    return np.where(values == GAP_LEVEL, np.nan, values == np.arange(width))
