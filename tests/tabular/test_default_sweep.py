"""The default sweep on the awkward tables in `cases`, and its honesty."""

import io

import numpy as np
import pandas as pd
import pytest

import jaxmodels as jm
from jaxmodels.selection.blend import choose_blend, clearly_smaller

QUICK = ("--learners", "gp,linear,quadratic")


@pytest.fixture
def sweep(command, cases, tmp_path):
    def call(data, *options, target="strength"):
        if isinstance(data, pd.DataFrame):
            data.to_csv(tmp_path / "data.csv", index=False)
        path = cases / data if isinstance(data, str) else tmp_path / "data.csv"
        return command(
            "sweep", path, "--target", target, "--out", tmp_path / "run", "--overwrite", "--json", *options
        ).json

    return call


@pytest.fixture
def clean(cases):
    return pd.read_csv(cases / "clean.csv")


def said(summary, *words):
    return any(all(word in note for word in words) for note in summary["notes"])


def test_the_whole_default_sweep_and_its_predictions(sweep, command, cases):
    summary = sweep("clean.csv")
    assert summary["scores"]["strength"]["r2"] > 0.95
    run = jm.open_run(summary["run"])
    nets = run.leaderboard.query("learner == 'nets'")
    assert len(nets.drop_duplicates(["layers", "upper", "lower", "topology", "transfer"])) == len(nets) == 972
    assert set(run.leaderboard["learner"]) == {"nets", "linear", "quadratic", "reduced", "gp", "xgboost"}
    assert run.leaderboard["blend_weight"].sum() == pytest.approx(1)
    errors = run.predictions["predicted"] - run.predictions["measured"]
    assert summary["scores"]["strength"]["rmse"] == pytest.approx(np.sqrt(np.mean(errors**2)))

    for single in ([], ["--single"]):
        rows = pd.read_csv(
            io.StringIO(command("predict", summary["run"], cases / "new_rows.csv", *single).out), dtype=str
        )
        assert list(rows)[3:8] == ["clay", "strength_pred", "strength_lo", "strength_hi", "extrapolating"]
        assert list(rows)[8:] == ["prediction_note", "strength_spread"]
        assert rows["prediction_note"].fillna("").tolist() == [
            *("", "", "clay has a category that no training row had", "oven is above the highest measured (85)")
        ]
        assert rows["extrapolating"].tolist() == ["false", "false", "true", "true"]
        assert rows["strength_pred"][0] == rows["strength_pred"][1]
        assert float(rows["strength_lo"][0]) < float(rows["strength_pred"][0]) < float(rows["strength_hi"][0])


def test_a_lab_sheet_and_a_tiny_target_give_the_clean_result(sweep, command, cases):
    clean = sweep("clean.csv", *QUICK)["scores"]["strength"]
    assert sweep("lab_sheet.csv", *QUICK)["scores"]["strength"]["rmse"] == clean["rmse"]
    tiny = sweep("tiny_target.csv", *QUICK)
    assert tiny["scores"]["strength"]["r2"] == pytest.approx(clean["r2"], abs=1e-4)
    predicted = command("predict", tiny["run"], cases / "lab_sheet.csv", "--json").json[0]
    assert (predicted["hold"], predicted["strength_pred"]) == pytest.approx((1.0, 27e-9), rel=0.05)


def test_odd_text_stays_text(sweep, command, cases, tmp_path):
    summary = sweep("odd_text.csv", *QUICK, "--inputs", "hold, h (±0.1),clay,oven [°C] <max>")
    assert (summary["rows"], len(jm.open_run(summary["run"]).model.inputs[1].levels)) == (36, 3)
    command("predict", summary["run"], cases / "odd_text.csv", "--out", tmp_path / "out.csv")
    written = (tmp_path / "out.csv").read_text()
    assert written.splitlines()[1].startswith("'=1+1,")
    assert command("predict", summary["run"], tmp_path / "out.csv").out == written


def test_gaps_and_labels_are_named(sweep):
    summary = sweep("gaps.csv", *QUICK)
    assert (summary["rows"], summary["inputs"]) == (34, {"clay": "category", "oven": "number", "hold": "number"})
    assert said(summary, "no 'strength'", "16, 22")
    assert said(summary, "'sample' is not used")


def test_each_target_keeps_its_own_rows(sweep, clean):
    summary = sweep(
        clean.assign(cost=clean["oven"].where(clean.index % 3 > 0) * clean["hold"]), *QUICK, target="strength,cost"
    )
    assert [scores["rows"] for scores in summary["scores"].values()] == [36, 24]
    assert summary["scores"]["cost"]["r2"] > 0.99


def test_a_mistyped_target_is_named_and_costs_little(sweep, clean):
    before = sweep(clean, *QUICK)["scores"]["strength"]["rmse"]
    clean.loc[5, "strength"] *= 10
    summary = sweep(clean, *QUICK)
    assert said(summary, "outlier", "line 7")
    assert summary["scores"]["strength"]["rmse"] < 1.15 * before
    assert sweep(clean, *QUICK, "--keep-outliers")["scores"]["strength"]["rmse"] > 10 * before
    assert sweep(clean, *QUICK, "--drop-rows", "7")["rows"] == 35


