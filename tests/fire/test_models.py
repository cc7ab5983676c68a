import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score

from jaxmodels import datasets, fire
from jaxmodels.chem.combustion import combustion_of
from jaxmodels.chem.microscale import Microscale
from jaxmodels.chem.structures import parse
from jaxmodels.errors import InputError
from jaxmodels.fire.microscale_fit import feature_matrix, without
from jaxmodels.fire.spec import TARGETS

pytestmark = pytest.mark.slow

CONE = datasets.path("cone")
PE, PS, PC = "*CC*", "*CC(*)c1ccccc1", "*Oc1ccc(C(C)(C)c2ccc(OC(*)=O)cc2)cc1"
PTFE = "*C(F)(F)C(*)(F)F"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return fire.fit(CONE, tmp_path_factory.mktemp("fire"), learners="linear,tree")


def test_oxygen_demand_follows_the_balanced_equations():
    demand = {smiles: combustion_of(parse(smiles).smiles)["oxygen_demand"] for smiles in (PE, "*CC(*)Cl")}
    assert demand == pytest.approx({PE: 3 * 32 / 28.05, "*CC(*)Cl": 2.5 * 32 / 62.5}, rel=1e-3)
    assert combustion_of(parse(PS).smiles)["char_fraction"] == 0
    assert combustion_of(parse(PC).smiles)["char_fraction"] == pytest.approx(0.24, abs=0.02)


def test_both_splits_are_shown_and_bad_rows_are_named(run):
    board = run.leaderboard
    assert len(board) == 3 * len(TARGETS) * 2
    peak = board.query("target == 'phrr_kW_m2' and learner == 'tree'").set_index("split")["r2"]
    assert peak["shuffled"] > peak["by polymer"]
    assert any("marked unusable" in note for note in run.summary["notes"])
    assert len(run.summary["top_descriptors"]) == 10
    assert all(row["meaning"] != row["descriptor"] for row in run.summary["top_descriptors"])


def test_a_fire_run_predicts_a_table(command, run, tmp_path):
    rows = pd.DataFrame(
        {"smiles": [PE, "*CCCC*", PE, "c1ccccc"], "heat_flux_kW_m2": [50, 50, 35, 50], "thickness_mm": 6}
    )
    rows.to_csv(tmp_path / "new.csv", index=False)
    found = pd.read_csv(io.StringIO(command("predict", run.folder.path, tmp_path / "new.csv").out))
    assert found["tti_s_pred"][0] == found["tti_s_pred"][1] < found["tti_s_pred"][2]
    assert (found.filter(like="_lo")[:3] > 0).all(axis=None)
    assert np.isnan(found["tti_s_pred"][3])
    assert found["phrr_kW_m2_pred"][0] == pytest.approx(fire.predict(run.folder.path, PE)["phrr_kW_m2_pred"])


def test_one_command_from_a_smiles_and_unseen_elements_are_flagged(command):
    styrene, silicone = (
        command("fire", "predict", "--smiles", s, "--flux", 50, "--json").json for s in (PS, "*O[Si](*)(C)C")
    )
    assert styrene["phrr_kW_m2_lo"] < 1100 < styrene["phrr_kW_m2_hi"]
    assert (silicone["unseen_elements"], silicone["extrapolating"]) == (["Si"], True)
    assert command("fire", "predict", "--smiles", "c1ccccc").code == 2


def test_a_composite_is_the_mass_weighted_sum(command, run):
    found = command("fire", "composite", run.folder.path, "--part", f"{PC}=70", "--part", f"{PE}=30", "--json").json
    alone = [fire.composite(run.folder.path, {smiles: 100})["models"] for smiles in (PC, PE)]
    assert [row["model"] for row in found["models"]] == ["physics", "linear", "tree"]
    for mixed, first, second in zip(found["models"], *alone, strict=True):
        assert mixed["phrr_kW_m2"] == pytest.approx(0.7 * first["phrr_kW_m2"] + 0.3 * second["phrr_kW_m2"])
    assert "synergy" in found["notes"][0]
    assert "add up to 100" in command("fire", "composite", "--part", f"{PC}=70").err


def test_a_polymer_left_out_has_no_say_in_its_own_prediction(run, tmp_path):
    table = pd.read_csv(CONE)
    table.loc[table["smiles"] == PE, "tti_s"] *= 10
    changed = fire.fit(table, tmp_path, learners="none")
    before, after = (
        each.predictions.query("smiles == @PE and target == 'tti_s'")["predicted"] for each in (run, changed)
    )
    np.testing.assert_allclose(before, after)


def test_scores_on_new_polymers_do_not_slip_and_intervals_hold_the_misses_that_sized_them(public_data, tmp_path):
    """The floors only guard against a change for the worse. For ignition and smoke they are below the mean's score."""
    run = fire.fit(public_data / "cone" / "cone_tests.csv", tmp_path, learners="none")
    assert (run.summary["rows"], run.summary["polymers"]) == (155, 14)
    for target, floor in zip(TARGETS, (-0.10, 0.55, 0.18, 0.31, -0.05), strict=True):
        assert run.summary["scores"][target]["r2"] > floor
    covered = run.predictions.assign(inside=lambda rows: rows["measured"].between(rows["lo"], rows["hi"]))
    assert covered.groupby(["target", "smiles"])["inside"].mean().groupby("target").mean().min() >= 0.9


def test_the_sweep_file(command, tmp_path):
    text = (Path(__file__).parents[2] / "sweeps" / "fire.toml").read_text()
    (tmp_path / "fire.toml").write_text(text + 'learners = "none"')
    assert command("sweep", tmp_path / "fire.toml", "--out", tmp_path / "run", "--json").json["polymers"] == 13


