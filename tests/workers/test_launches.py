"""The same leaderboard wherever a sweep runs, and whatever happens to it on the way. All of it is real."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest

from jaxmodels.workers.connection import LOOPBACK, QUIET, private_home

pytestmark = pytest.mark.slow

CLEAN = Path(__file__).parents[1] / "cases" / "clean.csv"
SWEEPS = {
    "raced": 'upper = "2-4"\nlower = "2-4"\nlayers = 1\nfolds = 3',
    "exhaustive": 'exhaustive = true\nlayers = 1\nupper = "2-6"\nlower = "2-4"\n'
    'trainer = "adam"\nepochs = 25000\npatience = 0',
}
JAXMODELS = (sys.executable, "-m", "jaxmodels.cli")


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweeps")
    shutil.copy(CLEAN, folder)
    for name, settings in SWEEPS.items():
        (folder / f"{name}.toml").write_text(f'data = "clean.csv"\ntarget = "strength"\n{settings}')
    return {name: folder / f"{name}.toml" for name in SWEEPS}


def start(file, out, *options, first="pass", **how):
    """`first` is a line of Python for the new process."""
    launcher = f"import resource, signal; {first}; from jaxmodels.cli.main import main; main()"
    command = [sys.executable, "-c", launcher, "sweep", file, "--out", out, "--json", "--no-report", *options]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **how)


def finish(process):
    printed, errors = process.communicate(timeout=300)
    assert process.returncode == 0, errors
    return Path(json.loads(printed)["run"], "leaderboard.csv").read_text()


def stored_jobs(out):
    return {path.name: path.stat().st_mtime_ns for path in (out / "jobs").glob("[!.]*")}


def wait_for(condition, process):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert process.poll() is None, process.stderr.read()
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def busy_workers(parent):
    children = psutil.Process(parent.pid).children(recursive=True)
    return [child for child in children if child.is_running() and child.name().startswith("ray::_on_worker")]


@pytest.fixture(scope="module")
def expected(files, tmp_path_factory):
    return {name: finish(start(file, tmp_path_factory.mktemp(name))) for name, file in files.items()}


class TwoNodes:
    def __init__(self, environment):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.dashboard = free.getsockname()[1]
        self.environment = environment
        command = [sys.executable, Path(__file__).with_name("cluster_process.py"), str(self.dashboard)]
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment
        )
        self.address = self._answer().split()[1]

    def tell(self, word):
        print(word, file=self.process.stdin, flush=True)
        self._answer()

    def _answer(self):
        return next(line for line in self.process.stdout if line.startswith("ready"))


@pytest.fixture(scope="module")
def cluster():
    with private_home() as home:
        nodes = TwoNodes(os.environ | QUIET | LOOPBACK | home | {"RAY_AUTH_MODE": "token"})
        try:
            yield nodes
        finally:
            nodes.process.communicate(timeout=60)


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_a_stopped_driver_goes_on_without_redoing_jobs(files, expected, tmp_path, ending):
    first = start(files["exhaustive"], tmp_path, first="signal.signal(signal.SIGINT, signal.default_int_handler)")
    wait_for(lambda: len(stored_jobs(tmp_path)) >= 2, first)
    first.send_signal(ending)
    assert "Traceback" not in first.communicate(timeout=30)[1]
    assert first.returncode == (-9 if ending == signal.SIGKILL else 130)
    before = stored_jobs(tmp_path)
    second = start(files["exhaustive"], tmp_path)
    wait_for(lambda: len(stored_jobs(tmp_path)) > len(before), second)
    assert before.items() <= stored_jobs(tmp_path).items()
    assert finish(second) == expected["exhaustive"]


def test_a_failed_write_loses_nothing(files, expected, tmp_path):
    first = start(files["raced"], tmp_path, first="resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))")
    assert "repeat the command" in first.communicate(timeout=120)[1].splitlines()[-1]
    assert first.returncode == 1
    assert stored_jobs(tmp_path)
    assert finish(start(files["raced"], tmp_path, "--workers", "1")) == expected["raced"]


def test_a_private_ray_stays_on_loopback_survives_a_killed_worker_and_leaves_nothing(files, expected, tmp_path):
    process = start(files["exhaustive"], tmp_path, "--address", "local")
    victim = wait_for(lambda: stored_jobs(tmp_path) and busy_workers(process), process)[0]
    family = psutil.Process(process.pid).children(recursive=True)
    own = {process.pid, *(child.pid for child in family)}
    sockets = [each for each in psutil.net_connections() if each.pid in own]
    victim.kill()
    assert finish(process) == expected["exhaustive"]
    assert {end.ip.removeprefix("::ffff:") for each in sockets for end in (each.laddr, each.raddr) if end} == {
        "127.0.0.1"
    }
    assert not [child for child in psutil.wait_procs(family, timeout=20)[1] if child.status() != psutil.STATUS_ZOMBIE]


def test_a_raced_sweep_on_a_private_ray(files, expected, tmp_path):
    assert finish(start(files["raced"], tmp_path, "--address", "local")) == expected["raced"]


def test_sharding_over_several_devices(files, expected, tmp_path):
    process = start(files["raced"], tmp_path, env=os.environ | {"JAX_NUM_CPU_DEVICES": "2"})
    assert finish(process) == expected["raced"]
    assert json.loads((tmp_path / "summary.json").read_text())["device"] == "2 × cpu"


def test_a_sweep_file_sent_by_ray_job_submit(cluster, files, expected, tmp_path):
    submit = [
        Path(sys.executable).with_name("ray"),
        "job",
        "submit",
        "--address",
        f"http://127.0.0.1:{cluster.dashboard}",
    ]
    entry = [*JAXMODELS, "sweep", "raced.toml", "--address", "auto", "--out", tmp_path]
    subprocess.run(
        [*submit, "--working-dir", files["raced"].parent, "--", *entry], env=cluster.environment, timeout=300
    )
    assert (tmp_path / "leaderboard.csv").read_text() == expected["raced"]


def test_a_cluster_that_loses_a_node(cluster, files, expected, tmp_path):
    process = start(files["exhaustive"], tmp_path, "--address", cluster.address, env=cluster.environment)
    wait_for(lambda: stored_jobs(tmp_path) and len(busy_workers(cluster.process)) == 2, process)
    cluster.tell("lose")
    assert finish(process) == expected["exhaustive"]


def test_a_gpu_that_is_not_there_is_refused_only_if_it_was_asked_for(cluster, files, expected, tmp_path):
    def refusal(*options):
        process = start(
            files["raced"], tmp_path / "run", "--address", cluster.address, *options, env=cluster.environment
        )
        errors = process.communicate(timeout=120)[1]
        assert (process.returncode, list(tmp_path.iterdir())) == (2, [])
        return errors

    assert "has no GPU" in refusal("--device", "gpu")
    if not shutil.which("nvidia-smi"):
        cluster.tell("add-gpu")  # a node that claims one, but where JAX finds none
        assert "JAX finds only the CPU" in refusal("--device", "gpu")
        process = start(files["raced"], tmp_path, "--address", cluster.address, env=cluster.environment)
        assert finish(process) == expected["raced"]


def test_an_address_where_nothing_listens(command, tmp_path):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        ran = command("sweep", CLEAN, "--target", "strength", "--out", tmp_path / "run", "--address", address)
    assert (ran.code, ran.err.count("\n"), list(tmp_path.iterdir())) == (2, 1, [])


def test_a_sweep_file_of_many_runs(command, tmp_path):
    (tmp_path / "many.toml").write_text(
        f'seed = [0, 1]\nlearners = [["linear"], ["gp"]]\n[[runs]]\ndata = "{CLEAN}"\ntarget = "strength"\n'
        '[[runs]]\ndata = "example:diffusivity"\ntarget = "d_cm2_s"'
    )
    planned = command("sweep", tmp_path / "many.toml", "--out", tmp_path / "run", "--dry-run", "--json").json
    assert {row["run"] for row in planned["rounds"]} == set(range(1, 9))
    assert not (tmp_path / "run").exists()
    summary = command("sweep", tmp_path / "many.toml", "--out", tmp_path / "run", "--json").json
    board = pd.read_csv(tmp_path / "run" / "leaderboard.csv")
    assert len(board) == summary["candidates"]
    assert len(board.groupby(["data", "seed", "learners"])) == len(summary["runs"]) == 8
    alone = command(
        "sweep", CLEAN, "--target", "strength", "--learners", "gp", "--seed", 1, "--out", tmp_path / "a", "--json"
    )
    assert summary["scores"]["4-clean"] == alone.json["scores"]
    assert np.isfinite(command("predict", tmp_path / "run" / "4-clean", CLEAN, "--json").json[0]["strength_pred"])
    assert "several runs" in command("predict", tmp_path / "run", CLEAN).err
