"""Test RMSE of the default sweep on four public tables, with its intervals' coverage and its own claimed error.

SPLITS sets how many of the 20 splits are run. PEERS=1 fits the peers too; otherwise the ratio is to the best peer's
recorded mean over all 20.
"""

import json
import os
import time

import numpy as np
import pandas as pd

import jaxmodels as jm
from benchmarks import peers
from benchmarks.common import public_data

RECORDED_BEST_PEER = {"concrete_slump": 0.207, "yacht": 0.326, "concrete": 4.07, "airfoil": 1.23}
SPLITS = int(os.environ.get("SPLITS", 20))


def load(name: str) -> tuple[pd.DataFrame, pd.Series]:
    frame = pd.read_csv(public_data(f"tables/{name}.csv")).drop(columns=["slump_cm", "flow_cm"], errors="ignore")
    return frame.iloc[:, :-1], frame.iloc[:, -1]


def test_mask(name: str, rows: int, split: int) -> np.ndarray:
    published = public_data(f"tables/{name}_test_rows.json")
    drawn = np.random.default_rng(split).permutation(rows)[: rows // 10]
    return np.isin(np.arange(rows), json.loads(published.read_text())[split] if published.exists() else drawn)


def rmse(model, x, y) -> float:
    return float(np.sqrt(np.mean((model.predict(x) - y) ** 2)))


def try_sweep(x, y, test, rivals=()) -> dict:
    began = time.perf_counter()
    sweep = jm.SweepRegressor().fit(x[~test], y[~test])
    found = {"seconds": time.perf_counter() - began, "rmse": rmse(sweep, x[test], y[test])}
    low, high = sweep.predict_interval(x[test])
    found |= {"claimed": sweep.scores_["rmse"], "coverage": np.mean((low <= y[test]) & (y[test] <= high))}
    found |= {"outliers": sum("outlier" in note for note in sweep.notes_), "r2": sweep.scores_["r2"]}
    return found | {make.__name__: rmse(make(x.shape[1]).fit(x[~test], y[~test]), x[test], y[test]) for make in rivals}


def line(name: str, mean: pd.Series) -> str:
    honesty = f"claimed ÷ real {mean['claimed'] / mean['rmse']:.2f}, coverage {mean['coverage']:.1%}"
    return f"{name:22} RMSE {mean['rmse']:.3g}, {honesty}, {mean['outliers']:.2f} outliers, {mean['seconds']:.1f} s"


def main() -> None:
    if not public_data(""):
        return print("Skipped: set JAXMODELS_DATA to the folder of public data.")
    rivals, ratios = peers.TUNED if os.environ.get("PEERS") else (), []
    for name, recorded in RECORDED_BEST_PEER.items():
        x, y = load(name)
        mean = pd.DataFrame([try_sweep(x, y, test_mask(name, len(y), split), rivals) for split in range(SPLITS)]).mean()
        ratios.append(mean["rmse"] / min((mean[make.__name__] for make in rivals), default=recorded))
        print(f"{line(name, mean)}; {ratios[-1]:.2f} of the best peer", flush=True)
    print(f"Geometric mean: {np.exp(np.mean(np.log(ratios))):.2f} of the best peer")
