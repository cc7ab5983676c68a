"""`run.as_jax`, under JAX's default float32, against `run.predict` and its finite differences."""

import subprocess
import sys
from copy import deepcopy
from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest

import jaxmodels as jm
from jaxmodels.learners.trees import GrownTree, join_trees
from jaxmodels.model import steps
from jaxmodels.model.fitted import Model
from jaxmodels.model.inputs import Category, Number
from jaxmodels.runs.as_jax.function import JaxModel
from jaxmodels.runs.as_jax.steps import through

pytestmark = pytest.mark.slow

FLOAT32 = 2e-7  # only the result is rounded
POINT = {"oven": 70.1, "hold": 20.3, "clay": "kaolin"}


@pytest.fixture(scope="module")
def table_run(released):
    return jm.open_run(released / "table")


@pytest.fixture(scope="module")
def smooth_run(tmp_path_factory):
    a, b = np.random.default_rng(0).uniform(1, 3, size=(2, 60))
    table = pd.DataFrame({"a": a, "b": b, "y": 5 + np.sin(a) * b})
    return jm.sweep(table, "y", tmp_path_factory.mktemp("smooth"), learners="gp", folds=2, workers=1)


def predicted(run, target, single=False, **inputs):
    rows = pd.DataFrame(dict(zip(inputs, map(np.ravel, np.broadcast_arrays(*inputs.values())), strict=True)))
    return run.predict(rows, single)[f"{target}_pred"].to_numpy()


def slope(run, target, name, step, **inputs):
    below, above = predicted(run, target, **inputs | {name: inputs[name] + np.array([-step, step])})
    return (above - below) / (2 * step)


def traceable(f, rows):
    """With each label as its level's number."""
    numbered = {name: rows[name].map(f.levels[name].index) for name in f.inputs if name in f.levels}
    return {name: jnp.asarray(values) for name, values in rows.assign(**numbered)[list(f.inputs)].items()}


def function_of(table_run, inputs, chain, data):
    target = table_run.model.targets[0]
    model = Model(inputs, (replace(target, best=replace(target.best, chain=chain)),))
    return JaxModel(model, pd.DataFrame(data), None, single=False)


@pytest.mark.parametrize("target", ["hardness", "bend", "stage"])
def test_it_gives_what_predict_gives_with_gaps_and_far_from_the_data(table_run, target):
    rows = table_run.data.dropna(subset="clay").copy()
    rows.loc[rows.index[:3], "oven"] = [np.nan, 1e4, np.inf]
    expected, f = table_run.predict(rows)[f"{target}_pred"], table_run.as_jax(target)
    np.testing.assert_allclose(f(rows), expected, rtol=FLOAT32)
    np.testing.assert_allclose(jax.vmap(jax.jit(f))(traceable(f, rows)), expected, rtol=FLOAT32)
    slopes = jax.jit(jax.vmap(jax.grad(f, allow_int=True)))(traceable(f, rows))
    assert np.isfinite(slopes["hold"]).all() and slopes["oven"][0] == 0


def test_the_single_model(table_run):
    found = table_run.as_jax("bend", single=True)(POINT)
    assert found.shape == () and found == pytest.approx(predicted(table_run, "bend", True, **POINT)[0], rel=FLOAT32)
    assert found != table_run.as_jax("bend")(POINT)


def test_arrays_and_labels_broadcast(table_run):
    f = table_run.as_jax("stage")
    ovens, clays = np.linspace(40, 100, 400), np.array([["Kaolin"], ["illite"], [None]])  # more than go at once
    expected = predicted(table_run, "stage", oven=ovens, hold=20, clay=clays).reshape(3, 400)
    with jax.enable_x64():
        found = jax.jit(lambda oven: f({"OVEN": oven, "hold": 20, "clay": clays}))(ovens)
    np.testing.assert_allclose(found, expected, rtol=1e-9)


