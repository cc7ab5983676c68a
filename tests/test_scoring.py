import numpy as np
import pytest
from sklearn import metrics

from jaxmodels import scoring


@pytest.mark.parametrize(
    ("weights", "mse", "aic", "mdl"), [(11, 0.10136, -51.25, -54.19), (441, 0.00372, 703.0, 585.2)]
)
def test_criteria_match_the_papers_tables(weights, mse, aic, mdl):
    assert scoring.aic(np.float64(mse), 32, weights) == pytest.approx(aic, abs=0.05)
    assert scoring.mdl(np.float64(mse), 32, weights) == pytest.approx(mdl, abs=0.05)


def test_measures_agree_with_scikit_learn():
    measured, predicted = np.random.default_rng(0).uniform(1, 2, (2, 30))
    scores = scoring.measure(measured, predicted)
    assert scores.rmse == pytest.approx(metrics.root_mean_squared_error(measured, predicted))
    assert scores.mae == pytest.approx(metrics.mean_absolute_error(measured, predicted))
    assert scores.r2 == pytest.approx(metrics.r2_score(measured, predicted))
    assert scores.pct_error == pytest.approx(100 * metrics.mean_absolute_percentage_error(measured, predicted))
    assert scores.squared_correlation == pytest.approx(np.corrcoef(measured, predicted)[0, 1] ** 2)


def test_percentage_error_is_undefined_at_zero():
    assert np.isnan(scoring.measure(np.array([0.0, 1]), np.array([0.1, 1])).pct_error)
