import math
import runpy
import subprocess
import sys
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest

from jaxmodels.equations.reading import read_equation
from jaxmodels.errors import InputError
from jaxmodels.export import export, sheets, to_c
from jaxmodels.export.program import lower
from jaxmodels.model.derived import Derived
from jaxmodels.model.domain import Domain, box
from jaxmodels.model.expressions import Column, substituted
from jaxmodels.model.fitted import Model, Predictor, Target
from jaxmodels.model.inputs import Category, Number, code
from jaxmodels.model.spread import Limits, Spread
from jaxmodels.model.steps import (
    Arithmetic,
    Beyond,
    Blend,
    Clip,
    Dense,
    Exp,
    Join,
    Kernel,
    Median,
    Nearest,
    Piecewise,
    Products,
    Scale,
    Sum,
    Trees,
    length,
    linear,
    taking,
)
from jaxmodels.runs.manifest import Manifest
from jaxmodels.runs.run import open_run
from jaxmodels.store.codec import decode, encode

ODD = ("=1+1", 'it\'s "so" */ ??/ \\', "two\nlines %{", "Größe É", "<r>a*</r>", '{{ 7 }}"""')
INPUTS = (Number("=A1 */ \\", '"°C"\n\\'), Category("it's\nodd", ODD), Number("_0.0"), Category("wet", ("no", "yes")))
TERMS = 9
FIRST, SECOND = 0, 7  # the coded columns of the two numbers
INSIDE, UNKNOWN = "", "has a category that no training row had"
# Rows on both sides of each test of the domains, and a part of the note that each gets.
CASES = [
    ((0.3, ODD[0], 12.0, "yes"), INSIDE),
    ((-2.0, " GRößE  é", None, "N O"), INSIDE),
    ((1.5, ODD[1].upper(), 0.0, "no"), INSIDE),
    ((None, ODD[4], -3.0, "no"), "is missing"),
    ((0.1, None, 2.0, "YES"), INSIDE),
    ((0.1, " ", 2.0, "YES"), INSIDE),
    ((0.1, "<r>ab</r>", 2.0, "YES"), UNKNOWN),
    ((0.1, ODD[4], 2.0, None), "wet is missing"),
    ((0.5, ODD[2], 2.0, "no"), INSIDE),
    ((0.75, ODD[2], 2.0, "no"), "never measured near 0.75"),
    ((3.0, ODD[0], 20.0, "no"), INSIDE),
    ((3.01, ODD[0], 20.0, "no"), "above the highest"),
    ((-2.0, ODD[0], -5.5, "no"), "below the lowest"),
    ((2.3, ODD[0], -1.0, "no"), "varied together"),
    ((1.6, ODD[0], 14.0, "no"), "no measured row is near"),
    ((-2.0, ODD[5], 5.0, "no"), UNKNOWN),  # two strays in the lenient domain, and none in the strict one
    ((40.0, ODD[2], 1e4, "perhaps"), UNKNOWN),
]
ROWS = [dict(zip((column.name for column in INPUTS), row, strict=True)) for row, _ in CASES]


def save(path, model):
    path.mkdir()
    (path / "model.json").write_bytes(encode(model))
    Manifest("table", spec={}, data_hash="", finished=True, files=("model.json",)).save(path)
    return path


def by_term(first, second, labels):
    values = np.full(TERMS, float(labels))
    values[[FIRST, SECOND]] = first, second
    return values


def strict_domain():
    """With a hole, gaps in only two inputs, an ellipsoid and remoteness."""
    low, high, centre = by_term(-3, -5, 0), by_term(3, 20, 1), by_term(0, 5, 0.5)
    gap = by_term(1, 0, 0)
    gap[-1] = 1
    whitening = np.column_stack([by_term(1, -0.1, 0) / 2.6, by_term(0.01, 0, 0)])
    numbers = replace(taking([FIRST, SECOND]), fill=np.array([0.0, 5]), spread=np.array([1.0, 10]))
    points = np.array([[0.3, 1.2], [-2, 0.5], [1.5, 0], [0, 0], [3, 2], [-2, -0.3]])
    return Domain(
        low=low,
        high=high,
        centre=centre,
        strays=Beyond(low, high, by_term(0.5, 0, 0), by_term(1, 0, 0), gap),
        whitening=whitening,
        remoteness=(numbers, Nearest(points), linear(1 / 0.9)),
    )


