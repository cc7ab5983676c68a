"""`--increasing`, `--decreasing` and `--sd`."""

import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.optimize import minimize
from sklearn.preprocessing import PolynomialFeatures

import jaxmodels as jm
from jaxmodels.export import export

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.random((70, 3)), columns=list("abc")).assign(kind=RNG.choice(["p", "q", "r"], 70))
TRUTH = 2 * X["a"] * (1 + X["c"]) - X["b"] + np.sin(6 * X["c"])
NOISE = np.random.default_rng(1).normal(size=70)
# It turns back along both, so that only a model that is really bound will pass.
WAVY = X.assign(y=TRUTH + 0.8 * np.sin(9 * X["a"]) + 0.6 * np.cos(8 * X["b"]) + 0.1 * RNG.normal(size=70))
SIGNS = {"increasing": "a", "decreasing": "b"}


def rises(predict, name):
    """Along 40 lines that go well beyond the data."""
    lines = (
        X[:40]
        .assign(**dict(zip("abc", np.random.default_rng(2).uniform(-0.3, 1.3, (3, 40)), strict=True)))
        .iloc[np.repeat(range(40), 120)]
    )
    return np.diff(np.reshape(predict(lines.assign(**{name: np.tile(np.linspace(-1, 2, 120), 40)})), (40, 120)))


def assert_obeys(predict):
    up, down = rises(predict, "a"), rises(predict, "b")
    assert up.min() > -1e-9 and down.max() < 1e-9
    assert up.sum() > 0 > down.sum()


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        *({"learners": name} for name in ("linear", "quadratic", "gp", "xgboost", "forest", "mlp")),
        {"layers": 2, "starts": 2},
        {"transfer": "sigmoid", "trainer": "adam", "epochs": 200, "starts": 2},
    ],
    ids=str,
)
def test_every_learner_obeys(tmp_path, options):
    run = jm.fit(WAVY, "y", tmp_path, folds=2, **SIGNS, **options)
    assert_obeys(lambda rows: run.predict(rows)["y_pred"])


def test_a_sweep_and_its_single_obey_and_say_that_the_data_do_not(tmp_path):
    table = X.assign(y=TRUTH + 4 * np.sin(5 * X["a"]) + 0.1 * NOISE)
    run = jm.sweep(table, "y", tmp_path, upper=[3], lower=[3], folds=4, **SIGNS)
    for single in (False, True):
        assert rises(lambda rows, single=single: run.predict(rows, single)["y_pred"], "a").min() > -1e-9
    assert run.summary["scores"]["y"]["disputed"] == ["a"]
    assert "the data disagree with --increasing a" in run.summary["scores"]["y"]["verdict"]


def test_true_signs_are_not_disputed(tmp_path):
    run = jm.sweep(X.assign(y=TRUTH + 0.05 * NOISE), "y", tmp_path, learners=["linear", "gp"], **SIGNS)
    assert "disagree" not in run.summary["scores"]["y"]["verdict"]


@pytest.mark.parametrize("grades", [2, 3])
def test_the_chance_of_reaching_each_grade_obeys(grades):
    y = pd.qcut(WAVY["y"], grades, labels=False)
    fitted = jm.SweepClassifier(["linear", "xgboost", "tree"], folds=3, order=range(grades), **SIGNS).fit(X, y)
    for grade in range(1, grades):
        assert_obeys(lambda rows, grade=grade: fitted.predict_proba(rows)[:, grade:].sum(axis=1))


def test_the_monotone_quadratic_is_the_best_there_is(tmp_path):
    table = X[["a", "c"]].assign(y=np.sin(4 * X["a"]) * X["c"] + X["a"] - 9)
    terms = PolynomialFeatures(2).fit_transform(table[["a", "c"]])
    slopes = [[0, 1, 0, 2 * a, c, 0] for a in table["a"].agg(["min", "max"]) for c in table["c"].agg(["min", "max"])]
    limits = {"type": "ineq", "fun": lambda b: slopes @ b}
    best = minimize(lambda b: np.sum((terms @ b - table["y"]) ** 2), np.zeros(6), constraints=limits, tol=1e-12).x
    found = jm.fit(table, "y", tmp_path, learners="quadratic", increasing="a").predict(table)["y_pred"]
    np.testing.assert_allclose(found, terms @ best, atol=1e-5)


def test_signs_in_the_estimators_may_be_places():
    fitted = jm.NetRegressor(increasing=[0], decreasing=[1], starts=2).fit(X[["a", "b", "c"]].to_numpy(), WAVY["y"])
    assert_obeys(lambda rows: fitted.predict(rows[["a", "b", "c"]].to_numpy()))


