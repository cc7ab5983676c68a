import io
import json
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from openpyxl.worksheet.formula import ArrayFormula

SWEEPS = Path(__file__).parents[2] / "sweeps"
FEW = ("--layers", "1", "--upper", "2-3", "--lower", "2", "--trainer", "momentum", "--epochs", "300")


def test_an_exhaustive_sweep_trains_everything_and_its_figures_add_up(command, cases, tmp_path):
    run = tmp_path / "run"
    options = ("--exhaustive", *FEW, "--starts", "2", "--patience", "0", "--split", "50/30/20", "--json")
    summary = command("sweep", cases / "clean.csv", "--target", "strength", "--out", run, *options).json
    assert (summary["rows"], summary["candidates"], summary["networks_trained"]) == (36, 12, 24)
    assert summary["network_epochs"] == 24 * 300

    board = pd.read_csv(run / "leaderboard.csv")
    assert board["mse"].is_monotonic_increasing
    assert set(board["status"]) == {"finished"}
    np.testing.assert_allclose(board["aic"], 18 * np.log(board["train_mse"]) + 2 * board["weights"], rtol=1e-6)

    rows = pd.read_csv(run / "predictions.csv")
    assert rows["set"].value_counts().to_dict() == {"train": 18, "validation": 11, "test": 7}
    mse = ((rows["predicted"] - rows["measured"]) ** 2).groupby(rows["set"]).mean()
    assert summary["scores"]["strength"]["rmse"] == pytest.approx(mse["test"] ** 0.5)
    assert (board["mse"][0], board["train_mse"][0]) == pytest.approx((mse["validation"], mse["train"]))
    predicted = pd.read_csv(io.StringIO(command("predict", run, cases / "clean.csv").out))
    np.testing.assert_allclose(predicted["strength_pred"], rows["predicted"])


def test_ranking_by_aic_skips_networks_with_too_many_weights(command, cases, tmp_path):
    base = ("sweep", cases / "clean.csv", "--target", "strength", "--exhaustive", *FEW, "--rank-by", "aic")
    summary = command(*base, "--inputs", "oven,hold", "--split", "60/20/20", "--out", tmp_path / "a", "--json").json
    assert any("AIC skips" in note for note in summary["notes"])
    board = pd.read_csv(tmp_path / "a" / "leaderboard.csv")
    assert board["aic"][0] == board["aic"][board["weights"] < board["train_rows"] - 1].min()


def test_the_papers_sweep_file_runs_and_options_override_it(command, tmp_path):
    summary = command("sweep", SWEEPS / "diffusivity_paper.toml", *FEW, "--out", tmp_path / "run", "--json").json
    assert (summary["rows"], summary["candidates"]) == (18, 12)
    assert json.loads((tmp_path / "run" / "run.json").read_text())["spec"]["patience"] == 100


def test_a_sweep_files_paths_start_from_its_folder(command, cases, tmp_path):
    shutil.copy(cases / "clean.csv", tmp_path)
    (tmp_path / "a.toml").write_text('data = "clean.csv"\ntarget = ["strength"]\nlearners = "linear"')
    assert command("sweep", tmp_path / "a.toml", "--out", tmp_path / "run", "--json").json["rows"] == 36


