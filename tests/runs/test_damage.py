"""A damaged run gives one message, and repeating its command mends it."""

import json
import shutil

import pytest

FILES = ["model.json", "summary.json", "data.parquet", "leaderboard.csv", "predictions.csv", "coefficients.csv"]


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("damage", ["truncated", "deleted"])
def test_repeating_the_command_mends_any_file(command, cases, tmp_path, name, damage):
    fit = ("fit", cases / "clean.csv", "--target", "strength", "--learner", "linear", "--out", tmp_path)
    command(*fit)
    predicted = command("predict", tmp_path, cases / "new_rows.csv")
    whole = (tmp_path / name).read_bytes()
    if damage == "deleted":
        (tmp_path / name).unlink()
    else:
        (tmp_path / name).write_bytes(whole[: len(whole) // 2])
    refused = command("report", tmp_path)
    assert (refused.code, refused.err.count("\n"), name in refused.err) == (2, 1, True)
    assert command(*fit).code == 0
    assert command("predict", tmp_path, cases / "new_rows.csv") == predicted
    assert name == "summary.json" or (tmp_path / name).read_bytes() == whole


def test_a_released_run_is_mended_too(command, cases, released, tmp_path):
    run = shutil.copytree(released / "campaign" / "1-clean", tmp_path / "run")
    (run / "model.json").write_text("{")
    assert command("sweep", cases / "clean.csv", "--target", "strength", "--learners", "linear", "--out", run).code == 0
    assert command("predict", run, cases / "new_rows.csv").code == 0


def test_other_line_ends_are_no_damage(command, cases, tmp_path):
    command("fit", cases / "clean.csv", "--target", "strength", "--learner", "linear", "--out", tmp_path)
    for file in (*tmp_path.glob("*.csv"), *tmp_path.glob("*.json")):
        file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    assert command("optimize", tmp_path, "--maximize", "strength").code == 0


EDITS = {
    "an input less": lambda model: model["inputs"].pop(),
    "a level less": lambda model: model["inputs"][0]["levels"].pop(),
    "no targets": lambda model: model["targets"].clear(),
    "no steps": lambda model: model["targets"][0]["best"]["chain"].clear(),
    "a member less": lambda model: model["targets"][0]["best"]["chain"][0]["members"].pop(),
    "no domain": lambda model: model["targets"][0].pop("domain"),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_model_without_a_checksum_is_refused_in_one_line(command, cases, released, tmp_path, edit):
    run = shutil.copytree(released / "campaign" / "1-clean", tmp_path / "run")
    model = json.loads((run / "model.json").read_text())
    EDITS[edit](model)
    (run / "model.json").write_text(json.dumps(model))
    ran = command("predict", run, cases / "new_rows.csv")
    assert (ran.code, ran.err.count("\n"), "model.json has been edited" in ran.err) == (2, 1, True)


def test_an_edited_tga_model(command, released, tmp_path):
    run = shutil.copytree(released / "tga", tmp_path / "run")
    model = json.loads((run / "model.json").read_text())
    (run / "model.json").write_text(json.dumps(model | {"materials": []}))
    assert "model.json has been edited" in command("tga", "predict", run, "--rate", 10).err


@pytest.mark.parametrize("edit", [lambda text: text.replace(",", ";"), lambda text: text[: text.index("\n", 500)]])
def test_a_released_runs_table_that_was_saved_again_or_cut(command, released, tmp_path, edit):
    run = shutil.copytree(released / "table", tmp_path / "run")
    (run / "predictions.csv").write_text(edit((run / "predictions.csv").read_text()))
    assert "predictions.csv has been edited" in command("report", run).err
