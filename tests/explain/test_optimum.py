import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from jaxmodels.cli.app import run as jaxmodels
from pytest import approx
from scipy.stats import qmc

from jaxmodels.errors import InputError
from jaxmodels.explain.factors import find_factors
from jaxmodels.explain.optimum import optimize
from jaxmodels.model.derived import Derived
from jaxmodels.model.fitted import Model
from jaxmodels.model.inputs import Number
from jaxmodels.runs.run import open_run

A, B = qmc.Halton(2, rng=0).random(90).T


@pytest.fixture(scope="module")
def fit(tmp_path_factory):
    def fitted(columns, target="y", learner="quadratic"):
        folder = tmp_path_factory.mktemp("optimum")
        pd.DataFrame(columns).to_csv(folder / "data.csv", index=False)
        options = ["--target", target, "--learners", learner, "--folds", "3", "--keep-outliers"]
        assert jaxmodels(["sweep", str(folder / "data.csv"), *options, "--out", str(folder / "run")]) == 0
        return open_run(folder / "run")

    return fitted


@pytest.fixture(scope="module")
def peak(fit):
    targets = {"y": 5 - (A - 0.3) ** 2 - (B - 0.6) ** 2, "up": 2 * A, "down": 3 * (1 - A), "noise": np.sin(1e4 * A * B)}
    return fit({"a": A, "b": B} | targets, ",".join(targets))


def test_peak(peak):
    found = optimize(peak, maximize="y")
    assert found.inputs == approx({"a": 0.3, "b": 0.6}, abs=0.01)
    assert found.predicted["y"] == approx(5, abs=0.01)
    assert found.predicted["y"] == approx(peak.predict(pd.DataFrame([found.inputs]))["y_pred"][0])
    assert found.best_measured.measured["y"] == peak.data["y"].max()
    assert not found.on_edge and not found.extrapolating
    assert found == optimize(peak, maximize="y")
    points = np.array([list(each.inputs.values()) for each in (found, *found.suggestions)])
    assert len(points) == 4 and np.linalg.norm(points[:, None] - points, axis=2)[np.triu_indices(4, 1)].min() > 0.1


def test_branin(fit):
    def branin(u, v):
        return (v - 5.1 * u**2 / (4 * np.pi**2) + 5 * u / np.pi - 6) ** 2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(u) + 10

    u, v = 15 * A - 5, 15 * B
    found = optimize(fit({"u": u, "v": v, "y": branin(u, v)}, learner="gp"), minimize="y")
    assert branin(**found.inputs) == approx(0.3979, abs=0.1)


def test_value_and_trade_off(peak):
    assert optimize(peak, target={"up": 0.8}).inputs["a"] == approx(0.4, abs=0.005)
    assert optimize(peak, maximize=["up", "down"]).inputs["a"] == approx(0.5, abs=0.02)
    assert "does not reach 9" in optimize(peak, target={"up": 9}).notes[0]


def test_limits(peak):
    found = optimize(peak, maximize="y", fix={"b": 0.2}, bound={"a": (0.5, None)})
    assert (found.inputs, found.edges, found.extrapolating) == ({"a": 0.5, "b": 0.2}, {"a": "lower bound"}, False)
    beyond = optimize(peak, maximize="y", fix={"b": 2})  # every prediction is below the measured range
    assert beyond.extrapolating and beyond.inputs == approx({"a": 0.3, "b": 2}, abs=0.02)
    assert optimize(peak, maximize="y", fix={"a": 0.5, "b": 0.5}).suggestions == []


def test_hole_is_avoided(fit):
    angle, radius = 2 * np.pi * A, 0.85 + 0.15 * B
    found = optimize(fit({"a": radius * np.cos(angle), "b": radius * np.sin(angle), "y": -(radius**2)}), maximize="y")
    assert np.hypot(*found.inputs.values()) > 0.5 and found.on_edge


def test_category_count_and_round_setting(fit):
    kind, layers, oven = np.arange(90) // 30, np.ceil(5 * A), 10 * np.ceil(6 * B)
    y = np.array([0, 3, 1])[kind] - (layers - 2.7) ** 2 - (oven / 10 - 3.45) ** 2
    run = fit({"kind": np.array(list("pqr"))[kind], "layers": layers, "oven": oven, "y": y})
    assert optimize(run, maximize="y").inputs == {"kind": "q", "layers": 3, "oven": approx(34.5, abs=0.2)}
    assert optimize(run, maximize="y", bound=["kind=p,r"]).inputs["kind"] == "r"


def test_mixture(fit):
    parts = (100 * np.random.default_rng(0).dirichlet([1, 1, 1], 90)).round(1)
    y = -((parts - [30, 40, 60]) ** 2).sum(axis=1) - 100 * (A - 0.5) ** 2
    run = fit(dict(zip("pqr", parts.T, strict=True)) | {"a": A, "y": y})
    found = optimize(run, maximize="y")
    assert [found.inputs[part] for part in "pqr"] == approx([20, 30, 50], abs=1)
    for each in (found, *found.suggestions, optimize(run, maximize="y", fix={"p": 50})):
        assert sum(each.inputs[part] for part in "pqr") == approx(100)
    with pytest.raises(InputError, match="add up to 100"):
        optimize(run, maximize="y", fix={"p": 60, "q": 60})


