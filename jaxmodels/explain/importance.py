"""Which inputs a model's predictions depend on."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from jaxmodels.explain.moving import moved
from jaxmodels.model.inputs import Input
from jaxmodels.model.steps import Chain, evaluate_columns

PREDICTIONS = 2_500  # the budget for one model
MOST_INPUTS = 24
TINY = 1e-300  # so that a constant column is not divided by 0


def importance(
    chain: Chain, inputs: Sequence[Input], x: np.ndarray, mixtures: Sequence[Sequence[int]] = ()
) -> pd.Series:
    """The share of the predictions' variance that goes when one input is shuffled, its interactions included.

    Largest first. Of very many inputs, only those that follow the predictions most closely are tried. Each of
    the `mixtures` is some coded columns that keep their sum.
    """
    rng = np.random.default_rng(0)
    rows = PREDICTIONS // (min(len(inputs), MOST_INPUTS) + 1)  # predicted once as they are, and once for each input
    x = x[np.resize(rng.permutation(len(x)), rows)]
    usual = evaluate_columns(chain, x)

    input_of_term = np.repeat(np.arange(len(inputs)), [len(column.terms) for column in inputs])
    closest_first = np.argsort(-_closeness(x, usual))
    tried = pd.unique(input_of_term[closest_first])[:MOST_INPUTS]

    shuffled = x[rng.permutation(rows)]
    one_shuffled = [
        moved(x, int(np.argmax(input_of_term == each)), shuffled[:, input_of_term == each], mixtures) for each in tried
    ]
    changed = evaluate_columns(chain, np.vstack(one_shuffled)).reshape(len(tried), *usual.shape)
    changed = np.where(np.isfinite(changed), changed, usual)  # a formula may not be defined on a shuffled row
    variances = np.mean((changed - usual) ** 2, axis=(1, 2)) / 2  # a difference of two draws has twice their variance
    shares = variances / (usual.var(axis=0).mean() or 1)
    return pd.Series(shares, [inputs[each].name for each in tried]).sort_values(ascending=False)


def _closeness(x: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """For each column, in proportion to the size of its correlation with the predictions."""
    filled = np.maximum((~np.isnan(x)).sum(axis=0), 1)
    centred = np.nan_to_num(x - np.nansum(x, axis=0) / filled)
    products = (predicted - predicted.mean(axis=0)).T @ centred
    return np.asarray(np.linalg.norm(products, axis=0) / (np.linalg.norm(centred, axis=0) + TINY))
