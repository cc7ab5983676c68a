"""What a true --increasing and a true --sd are worth: the error from the true function on small, noisy tables.

SEEDS sets how many tables are drawn from each function.
"""

import os
import tempfile
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

import jaxmodels as jm

ROWS, NEW_ROWS = 40, 2_000
NOISE = 0.4  # of the function's own standard deviation
ERROR_RANGE = 10  # between the best and the worst measured rows
SEEDS = int(os.environ.get("SEEDS", 4))


class Truth(NamedTuple):
    function: Callable[..., np.ndarray]  # of a, b, c and d, each from 0 to 1
    increasing: str
    decreasing: str = ""


TRUTHS = {
    "saturating": Truth(lambda a, b, c, d: 3 * a / (0.2 + a) + b + np.sin(5 * c), "a,b"),
    "kinetic": Truth(lambda a, b, c, d: 1 - np.exp(-0.3 * np.exp(2.5 * a) * b / (0.5 + c)), "a,b", "c"),
    "threshold": Truth(lambda a, b, c, d: np.tanh(10 * (a - 0.5)) * (1 + b) - 0.5 * d, "a", "d"),
    "weak effects": Truth(lambda a, b, c, d: 2 * a**2 + 0.5 * b + 0.4 * np.sqrt(c) + 0.3 * d, "a,b,c,d"),
}


def drawn(truth: Truth, rows: int, rng: np.random.Generator) -> tuple[pd.DataFrame, np.ndarray]:
    x = pd.DataFrame(rng.random((rows, 4)), columns=list("abcd"))
    return x, np.asarray(truth.function(**x))


def errors(truth: Truth, seed: int) -> dict[str, float]:
    rng = np.random.default_rng(seed)
    (x, y), (new, true) = drawn(truth, ROWS, rng), drawn(truth, NEW_ROWS, rng)
    uneven = ERROR_RANGE ** rng.random(ROWS)
    sd = NOISE * true.std() * uneven / np.sqrt(np.mean(uneven**2))
    evenly = x.assign(y=y + NOISE * true.std() * rng.normal(size=ROWS))
    unevenly = x.assign(y=y + sd * rng.normal(size=ROWS))

    def error(table: pd.DataFrame, **options) -> float:
        with tempfile.TemporaryDirectory() as folder:
            run = jm.sweep(table, "y", f"{folder}/run", **options)
            return float(np.sqrt(np.mean((run.predict(new)["y_pred"] - true) ** 2)))

    return {
        "--increasing": error(evenly, increasing=truth.increasing, decreasing=truth.decreasing) / error(evenly),
        "--sd": error(unevenly.assign(sd=sd), sd="sd") / error(unevenly),
    }


def main() -> None:
    every = []
    for name, truth in TRUTHS.items():
        every.append(pd.DataFrame(errors(truth, seed) for seed in range(SEEDS)))
        print(f"{name:14}", np.exp(np.log(every[-1]).mean()).round(2).to_dict(), flush=True)
    ratios = pd.concat(every)
    for option, each in ratios.items():
        mean = np.exp(np.log(each).mean())
        print(f"With {option}: {mean:.2f} of the error, and lower on {sum(each < 1)} of {len(each)}")
