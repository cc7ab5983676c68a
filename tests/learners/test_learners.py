"""One suite for all learners, then each against something independent."""

import numpy as np
import pytest
import xgboost
from scipy.optimize import approx_fprime
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import PolynomialFeatures

from jaxmodels.learners import warped_process
from jaxmodels.learners.base import Examples, Task
from jaxmodels.learners.boosting import Boosted
from jaxmodels.learners.candidate import Candidate, Transform
from jaxmodels.learners.forests import Forest
from jaxmodels.learners.gaussian_process import GaussianProcess, Hyperparameters, negative_log_likelihood
from jaxmodels.learners.knowledge import Sample
from jaxmodels.learners.options import LearnerOptions
from jaxmodels.learners.polynomial import Polynomial
from jaxmodels.learners.registry import FAMILIES, load_family
from jaxmodels.learners.trial import FoldResult, Trial
from jaxmodels.learners.warped_process import WarpedProcess
from jaxmodels.model.steps import evaluate
from jaxmodels.store.codec import decode, encode

RNG = np.random.default_rng(0)
X = RNG.normal(size=(200, 3))
Y = 2 * X[:, 0] + np.sin(X[:, 1]) + 0.1 * RNG.normal(size=200)
TRAIN, HELD = np.arange(160), np.arange(160, 200)


def run(learner, x, y, **transform):
    candidates = (Candidate(learner, Transform(**transform)),)
    trial = Trial(
        candidates=candidates, target="y", train=TRAIN, held=HELD, columns=x.shape[1], seed=0, keep_models=True
    )
    return trial.run(Sample(x, {"y": y}))[0]


@pytest.mark.parametrize("name", FAMILIES)
def test_every_learner_learns_is_stored_exactly_and_never_sees_held_rows(name):
    learner = load_family(name).alone(LearnerOptions(epochs=40, starts=1), Task(200, 4))
    assert learner.name == name
    x, y = np.c_[X * [1e-6, 1, 1e6], np.ones(200)], 1e-9 * (Y + 100)
    x[::17, 2] = np.nan
    result = run(learner, x, y)
    assert np.mean((result.predicted - y[HELD]) ** 2) < 0.15 * y.var()
    stored = decode(FoldResult, encode(result)).fit.chain
    np.testing.assert_array_equal(evaluate(stored, x[HELD]), result.predicted)
    np.testing.assert_allclose(evaluate(stored, x[-1:]), result.predicted[-1:], rtol=1e-10)

    x[HELD[1:]], y[HELD] = 99, 99
    assert run(learner, x, y).predicted[0] == pytest.approx(result.predicted[0], rel=1e-10)


def test_the_quadratic_is_least_squares():
    terms = PolynomialFeatures(2).fit_transform(X)
    expected = LinearRegression().fit(terms[TRAIN], Y[TRAIN]).predict(terms[HELD])
    np.testing.assert_allclose(run(Polynomial("quadratic"), X, Y).predicted, expected)


def test_trees_predict_as_their_libraries_do():
    forest = RandomForestRegressor(random_state=0).fit(X[TRAIN], Y[TRAIN])
    np.testing.assert_allclose(evaluate(Forest().fit(Examples(X[TRAIN], Y[TRAIN]), 0).chain, X), forest.predict(X))
    boosted = xgboost.XGBRegressor(base_score=0.0).fit(X, Y)
    defaults = Boosted(trees=100, depth=6, learning_rate=0.3, row_share=1, column_share=1, leaf_rows=1)
    chain = defaults.fit(Examples(X, Y), 0).chain
    np.testing.assert_allclose(evaluate(chain, X), boosted.predict(X), atol=1e-5)


@pytest.mark.parametrize("lengths", [1, 3])
def test_the_gaussian_processes_gradient(lengths):
    def likelihood(logs):
        linear = X[:30] @ X[:30].T
        return negative_log_likelihood(Hyperparameters.from_logs(logs, 2), X[:30], Y[:30], [linear, linear**2 / 9])

    logs = np.linspace(-1, 1, 4 + lengths)
    np.testing.assert_allclose(likelihood(logs)[1], approx_fprime(logs, lambda at: likelihood(at)[0], 1e-6), atol=1e-3)


def test_logs_make_a_power_law_linear():
    x = np.exp(1.5 * X)
    y = 3 * x[:, 0] ** 0.5 / x[:, 1] ** 0.3
    predicted = run(Polynomial("linear"), x, y, log_inputs=True, log_target=True).predicted
    assert np.median(np.abs(predicted / y[HELD] - 1)) < 0.02


def test_screening_finds_the_columns_that_matter():
    x = np.random.default_rng(1).normal(size=(200, 500))
    y = x[:, 7] + x[:, 300] ** 2
    result = run(Polynomial("quadratic"), x, y)
    assert {7, 300} <= set(result.fit.chain[0].columns)
    np.testing.assert_allclose(result.predicted, y[HELD], atol=1e-6)


def test_the_warped_processes_gradient():
    rows = warped_process.RankedExamples(X[:25], np.tanh(X[:25]), Y[:25], np.exp(X[25:50, 0]))
    shape, _ = warped_process.priors(3)
    at = shape.flat() + 0.3 * np.random.default_rng(1).normal(size=len(shape.flat()))

    def likelihood(flat):
        return warped_process.negative_log_likelihood(shape.like(flat), rows, warped_process.Room(25))

    np.testing.assert_allclose(likelihood(at)[1].flat(), approx_fprime(at, lambda v: likelihood(v)[0], 1e-6), atol=1e-3)


def test_warping_beats_a_plain_process_on_a_skewed_input():
    x = np.exp(2 * X)
    y = np.sin(2 * X[:, 0]) + 0.05 * X[:, 1]
    warped, plain = (np.std(run(each, x, y).predicted - y[HELD]) for each in (WarpedProcess(), GaussianProcess()))
    assert warped < plain / 2
