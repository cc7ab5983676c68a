"""Fire: R² on the usable cone tests, shuffled and with one polymer left out."""

import tempfile
import time

from benchmarks.common import public_data
from jaxmodels import datasets, fire


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        run = fire.fit(public_data("cone/cone_tests.csv") or datasets.path("cone"), folder)
        print(run.leaderboard.pivot_table("r2", ["split", "learner"], "target", sort=False).round(2).to_string())
        print(
            f"{run.summary['rows']} tests of {run.summary['polymers']} polymers in {time.perf_counter() - began:.0f} s"
        )
