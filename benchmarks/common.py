"""Data and timing that the benchmarks share."""

import compileall
import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

FIRST_RELEASE = "0e88c8a"


class Timed(NamedTuple):
    seconds: float
    peak_gb: float
    summary: dict


def public_data(name: str) -> Path | None:
    """A file in the folder of public data that JAXMODELS_DATA names, if it is set."""
    return Path(os.environ["JAXMODELS_DATA"], name) if "JAXMODELS_DATA" in os.environ else None


def friedman(rows: int, columns: int, seed: int = 0) -> pd.DataFrame:
    """Friedman's first test function: five inputs matter, and the noise has a standard deviation of 1."""
    from sklearn.datasets import make_friedman1

    x, y = make_friedman1(rows, columns, noise=1.0, random_state=seed)
    return pd.DataFrame(x).add_prefix("x").assign(y=y)


def standardised(frame: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    values = ((frame - frame.mean()) / frame.std()).to_numpy(np.float32)
    return values[:, :-1], values[:, -1]


def time_command(*arguments, environment=None) -> Timed:
    """A whole command in a new process."""
    command, began = [sys.executable, "-m", "jaxmodels.cli", *map(str, arguments)], time.perf_counter()
    quiet = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=os.environ | (environment or {}), **quiet) as process:
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    assert not status, f"{command} failed"
    peak = usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
    return Timed(time.perf_counter() - began, peak, json.loads(printed) if "--json" in arguments else {})


@contextmanager
def first_release() -> Iterator[dict[str, str]]:
    """The environment in which commands run the code of the first release, taken from this repository's history."""
    repository = Path(__file__).parents[1]
    with tempfile.TemporaryDirectory() as folder:
        for source, place in (("jaxmodels", ""), ("cli", "cli"), ("datasets", "datasets")):
            archive = subprocess.check_output(["git", "-C", repository, "archive", f"{FIRST_RELEASE}:{source}"])
            with tarfile.open(fileobj=io.BytesIO(archive)) as files:
                files.extractall(Path(folder, "jaxmodels", place), filter="data")
        compileall.compile_dir(folder, quiet=1)
        yield {"PYTHONPATH": folder, "PYTHONSAFEPATH": "1"}


def time_sweep(frame: pd.DataFrame, options: str = "", cold: bool = False, environment=None) -> Timed:
    """The `sweep` command, with the last column as the target."""
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(f"{folder}/data.csv", index=False)
        arguments = ["sweep", f"{folder}/data.csv", "--target", frame.columns[-1], "--out", f"{folder}/run", "--json"]
        cache = {"JAX_COMPILATION_CACHE_DIR": f"{folder}/cache"} if cold else {}
        return time_command(*arguments, *options.split(), environment=cache | (environment or {}))