def test_stated_errors_give_weighted_least_squares(tmp_path):
    table = WAVY.drop(columns="kind").assign(err=np.random.default_rng(3).uniform(0.1, 1, 70))
    expected = sm.WLS(table["y"], sm.add_constant(table[["a", "b", "c"]]), 1 / table["err"] ** 2).fit()
    run = jm.fit(table, "y", tmp_path, learners="linear", sd="err")
    np.testing.assert_allclose(run.predict(X)["y_pred"], expected.fittedvalues)
    np.testing.assert_allclose(
        run.table("coefficients.csv")[["coefficient", "std_error"]].T, [expected.params, expected.bse]
    )


@pytest.mark.slow
@pytest.mark.parametrize("learner", ["nets", "quadratic", "reduced", "gp", "xgboost", "forest", "periodic"])
def test_every_learner_heeds_stated_errors(tmp_path, learner):
    is_poor = np.arange(140) >= 70
    table = pd.concat([X.assign(y=TRUTH)] * 2).assign(sd=np.where(is_poor, 3, 0.1))
    table["y"] += 2 * is_poor
    run = jm.fit(table, "y", tmp_path, learners=learner, sd="sd", folds=2, starts=1)
    assert abs(np.mean(run.predict(X)["y_pred"] - TRUTH)) < 0.35  # 1 if all rows count alike


def test_errors_that_explain_none_of_the_scatter_do_no_harm(tmp_path):
    rng = np.random.default_rng(1)
    line = X["a"] - X["b"]
    table = X.assign(y=line + 0.3 * rng.normal(size=70), sd=1e-3 * 100 ** rng.random(70))
    found = (
        jm.sweep(table, "y", tmp_path, True, learners="linear", **each) for each in ({"sd": "sd"}, {"ignore": "sd"})
    )
    weighted, plain = (np.std(run.predict(X)["y_pred"] - line) for run in found)
    assert weighted < 1.25 * plain


def test_blank_and_zero_errors_are_named(tmp_path):
    run = jm.fit(WAVY.assign(sd=[0, np.nan, *np.linspace(1, 2, 68)]), "y", tmp_path, learners="linear", sd="sd")
    notes = " ".join(run.summary["notes"])
    assert "least other value, 1, is used: line 1" in notes and "median, 1.5, is used: line 2" in notes


def test_sample_weight_in_a_sweep():
    y, weights = TRUTH + 5 * (np.arange(70) < 20), np.where(np.arange(70) < 20, 1e-4, 0.7)
    fitted = jm.SweepRegressor(["gp", "quadratic"], folds=4).fit(X, y, sample_weight=weights)
    assert np.abs(fitted.predict(X) - TRUTH).mean() < 0.15


def test_a_reduced_polynomial_that_is_as_good_is_the_single(tmp_path):
    table = X.assign(y=10 + 3 * X["a"] - 8 * X["b"] ** 2 + 0.2 * NOISE).drop(columns="kind")
    run = jm.sweep(table, "y", tmp_path / "run", upper=[3], lower=[3], folds=5)
    assert run.summary["scores"]["y"]["single"].startswith("reduced")
    export(run, "c", tmp_path / "m.c", single=True)
    plainly = re.search(r"nothing is clipped:\n// +y = (.*)", (tmp_path / "m.c").read_text())[1]
    assert float(re.search(r"- ([\d.]+)\*x2\^2", plainly)[1]) == pytest.approx(8, abs=1)
    assert plainly.count("*x") < 9  # of a full quadratic's 12, though one or two may pass by chance
    found = eval(plainly.replace("^", "**"), {"x1": X["a"], "x2": X["b"]})
    np.testing.assert_allclose(found, run.predict(X, single=True)["y_pred"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"increasing": "kind"}, "'kind' is a category"),
        ({"increasing": "aa"}, "not among the inputs. Did you mean 'a'"),
        ({"increasing": "a", "decreasing": "A"}, "in both"),
        ({"increasing": "a", "learners": "periodic"}, "periodic cannot keep to"),
        ({"sd": "y"}, "is a target"),
        ({"sd": "a,b"}, "a column for each target"),
        ({"target": "a", "sd": "y"}, "cannot be negative"),
        ({"target": "kind", "increasing": "a"}, "no order"),
        ({"target": "kind", "learners": "reduced"}, "cannot predict classes"),
    ],
)
def test_refusals(tmp_path, options, message):
    with pytest.raises(jm.InputError, match=message):
        jm.sweep(WAVY, out=tmp_path / "run", **{"target": "y"} | options)


def test_a_polynomial_is_the_single_model_when_no_network_ran(cases, tmp_path):
    run = jm.sweep(cases / "clean.csv", "strength", tmp_path, learners=["linear", "gp"], folds=3)
    assert run.summary["scores"]["strength"]["single"].startswith("linear")
    alone = jm.sweep(cases / "clean.csv", "strength", tmp_path, overwrite=True, learners="gp", folds=3)
    with pytest.raises(jm.InputError, match="no single model"):
        alone.predict(alone.data, single=True)
