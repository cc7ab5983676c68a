"""The default sweep's 90% intervals, on twelve laboratory tables and on noise that varies tenfold."""

from statistics import geometric_mean
from typing import NamedTuple

import numpy as np
import pandas as pd

import jaxmodels as jm
from benchmarks.common import public_data
from benchmarks.tables import thirds
from jaxmodels.uncertainty.spread import interval_score

NOISY_SEEDS = 5


class Recorded(NamedTuple):
    rmse: float
    interval_score: float


# The first release, on the same thirds. Its intervals had one width for every row.
FIRST_RELEASE = {
    "snar_flow": Recorded(0.181, 0.931),
    "reizman_suzuki": Recorded(12.5, 60.4),
    "alkox_enzyme": Recorded(14.2, 69.4),
    "silver_nanoparticles": Recorded(0.0504, 0.259),
    "pharma_process_yield": Recorded(2.95, 9.28),
    "tecator_fat": Recorded(1.47, 7.05),
    "suzuki_conditions": Recorded(3.88, 16.4),
    "biomass_hhv": Recorded(1.05, 5.59),
    "crossed_barrel": Recorded(4.82, 22.9),
    "buchwald_hartwig": Recorded(4.78, 21.7),
    "hplc_peak": Recorded(161, 683),
    "direct_arylation": Recorded(7.2, 29.3),
}


def judged(known: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """A row for each new one. The target is the last column."""
    sweep = jm.SweepRegressor().fit(known.iloc[:, :-1], known.iloc[:, -1])
    x, measured = new.iloc[:, :-1], new.iloc[:, -1].to_numpy()
    low, high = sweep.predict_interval(x)
    found = pd.DataFrame({"measured": measured, "error": sweep.predict(x) - measured, "low": low, "high": high})
    return found.assign(covered=(low <= measured) & (measured <= high), flagged=sweep.extrapolating(x))


def laboratory_tables() -> None:
    lines = []
    for name, recorded in FIRST_RELEASE.items():
        found = pd.concat(judged(*task) for task in thirds(name))
        line = {
            "score": interval_score(found["low"], found["high"], found["measured"]) / recorded.interval_score,
            "rmse": np.sqrt(np.mean(found["error"] ** 2)) / recorded.rmse,
            "covered": found["covered"].mean(),
            "flagged": found["flagged"].mean(),
        }
        print(f"{name:22}", ", ".join(f"{what} {value:.3f}" for what, value in line.items()), flush=True)
        lines.append(line)
    every = pd.DataFrame(lines)
    print(f"Of the first release: interval score {geometric_mean(every['score']):.3f}", end=", ")
    print(f"RMSE {geometric_mean(every['rmse']):.3f}")
    print(f"Covered {every['covered'].mean():.1%}, flagged {every['flagged'].mean():.1%}")


def tenfold_noise(seed: int) -> pd.Series:
    """200 rows of 4 inputs, one of which sets the noise."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.uniform(size=(2200, 4)), columns=list("abcd"))
    noise = 0.05 * 10 ** table["d"]
    table["y"] = np.sin(4 * table["a"]) + 2 * table["b"] * table["c"] + rng.normal(0, noise)
    found = judged(table[:200], table[200:])
    quarters = found.assign(width=found["high"] - found["low"]).groupby(pd.qcut(noise[200:].to_numpy(), 4)).mean()
    quietest, noisiest = quarters.iloc[0], quarters.iloc[-1]
    return pd.Series({"noisiest covered": noisiest["covered"], "width ratio": quietest["width"] / noisiest["width"]})


def main() -> None:
    trials = pd.DataFrame(map(tenfold_noise, range(NOISY_SEEDS)))
    print(trials.agg(["min", "mean", "max"]).round(2), flush=True)
    if public_data("lab"):
        laboratory_tables()
