"""How many of a pool's best 5% are found in 40 experiments: five random rows, then batches of five.

SEEDS sets how many campaigns are run on each pool, and BOTORCH=0 leaves that peer out.
"""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import norm
from sklearn.gaussian_process import GaussianProcessRegressor
from uv import find_uv_bin

from benchmarks import peers
from benchmarks.accuracy import geometric_means
from benchmarks.common import public_data
from jaxmodels.experiments import suggest

TUNED_ON = ("direct_arylation", "crossed_barrel", "buchwald_hartwig", "hplc_peak", "suzuki_conditions")
OTHERS = ("pharma_process_yield", "silver_nanoparticles", "biomass_hhv")
SEEDS = int(os.environ.get("SEEDS", 12))
BATCH, RUNS = 5, 40


def ours(pool, rows):
    offered = pool.iloc[:, :-1].assign(row=pool.index)
    return suggest(pool.iloc[rows], maximize=pool.columns[-1], candidates=offered, batch=BATCH).sheet["row"].astype(int)


def plain(pool, rows):
    """Expected improvement, believing its own means within a batch."""
    y, rows = list(pool.iloc[rows, -1]), list(rows)
    fitted = peers.GaussianProcess().fit(pool.iloc[rows, :-1], y)
    x, kernel = fitted[0].transform(pool.iloc[:, :-1]), fitted[-1].kernel_
    for _ in range(BATCH):
        process = GaussianProcessRegressor(kernel, optimizer=None, normalize_y=True).fit(x[rows], y)
        mean, spread = process.predict(x, return_std=True)
        lead = (mean - max(y)) / spread
        gain = spread * (lead * norm.cdf(lead) + norm.pdf(lead))
        gain[rows] = -np.inf
        rows.append(gain.argmax())
        y.append(mean[rows[-1]])
    return rows[-BATCH:]


def campaign(choose, pool, start):
    rows = list(start)
    while len(rows) < RUNS:
        rows += list(choose(pool, rows))
    return rows


def botorch(pool, starts):
    x = pd.get_dummies(pool.iloc[:, :-1], dtype=float)
    x = ((x - x.min()) / (x.max() - x.min())).fillna(0.5)
    with tempfile.TemporaryDirectory() as folder:
        np.savez(f"{folder}/pool", x=x, y=pool.iloc[:, -1].astype(float), starts=starts, runs=RUNS, batch=BATCH)
        script = Path(__file__).with_name("botorch_peer.py")
        return json.loads(
            subprocess.check_output([find_uv_bin(), "run", "-q", "--script", script, f"{folder}/pool.npz"])
        )


def main() -> None:
    if not public_data(""):
        return print("Skipped: set JAXMODELS_DATA to the folder of public data.")
    for names in (TUNED_ON, OTHERS):
        found = {}
        for name in names:
            pool = pd.read_csv(public_data(f"lab/{name}.csv"))
            starts = [np.random.default_rng(seed).choice(len(pool), BATCH, replace=False) for seed in range(SEEDS)]
            chosen = {way.__name__: [campaign(way, pool, start) for start in starts] for way in (ours, plain)}
            if names is TUNED_ON and os.environ.get("BOTORCH") != "0":
                chosen["BoTorch"] = botorch(pool, starts)
            y = pool.iloc[:, -1].to_numpy()
            found[name] = {way: (y[rows] >= np.quantile(y, 0.95)).sum() / SEEDS for way, rows in chosen.items()}
            cells = (
                f"{way} {found[name][way]:.1f}, best {y[rows].max(axis=1).mean():.4g}" for way, rows in chosen.items()
            )
            print(f"{name:22}", "; ".join(cells), flush=True)
        counts = pd.DataFrame(found).T
        print("Ours over each peer's:", geometric_means(counts.drop(columns="ours").rdiv(counts["ours"], axis=0)))
