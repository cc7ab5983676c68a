"""Replacing a run, and what a failure at any point leaves behind."""

import json
import shutil
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import jaxmodels as jm
from jaxmodels.errors import InputError
from jaxmodels.runs import claim as claiming
from jaxmodels.runs.claim import claim
from jaxmodels.runs.folder import RunFolder
from jaxmodels.runs.manifest import Manifest
from jaxmodels.workers.placement import Placement


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != ".lock"}


def publish(path, files):
    wanted = Manifest("table", spec={}, data_hash="")
    with claim(path, inputs=[]) as claimed, claimed.working_on(wanted):
        claimed.publish(wanted, files)


@pytest.fixture
def sweep(command, cases, tmp_path):
    def call(*options, data=cases / "clean.csv", **how):
        return command("sweep", data, "--target", "strength", "--out", tmp_path / "run", "--json", *options, **how)

    return call


def test_one_command_at_a_time(tmp_path):
    with claim(tmp_path, inputs=[]), pytest.raises(InputError, match="Another command"):
        claim(tmp_path, inputs=[]).__enter__()


@pytest.mark.parametrize(("text", "message"), [(json.dumps({"format": 99}), "later version"), ("{", "damaged")])
def test_a_manifest_that_cannot_be_read(tmp_path, text, message):
    (tmp_path / "run.json").write_text(text)
    with pytest.raises(InputError, match=message):
        RunFolder.open(tmp_path)


def test_an_unfinished_run_does_not_open_and_other_data_does_not_resume_it(sweep, cases, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("jaxmodels.learners.polynomial.Polynomial.fit", lambda *_: 1 / 0)
        assert sweep("--learners", "linear").code == 1
    with pytest.raises(InputError, match="unfinished"):
        jm.open_run(tmp_path / "run")
    assert "differs in its data" in sweep("--learners", "linear", data=cases / "tiny_target.csv").err
    assert "differs in its data, seed" in sweep("--learners", "linear", "--seed", 1, data=cases / "tiny_target.csv").err


def test_the_old_run_stays_whole_if_the_new_one_fails(sweep, tmp_path):
    sweep("--learners", "linear", report=True)
    before = contents(tmp_path)
    failed = sweep("--learners", "gp", "--rank-by", "aic", "--overwrite")
    assert (failed.code, "AIC cannot rank" in failed.err) == (2, True)
    assert contents(tmp_path) == before


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.lists(st.text(min_size=1), min_size=1, max_size=4), st.integers(0, 4))
def test_a_disk_that_fills_at_any_point_leaves_the_old_run_or_the_new(tmp_path_factory, texts, fails_at):
    path = tmp_path_factory.mktemp("run")
    publish(path, {"0.txt": "old", "old.txt": "old"})

    def pieces(number):
        yield texts[number]
        if number == fails_at:
            raise OSError(28, "No space left on device")
        yield "."

    with suppress(OSError):
        publish(path, {f"{number}.txt": pieces(number) for number in range(len(texts))})
    found = [file.read_bytes().decode() for file in sorted(path.rglob("*.txt"))]
    assert found == (["old", "old"] if fails_at < len(texts) else [f"{text}." for text in texts])
    assert len(RunFolder.open(path).manifest.files) == len(found)


def test_a_crash_while_the_files_change_places_leaves_a_run_that_goes_on(sweep, tmp_path, monkeypatch):
    sweep("--learners", "linear")
    move = Path.replace

    def move_until_the_summary(path, target):
        if target == tmp_path / "run" / "summary.json":
            raise KeyboardInterrupt
        return move(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", move_until_the_summary)
        assert sweep("--learners", "gp", "--overwrite").code == 130
    with pytest.raises(InputError, match="unfinished"):
        jm.open_run(tmp_path / "run")
    monkeypatch.setattr("jaxmodels.learners.gaussian_process.GaussianProcess.fit", lambda *_: 1 / 0)
    assert sweep("--learners", "gp", "--overwrite").json["scores"]["strength"]["r2"] > 0.99
    assert not list((tmp_path / "run").glob("*kept*"))


def test_the_users_own_files_in_a_run_are_never_lost(sweep, tmp_path):
    run = tmp_path / "run"
    sweep("--learners", "gp")
    (run / "jobs").mkdir()
    mine = {"coefficients.csv": "my own", "leaderboard.csv": "with my notes", "jobs/list.txt": "to do"}
    for name, text in mine.items():
        (run / name).write_text(text)
    ran = sweep("--learners", "linear", "--overwrite")
    assert "kept as leaderboard-kept-1.csv" in ran.err
    assert {text.encode() for text in mine.values()} <= set(contents(run).values())
    assert set(jm.open_run(run).leaderboard["learner"]) == {"linear"}


def test_a_run_cannot_replace_the_one_that_holds_its_input(command, released, tmp_path):
    run = shutil.copytree(released / "table", tmp_path / "run")
    before = contents(run)
    ran = command("fit", run / "data.parquet", "--target", "bend", "--learner", "linear", "--out", run, "--overwrite")
    assert (ran.code, "is an input of this command" in ran.err) == (2, True)
    assert contents(run) == before


def test_long_work_outlives_a_late_refusal_and_serves_the_corrected_command(sweep, tmp_path, monkeypatch):
    monkeypatch.setattr(claiming, "WORTH_KEEPING_SECONDS", 0)
    assert sweep("--learners", "gp", "--rank-by", "aic").code == 2
    with pytest.raises(InputError, match="failed: No candidate"):
        jm.open_run(tmp_path / "run")
    assert len(list((tmp_path / "run" / "jobs").iterdir())) >= 10
    assert sweep("--learners", "gp", "--rank-by", "mse").code == 0


def test_no_worker_starts_for_bad_input_a_taken_folder_or_a_finished_run(sweep, cases, tmp_path, monkeypatch):
    first = sweep("--learners", "linear").json
    monkeypatch.setattr(Placement, "start", lambda self: pytest.fail("workers were started"))
    assert sweep("--learners", "linear").json == first
    assert sweep("--learners", "gp").code == 2
    for table, options in {"clean.csv": {}, "molecules.csv": {"smiles": "smiles"}}.items():
        with pytest.raises(InputError, match="no column 'strenght'"):
            jm.sweep(cases / table, "strenght", tmp_path / "other", **options)


@pytest.mark.parametrize("again", ["report", "overwrite"])
def test_a_report_or_figure_that_was_touched_up_is_kept(sweep, command, tmp_path, again):
    run = tmp_path / "run"
    sweep("--learners", "linear")
    command("report", run)
    for path in (run / "report.html", next(run.glob("figures/*.svg"))):
        path.write_text("touched up")
    for _ in range(2):
        assert (command("report", run) if again == "report" else sweep("--learners", "linear", "--overwrite")).code == 0
    assert [path.read_text() for path in run.rglob("*-kept-*")] == ["touched up"] * 2