def lenient_domain():
    """It allows one stray, has infinite limits, and never saw the last odd label."""
    low, high = by_term(-1, -5, 0), by_term(3, 15, 1)
    high[SECOND - 1] = 0
    strays = box(np.where(low == -5, -np.inf, low), np.where(high == 3, np.inf, high), np.ones(TERMS, bool))
    return Domain(low=low, high=high, centre=low, strays=strays, strays_allowed=1, whitening=np.zeros((TERMS, 0)))


@pytest.fixture(scope="module")
def model():
    """Every kind of step, transfer, spread and domain, under awkward names."""
    normal, terms = np.random.default_rng(0).normal, TERMS

    def dense(outputs, inputs, *options):
        return Dense(normal(size=(outputs, inputs)) / inputs, normal(size=outputs), *options)

    knee = np.where(np.arange(terms) < 2, 0.5, 0.0)
    scale = Scale(np.roll(np.arange(terms), 2), normal(size=terms), knee, normal(size=terms), np.full(terms, 2.0))
    nets = [(dense(3, 9, name, True), dense(2, 12, name), dense(1, 2)) for name in ("tanh", "sigmoid", "relu", "silu")]
    trees = Trees(
        np.array([0, 5, 6]),
        np.array([0, 2, 0, 0, 0, 0, 8, 0, 0]),
        np.array([0.5, 0.2, 0, 0, 0, 0, -0.1, 0, 0]),
        np.array([1, 2, 2, 3, 4, 5, 8, 7, 8]),
        np.array([4, 3, 2, 3, 4, 5, 7, 7, 8]),
        normal(size=9),
    )
    clip = Clip(np.array([-0.4, -np.inf, -0.1, *[-np.inf] * 6]), np.array([0.6, 0.2, *[np.inf] * 7]))
    warp = Piecewise(np.sort(normal(size=(terms, 14))), normal(size=(terms, 14)))
    rough = Kernel(np.full(terms, 3.0), normal(size=(5, terms)), normal(size=5), "3/2")
    members = (
        (scale, clip, Sum(((warp, Sum(((rough,), (replace(rough, smoothness="5/2"),)))),))),
        (scale, Median(tuple(nets))),
        (scale, Median(tuple(nets[:3]))),
        (scale, trees),
        (scale, Kernel(np.linspace(1, 3, terms), normal(size=(230, terms)), normal(size=230) / 10)),
        (scale, Products(np.array([0, 1]), np.array([1, 1])), dense(1, 11)),
        (scale, Sum((nets[2], (trees,), (dense(1, 9),)))),
        (Scale(np.zeros(1, int), np.zeros(1), np.zeros(1), np.zeros(1), np.full(1, np.inf)), dense(1, 1)),
    )
    blend = Blend(members, np.full(len(members), 1 / len(members)))
    strict = strict_domain()

    coded = taking(range(1, 1 + terms))  # a spread's column 0 is the prediction
    ramp = taking([0]), Piecewise(np.array([[-0.2, 0.3]]), np.array([[0.3, 1.2]]))
    nearest = Nearest(normal(size=(7, terms)))
    varying = replace(scale, columns=scale.columns + 1), clip, Sum(((trees,), (nearest, linear(-0.3)))), Exp(math.inf)
    away = Join(((strict.strays, length(terms)), strict.remoteness))
    ignorance = coded, away, Clip(np.zeros(2), np.full(2, 3.0)), linear(0.2, 0.1)
    additive = Spread(noise=ramp, ignorance=ignorance, limits=Limits(low=0.0))
    logarithmic = Spread(noise=varying, ignorance=ignorance, logarithmic=True, below=1.2, limits=Limits(0.6, 3.0))

    quadratic = Products(*np.triu_indices(terms)), dense(1, 54), dense(1, 1)
    network = Predictor("a network", (scale, clip, *nets[0], Exp(9.0), Limits(0.0, 100.0).clip()), additive)
    polynomial = Predictor("a quadratic", (scale, clip, *quadratic, Limits().clip()), logarithmic)
    floored = Predictor("a blend", (blend, Exp(0.5), Limits(low=0.0).clip()), additive)
    plain = Predictor("a blend", (blend,), Spread(noise=ramp))
    logged = Predictor("a network", (scale, *nets[1], Exp(20.0)), logarithmic)
    targets = (
        Target("=y*/\n\\", "@m", floored, network, strict),
        Target("plain", "@m", plain, network, strict_domain()),
        Target("ratio", "@m", logged, polynomial, lenient_domain()),
    )
    return Model(INPUTS, targets)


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