def test_descriptors_move_together():
    rows = pd.DataFrame({"s.mass": [1.0, 2, 1], "t": [0.1, 0.2, 0.3], "s.rings": [5.0, 6, 5]}, index=[2, 3, 4])
    molecule, _ = find_factors(
        Model(tuple(map(Number, rows)), (), (Derived("descriptors", ("s",)),)), rows.assign(s=["C", "CO", "C"])
    )
    assert molecule.levels == ("C", "CO") and molecule.coding.tolist() == [[1, 5], [2, 6]]


def test_odd_text(fit, cases, command):
    path = fit(pd.read_csv(cases / "odd_text.csv", keep_default_na=False), "strength").folder.path
    asked = ["optimize", path, "--maximize", "strength", "--fix", "clay==1+1", "--fix", "hold, h (±0.1)=2"]
    found = command(*asked, "--bound", "oven [°C] <max>=50:60", "--json").json
    assert found["inputs"] == {"clay": "=1+1", "oven [°C] <max>": 60, "hold, h (±0.1)": 2}
    assert "90% interval" in command(*asked).out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "Say what is wanted"),
        ("--maximize dwn", "Did you mean 'down'"),
        ("--maximize noise", "Nothing was learned"),
        ("--maximize y --minimize y", "two goals"),
        ("--target y", "NAME=VALUE"),
        ("--maximize y --fix a=nan", "needs a number"),
        ("--maximize y --bound a=1:0", "backwards"),
        ("--maximize y --fix a=1 --bound a=0:1", "twice"),
    ],
)
def test_refusals(peak, command, options, message):
    ran = command("optimize", peak.folder.path, *options.split())
    assert ran.code == 2 and message in ran.err


def test_needs_no_jax():
    check = "import sys, jaxmodels.explain.optimum; sys.exit('jax' in sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)


def test_requirements_weights_and_constraints(peak):
    limited = optimize(peak, maximize="y", require={"up": (1, None)})
    assert limited.inputs == approx({"a": 0.5, "b": 0.6}, abs=0.01) and limited.chances["up"] >= 0.5
    assert optimize(peak, maximize=["up", "down"], weight={"up": 3}).inputs["a"] == approx(0.75, abs=0.02)
    assert optimize(peak, maximize="y", constraint="a + b <= 0.5").inputs == approx({"a": 0.1, "b": 0.4}, abs=0.01)
    on_line = optimize(peak, maximize="y", constraint="a = b")
    assert on_line.inputs == approx({"a": 0.45, "b": 0.45}, abs=0.01)
    assert all(each.inputs["a"] == approx(each.inputs["b"]) for each in on_line.suggestions)
    assert "does not keep to its limits" in optimize(peak, maximize="y", require={"up": (5, 6)}).notes[0]


def test_a_trade_off_is_explained_and_a_weak_response_only_warns(peak):
    found = optimize(peak, target={"up": 1.8}, maximize="down")
    assert "other goals' cost" in found.notes[0]
    shares = [each.inputs["a"] for each in found.front]
    assert shares == sorted(shares) and (shares[0], shares[-1]) == approx((0, 0.9), abs=0.03)
    weak = optimize(peak, maximize=["y", "noise"])
    assert "noise is weakly modelled" in weak.notes[0] and weak.inputs["a"] == approx(0.3, abs=0.1)


def test_replicates_are_averaged_and_only_real_edges_are_named(fit):
    a, b, c = np.array(np.meshgrid([1, 2, 3], [0, 1, 2], [1, 2, 3], [0, 1]))[:3].reshape(3, -1)
    y = 10.0 * a - 3 * b + np.tile([-0.1, 0.1], 27)
    y[np.flatnonzero((a == 3) & (b == 1) & (c == 1))] += [4, -4]  # the best single row, by luck
    found = optimize(fit({"a": a, "b": b, "c": c, "y": y}, learner="linear"), maximize="y")
    assert (found.best_measured.measured, len(found.best_measured.lines)) == ({"y": approx(30)}, 2)
    assert found.edges == {"a": "upper end of the data"}


def test_derringer_and_suichs_tyre(fit, public_data):
    run = fit(pd.read_csv(public_data / "designs" / "tire.csv"), "abrasion,modulus,elongation,hardness")
    limits = ["abrasion=120:", "modulus=1000:", "elongation=400:600", "hardness=60:75"]
    found = optimize(
        run, maximize={"abrasion": 170, "modulus": 1300}, target={"elongation": 500, "hardness": 67.5}, require=limits
    )
    assert list(found.inputs.values()) == approx([-0.02, 0.13, -0.87], abs=0.35)
    assert found.desirability == approx(0.58, abs=0.05)
