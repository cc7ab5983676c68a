"""One run of many that fails costs the others nothing."""

import shutil

import pandas as pd
import pytest

import jaxmodels as jm
from jaxmodels.workers.placement import Placement

GOOD = "[[runs]]\ndata = 'a.csv'\nlearners = 'linear'\n"
OTHER = "[[runs]]\ndata = 'b.csv'\nlearners = 'linear'\n"
HOPELESS = "[[runs]]\ndata = 'b.csv'\nlearners = 'gp'\nrank_by = 'aic'\n"
DIVERGING = "[[runs]]\ndata = 'b.csv'\nexhaustive = true\nhidden = 2\ntrainer = 'gd'\nlearning_rate = 1e6\n"


@pytest.fixture
def sweep(command, cases, tmp_path):
    for name in ("a.csv", "b.csv"):
        shutil.copy(cases / "clean.csv", tmp_path / name)

    def call(runs, *options, **how):
        (tmp_path / "many.toml").write_text(f"target = 'strength'\n{runs}")
        return command("sweep", tmp_path / "many.toml", "--out", tmp_path / "out", *options, **how)

    return call


def written_at(run):
    return (run / "model.json").stat().st_mtime_ns


@pytest.mark.parametrize(("failing", "reason"), [(HOPELESS, "AIC cannot rank"), (DIVERGING, "diverged")])
def test_a_failed_run_is_a_row_with_its_reason(sweep, tmp_path, failing, reason):
    ran = sweep(failing + GOOD, report=True)
    assert (ran.code, ran.err.count(reason), "1 of 2 runs failed" in ran.out) == (0, 1, True)
    for name in ("scores.csv", "leaderboard.csv"):
        status = pd.read_csv(tmp_path / "out" / name).groupby("run")["status"].first()
        assert (reason in status["1-b"], status["2-a"]) == (True, "finished")
    assert jm.open_run(tmp_path / "out" / "2-a").summary["scores"]["strength"]["r2"] > 0.95
    assert reason in (tmp_path / "out" / "report.html").read_text()


@pytest.mark.parametrize("change", ["renamed", "edited"])
def test_a_table_that_changes_meanwhile_fails_alone_and_is_tried_again(sweep, cases, tmp_path, monkeypatch, change):
    start = Placement.start

    def start_after_the_change(placement):
        (tmp_path / "b.csv").unlink()
        if change == "edited":
            shutil.copy(cases / "tiny_target.csv", tmp_path / "b.csv")
        return start(placement)

    with monkeypatch.context() as patch:
        patch.setattr(Placement, "start", start_after_the_change)
        summary = sweep(GOOD + OTHER, "--json").json
    assert summary["failed"] == ["2-b"]
    assert ("does not exist" if change == "renamed" else "has changed") in summary["runs"][1]["status"]
    first = written_at(tmp_path / "out" / "1-a")
    shutil.copy(cases / "clean.csv", tmp_path / "b.csv")
    assert list(sweep(GOOD + OTHER, "--json").json["scores"]) == ["1-a", "2-b"]
    assert written_at(tmp_path / "out" / "1-a") == first


def test_correcting_one_run_keeps_the_others(sweep, tmp_path):
    sweep(GOOD + HOPELESS)
    first = written_at(tmp_path / "out" / "1-a")
    assert "--overwrite" in sweep(GOOD + OTHER).err
    assert sweep(GOOD + OTHER, "--overwrite", "--json").json["failed"] == []
    assert written_at(tmp_path / "out" / "1-a") == first


def test_when_every_run_fails_so_does_the_command(sweep, tmp_path):
    ran = sweep(f"seed = [0, 1]\n{HOPELESS}")
    assert (ran.code, "All 2 runs failed" in ran.err, (tmp_path / "out").exists()) == (2, True, False)


def test_a_damaged_member_is_mended(sweep, tmp_path):
    sweep(GOOD + OTHER)
    (tmp_path / "out" / "2-b" / "model.json").write_text("{")
    sweep(GOOD + OTHER)
    assert jm.open_run(tmp_path / "out" / "2-b").model.targets[0].name == "strength"


def test_a_member_that_another_command_has_replaced_is_not_reported_as_it_was(sweep, command, tmp_path):
    sweep(GOOD + OTHER)
    replacing = ("--target", "hold", "--learner", "linear", "--out", tmp_path / "out" / "1-a", "--overwrite")
    command("fit", tmp_path / "a.csv", *replacing)
    assert "holds another run" in sweep(GOOD + OTHER, "--json").json["runs"][0]["status"]
