"""Each synthesiser's time for 36,000 rows, and the R² on real held-out rows of a forest trained only on its rows.

SPLITS sets how many of the published splits are scored (default 1). METHODS names some, such as vae,ctgan.
"""

import os
import time
from typing import get_args

import numpy as np
from sklearn.ensemble import RandomForestRegressor

from benchmarks.common import friedman, public_data
from benchmarks.tables import inputs_and_target, test_mask
from jaxmodels.synth import synthesise
from jaxmodels.synth.spec import Method

TRAINING_ROWS = 3_000


def forest_r2(method: Method, name: str, split: int) -> float:
    x, y = inputs_and_target(name)
    test = test_mask(name, len(y), split)
    made = synthesise(x.assign(y=y)[~test], method, TRAINING_ROWS, split)
    return RandomForestRegressor(50, random_state=0).fit(made[x.columns], made["y"]).score(x[test], y[test])


def main() -> None:
    splits = range(int(os.environ.get("SPLITS", 1)))
    for method in os.environ["METHODS"].split(",") if "METHODS" in os.environ else get_args(Method):
        began, cpu_began = time.perf_counter(), time.process_time()
        synthesise(friedman(1_000, 8), method, 36_000)
        line = f"{method:12} {time.perf_counter() - began:5.1f} s ({time.process_time() - cpu_began:.1f} s of CPU)"
        for name in ("yacht", "concrete") if public_data("") else ():
            line += f", {name} R² {np.mean([forest_r2(method, name, split) for split in splits]):.2f}"
        print(line, flush=True)
