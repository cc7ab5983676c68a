import io
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist
from sklearn.preprocessing import PolynomialFeatures

from jaxmodels.errors import InputError
from jaxmodels.experiments import design
from jaxmodels.explain.constraints import Constraints

pytestmark = pytest.mark.slow


def cube(factors, low=-1):
    return {f"x{place}": (low, 1) for place in range(factors)}


def efficiency(sheet, degree):
    columns = PolynomialFeatures(degree).fit_transform(sheet)
    return np.linalg.det(columns.T @ columns / len(sheet)) ** (1 / columns.shape[1])


@pytest.mark.parametrize(
    ("factors", "runs", "model", "best"),
    [
        (11, 12, "linear", 1),
        (19, 20, "linear", 1),
        (2, 6, "quadratic", 0.423),
        (3, 10, "quadratic", 0.423),
        (3, 14, "quadratic", 0.463),
    ],
)
def test_optimal_designs_come_near_the_best_known(factors, runs, model, best):
    found = design(cube(factors), runs=runs, model=model)
    assert found.d_efficiency == pytest.approx(efficiency(found.sheet, 1 + (model == "quadratic")))
    assert found.d_efficiency > 0.97 * best


def test_an_i_optimal_design_predicts_better_and_a_d_optimal_one_estimates_better():
    for_terms, for_predictions = (design(cube(3), runs=16, kind=kind) for kind in ("d-optimal", "i-optimal"))
    assert for_predictions.mean_variance < 0.9 * for_terms.mean_variance
    assert for_terms.d_efficiency > for_predictions.d_efficiency


def test_the_model_suits_the_runs():
    assert [design(cube(4), runs=runs).model for runs in (6, 13, 17)] == ["linear", "interactions", "quadratic"]


def test_a_sheet_keeps_to_steps_levels_and_constraints(command):
    factors = [
        "--factor",
        "oven [°C]=40:100:5",
        "--factor",
        "clay=a,b,c",
        "--factor",
        "hold time=0.5:2",
        "--factor",
        "rpm=10,20,50",
    ]
    asked = ["design", *factors, "--constraint", "oven [°C] + 20 hold time <= 130", "--runs", 24, "--blocks", 3]
    sheet = pd.read_csv(io.StringIO(command(*asked, "--response", "y").out))
    assert list(sheet) == ["block", "oven [°C]", "clay", "hold time", "rpm", "y"]
    assert (sheet["oven [°C]"] + 20 * sheet["hold time"]).max() == pytest.approx(130)
    assert not (sheet["oven [°C]"] % 5).any() and set(sheet["rpm"]) == {10, 20, 50} and set(sheet["clay"]) == set("abc")
    assert sheet["block"].tolist() == np.repeat([1, 2, 3], 8).tolist() and sheet["y"].isna().all()
    assert command(*asked).out == command(*asked).out != command(*asked, "--seed", 1).out


def test_a_mixture_is_the_simplex_lattice_and_any_total_is_kept():
    lattice = design(cube(3, low=0), kind="mixture", model="quadratic", runs=6).sheet
    assert set(map(tuple, lattice.to_numpy())) == {each for each in product((0, 0.5, 1), repeat=3) if sum(each) == 1}
    for kind in ("d-optimal", "i-optimal", "space-filling"):
        sheet = design(
            ["a=10:60", "b=10:50", "c=5:40"], constraint=["a+b+c = 100", "a <= 2*b"], runs=10, kind=kind
        ).sheet
        assert sheet.sum(axis="columns").tolist() == pytest.approx([100] * 10)
        assert (sheet["a"] <= 2 * sheet["b"] + 1e-9).all() and sheet["c"].between(5, 40).all()


@pytest.mark.parametrize(
    ("factors", "runs", "resolution"), [(7, 8, 3), (8, 16, 4), (5, 16, 5), (8, 64, 5), (15, 32, 4)]
)
def test_a_fraction_has_the_best_resolution(factors, runs, resolution):
    signs = design(cube(factors), kind="fractional", runs=runs).sheet.to_numpy()
    words = (word for size in range(1, resolution) for word in combinations(range(factors), size))
    assert len(np.unique(signs, axis=0)) == runs
    assert not any(signs[:, word].prod(axis=1).sum() for word in words)


def test_textbook_designs():
    def radii(kind):
        return design(cube(3), kind=kind).sheet.abs().sum(axis="columns").value_counts().to_dict()

    assert (radii("factorial"), radii("box-behnken")) == ({3: 8}, {2: 12, 0: 3})
    assert radii("central-composite") == {3: 8, 1: 6, 0: 3}
    blocked = design(cube(3), kind="factorial", blocks=2).sheet
    assert abs(blocked["block"].corr(blocked["x0"] * blocked["x1"] * blocked["x2"])) == pytest.approx(1)
    filling = design(cube(2, low=0), kind="space-filling", runs=10).sheet
    assert sorted(filling["x0"]) == pytest.approx(np.arange(0.05, 1, 0.1)) and pdist(filling).min() > 0.2


def test_a_half_fraction_is_extended_by_the_other_half():
    half = design(cube(3), kind="fractional", runs=4, response="y").sheet
    more = design(cube(3), extend=half, runs=4, model="interactions").sheet
    assert len(pd.concat([half, more]).drop_duplicates(list(more))) == 8


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "Name the factors"),
        ("--factor a=10:60 --factor b=10:60 --factor c=10:60 --factor T=60:80 --kind mixture", "give their sum"),
        ("--factor a=5:1", "LOW:HIGH"),
        ("--factor a=5", "two levels"),
        ("--factor a=0:1 --factor A=0:2", "name of its own"),
        ("--factor a=0:1 --factor b=0:1 --model quadratic --runs 5", "needs 6 runs"),
        ("--factor a=0:1 --factor b=0:1 --constraint a+b>=3", "No settings of a, b"),
        ("--factor a=0:1 --factor b=x,y --constraint a+b<=1", "is a category"),
        ("--factor a=0:1 --factor b=0:1 --kind box-behnken", "3 factors or more"),
        ("--factor a=0:1 --factor b=0:1 --kind factorial --constraint a<=b", "cannot keep to constraints"),
    ],
)
def test_refusals(command, options, message):
    ran = command("design", *options.split())
    assert ran.code == 2 and message in ran.err


def test_constraints_are_mathematics_and_nothing_else():
    names = ["a", "a b", "T-1"]
    found = Constraints.parse(["1 ≤ 2*(a - A B)/4", "1e1 < T-1 - 3 <= 2a"], names, names)
    assert found.hold(np.array([[6, 0, 14.0], [5, 0, 14], [9, 0, 12]])).tolist() == [True, False, False]
    for text in ("a*a <= 1", "a", "a/0 < 1", "1 < 2", "a ** 2 = 1", "__import__('os') < a", "a != 1", "(" * 500 + "a"):
        with pytest.raises(InputError, match="--constraint"):
            Constraints.parse(text, names, names)


def test_a_factor_called_block_is_no_block_of_earlier_runs():
    earlier = pd.DataFrame({"block": list("abab"), "t": [0, 0, 1, 1]})
    sheet = design({"block": ["a", "b"], "t": (0, 1)}, extend=earlier, runs=4).sheet
    assert list(sheet) == ["block", "t"] and set(sheet["block"]) == {"a", "b"}


def test_two_spellings_of_a_number_are_one_level():
    with pytest.raises(InputError, match="two levels or more"):
        design(["a=1,1.0", "t=0:1"])
