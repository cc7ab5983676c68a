import numpy as np
import pytest
from scipy.stats import spearmanr

from jaxmodels.tables.correlations import rank_correlations
from jaxmodels.uncertainty.drift import find_drift
from jaxmodels.uncertainty.evidence import HeldOut


def test_rank_correlations_with_ties_are_spearmans():
    x, y = np.random.default_rng(0).integers(4, size=(2, 30))
    assert rank_correlations(x[:, None], y) == pytest.approx([abs(spearmanr(x, y).statistic)])


def test_equal_errors_are_no_drift():
    rows = np.arange(16)
    errors = np.where(rows == 8, 1.0, 0.0)
    held = HeldOut(x=rows[:, None], predicted=np.ones(16), errors=errors, folds=rows % 2, groups=rows)
    assert find_drift(held, rows.astype(float), is_file_order=False) is None
