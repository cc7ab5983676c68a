"""Which inputs a model's predictions depend on."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from jaxmodels.model.inputs import Input
from jaxmodels.model.steps import Chain, evaluate

PREDICTIONS = 2_500  # the budget for one model
MOST_INPUTS = 24


def importance(chain: Chain, inputs: Sequence[Input], x: np.ndarray) -> pd.Series:
    """The share of the predictions' variance that goes when one input is shuffled, its interactions included.

    Largest first. Of very many inputs, only those that follow the predictions most closely are tried.
    """
    rng = np.random.default_rng(0)
    rows = PREDICTIONS // (min(len(inputs), MOST_INPUTS) + 1)
    x = x[np.resize(rng.permutation(len(x)), rows)]
    owner = np.repeat(np.arange(len(inputs)), [len(column.terms) for column in inputs])
    usual = evaluate(chain, x)
    centred = np.nan_to_num(x - np.nansum(x, axis=0) / np.maximum((~np.isnan(x)).sum(axis=0), 1))
    closeness = np.abs((usual - usual.mean()) @ centred) / (np.linalg.norm(centred, axis=0) + 1e-300)
    tried = pd.unique(owner[np.argsort(-closeness)])[:MOST_INPUTS]
    shuffled = x[rng.permutation(rows)]
    changed = evaluate(chain, np.vstack([np.where(owner == each, shuffled, x) for each in tried])).reshape(-1, rows)
    shares = np.mean((changed - usual) ** 2, axis=1) / 2 / (usual.var() or 1)
    return pd.Series(shares, [inputs[each].name for each in tried]).sort_values(ascending=False)