def test_a_process_with_cancelling_weights_is_right_under_every_transformation(smooth_run):
    f = smooth_run.as_jax()
    a, b = smooth_run.data.loc[0, ["a", "b"]]  # at distance 0 from a training row

    def g(a):
        return f({"a": a, "b": b})

    below, value, above = predicted(smooth_run, "y", a=a + np.array([-0.01, 0, 0.01]), b=b)
    twice = jnp.array([a, a])
    for found in (g(a), jax.jit(g)(a), jax.vmap(jax.jit(g))(twice), jax.lax.map(g, twice)):
        np.testing.assert_allclose(found, value, rtol=FLOAT32)
    for found in (jax.grad(jax.jit(g))(a), jax.jit(jax.vmap(jax.grad(g)))(twice), jax.jacfwd(g)(a)):
        np.testing.assert_allclose(found, (above - below) / 0.02, rtol=1e-4)
    hessian = jax.hessian(jax.jit(f))({"a": a, "b": b})
    assert hessian["a"]["a"] == pytest.approx((above - 2 * value + below) / 0.01**2, rel=1e-2)
    assert hessian["a"]["b"] == pytest.approx(np.cos(a), abs=0.02)
    assert g(a).dtype == jnp.float32 and not jax.config.jax_enable_x64

    # The premise: these weights do defeat float32. They are copied, since JAX remembers an array's type.
    in_float32 = through(deepcopy(smooth_run.model.targets[0].best.chain), jnp.array([a, b]))[0]
    assert abs(in_float32 / value - 1) > 100 * FLOAT32


@pytest.mark.parametrize(("smoothness", "curvature"), [("5/2", -5 / 3), ("3/2", -3)])
@pytest.mark.parametrize("distance", [0, 1e-16])
def test_a_kernels_curvature_at_its_own_point(smoothness, curvature, distance):
    kernel = steps.Kernel(np.ones(1), np.zeros((1, 1)), np.ones(1), smoothness)
    with jax.enable_x64():
        assert jax.hessian(lambda x: through((kernel,), x[None])[0])(jnp.float64(distance)) == pytest.approx(curvature)


@pytest.mark.parametrize("cut", [0.2, 1.1e-7, 1.23457e12, 1 / 3])  # the last is a training value
def test_a_value_on_a_trees_threshold_goes_left_though_float32_rounds_it_up(table_run, cut):
    assert float(np.float32(cut)) > cut
    nodes = np.array([[0, cut, 1, 2, 0], [0, 0, -1, -1, 1], [0, 0, -1, -1, 2]])
    stump = join_trees([GrownTree(*nodes.T)])
    f = function_of(table_run, (Number("x"),), (stump,), {"x": [0, 1 / 3, 1]})
    assert jax.jit(f)({"x": jnp.array([cut, np.nextafter(np.float32(cut), np.inf)])}).tolist() == [1, 2]
    assert f({"x": [cut, np.nextafter(cut, np.inf)]}).tolist() == [1, 2]


def test_the_steps_of_spreads_and_domains_match_numpy(table_run):
    x = np.random.default_rng(0).normal(size=(20, 2))
    ones = np.ones(2)
    members = (
        (steps.Piecewise(np.array([[-1.0, 0, 1], [0, 1, 2]]), np.array([[3.0, 1, 2], [0, 5, 4]])),),
        (steps.Nearest(x[:3]),),
        (steps.Beyond(-ones, ones, 0 * ones, ones / 2, ones), steps.Above(0.1)),
        (steps.Dense(x[:4], np.ones(4), "relu", carry=True), steps.Dense(x[:6].T, ones, "sigmoid")),
        (steps.Clip(-ones, np.array([1, np.inf])),),
    )
    chain = (steps.Join(members),)
    found = jax.jit(jax.vmap(lambda row: through(chain, row)))(x)
    np.testing.assert_allclose(found, steps.through(chain, x), atol=1e-5)


