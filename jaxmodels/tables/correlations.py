"""How closely columns follow another, whichever way."""

import numpy as np
import pandas as pd

FEWEST_CORRELATED_ROWS = 8  # with fewer, a close correlation happens by chance


def correlations(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """|Pearson's r| of each column with y, over the rows where it has a value; 0 if those are too few."""
    present = ~np.isnan(x)
    count = np.maximum(present.sum(axis=0), 1)
    x_centred = np.where(present, x - np.nansum(x, axis=0) / count, 0)
    y_centred = np.where(present, y[:, None] - y @ present / count, 0)
    scale = np.sqrt((x_centred**2).sum(axis=0) * (y_centred**2).sum(axis=0))
    is_defined = (scale > 0) & (count >= FEWEST_CORRELATED_ROWS)
    products = (x_centred * y_centred).sum(axis=0)
    return np.asarray(np.abs(products) / np.where(is_defined, scale, np.inf))


def rank_correlations(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The same of their ranks. Ties share their mean rank, so that the order of the rows says nothing."""
    return correlations(pd.DataFrame(x).rank().to_numpy(), pd.Series(y).rank().to_numpy())