def test_the_rows_fall_on_both_sides_of_each_test_of_the_domains(run):
    predicted = open_run(run).predict(pd.DataFrame(ROWS))
    for (_, part), note, flag in zip(CASES, predicted["prediction_note"], predicted["extrapolating"], strict=True):
        assert part in note and flag == bool(part)


def test_every_kind_of_step(agrees, run):
    assert list(agrees(run, ROWS)["equations"]) == ["ratio"]


def test_every_kind_of_step_in_the_page(in_the_page, model, run):
    is_known = [
        row[INPUTS[1].name] != "<r>ab</r>" and row["wet"] != "perhaps" for row in ROWS
    ]  # as a menu's labels are
    rows = pd.DataFrame(ROWS)[is_known]
    expected = open_run(run).predict(rows)
    x = code(INPUTS, {name: rows[name].to_numpy() for name in rows})
    found = pd.DataFrame(in_the_page(model, x))
    for place, target in enumerate(model.targets):
        answers = pd.DataFrame(each[place] for each in found["answers"])[["centre", "lo", "hi"]]
        results = expected[[f"{target.name}_{part}" for part in ("pred", "lo", "hi")]]
        np.testing.assert_allclose(answers, results, atol=1e-6)  # its leaves are single precision
    assert list(found["outside"]) == list(expected["extrapolating"])
    assert list(found["why"]) == list(expected["prediction_note"])


@pytest.mark.parametrize("kind", ["table", "fire"])
def test_a_released_run(agrees, released, kind):
    usual, other = some_rows(released / kind, 2)
    last = list(usual)[-1]
    agrees(released / kind, [usual, other | {last: 3 * other[last] + 50}])


def of_formula(model, text):
    """Its one input is the first number, and its parameter is 1.5."""
    expression = substituted(read_equation(text, ["x", "y"], "y").expression, [Column(0), 1.5])
    predictor = replace(model.targets[1].best, chain=(taking([FIRST]), Arithmetic((expression,)), Limits(-1e6).clip()))
    return Model(INPUTS, (replace(model.targets[1], best=predictor, single=None),))


EVERY_FUNCTION = (
    "-x^2 + a^-x - (x - (a - x)) / (a / (2 + x^2)) + (a^2)^x * -3 + min(x, -a) + max(x, 0) + sqrt(abs(x))"
    " + log10(4 + x) + sin(x) * tan(x / 9) + cosh(x) + tanh(x) + atan(x) + erfc(x) + 1 / (1 + exp(900 * x))"
)


def test_every_function_of_a_formula(agrees, model, tmp_path):
    told = agrees(save(tmp_path / "run", of_formula(model, EVERY_FUNCTION)), ROWS[:4], rtol=1e-6)
    assert told["equations"]["plain"][-1].startswith("y = max(-(x1^2) + 1.5^(-x1) - (x1 - (1.5 - x1))/(1.5/(2 + x1^2))")


