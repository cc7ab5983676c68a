"""`sweeps/cluster.yaml`, run for real on separate hosts. These tests go in order, on one cluster."""

import io
import re
import shutil
import subprocess

import pandas as pd
import pytest
import yaml

from .hosts import ADDRESSES, HOME, NODES, SWEEP, SWEEPS, require, wait_for

pytestmark = pytest.mark.slow


def documented(start):
    """A command from the comment in cluster.yaml."""
    comment = (SWEEPS / "cluster.yaml").read_text().replace("\\\n#", "")
    return re.search(rf"(?m)^# +({start}.*)", comment)[1]


@pytest.fixture(scope="module")
def laptop(hosts):
    require("sshd", "ssh-keygen", "rsync")
    laptop = hosts["laptop"]
    laptop.run("mkdir dist .ssh; ssh-keygen -q -t ed25519 -N '' -f .ssh/id_ed25519")
    for name in NODES:
        hosts[name].run("mkdir .ssh /run/sshd; ssh-keygen -q -t ed25519 -N '' -f host_key")
        shutil.copy(laptop.path(".ssh/id_ed25519.pub"), hosts[name].path(".ssh/authorized_keys"))
        hosts[name].run(f"$(command -v sshd) -f /dev/null -h {HOME}/host_key -o StrictModes=no -o UsePAM=yes")
    shutil.copytree(SWEEPS, laptop.path("sweeps"))
    laptop.path("sweeps/many.toml").write_text(SWEEP)
    cluster = yaml.safe_load(laptop.path("sweeps/cluster.yaml").read_text())
    cluster["provider"] |= {"head_ip": ADDRESSES["head"], "worker_ips": [ADDRESSES["one"], ADDRESSES["two"]]}
    cluster["auth"]["ssh_user"] = "root"
    cluster["setup_commands"] = []  # they have no index to install from, and see this Python
    laptop.path("sweeps/cluster.yaml").write_text(yaml.safe_dump(cluster))
    return laptop


def test_ray_up_twice(laptop, hosts):
    seen = set()
    for _ in range(2):
        laptop.run("ray up --yes sweeps/cluster.yaml")
        (address,) = (each for each in hosts["head"].commands() if "/raylet " in each)
        seen.add(address)
        wait_for(lambda: len(re.findall(r"(?m)^ 3 local", hosts["head"].run("ray status", check=False))))
    assert len(seen) == 2


def test_a_results_folder_that_ray_would_delete_is_refused(laptop):
    laptop.start("ray dashboard sweeps/cluster.yaml", stdout=subprocess.DEVNULL)
    wait_for(lambda: ":8265" in laptop.run("ss -ltn"))
    assert "which Ray deletes" in laptop.run(documented("ray job submit").replace("~", "$HOME"), check=False)


def test_a_machine_that_is_no_node_is_told_so(laptop):
    said = laptop.run("jaxmodels sweep sweeps/many.toml --out run --address head:6379", check=False)
    assert "This machine is not a node of the cluster" in said


def test_descriptors_and_dft_are_spread_over_the_hosts(laptop, hosts):
    pytest.importorskip("pyscf")
    hosts["head"].path("small.csv").write_text("smiles\nO\nN\nC\nF\nC=O\nC#N\nC=C\nC#C\n")
    hosts["head"].run("jaxmodels features small.csv --smiles smiles --dft --address auto --out features.csv")
    found = pd.read_csv(hosts["head"].path("features.csv"))
    assert found["energy_hartree"][0] == pytest.approx(-76.4, abs=0.1) and found["gap_eV"].notna().all()
    tasks = pd.read_json(io.StringIO(hosts["head"].run("ray list tasks --format json --limit 1000")))
    assert tasks.query("name == '_on_worker'")["node_id"].nunique() == 3


def test_a_host_that_is_cut_off_changes_nothing(laptop, hosts, alone):
    job = laptop.start(documented("ray job submit"), stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    wait_for(lambda: any(hosts["head"].path("runs/many/jobs").glob("*")) and hosts["two"].is_working())
    hosts["two"].run("ip link set eth0 down")
    printed = job.communicate(timeout=330)[0]
    assert job.returncode == 0, printed
    laptop.run(documented("ray rsync-down"))
    assert laptop.path("runs/many/leaderboard.csv").read_text() == alone
    assert not hosts["one"].path("runs").exists()