def test_noise_in_triplicate_teaches_nothing(sweep):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 7))).add_prefix("x")
    summary = sweep(pd.concat([noise] * 3), *QUICK, target="x0")
    assert summary["scores"]["x0"]["r2"] <= 0
    assert "Nothing was learned" in summary["scores"]["x0"]["verdict"]
    assert (jm.open_run(summary["run"]).predictions.groupby("measured")["set"].nunique() == 1).all()


def test_a_group_stays_in_one_fold(sweep, clean):
    summary = sweep(clean.assign(day=clean.index // 6), *QUICK, "--group", "day")
    assert "day" not in summary["inputs"]
    sets = jm.open_run(summary["run"]).predictions["set"]
    assert (sets.nunique(), sets.groupby(clean.index // 6).nunique().max()) == (6, 1)


def test_test_rows_take_no_part_in_the_model(sweep, clean, tmp_path):
    tested = clean.index % 4 == 1
    by_column = sweep(clean.assign(use=np.where(tested, "Test", "train")), *QUICK, "--split-column", "use")
    assert (by_column["scores"]["strength"]["scored_on"], by_column["scores"]["strength"]["rows"]) == ("test", 9)
    first = jm.open_run(by_column["run"]).predict(clean)
    clean[tested].assign(strength=0.0).to_csv(tmp_path / "test.csv", index=False)
    by_file = sweep(clean[~tested], *QUICK, "--test", tmp_path / "test.csv")
    pd.testing.assert_frame_equal(jm.open_run(by_file["run"]).predict(clean), first)
    assert by_file["scores"]["strength"]["rmse"] > 20


def test_a_real_leak_is_named(sweep, public_data):
    table = pd.read_csv(public_data / "flame_retardants" / "pla_additives.csv").drop(columns=["SMILES", "DOI"])
    for target, leak in {"LOI": "Delta LOI(%)", "PHRR (kW/m2)": "delta PHRR", "Tg": "delta Tg"}.items():
        summary = sweep(table, "--learners", "linear", target=target)
        assert said(summary, leak, "may restate") or leak not in summary["inputs"]
        assert said(summary, "'series' looks like an identifier")


def test_the_response_surface_and_its_lack_of_fit(command, tmp_path):
    # By hand: the cubic contrast of the four means is 5, so lack of fit is 2·25/20 = 2.5; pure error is 8 on 4 df.
    x, y = np.repeat([0, 1, 2, 3], 2), np.repeat([1, 2, 5, 15], 2) + np.tile([-1, 1], 4)
    pd.DataFrame({"x": x, "y": y}).to_csv(tmp_path / "a.csv", index=False)
    ran = command(
        "fit", tmp_path / "a.csv", "--target", "y", "--learner", "quadratic", "--out", tmp_path / "run", "--json"
    )
    test = ran.json["scores"]["y"]["lack_of_fit"]
    assert (test["f"], test["df"], test["pure_error_df"]) == pytest.approx((1.25, 1, 4))
    table = pd.read_csv(tmp_path / "run" / "coefficients.csv")
    slopes, covariance = np.polyfit(x, y, 2, cov=True)
    assert table["term"].tolist() == ["intercept", "x", "x × x"]
    np.testing.assert_allclose(
        table[["coefficient", "std_error"]].T, [slopes[::-1], covariance.diagonal()[::-1] ** 0.5]
    )


def test_choosing_among_many_worthless_candidates_does_not_flatter():
    rng = np.random.default_rng(0)
    errors = rng.normal(size=(40, 1)) + 0.5 * rng.normal(size=(40, 300))
    choice = choose_blend(errors, np.arange(40), seed=0)
    unavoidable = np.mean(errors.mean(axis=1) ** 2)
    assert np.mean((errors @ choice.weights) ** 2) < 0.8 * unavoidable < np.mean(choice.errors**2) * 0.9


def test_a_gap_or_a_category_of_its_own_does_not_make_an_outlier(sweep, clean):
    clean.loc[0, "oven"] = np.nan
    clean.loc[9, ["clay", "strength"]] = "talc", 70.0
    assert not said(sweep(clean, *QUICK), "outlier")


def test_categories_alone(sweep, clean):
    means = clean.assign(strength=clean["clay"].map(len) + np.random.default_rng(0).normal(0, 0.1, 36))
    assert sweep(means, "--inputs", "clay")["scores"]["strength"]["r2"] > 0.9


def test_test_rows_that_repeat_training_rows_are_said_to_flatter(command, clean, cases, tmp_path):
    clean[:1].to_csv(tmp_path / "one.csv", index=False)
    options = ("--target", "strength", *QUICK, "--test", tmp_path / "one.csv", "--out", tmp_path / "run", "--json")
    ran = command("sweep", cases / "clean.csv", *options, report=True)
    assert "1 of the 1 test rows" in ran.json["scores"]["strength"]["verdict"]
    assert (tmp_path / "run" / "report.html").exists()


def test_a_designs_centre_points_do_not_outvote_the_rest():
    groups = np.append(np.arange(14), [14] * 6)
    errors, others = np.where(groups == 14, 2.0, 0.1), np.ones(20)  # with the centre left out, curvature is a guess
    assert clearly_smaller(errors, others, groups)
