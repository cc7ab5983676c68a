import sys
from dataclasses import dataclass

import pytest

import jaxmodels as jm
from jaxmodels.learners.gaussian_process import GaussianProcess
from jaxmodels.learners.warped_process import WarpedProcess
from jaxmodels.workers.jobs import Failure, share
from jaxmodels.workers.placement import Placement
from jaxmodels.workers.runner import Runner

RAN = []


@dataclass(frozen=True)
class Divide:
    by: int
    result_type, accelerated, seconds, program = float, False, 1.0, None

    def run(self, data):
        RAN.append(self.by)
        return data / self.by


def test_results_are_recalled_and_failures_are_tried_again(tmp_path):
    RAN.clear()
    with Placement().start() as workers:
        runner = Runner(workers, tmp_path)
        for data in (6, 6, 12):
            results = runner.run([Divide(by) for by in range(3)], share(data))
            assert results == [Failure("ZeroDivisionError: division by zero"), data, data / 2]
    assert sorted(RAN) == [0, 0, 0, 1, 1, 2, 2]


@pytest.mark.parametrize("damaged", [b"", b"[1.", b'"text"', bytes(8)])
def test_a_damaged_result_is_made_again(tmp_path, damaged):
    with Placement().start() as workers:
        runner = Runner(workers, tmp_path)
        runner.run([Divide(4)], share(10))
        (stored,) = tmp_path.iterdir()
        stored.write_bytes(damaged)
        assert runner.run([Divide(4)], share(10)) == [2.5]
    assert stored.read_bytes() == b"2.5"


def test_a_failing_learner_is_a_row_with_its_reason(cases, tmp_path, monkeypatch):
    def run_out_of_memory(*_):
        raise MemoryError("no room")

    for process in (GaussianProcess, WarpedProcess):
        monkeypatch.setattr(process, "fit", run_out_of_memory)
    run = jm.sweep(cases / "clean.csv", "strength", tmp_path, learners="gp,linear")
    assert set(run.leaderboard.query("learner == 'gp'")["status"]) == {"failed: MemoryError: no room"}
    assert run.summary["scores"]["strength"]["r2"] > 0.95


def test_when_every_job_fails_the_command_says_why_and_can_be_repeated(command, cases, tmp_path, monkeypatch):
    arguments = ("fit", cases / "clean.csv", "--target", "strength", "--learner", "gp", "--out", tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(WarpedProcess, "fit", lambda *_: 1 / 0)
        failed = command(*arguments)
    assert (failed.code, "ZeroDivisionError" in failed.err) == (1, True)
    assert command(*arguments).code == 0


def test_a_slurm_allocation_limits_the_cores(monkeypatch):
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "1")
    assert Placement().cores == 1


def test_an_absent_accelerator_is_refused(cases, tmp_path):
    with pytest.raises(jm.InputError, match="tpu extra"):
        jm.sweep(cases / "clean.csv", "strength", tmp_path / "run", device="tpu")
    assert not list(tmp_path.iterdir())


def test_a_learner_that_cannot_be_loaded_says_what_to_do(command, cases, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "xgboost", None)
    options = ("--target", "strength", "--learners", "linear,xgboost", "--out", tmp_path)
    ran = command("sweep", cases / "clean.csv", *options)
    assert (ran.code, ran.err.count("brew install libomp")) == (0, 1)
