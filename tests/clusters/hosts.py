"""Separate hosts on this machine. Each has its own network, processes and home, and none has a route out."""

import os
import shlex
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil
import pytest

HOME = "/mnt/home"
ADDRESSES = {"head": "10.77.0.1", "one": "10.77.0.2", "two": "10.77.0.3", "laptop": "10.77.0.9"}
NODES = ("head", "one", "two")
SWEEPS = Path(__file__).parents[2] / "sweeps"
SWEEP = 'data = "example:diffusivity"\ntarget = "d_cm2_s"\nupper = "2-5"\nlower = "2-5"\nfolds = 3\nseed = 7'
ENVIRONMENT = {
    "PATH": f"{Path(sys.executable).parent}:/usr/sbin:/usr/bin:/sbin:/bin",
    "HOME": HOME,
    "LANG": "C.UTF-8",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_DEFAULT_OBJECT_STORE_MAX_MEMORY_BYTES": "200000000",
}
ISOLATED = ("unshare", "--net", "--mount", "--uts", "--pid", "--mount-proc", "--fork", "--kill-child")
REAPER = "while :; do sleep 1000 & wait; done"  # a host's first process, which also collects its orphans


def require(*programs):
    if missing := [
        each for each in ("unshare", "nsenter", "ip", *programs) if not shutil.which(each, path=ENVIRONMENT["PATH"])
    ]:
        pytest.skip(f"not installed: {missing}")
    if os.geteuid() or subprocess.run([*ISOLATED, "true"], capture_output=True).returncode:
        pytest.skip("making namespaces needs root")


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    return found


class Host:
    def __init__(self):
        self._process = subprocess.Popen([*ISOLATED, "bash", "-c", REAPER], env=ENVIRONMENT, stderr=subprocess.DEVNULL)
        (first,) = wait_for(psutil.Process(self._process.pid).children)
        wait_for(first.children)
        self.pid = first.pid
        self.run(f"for each in /mnt /run /dev/shm; do mount -t tmpfs none $each; done; mkdir {HOME} /mnt/tmp")
        # Its /tmp is its own too, but for any of this code that lies there.
        code = {
            path.parts[2] for path in (SWEEPS, Path(sys.prefix), Path(sys.base_prefix)) if path.is_relative_to("/tmp")
        }
        kept = "".join(
            f"mkdir /mnt/tmp/{name}; mount --rbind /tmp/{name} /mnt/tmp/{name}; " for name in map(shlex.quote, code)
        )
        self.run(f"{kept} mount --rbind /mnt/tmp /tmp")

    def path(self, name):
        """One of its files, as seen from outside. A relative name is in its home."""
        return Path(f"/proc/{self.pid}/root{Path(HOME, name)}")

    def start(self, script, **how):
        """It ends with the host, if not before."""
        entering = ["nsenter", "--target", str(self.pid), "--net", "--mount", "--uts", "--pid"]
        script = f"set -e; cd {HOME} 2>/dev/null || cd /; {script}"
        return subprocess.Popen(
            [*entering, "bash", "-c", script], env=ENVIRONMENT, stdin=subprocess.DEVNULL, text=True, **how
        )

    def run(self, script, check=True):
        process = self.start(script, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        printed = process.communicate(timeout=550)[0]
        assert not (check and process.returncode), printed
        return printed

    def replace(self, name, text):
        """A system file, for this host alone."""
        self.path(own := f"/mnt/{Path(name).name}").write_text(text)
        self.run(f"mount --bind {own} {name}")

    def commands(self):
        """Those of its processes."""
        return self.run("ps -e -o args=").splitlines()

    def is_working(self):
        return any(each.startswith("ray::_on_worker") for each in self.commands())

    def end(self):
        psutil.Process(self.pid).kill()
        self._process.wait()


@contextmanager
def network():
    """The hosts by name, each plugged into one switch."""
    with ExitStack() as stack:

        def new_host():
            stack.callback((host := Host()).end)
            return host

        switch, hosts = new_host(), {name: new_host() for name in ADDRESSES}
        switch.run("ip link add hub up type bridge")
        users = Path("/etc/passwd").read_text().replace(":/root:", f":{HOME}:")
        names = "".join(f"{address} {name}\n" for name, address in {"localhost": "127.0.0.1", **ADDRESSES}.items())
        for name, host in hosts.items():
            pair = f"ip link add {name} netns {switch.pid} type veth peer name eth0 netns {host.pid}"
            subprocess.run(pair.split(), check=True, env=ENVIRONMENT)
            switch.run(f"ip link set dev {name} master hub up")
            host.run(
                f"hostname {name}; ip link set lo up; ip address add {ADDRESSES[name]}/24 dev eth0; ip link set eth0 up"
            )
            host.replace("/etc/hosts", names)
            host.replace("/etc/passwd", users)
            host.replace("/etc/resolv.conf", "")
            host.path(".profile").write_text(
                "".join(f"export {key}={shlex.quote(value)}\n" for key, value in ENVIRONMENT.items())
            )
            host.path(".bashrc").touch()
            assert "default" not in host.run("ip route")
        yield hosts
