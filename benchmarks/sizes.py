"""The default sweep as a whole command, on tables from 18 to 50,000 rows: with an empty cache, then a warm one."""

import numpy as np
import pandas as pd

from benchmarks.common import friedman, public_data, time_sweep
from jaxmodels import datasets


def wide() -> pd.DataFrame:
    """Like molecular descriptors: 1,600 noisy mixtures of a few hidden quantities."""
    rng = np.random.default_rng(0)
    hidden = friedman(150, 10)
    mixtures = hidden.iloc[:, :-1].to_numpy() @ rng.normal(size=(10, 1600)) ** 3 + rng.normal(size=(150, 1600))
    return pd.DataFrame(mixtures).add_prefix("x").assign(y=hidden["y"])


def main() -> None:
    concrete = public_data("tables/concrete.csv")
    tables = {
        "diffusivity": pd.read_csv(datasets.path("diffusivity")),
        "concrete" if concrete else "simulated": pd.read_csv(concrete) if concrete else friedman(1030, 8),
        "wide": wide(),
        "long": friedman(50_000, 20),
    }
    for name, frame in tables.items():
        cold = f"cold {time_sweep(frame, cold=True).seconds:.1f} s, " if len(frame) < 5000 else ""
        warm = [time_sweep(frame) for _ in range(2 if cold else 1)][-1]
        r2 = next(iter(warm.summary["scores"].values()))["r2"]
        shape = f"{len(frame):,} × {frame.shape[1] - 1:,}"
        print(f"{name:12} {shape:12} {cold}{warm.seconds:.1f} s, {warm.peak_gb:.2f} GB, R² {r2:.3f}", flush=True)
