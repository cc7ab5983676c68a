"""`--formula`, against NIST's certified answers and SciPy started from the truth."""

import re

import jax
import numpy as np
import pandas as pd
import pytest
from scipy.optimize import curve_fit
from scipy.special import erfc

import jaxmodels as jm
from jaxmodels.export import export

DECAY = "a*exp(-k*t) + c"


def decay(t, a, k, c):
    return a * np.exp(-k * t) + c


@pytest.fixture
def fit(tmp_path):
    return lambda table, formula, **options: jm.fit(table, "y", tmp_path / "run", True, formula=formula, **options)


@pytest.fixture
def table():
    rng, t = np.random.default_rng(0), np.linspace(0, 600, 30)
    sd = rng.uniform(0.02, 0.3, 30)
    return pd.DataFrame({"t": t, "other": rng.random(30), "sd": sd, "y": decay(t, 5, 0.008, 2) + rng.normal(0, sd)})


def parameters(run):
    return pd.DataFrame(run.summary["scores"]["y"]["parameters"]).set_index("name")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "formula"),
    [
        ("Gauss1", "b1*exp(-b2*x) + b3*exp(-(x-b4)**2/b5**2) + b6*exp(-(x-b7)**2/b8**2)"),
        ("Hahn1", "(b1+b2*x+b3*x**2+b4*x**3)/(1+b5*x+b6*x**2+b7*x**3)"),
        ("Eckerle4", "(b1/b2)*exp[-0.5*((x-b3)/b2)**2]"),
        ("MGH09", "b1*(x**2+x*b2)/(x**2+x*b3+b4)"),
    ],
)
def test_certified_values_with_no_guess(fit, public_data, name, formula):
    path = public_data / "nist_strd" / f"{name}.dat"
    *_, values, errors = np.loadtxt(re.findall(r"b\d =(.*)", path.read_text())).T
    found = parameters(fit(pd.DataFrame(np.loadtxt(path, skiprows=60), columns=["y", "x"]), formula, folds=2))
    np.testing.assert_allclose(found["value"], values, rtol=1e-6)
    np.testing.assert_allclose(found["stderr"], errors, rtol=1e-5)


@pytest.mark.parametrize(
    ("formula", "function", "truth", "x"),
    [
        ("A*exp(-E/(8.314*x))", lambda x, a, e: a * np.exp(-e / 8.314 / x), [3e13, 1.2e5], np.linspace(400, 440, 20)),
        (
            "top/(1 + (K/x)^n)",
            lambda x, a, k, n: a / (1 + (k / x) ** n),
            [80, 3e-8, 0.8],
            np.r_[0, np.logspace(-10, -5, 19)],
        ),
        ("a*sin(w*x + p)", lambda x, a, w, p: a * np.sin(w * x + p), [2, 0.047, 0.6], np.linspace(0, 1000, 90)),
        (
            "c*erfc(x/sqrt(4*D*3600))",
            lambda x, c, d: c * erfc(x / np.sqrt(14400 * d)),
            [0.4, 2e-12],
            np.linspace(0, 4e-4, 20),
        ),
    ],
)
def test_any_units_and_awkward_slopes(fit, formula, function, truth, x):
    with np.errstate(divide="ignore"):
        exact = function(x, *truth)
        y = exact + 0.01 * exact.std() * np.random.default_rng(0).normal(size=len(x))
        expected, _ = curve_fit(lambda x, *scaled: function(x, *np.multiply(scaled, truth)), x, y, np.ones(len(truth)))
    found = parameters(fit(pd.DataFrame({"x": x, "y": y}), formula, folds=2))
    np.testing.assert_allclose(found["value"], expected * truth, rtol=1e-3)


def test_stated_errors_weigh_the_rows(fit, table):
    expected, covariance = curve_fit(decay, table["t"], table["y"], [5, 0.008, 2], table["sd"])
    run = fit(table, DECAY, sd="sd")
    errors, formula = np.sqrt(covariance.diagonal()), run.summary["scores"]["y"]["formula"]
    np.testing.assert_allclose(parameters(run)[["value", "stderr"]].T, [expected, errors], rtol=1e-4)
    np.testing.assert_allclose(formula["correlations"], covariance / np.outer(errors, errors), atol=1e-4)
    misses = (decay(table["t"], *expected) - table["y"]) / table["sd"]
    assert formula["reduced_chi_square"] == pytest.approx(misses @ misses / 27)


