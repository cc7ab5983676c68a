import math

import numpy as np
import pandas as pd
import pytest

import jaxmodels as jm

GRADES = ["=low", 'it\'s "mid" */', "höch"]


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"a": rng.random(60), "b": rng.random(60), "kind": rng.choice(["p", "q", "r"], 60)})
    level = 2 * table["a"] + table["b"] + 0.3 * rng.normal(size=60)
    return table.assign(size=level, grade=pd.qcut(level, 3, GRADES).astype(str))


@pytest.fixture(scope="module")
def blend(table, tmp_path_factory):
    out, inputs = tmp_path_factory.mktemp("blend"), ["a", "b", "kind"]
    learners = ["linear", "gp", "tree", "xgboost"]
    return jm.sweep(table, ["size", "grade"], out, inputs=inputs, order=GRADES, learners=learners, folds=3)


@pytest.fixture(scope="module")
def logistic(table, tmp_path_factory):
    return jm.fit(table, "grade", tmp_path_factory.mktemp("logistic"), inputs=["a", "b", "kind"], learners="linear")


@pytest.fixture
def rows(table):
    return table.groupby("grade").head(1)[["a", "b", "kind"]]


def test_a_blend_of_classes_beside_a_number(classes_agree, blend, rows):
    assert "blend" in blend.model.targets[-1].best.description
    classes_agree(blend, rows)


def test_a_logistic_model_alone_shows_its_equation(classes_agree, logistic, rows):
    lines = classes_agree(logistic, rows, single=True)["equations"]["grade"]
    row = rows.iloc[0]
    coded = [row["a"], row["b"], *(row["kind"] == kind for kind in "pqr")]
    names = vars(math) | {"clip": np.clip} | {f"x{place}": value for place, value in enumerate(coded, 1)}
    exec("\n".join(line for line in lines if line[0] != "x"), names)
    expected = logistic.predict(rows).filter(like="grade_p_").iloc[0]
    assert [names["p1"], names["p2"], names["p3"]] == pytest.approx(list(expected))
