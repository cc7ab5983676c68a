"""`sweeps/slurm.sh`, run for real on separate hosts."""

import re

import pytest

from .hosts import NODES, SWEEP, SWEEPS, require, wait_for

pytestmark = pytest.mark.slow

SLURM = f"""
ClusterName=test
SlurmctldHost=head
SlurmUser=root
StateSaveLocation=/mnt/tmp
SlurmdSpoolDir=/mnt/tmp
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
NodeName={",".join(NODES)} CPUs=2
PartitionName=all Nodes=ALL Default=YES State=UP
"""


def test_under_slurm(hosts, alone):
    require("munged", "slurmctld", "slurmd", "sbatch")
    head = hosts["head"]
    for name in NODES:
        hosts[name].run("mount -t tmpfs none /etc/slurm; mkdir /run/munge; yes | head -c 64 >key; chmod 600 key")
        hosts[name].path("/etc/slurm/slurm.conf").write_text(SLURM)
        hosts[name].path("/etc/slurm/cgroup.conf").write_text("CgroupPlugin=cgroup/v1")
        hosts[name].run(
            f"munged --force --key-file key --log-file log --seed-file seed; {'slurmctld;' * (name == 'head')} slurmd"
        )
    head.path("many.toml").write_text(SWEEP)
    job = head.start(f"sbatch --wait --nodes=3 --cpus-per-task=2 {SWEEPS / 'slurm.sh'} many.toml run")
    wait_for(lambda: job.poll() is not None or (hosts["one"].is_working() and hosts["two"].is_working()))
    steps = head.run("scontrol --oneliner show step")
    assert job.wait(timeout=500) == 0, head.path("slurm-1.out").read_text()
    assert head.path("run/leaderboard.csv").read_text() == alone
    assert re.findall(r"Nodes=(\d) CPUs=(\d).*Name=ray", steps) == [("1", "2"), ("2", "4")]
    wait_for(lambda: not any("raylet" in each for name in NODES for each in hosts[name].commands()), seconds=60)