def test_log_target_fits_relative_errors(fit, table):
    expected, _ = curve_fit(lambda *given: np.log(decay(*given)), table["t"], np.log(table["y"]), [5, 0.008, 2])
    np.testing.assert_allclose(parameters(fit(table, DECAY, log_target=True))["value"], expected, rtol=1e-4)


def test_the_model_is_the_formula_itself_however_far_out(fit, table, tmp_path):
    table.loc[3, "t"] = np.nan
    run = fit(table, DECAY)
    values, far = parameters(run)["value"], pd.DataFrame({"t": [-400.0, 300, 5000]})
    assert run.summary["rows"] == 29
    np.testing.assert_allclose(run.predict(far)["y_pred"], decay(far["t"], *values))
    assert run.predict(far)["extrapolating"].tolist() == [True, False, True]
    assert jax.grad(lambda t: run.as_jax()({"t": t}))(0.0) == pytest.approx(-values["a"] * values["k"], rel=1e-5)
    line = "y = max({:.10g}*exp((-{:.10g})*x1) + {:.10g}, 0)".format(*values)
    assert export(run, "python", tmp_path / "m.py").equations["y"] == ["x1 = 't'", line]


def test_a_bound_holds_and_is_named(fit, table):
    expected, _ = curve_fit(decay, table["t"], table["y"], [5, 0.008, 1], bounds=([0, 0, 0], [9, 1, 1.5]), xtol=1e-14)
    run = fit(table, DECAY, bound={"c": (None, 1.5)}, guess="k=0.5")
    np.testing.assert_allclose(parameters(run)["value"], expected, rtol=1e-4)
    assert "At a bound" in run.summary["scores"]["y"]["formula"]["doubts"][-1]


def test_parameters_that_cannot_be_told_apart_are_named(fit, table):
    run = fit(table, "a*b*exp(-k*t) + c", folds=2)
    assert parameters(run)["stderr"].isna().tolist() == [True, True, False, False]
    assert "cannot fix a, b" in run.summary["scores"]["y"]["formula"]["doubts"][0]


@pytest.mark.parametrize(("formula", "wins"), [(DECAY, True), ("a + b*other", False)])
def test_in_a_sweep_it_competes_and_is_the_single_if_as_good(table, tmp_path, formula, wins):
    options = {"learners": ["nets", "gp"], "hidden": [3], "ignore": "sd", "folds": 5}
    run = jm.sweep(table, "y", tmp_path, formula=formula, **options)
    assert (run.leaderboard["learner"][0] == "formula") == wins
    assert (run.summary["scores"]["y"]["single"] == f"formula {formula}") == wins
    assert len(parameters(run)) > 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"formula": "a*log(-1 - t)"}, "not defined on every row"),
        ({"guess": "q=1"}, "no parameter 'q'"),
        ({"guess": "k=5", "bound": "k=0:1"}, "outside its --bound"),
        ({"learners": "gp"}, "--formula or a learner"),
        ({"increasing": "t"}, "shape of its own"),
        ({"categorical": "t"}, "'t' is a category"),
    ],
)
def test_refusals(fit, table, options, message):
    with pytest.raises(jm.InputError, match=message):
        fit(table, **{"formula": DECAY} | options)


@pytest.mark.parametrize(
    ("formula", "said"),
    [
        ("A*exp(-E/(8.314*T))", "divides by 'T (°C)', which is in °C"),
        ("A*exp(-E/(8.314*(T + 273.15)))*catalist", "Did you mean the column 'catalyst'"),
        ("A*exp(-E/(R*(T + 273.15)))", "do not fix all of its parameters"),
    ],
)
def test_a_likely_slip_is_in_the_verdict(fit, formula, said):
    celsius = np.linspace(20, 90, 12)
    rates = 1e6 * np.exp(-5e4 / (8.314 * (celsius + 273.15))) * np.random.default_rng(0).normal(1, 0.01, 12)
    table = pd.DataFrame({"T (°C)": celsius, "catalyst": np.arange(12) % 3, "y": rates})
    assert said in fit(table, formula, folds=2).summary["scores"]["y"]["verdict"]


def test_a_column_that_never_changes_is_named(fit, table):
    with pytest.raises(jm.InputError, match="'other' is always 2"):
        fit(table.assign(other=2.0), "a*exp(-k*t/other)")
