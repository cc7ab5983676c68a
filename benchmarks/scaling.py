"""Workers and Ray: the exhaustive grid with 64 starts, warm; and the driver's memory over 10,000 jobs."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.common import time_sweep
from benchmarks.grid import OPTIONS, table


def driver_memory() -> None:
    """400 runs of about 26 jobs each, from one sweep file."""
    with tempfile.TemporaryDirectory() as folder:
        table().to_csv(f"{folder}/data.csv", index=False)
        settings = f'data = "data.csv"\ntarget = "{table().columns[-1]}"\nlearners = "linear"\nfolds = 6'
        Path(folder, "many.toml").write_text(f"{settings}\nseed = {list(range(400))}")
        command = [sys.executable, "-m", "jaxmodels.cli", "sweep", f"{folder}/many.toml", "--out", f"{folder}/run"]
        driver, held = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL), {}
        while driver.poll() is None:
            held[len(list(Path(folder).glob("run/*/summary.json")))] = driver.memory_info().rss / 1e6
            time.sleep(0.5)
    at = {share: held[min(held, key=lambda runs: abs(runs - 400 * share))] for share in (0.1, 0.5, 0.95)}
    print("driver memory: " + ", ".join(f"{size:.0f} MB at {share:.0%}" for share, size in at.items()))


def main() -> None:
    time_sweep(table(), f"{OPTIONS} --starts 1")
    seconds = {}
    for where in ("--workers 2", "--workers 2 --address local", "--workers 1 --address local"):
        seconds[where] = time_sweep(table(), f"{OPTIONS} --starts 64 {where}").seconds
        print(f"{where:28} {seconds[where]:.1f} s", flush=True)
    threads, two, one = seconds.values()
    print(f"Two Ray workers are {one / two:.2f}× one. Ray costs {two / threads - 1:+.0%} over the default.")
    driver_memory()
