"""Tables on which a sweep could be confidently wrong, judged on fresh rows from the same process."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import root_mean_squared_error as rmse

import jaxmodels as jm
from jaxmodels.explain.optimum import optimize

pytestmark = pytest.mark.slow

QUICK = "gp,linear,quadratic"
FEW_NETS = {"layers": 1, "upper": 2, "lower": 2, "topology": "I", "transfer": "tanh"}
INPUTS = ["temp", "conc", "time"]


@pytest.fixture
def sweep(tmp_path):
    def call(table, target="y", **options):
        return jm.sweep(table, target, tmp_path / "run", overwrite=True, **({"learners": QUICK} | options))

    return call


@pytest.fixture
def case(cases):
    return lambda name: [pd.read_csv(cases / "trust" / f"{name}{ending}.csv") for ending in ("", "_new")]


def judged(run, new, target="y"):
    found = run.predict(new).rename(columns=lambda name: name.removeprefix(f"{target}_"))
    return found.assign(covered=new[target].between(found["lo"], found["hi"]), width=found["hi"] - found["lo"])


def scores(run):
    return next(iter(run.summary["scores"].values()))


def uniform(rows, names="abc", seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.uniform(size=(rows, len(names))), columns=list(names)), rng


def test_near_twins_teach_nothing_about_noise(sweep, case):
    table, new = case("neardup")
    run = sweep(table)
    assert "Nothing was learned" in scores(run)["verdict"]
    assert (run.predictions.groupby(table.index // 4)["set"].nunique() == 1).all()
    found = judged(run, new)
    assert found["covered"].mean() > 0.85
    assert found["extrapolating"].mean() < 0.1


def test_a_hole_is_flagged_named_and_given_wide_intervals(sweep, case):
    table, new = case("gap")
    run = sweep(table)
    found, known = judged(run, new), judged(run, table)
    assert found["prediction_note"].str.startswith("temp was never measured near").all()
    assert found["covered"].mean() > 0.85
    assert found["width"].min() > 5 * known["width"].median()
    assert not known["extrapolating"].any()


def test_a_missing_corner_is_flagged(sweep):
    table, rng = uniform(400, "ab")
    table = table[(table["a"] < 0.4) | (table["b"] < 0.4)]
    run = sweep(table.assign(y=table["a"] + table["b"] + rng.normal(0, 0.02, len(table))))
    assert run.predict(pd.DataFrame({"a": [0.75, 0.2], "b": [0.75, 0.75]}))["extrapolating"].tolist() == [True, False]


def test_an_untried_combination_is_flagged_and_one_factor_at_a_time_seldom(sweep):
    flagged = []
    for rng in map(np.random.default_rng, range(6)):
        table = pd.DataFrame(np.eye(4)[np.arange(260) % 4] * rng.uniform(1, 20, (260, 1)), columns=list("abcd"))
        run = sweep(table.assign(y=table @ [1, 2, 3, 4] + rng.normal(size=260))[:60], learners="linear")
        assert run.predict(pd.DataFrame([[12, 12, 12, 12]], columns=list("abcd")))["extrapolating"][0]
        flagged.append(run.predict(table[60:])["extrapolating"].mean())
    assert np.mean(flagged) < 0.1


def test_far_from_the_data_is_flagged_and_never_absurd(sweep, case):
    table, new = case("wide")
    found = sweep(table).predict(new)
    assert found["extrapolating"].tolist() == [False, True, True, True, True]
    span = np.ptp(table["y"])
    assert found["y_pred"].between(table["y"].min() - span, table["y"].max() + span).all()
    assert (found["y_spread"][1:] > table["y"].std() / 2).all()
    assert found["prediction_note"][4] == "d0 is missing, d1 is missing, d2 is missing"


def test_a_straight_line_goes_on_a_little(sweep):
    table, rng = uniform(60)
    run = sweep(table.assign(y=10 + 5 * table["a"] + rng.normal(0, 0.05, 60)))
    found = run.predict(pd.DataFrame({"a": [1.25, -0.25], "b": 0.5, "c": 0.5}))
    assert found["y_pred"].tolist() == pytest.approx([16.25, 8.75], abs=0.15)
    assert found["extrapolating"].all()


@pytest.mark.parametrize(("rows", "inputs", "draw"), [(30, 3, "uniform"), (60, 8, "normal"), (100, 20, "lognormal")])
def test_few_ordinary_rows_are_flagged(sweep, rows, inputs, draw):
    flagged = []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        table = pd.DataFrame(getattr(rng, draw)(size=(rows + 500, inputs))).add_prefix("x")
        table["y"] = np.arcsinh(table["x0"]) + table["x1"] / 2 + rng.normal(0, 0.1, len(table))
        flagged.append(sweep(table[:rows], learners="linear").predict(table[rows:])["extrapolating"].mean())
    assert np.mean(flagged) < 0.1


def test_drift_is_named_with_the_error_on_later_rows(sweep, case):
    table, later = case("drift")
    run = sweep(table)
    found = judged(run, later)
    assert "drifts with 'run'" in scores(run)["verdict"]
    assert scores(run)["drift"]["later_rmse"] == pytest.approx(rmse(later["y"], found["pred"]), rel=0.3)
    assert found["covered"].mean() > 0.85
    assert "drifts down the file" in scores(sweep(table.drop(columns="run")))["verdict"]


def test_a_file_sorted_by_its_target_has_no_drift(sweep):
    table, rng = uniform(100)
    assert scores(sweep(table.assign(y=table["a"] + rng.normal(0, 0.3, 100)).sort_values("y")))["drift"] is None


def test_real_extremes_stay(sweep, case):
    table, _ = case("stat")
    run = sweep(table, "runaway", inputs=INPUTS)
    assert "outlier" not in set(run.predictions["set"])


@pytest.mark.parametrize("cause", ["a", "ab"])
def test_extremes_stay_however_far_apart_in_the_inputs_that_do_not_cause_them(sweep, cause):
    table, rng = uniform(100)
    table.loc[:1, "c"] = [0, 1]
    table.loc[:1, list(cause)] = [[0.99] * len(cause), [0.995] * len(cause)]
    table["y"] = 50 + 20 * table["a"] + 5 * table["c"] + rng.normal(size=100) + 60 * (table.index < 2)
    assert "outlier" not in set(sweep(table).predictions["set"])


def test_neighbouring_extremes_stay_though_each_is_ten_times_its_prediction(sweep):
    table, rng = uniform(100)
    table.loc[:1, ["a", "b", "c"]] = [[0.99, 0.5, 0.5], [0.98, 0.52, 0.5]]
    table["y"] = (5 + 3 * table["a"] + 0.3 * rng.normal(size=100)) * np.where(table.index < 2, 10, 1)
    assert "outlier" not in set(sweep(table).predictions["set"])


def test_a_row_that_is_set_aside_is_still_the_best_measured(sweep, cases):
    table = pd.read_csv(cases / "clean.csv")
    table.loc[5, "strength"] *= 10
    run = sweep(table, "strength")
    assert "without line 6" in scores(run)["verdict"]
    best = optimize(run, maximize="strength").best_measured
    assert (best.line, best.set_aside) == (6, True)


def test_intervals_are_narrow_where_it_is_quiet(sweep, case):
    table, new = case("stat")
    found = judged(sweep(table, "hetero", inputs=INPUTS), new, "hetero").groupby(pd.qcut(new["time"], 4, labels=False))
    assert found["covered"].mean().min() > 0.82
    assert found["width"].mean()[0] < 0.45 * found["width"].mean()[3]


@pytest.mark.parametrize(("target", "most"), [("rate", np.inf), ("zeros", np.inf), ("yield_pct", 100)])
def test_only_possible_values_and_coverage_at_both_ends(sweep, case, target, most):
    table, new = case("stat")
    found = judged(sweep(table, target, inputs=INPUTS), new, target)
    assert found["lo"].min() >= 0
    assert found["hi"].max() <= most
    assert found["covered"].groupby(pd.qcut(found["pred"].rank(method="first"), 4)).mean().min() > 0.82


def test_the_spread_of_a_percentage_stays_possible_far_from_the_data(sweep, case):
    table, new = case("stat")
    found = sweep(table, "yield_pct", inputs=INPUTS).predict(new[:1].assign(temp=500))
    assert found["yield_pct_spread"][0] == pytest.approx(50, abs=1)


def test_range_overrules_the_guess(sweep, case):
    table, new = case("stat")
    opened = sweep(table, "zeros", inputs=INPUTS, range="zeros=:")
    assert (scores(opened)["range"], judged(opened, new, "zeros")["lo"].min() < 0) == ([None, None], True)
    assert judged(sweep(table, "hetero", inputs=INPUTS, range={"hetero": (0, 75)}), new, "hetero")["hi"].max() == 75
    for wrong, message in {
        "hetro=0:1": "Did you mean 'hetero'",
        "hetero=0:1": "mostly outside",
        "hetero=5": "LOW:HIGH",
    }.items():
        with pytest.raises(jm.InputError, match=message):
            sweep(table, "hetero", range=wrong)


@pytest.mark.parametrize(
    "convert",
    [
        lambda y: y * 145.038,
        lambda y: (y * 145.038).round(),
        lambda y: (y * 1.8 + 32).round(1),
        np.log10,
        np.reciprocal,
    ],
)
def test_the_target_in_other_units_is_left_out_unless_named(sweep, cases, convert):
    table = pd.read_csv(cases / "clean.csv")
    table["other"] = convert(table["strength"])
    assert "other" not in sweep(table, "strength", learners="linear").summary["inputs"]
    named = sweep(table, "strength", learners="linear", inputs="other,oven")
    assert "'other' may restate" in scores(named)["verdict"]


def test_a_calibration_keeps_its_input(sweep):
    table, rng = uniform(30, "ab")
    absorbance = (0.8 * table["a"] + rng.normal(0, 0.002, 30)).round(4)
    assert "a" in sweep(table.round(4).assign(y=absorbance), learners="linear").summary["inputs"]


def test_dense_curves_are_not_twins_and_the_verdict_says_what_to_group_by(sweep):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(product([40, 50, 65, 70, 90], np.arange(60.0)), columns=["oven", "time"])
    table["y"] = np.sin(table["time"] / 8) * table["oven"] + rng.normal(0, 0.1, 300)
    run = sweep(table, learners="gp", folds=3)
    assert scores(run)["r2"] > 0.99
    assert not any("share a fold" in note for note in run.summary["notes"])
    assert "5 curves along 'time'" in scores(run)["verdict"]
    assert "--group 'oven'" in scores(run)["verdict"]


def test_a_column_that_several_curves_share_is_not_said_to_score_a_new_curve(sweep):
    table = pd.DataFrame(product("pqrs", [40, 70], np.arange(10.0)), columns=["variety", "oven", "time"])
    run = sweep(table.assign(y=table["oven"] + table["time"] ** 1.1), learners="linear")
    assert "To score curves with a new 'variety', use --group 'variety'" in scores(run)["verdict"]


def test_batches_are_named_and_grouping_by_them_makes_no_false_claim(sweep):
    settings, rng = uniform(12)
    table = pd.concat(settings.assign(batch=name) for name in "pqrs")
    table["y"] = table["a"] + rng.normal(0, 0.05, 48)
    assert "--group 'batch'" in scores(sweep(table))["verdict"]
    grouped = sweep(table, group="batch")
    assert not any("share a fold" in note for note in grouped.summary["notes"])
    assert "at known settings" in scores(grouped)["verdict"]


def central_composite(rng, signal):
    runs = np.vstack([list(product((-0.6, 0.6), repeat=3)), np.eye(3), -np.eye(3), np.zeros((6, 3))])
    x = np.vstack([runs, rng.uniform(-0.6, 0.6, (300, 3))])
    y = signal * (x @ rng.normal(size=3) + np.sum(x @ rng.normal(size=(3, 3)) * x, axis=1)) + rng.normal(0, 0.1, 320)
    return pd.DataFrame(x, columns=list("abc")).assign(y=y).pipe(lambda table: (table[:20], table[20:]))


def test_a_designs_claimed_error_is_near_the_real_one(sweep):
    ratios = []
    for seed in range(8):
        runs, inside = central_composite(np.random.default_rng(seed), signal=1)
        run = sweep(runs)
        ratios.append(scores(run)["rmse"] / rmse(inside["y"], run.predict(inside)["y_pred"]))
        assert run.predictions["set"][-6:].nunique() > 1  # the centre points
    assert 1 / 1.3 < np.exp(np.mean(np.log(ratios))) < 1.3


def test_a_design_of_pure_noise_is_seldom_taken_for_signal(sweep):
    learned = [
        scores(sweep(central_composite(np.random.default_rng(seed), signal=0)[0]))["learned"] for seed in range(8)
    ]
    assert sum(learned) <= 1


def saddle(seed):
    table, rng = uniform(340, "abcd", seed)
    truth = 5 + (table["a"] - 0.5) * (table["b"] - 0.5) * 8 + table["c"] ** 2 - table["d"]
    table["y"] = truth + rng.normal(0, 0.02, 340)
    return table[:40], table[40:]


def test_the_single_model_is_a_polynomial_when_that_is_better(sweep):
    assert scores(sweep(saddle(0)[0], learners="nets,quadratic", **FEW_NETS))["single"].startswith("quadratic")


def test_the_single_model_has_its_own_interval(sweep):
    covered = []
    for table, new in map(saddle, range(4)):
        run = sweep(table, learners="nets,gp", **FEW_NETS)
        blend, single = (run.predict(new, single=each) for each in (False, True))
        assert scores(run)["single_rmse"] > scores(run)["rmse"]
        assert single["y_spread"].median() > blend["y_spread"].median()
        covered.append(new["y"].between(single["y_lo"], single["y_hi"]).mean())
    assert np.mean(covered) > 0.82


def test_test_rows_do_not_size_an_exhaustive_sweeps_interval(sweep, cases):
    table = pd.read_csv(cases / "clean.csv").assign(
        use=np.resize(["train", "train", "validation", "test", "train"], 36)
    )
    found = []
    for offset in (0, 100):
        shifted = table.assign(strength=table["strength"] + offset * (table["use"] == "test"))
        run = sweep(shifted, "strength", learners="nets", exhaustive=True, split_column="use", **FEW_NETS)
        found.append(run.predict(table))
    pd.testing.assert_frame_equal(*found)


@pytest.mark.parametrize("name", ["yield", "Yield, isolated (%)", "purity=ee: 1/2"])
def test_the_estimator_takes_limits_from_the_targets_name(name):
    table, rng = uniform(40)
    y = (20 + 60 * table["a"] + rng.normal(0, 2, 40)).rename(name)
    assert jm.SweepRegressor(["linear"]).fit(table, y).scores_["range"] == [0, 100]
    assert jm.SweepRegressor(["linear"], range=(5, 90)).fit(table, y).scores_["range"] == [5, 90]


def test_the_estimator_gives_the_same_distribution(case):
    table, new = case("stat")
    sweep = jm.SweepRegressor(["gp"], range=(0, 100)).fit(table[INPUTS], table["yield_pct"])
    centre, spread = sweep.predict(new[INPUTS], return_std=True)
    assert sweep.predict_interval(new[INPUTS])[1].max() == 100
    assert np.std((centre - new["yield_pct"]) / spread) == pytest.approx(1, abs=0.35)
    assert sweep.extrapolating(new[INPUTS][:2].assign(temp=[70, 500])).tolist() == [False, True]