def test_formulas_are_worked_out_and_differentiated(released):
    run = jm.open_run(released / "additives")
    f = run.as_jax()
    rows = run.data[list(f.inputs)].copy()
    rows.loc[0, "IFR"] = np.nan
    assert not any(" " in name for name in f.inputs)
    np.testing.assert_allclose(jax.jit(f)(traceable(f, rows)), run.predict(rows)["fri_pred"], rtol=FLOAT32)
    np.testing.assert_allclose(f(run.data), run.predict(run.data)["fri_pred"], rtol=FLOAT32)
    for row in rows.head(2).to_dict("records"):
        for name in ("dTGA", "Flammability"):
            found = jax.grad(lambda value, row=row, name=name: f(row | {name: value}))(row[name])
            assert found == pytest.approx(slope(run, "fri", name, 1e-3, **row), rel=1e-4)


def test_a_fire_run_takes_smiles_and_is_differentiated_by_flux(released):
    run = jm.open_run(released / "fire")
    f = run.as_jax("hrr180_kW_m2")
    test = {"smiles": "*CC(*)C", "heat_flux_kW_m2": 35.0}
    several = test | {"smiles": ["*CC(*)C", "*CC(*)c1ccccc1"], "thickness_mm": [[3.0], [np.nan]]}
    np.testing.assert_allclose(f(several).ravel(), predicted(run, f.target, **several), rtol=FLOAT32)
    by_flux = jax.jit(jax.grad(lambda flux: f(test | {"heat_flux_kW_m2": flux})))
    assert by_flux(35.0) == pytest.approx(slope(run, f.target, "heat_flux_kW_m2", 1e-3, **test), rel=1e-5)
    assert np.isnan(f(test | {"thickness_mm": -1}))
    with pytest.raises(jm.InputError, match="Did you mean 'thickness_mm'"):
        f(test | {"thickness": 3})
    with pytest.raises(jm.InputError, match=r"no prediction for .*C\(\("):
        f(test | {"smiles": "C(("})


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"oven": 70, "clay": "kaolin"}, "'hold' is missing"),
        ({"ovn": 70, "hold": 20, "clay": "kaolin"}, "no input 'ovn'. Did you mean 'oven'"),
        (POINT | {"clay": "kaoline"}, "no label 'kaoline'. Did you mean 'kaolin'"),
        (POINT | {"clay": 3}, "from 0 to 2, not 3"),
        (POINT | {"oven": "hot"}, "'oven' takes numbers"),
        (POINT | {"oven": [1, 2], "hold": [1, 2, 3]}, r"'oven' is \(2,\), 'hold' is \(3,\)"),
        ([70, 20], "as a dict"),
    ],
)
def test_bad_inputs_are_named(table_run, inputs, message):
    with pytest.raises(jm.InputError, match=message):
        table_run.as_jax("bend")(inputs)


@pytest.mark.parametrize(("target", "message"), [(None, "Name one of 'hardness'"), ("bent", "Did you mean 'bend'")])
def test_bad_targets_are_named(table_run, target, message):
    with pytest.raises(jm.InputError, match=message):
        table_run.as_jax(target)


def test_a_number_is_a_label_where_labels_are_numbers_and_otherwise_a_level(table_run):
    chain = (steps.taking(range(3)), steps.linear(10, 20, 30))
    grades = function_of(table_run, (Category("grade", ("1", "2", "x")),), chain, {})
    assert grades({"grade": [1, 2.0]}).tolist() == [10, 20]
    with pytest.raises(jm.InputError, match="cannot trace"):
        jax.jit(grades)({"grade": 1})
    letters = function_of(table_run, (Category("grade", ("a", "b", "c")),), chain, {})
    np.testing.assert_equal(np.array(jax.vmap(letters)({"grade": jnp.arange(-1, 4)})), [np.nan, 10, 20, 30, np.nan])


def test_names_that_differ_only_in_case_stay_apart(table_run):
    f = function_of(table_run, (Number("T"), Number("t")), (steps.linear(1, 10),), {})
    assert f({"t": 2, "T": 1}) == 21
    with pytest.raises(jm.InputError, match="'t' is missing"):
        f({"T": 1})


def test_opening_and_predicting_do_not_load_jax(released):
    script = "import sys, jaxmodels as jm; run = jm.open_run(sys.argv[1]); run.predict(run.data); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, released / "table"], text=True).split()
    assert "pandas" in loaded and "jax" not in loaded
