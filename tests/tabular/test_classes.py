import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, log_loss
from sklearn.preprocessing import scale

import jaxmodels as jm
from jaxmodels.experiments import suggest
from jaxmodels.explain.optimum import optimize
from jaxmodels.fire import additives
from jaxmodels.tables.dataset import prepare
from jaxmodels.tables.folds import deal
from jaxmodels.tables.reading import from_frame
from jaxmodels.tabular.spec import SweepSpec

GRADES = ["NR", "V2", "V1", "V0"]
QUICK = {"learners": ["linear", "gp"], "folds": 4}


def burning(rows, seed):
    """More phosphorus helps, and filler does most at 0.5. Also gives the true chance of each grade."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.random((rows, 3)), columns=["phosphorus", "filler", "idle"])
    level = 10 * table["phosphorus"] - 24 * (table["filler"] - 0.5) ** 2
    chances = -np.diff(expit(level.to_numpy()[:, None] - [-np.inf, 1, 3, 5, np.inf]))
    found = (rng.random((rows, 1)) > chances.cumsum(axis=1)).sum(axis=1)
    return table.assign(ul94=np.take(GRADES, found)), chances


TABLE, _ = burning(150, seed=0)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return jm.sweep(TABLE, "ul94", tmp_path_factory.mktemp("graded"), order=GRADES, upper=[2, 3], lower=[2], folds=5)


def classes_of(labels, **options):
    table = TABLE[: len(labels)].assign(ul94=labels)
    return prepare(from_frame(table), SweepSpec(target="ul94", **options))


def test_the_chances_are_calibrated_and_the_score_is_not_flattered(run):
    new, truth = burning(4000, seed=1)
    predicted = run.predict(new)
    chances, scores = predicted[[f"ul94_p_{grade}" for grade in GRADES]].to_numpy(), run.summary["scores"]["ul94"]
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    assert list(predicted["ul94_pred"]) == list(np.take(GRADES, chances.argmax(axis=1)))
    assert np.abs(chances - truth).mean() < 0.07
    assert (predicted["ul94_pred"] == new["ul94"]).mean() == pytest.approx(chances.max(axis=1).mean(), abs=0.07)
    assert scores["log_loss"] == pytest.approx(log_loss(new["ul94"].map(GRADES.index), chances), abs=0.12)
    assert {"nets", "xgboost", "forest", "linear", "gp"} <= set(run.leaderboard["learner"])


def test_the_scores_are_those_of_the_saved_predictions(run):
    rows, scores = run.predictions, run.summary["scores"]["ul94"]
    places = rows["measured_class"].map(GRADES.index)
    assert scores["log_loss"] == pytest.approx(log_loss(places, rows[[f"p_{grade}" for grade in GRADES]]))
    assert scores["balanced_accuracy"] == pytest.approx(balanced_accuracy_score(TABLE["ul94"], rows["predicted_class"]))
    assert scores["baseline"]["accuracy"] == pytest.approx(TABLE["ul94"].value_counts(normalize=True).max())
    assert np.ptp(pd.crosstab(rows["set"], places), axis=0).max() <= 1


@pytest.mark.parametrize("seed", range(3))
def test_shuffled_labels_teach_nothing(tmp_path, seed):
    shuffled = TABLE.assign(ul94=np.random.default_rng(seed).permutation(TABLE["ul94"]))
    found = jm.sweep(shuffled, "ul94", tmp_path, learners=["linear", "gp", "xgboost"], folds=4)
    assert found.summary["scores"]["ul94"]["verdict"].startswith("Nothing was learned")
    assert found.predict(TABLE)["ul94_p_V0"].nunique() == 1


def test_the_logistic_model_is_scikit_learns(tmp_path):
    x = scale(TABLE.iloc[:, :3])
    expected = LogisticRegression(tol=1e-8).fit(x, TABLE["ul94"]).predict_proba(x)
    found = jm.fit(TABLE, "ul94", tmp_path, learners="linear").predict(TABLE).filter(like="_p_")
    np.testing.assert_allclose(found, expected, atol=0.004)  # no class is ever quite ruled out


def test_zero_and_one_are_classes_unless_given_a_range(command, cases, tmp_path):
    data, options = (
        cases / "trust/stat.csv",
        ["--target", "passed", "--inputs", "temp,conc,time", "--learner", "linear"],
    )
    assert "log_loss" in command("fit", data, *options, "--out", tmp_path / "a", "--json").json["scores"]["passed"]
    assert {"passed_pred", "passed_p_0", "passed_p_1"} <= set(
        command("predict", tmp_path / "a", data, "--json").json[0]
    )
    ranged = command("fit", data, *options, "--range", "passed=0:1", "--out", tmp_path / "b", "--json")
    assert "rmse" in ranged.json["scores"]["passed"]


def test_spellings_gaps_and_codes():
    dataset = classes_of(["V-0", "v0", "V0 ", "V-0", "NR", "NR", "none", "n/a", "NR", "-", "?", "not tested"])
    assert dataset.classes["ul94"].labels == ("none", "NR", "V-0")
    assert len(dataset.x) == 8
    assert any("a dash is taken for a gap: line 10" in note for note in dataset.notes)
    assert classes_of([10, 5, 20] * 4, categorical="ul94").classes["ul94"].labels == ("5", "10", "20")
    assert classes_of([10, 5, 20] * 4, order="20,10,5,0").classes["ul94"].labels == ("20", "10", "5")
    assert classes_of([True, False] * 5).classes["ul94"].graded
    assert classes_of(["+", "-"] * 5).classes["ul94"].labels == ("+", "-")


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        (["a"] * 10 + ["b"] * 2, {}, "10 of 'a', 2 of 'b'. Two classes need at least 3"),
        (["a"] * 10, {}, "never changes"),
        ([f"sample {letter}{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"], {}, "26 different labels"),
        (["a", "b", "c"] * 4, {"order": "a,b"}, "It lacks 'c'"),
    ],
)
def test_refusals(labels, options, message):
    with pytest.raises(jm.InputError, match=message):
        classes_of(labels, **options)


def test_a_rare_class_is_named_and_spoils_nothing(tmp_path):
    table = TABLE.assign(ul94=TABLE["ul94"].mask(TABLE.index == 7, "5VA"))
    scores = jm.sweep(table, "ul94", tmp_path, **QUICK).summary["scores"]["ul94"]
    assert scores["learned"] and "mean little: '5VA' (line 8)" in scores["verdict"]


def test_a_label_that_gives_the_class_away_is_named():
    table = TABLE.assign(passed=np.where(TABLE["ul94"] == "V0", "yes", "no"))
    assert "'passed' may restate" in prepare(from_frame(table), SweepSpec(target="ul94")).caveats["ul94"][0]


def test_correlated_inputs_after_a_class_are_not_taken_for_results():
    rng = np.random.default_rng(0)
    table = TABLE.assign(density=(TABLE["filler"] + 0.3 * rng.random(150)).round(1))
    assert "density" in prepare(from_frame(table), SweepSpec(target="ul94")).columns


def test_groups_stay_whole_in_stratified_folds():
    groups = np.arange(120) // 3
    classes = (groups % 8 == 0).astype(int)
    hands = deal(groups, [1] * 5, seed=0, classes=classes)
    assert pd.Series(hands).groupby(groups).nunique().max() == 1
    assert np.bincount(hands, classes).tolist() == [3] * 5


def test_a_test_file_and_many_runs(command, tmp_path):
    TABLE[:110].to_csv(tmp_path / "known.csv", index=False)
    TABLE[110:].to_csv(tmp_path / "new.csv", index=False)
    lines = ['data = "known.csv"', 'test = "new.csv"', 'target = "ul94"', 'learners = ["linear"]', "seed = [0, 1]"]
    (tmp_path / "many.toml").write_text("\n".join(lines))
    assert command("sweep", tmp_path / "many.toml", "--dry-run").code == 0
    runs = command("sweep", tmp_path / "many.toml", "--out", tmp_path / "many", "--json").json["runs"]
    assert [(each["scored_on"], each["accuracy"] > 0.4) for each in runs] == [("test", True)] * 2


@pytest.mark.slow
@pytest.mark.parametrize("goal", [{"maximize": "ul94"}, {"maximize": "ul94=v-0"}, {"target": {"ul94": "V0"}}])
def test_optimize_seeks_the_chance_of_a_class(run, goal):
    found = optimize(run, **goal, suggest=1)
    assert found.goals == {"ul94_p_V0": "maximize"}
    assert found.inputs["phosphorus"] > 0.8 and 0.3 < found.inputs["filler"] < 0.7
    assert found.predicted["ul94_p_V0"] > 0.85


@pytest.mark.slow
def test_the_cheapest_setting_that_is_likely_enough(command, tmp_path):
    table = TABLE.assign(cost=5 * TABLE["phosphorus"] + TABLE["filler"] ** 2)
    both = jm.sweep(table, ["ul94", "cost"], tmp_path, **QUICK).folder.path
    found = command("optimize", both, "--minimize", "cost", "--require", "ul94_p_V0=0.7:", "--json").json
    assert found["predicted"]["ul94_p_V0"] == pytest.approx(0.7, abs=0.01)
    assert (
        "ul94_p_V0, a probability, is 50%"
        in command("optimize", both, "--minimize", "cost", "--require", "ul94=V0").out
    )
    assert "say which" in command("optimize", both, "--maximize", "ul94").err
    assert "No row of 'ul94' is 'V3'" in command("optimize", both, "--maximize", "ul94=V3").err


@pytest.mark.slow
def test_any_of_several_grades_may_be_required(run):
    found = optimize(run, require={"ul94": ["V1", "v-0"]}, fix={"phosphorus": 0.5}, suggest=1).predicted
    assert found["ul94_p_V1_or_V0"] == pytest.approx(found["ul94_p_V1"] + found["ul94_p_V0"])
    assert suggest(run, maximize="ul94=V1,V0", batch=1).sheet["ul94_p_V1_or_V0"][0] > 0.8
    with pytest.raises(jm.InputError, match="write 'ul94=V1,V0'"):
        optimize(run, require="ul94=V1")
    with pytest.raises(jm.InputError, match="between 0 and 1"):
        optimize(run, require="ul94_p_V0=80:")


def test_suggest_from_a_table_or_a_run(run):
    for source in (TABLE[:40], run):
        sheet = suggest(source, maximize="ul94=V0", batch=3).sheet
        assert list(sheet) == ["phosphorus", "filler", "idle", "ul94_p_V0"]
        assert sheet["phosphorus"].min() > 0.6 and sheet["ul94_p_V0"][0] > 0.6
    none_yet = suggest(TABLE[:6].assign(ul94="fail"), maximize="ul94=pass", batch=2).sheet
    assert none_yet["ul94_p_pass"].between(0, 0.5).all()


def test_a_chance_as_a_jax_function(run):
    expected = run.predict(TABLE[:5])["ul94_p_V1"]
    np.testing.assert_allclose(run.as_jax("ul94_p_V1")(TABLE[:5].drop(columns="ul94")), expected, rtol=1e-5)


def test_fire_additives_knows_the_order_of_ul94(tmp_path):
    table = TABLE.rename(columns={"phosphorus": "app_pct", "ul94": "UL-94"}).replace({"V0": "V-0"})
    table.loc[table.index[table["UL-94"] == "NR"][:9], "UL-94"] = ["Fail", "N.R.", "No rating"] * 3
    found = additives.fit(table, tmp_path, **QUICK)
    assert optimize(found, maximize="UL-94_p_V0", suggest=0).goals == {"UL-94_p_V-0": "maximize"}
    assert found.model.classes["UL-94"].labels == ("NR", "V2", "V1", "V-0")
    assert json.loads((tmp_path / "summary.json").read_text())["scores"]["UL-94"]["learned"]


def test_the_classifier_keeps_scikit_learns_order_of_classes():
    x, y = TABLE.drop(columns="ul94"), TABLE["ul94"]
    fitted = jm.SweepClassifier(**QUICK, order=GRADES).fit(x, y)
    best = pd.DataFrame({"phosphorus": [1.0], "filler": 0.5, "idle": 0.5})
    assert list(fitted.classes_) == sorted(GRADES) and fitted.scores_["labels"] == GRADES
    assert fitted.predict(best)[0] == fitted.classes_[fitted.predict_proba(best).argmax()] == "V0"