def test_every_function_of_a_formula_in_the_page(in_the_page, model):
    formula = of_formula(model, EVERY_FUNCTION)
    x = np.linspace(-3, 3, 7)[:, None] * np.eye(TERMS)[FIRST]
    found = [each["answers"][0]["centre"] for each in in_the_page(formula, x)]
    np.testing.assert_allclose(found, formula.targets[0].best(x).centre, rtol=1e-12)


@pytest.mark.parametrize("agrees", ["py", "c", "m"], indirect=True)
def test_a_formula_gives_no_number_where_it_is_not_defined(agrees, model, tmp_path):
    run = save(tmp_path / "run", of_formula(model, "a * sqrt(x)"))
    assert open_run(run).predict(pd.DataFrame(ROWS[:2]))["plain_pred"].isna().tolist() == [False, True]
    agrees(run, ROWS[:2])


def test_equal_domains_are_worked_out_once(model):
    one, other = (replace(target, best=model.targets[1].best) for target in model.targets[:2])
    other = decode(Target, encode(other))
    alone, both = (lower(Model(INPUTS, targets), single=False) for targets in [(one,), (one, other)])
    assert both.size == alone.size


@pytest.mark.parametrize("agrees", ["c"], indirect=True)
def test_a_wide_model_in_c_keeps_off_the_stack(agrees, run, tmp_path, monkeypatch):
    monkeypatch.setattr(to_c, "MOST_STACK_SLOTS", 10)
    agrees(run, ROWS)
    assert "malloc" in (tmp_path / "exported.c").read_text()


def test_the_python_interval_is_still_three_numbers(run, tmp_path):
    export(run, "python", tmp_path / "m.py")
    module = runpy.run_path(tmp_path / "m.py")
    assert [len(found) for found in module["predict_interval"](ROWS[0]).values()] == [3, 3, 3]
    assert module["extrapolating"](ROWS[0]) is False


def test_the_single_network_of_odd_text(agrees, fitted):
    assert agrees(fitted["odd_text"], some_rows(fitted["odd_text"], 3), single=True)["equations"]["strength"]


def test_a_tiny_target(agrees, fitted):
    agrees(fitted["tiny_target"], some_rows(fitted["tiny_target"], 2))


@pytest.mark.parametrize(("target", "ending"), [("plain", "y = clip(exp(min(h6, 9)), 0, 100)"), ("ratio", "*h1")])
def test_the_equation_gives_the_prediction(run, tmp_path, target, ending):
    lines = export(run, "python", tmp_path / "net.py", single=True).equations[target]
    rows = pd.DataFrame(ROWS).iloc[[0, 2, 12]]
    expected = open_run(run).predict(rows, single=True)[f"{target}_pred"]
    for coded, y in zip(code(INPUTS, {name: rows[name].to_numpy() for name in rows}), expected, strict=True):
        names = vars(math) | {"clip": np.clip} | {f"x{i}": x for i, x in enumerate(coded, 1)}
        exec("\n".join(line for line in lines if line[0] != "x"), names)
        assert names["y"] == pytest.approx(y)
    scaled = [line.split("(")[0] for line in lines if line[0] == "z"]
    assert scaled[:4] == ["z1 = clip", "z2 = min", "z3 = max", "z4 = "]
    assert lines[-1].endswith(ending)
    assert all(part in (tmp_path / "net.py").read_text() for part in ("# Weights", lines[-1]))


def test_text_stays_text_in_the_workbook(run, tmp_path):
    export(run, "excel", tmp_path / "net.xlsx", single=True)
    book = openpyxl.load_workbook(tmp_path / "net.xlsx")
    assert book.sheetnames[:4] == ["Predict", "Equation", "Weights", "Steps"]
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


@pytest.mark.parametrize(
    ("kind", "advice"), [("tga", "tga export"), ("diffusion", "fits.csv"), ("campaign", "1-clean")]
)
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