@pytest.mark.parametrize(
    ("shape", "weights"),
    [("--layers 2 --upper 3 --lower 2 --topology ii --transfer sigmoid", 64), ("--hidden 4,4", 49)],
)
def test_fit_trains_the_network_asked_for(command, cases, tmp_path, shape, weights):
    ran = command("fit", cases / "clean.csv", "--target", "strength", *shape.split(), "--out", tmp_path, "--json")
    assert ran.json["scores"]["strength"]["r2"] > 0.95
    assert pd.read_csv(tmp_path / "leaderboard.csv")["weights"].tolist() == [weights]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("sweep nowhere.csv --target y", "nowhere.csv does not exist"),
        ("sweep nowhere.toml", "nowhere.toml does not exist"),
        ("sweep example:difusivity --target y", "Did you mean 'diffusivity'?"),
        ("sweep clean.csv --target strenght", "Did you mean 'strength'?"),
        ("sweep clean.csv", "--target"),
        ("sweep clean.csv --target strength --inputs strength", "both a target and an input"),
        ("sweep clean.csv --target strength --epochs 0", "--epochs cannot be '0'"),
        ("sweep clean.csv --target strength --trainer newton", "--trainer cannot be 'newton'"),
        ("sweep clean.csv --target strength --split 50/30/30", "add up to 100"),
        ("sweep clean.csv --target strength --split 2/49/49", "Training needs at least 4"),
        ("sweep clean.csv --target strength --exhaustive --learners gp", "networks only"),
        ("sweep clean.csv --target strength --drop-rows 99", "no data on line 99"),
        ("sweep clean.csv --target strength --upper 1-9999999999", "no higher than 1,024"),
        ("sweep clean.csv --target strength --upper 1-1024,1-1024", "at most 1,024 numbers"),
        ("sweep clean.csv --target strength --upper 1-1024 --trainer adam", "20,000 networks"),
        ("sweep clean.csv --target strength --drop-rows 1-999999999999", "no higher than 2,000,000"),
        ("sweep clean.csv --target strength --learners svm", "one of nets, mlp"),
        ("sweep clean.csv --target strength --frobnicate", "No such option"),
        ("fit clean.csv --target strength --hidden 4 --upper 3", "plain network"),
        ("fit clean.csv --target strength --upper 2-5", "one model"),
        ("fit clean.csv --target strength --hidden 200,200", "--trainer adam"),
        ("fit clean.csv --target strength --trainer gd --learning-rate 1e6 --starts 1", "diverged"),
        ("sweep five_rows.csv --target strength", "At least 8"),
        ("sweep constant_target.csv --target strength", "never changes"),
        ("predict nowhere clean.csv", "nowhere does not exist"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(command, cases, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(cases)
    ran = command(*arguments.split(), "--out", tmp_path / "new" / "run")
    assert (ran.code, ran.out) == (2, "")
    assert [message in line for line in ran.err.splitlines() if line.startswith("Error")] == [True]
    assert ran.err.count("\n") == 1 or message == "diverged"
    assert not list(tmp_path.iterdir())


def test_a_run_is_never_overwritten_unasked(command, cases, tmp_path):
    base = ("fit", cases / "clean.csv", "--target", "strength", "--learner", "linear", "--out", tmp_path, "--json")
    first = command(*base).json
    (tmp_path / "my notes.txt").write_text("mine")
    assert command(*base).json == first
    refused = command(*base, "--seed", "1")
    assert refused.code == 2
    assert "differs in seed" in refused.err
    assert command(*base, "--seed", "1", "--overwrite").json != first
    assert (tmp_path / "my notes.txt").read_text() == "mine"


def test_a_folder_that_is_not_a_run_is_left_alone(command, cases, tmp_path):
    (tmp_path / "model.json").write_text("mine")
    ran = command("fit", cases / "clean.csv", "--target", "strength", "--out", tmp_path, "--overwrite")
    assert ran.code == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_output_files_are_what_their_names_say_and_never_replace_the_data(command, cases, tmp_path):
    data, run = Path(shutil.copy(cases / "odd_text.csv", tmp_path)), tmp_path / "run"
    command("fit", data, "--target", "strength", "--learner", "linear", "--out", run)
    for name, read in {"a.xlsx": partial(pd.read_excel, engine="openpyxl"), "a.parquet": pd.read_parquet}.items():
        command("predict", run, data, "--out", tmp_path / name)
        assert read(tmp_path / name).loc[0, ["clay", "strength"]].tolist() == ["=1+1", 27.35]
    for taken in (data, tmp_path / "a.xlsx"):
        assert command("export", run, "--to", "python", "--out", taken).code == 2
    assert command("predict", run, data, "--out", data).code == 2
    assert data.read_bytes() == (cases / "odd_text.csv").read_bytes()


@pytest.mark.parametrize("label", ["=1+1", "{=1+1}"])
def test_a_label_is_never_a_formula_in_a_workbook(command, cases, tmp_path, label):
    pd.read_csv(cases / "clean.csv").replace({"kaolin": label}).to_csv(data := tmp_path / "data.csv", index=False)
    command("fit", data, "--target", "strength", "--learner", "linear", "--out", tmp_path / "run")
    command("predict", tmp_path / "run", data, "--out", tmp_path / "predicted.xlsx")
    command("export", tmp_path / "run", "--to", "excel", "--out", tmp_path / "model.xlsx")
    for name in ("predicted.xlsx", "model.xlsx"):
        cells = [cell for sheet in openpyxl.load_workbook(tmp_path / name) for row in sheet for cell in row]
        assert {cell.data_type for cell in cells if cell.value == label} == {"s"}
        assert not any(isinstance(cell.value, ArrayFormula) and "1+1" in cell.value.text for cell in cells)
