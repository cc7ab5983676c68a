import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import jaxmodels as jm


@pytest.mark.slow
@parametrize_with_checks(
    [
        jm.NetRegressor(starts=1, epochs=15),
        jm.SweepRegressor(["linear", "gp"], folds=3),
        jm.SweepClassifier(["linear"], folds=3),
    ]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_in_a_pipeline_and_a_search(cases):
    table = pd.read_csv(cases / "clean.csv").query("clay != 'illite'").sample(frac=1, random_state=0)
    x, y = pd.get_dummies(table.drop(columns="strength")), table["strength"]
    search = GridSearchCV(make_pipeline(StandardScaler(), jm.NetRegressor()), {"netregressor__upper": [2, 3]}, cv=3)
    assert search.fit(x, y).best_score_ > 0.9


def test_text_columns_groups_and_intervals(cases):
    table = pd.read_csv(cases / "clean.csv")
    x, y = table.drop(columns="strength"), table["strength"]
    sweep = jm.SweepRegressor(["linear", "gp"]).fit(x, y, groups=np.arange(36) // 4)
    low, high = sweep.predict_interval(x)
    assert sweep.scores_["r2"] > 0.95
    assert np.mean((low < y) & (y < high)) > 0.85
    with pytest.raises(ValueError, match="hold"):
        sweep.predict(x.drop(columns="hold"))


def test_a_column_given_by_its_place():
    x = np.random.default_rng(0).random((20, 2))
    falling = jm.SweepRegressor(["linear"], folds=3, increasing=[np.int64(1)]).fit(x, x @ [3, -1])
    low, high = falling.predict([[0.5, 0.2], [0.5, 0.8]])
    assert high >= low - 1e-9
    with pytest.raises(ValueError, match="no column 2"):
        jm.SweepRegressor(increasing=[2]).fit(x, x @ [3, -1])
