import math
import subprocess
import sys
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest

from jaxmodels.errors import InputError
from jaxmodels.export import export, sheets
from jaxmodels.model.derived import Derived
from jaxmodels.model.fitted import Domain, Interval, Model, Predictor, Target
from jaxmodels.model.inputs import Category, Number
from jaxmodels.model.steps import Blend, Dense, Exp, Kernel, Median, Products, Scale, Sum, Trees
from jaxmodels.runs.manifest import Manifest
from jaxmodels.runs.run import open_run
from jaxmodels.store.codec import encode

ODD = ("=1+1", 'it\'s "so" */ ??/ \\', "two\nlines %{", "Größe É", "<r>a*</r>", '{{ 7 }}"""')
INPUTS = (Number("=A1 */ \\", '"°C"\n\\'), Category("it's\nodd", ODD), Number("_0.0"), Category("wet", ("no", "yes")))
ROWS = [
    dict(zip((column.name for column in INPUTS), row, strict=True))
    for row in [
        (0.3, ODD[0], 12.0, "yes"),
        (-2.0, " GRößE  é", None, "N O"),
        (None, "<r>ab</r>", -3.0, None),
        (1.5, ODD[1].upper(), 0.0, "no"),
        (40.0, ODD[2], 1e4, "perhaps"),
        (0.1, ODD[4], 2.0, "YES"),
    ]
]


def save(path, model):
    path.mkdir()
    (path / "model.json").write_bytes(encode(model))
    Manifest("table", spec={}, data_hash="", finished=True, files=("model.json",)).save(path)
    return path


@pytest.fixture(scope="module")
def model():
    """Every kind of step, transfer and interval, under awkward names."""
    normal, terms = np.random.default_rng(0).normal, 9

    def dense(outputs, inputs, *options):
        return Dense(normal(size=(outputs, inputs)) / inputs, normal(size=outputs), *options)

    knee = np.where(np.arange(terms) < 2, 0.5, 0.0)
    scale = Scale(np.roll(np.arange(terms), 2), normal(size=terms), knee, normal(size=terms), np.full(terms, 2.0))
    nets = [(dense(3, 9, name, True), dense(2, 12, name), dense(1, 2)) for name in ("tanh", "sigmoid", "relu", "tanh")]
    trees = Trees(
        np.array([0, 5, 6]),
        np.array([0, 2, 0, 0, 0, 0, 8, 0, 0]),
        np.array([0.5, 0.2, 0, 0, 0, 0, -0.1, 0, 0]),
        np.array([1, 2, 2, 3, 4, 5, 8, 7, 8]),
        np.array([4, 3, 2, 3, 4, 5, 7, 7, 8]),
        normal(size=9),
    )
    members = (
        (scale, Median(tuple(nets))),
        (scale, Median(tuple(nets[:3]))),
        (scale, trees),
        (scale, Kernel(np.linspace(1, 3, terms), normal(size=(230, terms)), normal(size=230) / 10)),
        (scale, Products(np.array([0, 1]), np.array([1, 1])), dense(1, 11)),
        (scale, Sum((nets[2], (trees,), (dense(1, 9),)))),
        (Scale(np.zeros(1, int), np.zeros(1), np.zeros(1), np.zeros(1), np.full(1, np.inf)), dense(1, 1)),
    )
    blend, ramp = (Blend(members, np.full(7, 1 / 7)),), Interval((-0.2, 0.3), (0.5, 2.0))
    predictors = {
        "=y*/\n\\": ((*blend, Exp(0.5)), replace(ramp, floor=0.0)),
        "plain": (blend, ramp),
        "ratio": ((scale, *nets[1], Exp(20.0)), replace(ramp, ratio=(scale, *nets[0], Exp(20.0)))),
    }
    domain = Domain(np.zeros(terms), np.ones(terms), np.full(terms, 0.5), np.ones(terms, bool), np.eye(terms))
    network = Predictor("a network", (scale, *nets[0], Exp(9.0)), ramp)
    targets = (Target(name, "@m", Predictor("a blend", *made), network, domain) for name, made in predictors.items())
    return Model(INPUTS, tuple(targets))


@pytest.fixture
def run(model, tmp_path):
    return save(tmp_path / "run", model)