@pytest.mark.parametrize("smiles", [PE, PC, PTFE, "*OC*", "*CC(*)Cl", "*c1ccc(S*)cc1"])
def test_the_peak_and_both_means_are_of_one_curve(run, smiles):
    specimens = pd.MultiIndex.from_product([[10, 35, 100], [0.2, 3, 50]], names=["heat_flux_kW_m2", "thickness_mm"])
    found = run.predict(specimens.to_frame(index=False).assign(smiles=smiles))
    peak, over_180, over_300 = (found[f"{name}_kW_m2_pred"] for name in ("phrr", "hrr180", "hrr300"))
    assert (np.maximum(over_180, over_300) < peak).all()
    assert (300 * over_300 >= 180 * over_180 * (1 - 1e-6)).all()


@pytest.mark.parametrize("smiles", ["O", "O=C=O", "O[Al](O)O", "[Na+].[Cl-]"])
def test_what_is_no_fuel_does_not_ignite(run, smiles):
    found = fire.predict(run.folder.path, smiles)
    assert (found["ignites"], found["tti_s_pred"], found["phrr_kW_m2_pred"], found["thr_kJ_g_hi"]) == (
        False,
        None,
        0,
        0,
    )
    alone, filled = (fire.composite(CONE, parts)["models"] for parts in ({PE: 100}, {PE: 60, smiles: 40}))
    assert filled[0]["phrr_kW_m2"] == pytest.approx(0.6 * alone[0]["phrr_kW_m2"])


def test_microscale_figures_of_well_known_polymers(run):
    """Walters and Lyon measured 1,676, 41.6 and 0 for the one, and 359, 16.3 and 21.7 for the other."""
    for smiles, measured in {PE: (1676, 41.6, 0), PC: (359, 16.3, 21.7)}.items():
        found = fire.predict(run.folder.path, smiles)
        for name, value in zip(("hrc_J_gK", "thr_kJ_g", "char_pct"), measured, strict=True):
            assert found[f"{name}_lo"] <= value <= found[f"{name}_hi"]


def test_the_microscale_model_on_polymers_that_it_has_not_seen(public_data):
    table = pd.read_csv(public_data / "polymers" / "faa_microscale.csv")
    x, measured = feature_matrix(table["smiles"]), Microscale(*(table[name].to_numpy() for name in Microscale._fields))
    unseen = np.empty((3, len(x)))
    for fold in range(10):
        held = np.arange(fold, len(x), 10)
        unseen[:, held] = without(held, x, measured)(x[held])
    assert r2_score(np.log(measured.hrc_J_gK), np.log(unseen[0])) > 0.7
    assert r2_score(measured.thr_kJ_g, unseen[1]) > 0.85
    assert r2_score(measured.char_pct, unseen[2]) > 0.72


def test_the_papers_split_and_each_targets_own_descriptors(run):
    assert [(row["learner"], row["target"]) for row in run.summary["paper_split"]] == [
        ("linear", "all"),
        ("tree", "all"),
    ]
    tops = {name: tuple(row["descriptor"] for row in rows) for name, rows in run.summary["top_by_target"].items()}
    assert tuple(tops) == TARGETS
    assert len(set(tops.values())) == len(TARGETS)


def simulated_tests(structures):
    rows = pd.MultiIndex.from_product([structures, range(25, 76, 10)], names=["smiles", "heat_flux_kW_m2"]).to_frame(
        False
    )
    flux, size = rows["heat_flux_kW_m2"], rows["smiles"].str.len()
    return rows.assign(thickness_mm=6, tti_s=1e5 / flux**2, phrr_kW_m2=(10 + size) * flux)


def test_one_network_learns_every_target_from_real_and_synthetic_rows(tmp_path):
    tests = simulated_tests([PE, "*OC*", "*CC(*)C"])
    tests.loc[0, "tti_s"] = np.nan
    run = fire.fit(tests, tmp_path, learners="deep", joint=True, augment="bootstrap", augment_rows=30)
    assert set(run.leaderboard.query("learner == 'deep'")["target"]) == {"tti_s", "phrr_kW_m2"}
    _, deep = fire.composite(tmp_path, {PE: 100}, flux=45)["models"]
    assert (deep["tti_s"], deep["phrr_kW_m2"]) == pytest.approx((1e5 / 45**2, 14 * 45), rel=0.25)


def test_the_papers_learners_are_scored_again_with_dft(command, tmp_path):
    simulated_tests(["[H][H]", "C", "N"]).to_csv(tmp_path / "gases.csv", index=False)
    found = command(
        "fire", "fit", tmp_path / "gases.csv", "--learners", "linear", "--dft", "--out", tmp_path / "r", "--json"
    )
    board = pd.DataFrame(found.json["comparison"]).query("learner == 'linear' and target == 'phrr_kW_m2'")
    errors = board.pivot_table("rmse", "split", "dft")
    assert (errors[True] != errors[False]).all()
    assert not any("DFT" in note for note in found.json["notes"])


def test_a_corrected_mass_is_other_data_where_it_stands_for_the_thickness(tmp_path):
    tests = pd.DataFrame({"smiles": ["*CC*", "*CC(*)C", "*CC(*)c1ccccc1", "*CO*"], "tti_s": [60.0, 40, 45, 50]})
    tests = tests.assign(heat_flux_kW_m2=50.0, area_m2=0.01)
    fire.fit(tests.assign(mass_g=30.0), tmp_path, learners="none")
    with pytest.raises(InputError, match="differs in its data"):
        fire.fit(tests.assign(mass_g=[30.0, 90, 30, 30]), tmp_path, learners="none")