@pytest.fixture(scope="module")
def fitted(cases, tmp_path_factory):
    from jaxmodels.cli.app import run

    def fit(name, *options):
        out = tmp_path_factory.mktemp(name)
        assert run(["fit", str(cases / f"{name}.csv"), "--target", "strength", "--out", str(out), *options]) == 0
        return out

    return {"odd_text": fit("odd_text", "--hidden", "3"), "tiny_target": fit("tiny_target", "--learner", "xgboost")}


def some_rows(run, count):
    opened = open_run(run)
    return opened.data[[column.name for column in opened.model.inputs]].sample(count, random_state=0).to_dict("records")


def test_every_kind_of_step(agrees, run):
    assert list(agrees(run, ROWS)["equations"]) == ["ratio"]


def test_the_single_network_of_odd_text(agrees, fitted):
    assert agrees(fitted["odd_text"], some_rows(fitted["odd_text"], 3), single=True)["equations"]["strength"]


def test_a_tiny_target(agrees, fitted):
    agrees(fitted["tiny_target"], some_rows(fitted["tiny_target"], 2))


def test_the_equation_gives_the_prediction(run, tmp_path):
    lines = export(run, "python", tmp_path / "net.py", single=True).equations["plain"]
    names = vars(math) | {f"x{i}": x for i, x in enumerate([0.3, 1, 0, 0, 0, 0, 0, 12, 1], 1)}
    exec("\n".join(line for line in lines if line[0] != "x"), names)
    assert names["y"] == pytest.approx(open_run(run).predict(pd.DataFrame(ROWS), single=True)["plain_pred"][0])
    assert all(part in (tmp_path / "net.py").read_text() for part in ("# Weights", lines[-1]))


def test_text_stays_text_in_the_workbook(run, tmp_path):
    export(run, "excel", tmp_path / "net.xlsx", single=True)
    book = openpyxl.load_workbook(tmp_path / "net.xlsx")
    assert book.sheetnames == ["Predict", "Equation", "Weights", "Steps"]
    text = {cell.value for sheet in book for row in sheet for cell in row if cell.data_type == "s"}
    assert {*ODD, INPUTS[0].name, INPUTS[0].unit, "=y*/\n\\"} <= text
    formulas = [cell.value for sheet in book for row in sheet for cell in row if cell.data_type == "f"]
    assert not [formula for formula in formulas if "1+1" in formula or "*/" in formula]


@pytest.mark.parametrize(
    ("to", "out", "message"),
    [
        ("pyhton", "m.py", "Did you mean 'python'"),
        ("python", "run/model.json", "part of the run"),
        ("c", "run/../run/run.json", "part of the run"),
        ("c", "nowhere/m.c", "does not exist"),
        ("excel", "m.csv", ".xlsx"),
        ("matlab", "my-model.m", "my_model.m"),
        ("matlab", "tanh.m", "my_model.m"),
    ],
)
def test_refusals_change_nothing(command, run, tmp_path, to, out, message):
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    ran = command("export", run, "--to", to, "--out", tmp_path / out)
    assert ran.code == 2 and message in ran.err
    assert before == {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}


@pytest.mark.parametrize(("kind", "advice"), [("tga", "steps.csv"), ("diffusion", "fits.csv"), ("campaign", "1-clean")])
def test_other_runs_say_what_to_use(released, tmp_path, kind, advice):
    with pytest.raises(InputError, match=advice):
        export(released / kind, "c", tmp_path / "m.c")


def test_a_model_too_large_for_excel_is_refused(run, tmp_path, monkeypatch):
    monkeypatch.setattr(sheets, "MOST_ROWS", 100)
    with pytest.raises(InputError, match="--single"):
        export(run, "excel", tmp_path / "m.xlsx")


def test_derived_features_are_said_to_be_inputs(command, model, tmp_path):
    run = save(tmp_path / "run", replace(model, derived=(Derived("descriptors", ("smiles",)),)))
    assert "cannot read SMILES" in command("export", run, "--to", "matlab", "--out", tmp_path / "model.m").err


def test_exporting_imports_no_jax(run, tmp_path):
    script = (
        "import sys, jaxmodels.export as e; e.export(sys.argv[1], 'onnx', sys.argv[2]); assert 'jax' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, run, tmp_path / "m.onnx"], check=True)
