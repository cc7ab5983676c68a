"""Tables of 15 to 100 rows: designed experiments, 24 rows of concrete, pure noise, and a mistyped target."""

from itertools import combinations, product
from statistics import geometric_mean

import numpy as np
import pandas as pd
from scipy.stats import qmc

import jaxmodels as jm
from benchmarks import peers
from benchmarks.common import public_data
from benchmarks.tables import ENGINEERING, SPLITS, inputs_and_target, test_mask


def rmse(model, x, y) -> float:
    return float(np.sqrt(np.mean((model.predict(x) - y) ** 2)))


def try_sweep(x, y, test, rivals=()) -> dict:
    sweep = jm.SweepRegressor().fit(x[~test], y[~test])
    low, high = sweep.predict_interval(x[test])
    found = {"rmse": rmse(sweep, x[test], y[test]), "coverage": np.mean((low <= y[test]) & (y[test] <= high))}
    found |= {"claimed": sweep.scores_["rmse"], "r2": sweep.scores_["r2"]}
    found |= {"outliers": sum("outlier" in note for note in sweep.notes_)}
    return found | {make.__name__: rmse(make().fit(x[~test], y[~test]), x[test], y[test]) for make in rivals}


def line(name: str, mean: pd.Series) -> str:
    honesty = f"claimed ÷ real {mean['claimed'] / mean['rmse']:.2f}, coverage {mean['coverage']:.1%}"
    return f"{name:22} RMSE {mean['rmse']:.3g}, {honesty}, {mean['outliers']:.2f} outliers"


def box_behnken(factors: int) -> np.ndarray:
    edges = [
        np.eye(factors)[list(pair)].T @ signs
        for pair in combinations(range(factors), 2)
        for signs in product((-1, 1), repeat=2)
    ]
    return np.vstack([*edges, np.zeros((3, factors))])


def central_composite(factors: int) -> np.ndarray:
    corners = np.array(list(product((-1, 1), repeat=factors))) / 2 ** (factors / 4)
    return np.vstack([corners, np.eye(factors), -np.eye(factors), np.zeros((6, factors))])


def designed_experiment(curved: bool, seed: int):
    """Inputs, targets and a mask of 500 test rows. The truth is a random quadratic, or a saturating response."""
    rng = np.random.default_rng([seed, curved])
    space_filling = 2 * qmc.LatinHypercube(3, seed=seed).random(24) - 1
    runs = (box_behnken(3), central_composite(3), box_behnken(4), central_composite(4), space_filling)[seed % 5]
    factors = runs.shape[1]
    x = np.vstack([runs, rng.uniform(-0.8, 0.8, (500, factors))])
    a, b, square = rng.normal(size=factors), rng.normal(size=factors), rng.normal(size=(factors, factors))
    truth = np.tanh(x @ a) + np.exp(-((x @ b) ** 2) / 2) if curved else x @ a + np.sum(x @ square * x, axis=1) / 2
    y = truth + rng.choice([0.03, 0.1, 0.2]) * truth[: len(runs)].std() * rng.normal(size=len(x))
    return pd.DataFrame(x).add_prefix("x"), pd.Series(20 + 3 * y), np.arange(len(x)) >= len(runs)


def noise(repeats: int, seed: int):
    """30 rows × 6 inputs that say nothing about the target, each written `repeats` times."""
    values = np.random.default_rng([seed, repeats]).normal(size=(230, 7))[[*range(30)] * repeats + [*range(30, 230)]]
    return pd.DataFrame(values[:, 1:]).add_prefix("x"), pd.Series(values[:, 0]), np.arange(len(values)) >= 30 * repeats


def few_rows_of_concrete(seed: int):
    x, y = inputs_and_target("concrete")
    return x, y, np.random.default_rng(seed).permutation(len(y)) >= 24


def mistyped(name: str, seed: int) -> dict:
    x, y = inputs_and_target(name)
    test = test_mask(name, len(y), seed)
    wrong = y.copy()
    wrong[np.random.default_rng(seed).choice(np.flatnonzero(~test))] *= 10
    found = try_sweep(x, wrong, test)
    return {"named": found["outliers"] > 0, "rmse": found["rmse"], "clean": try_sweep(x, y, test)["rmse"]}


def main() -> None:
    rivals = (peers.quadratic, peers.GaussianProcess)
    for curved in (False, True):
        trials = pd.DataFrame([try_sweep(*designed_experiment(curved, seed), rivals) for seed in range(SPLITS)])
        peer_errors = trials[[make.__name__ for make in rivals]]
        of_each = np.exp(np.log(peer_errors.rdiv(trials["rmse"], axis=0)).mean())
        hindsight = geometric_mean(trials["rmse"] / peer_errors.min(axis=1))
        print(line(f"designed, {'saturating' if curved else 'quadratic'}", trials.mean()))
        print(f"  {of_each.round(2).to_dict()}; {hindsight:.2f} of the better on each experiment")
        print(f"  claimed ÷ real, geometric mean {geometric_mean(trials['claimed'] / trials['rmse']):.2f}", flush=True)
    for repeats in (1, 3):
        claims = [try_sweep(*noise(repeats, seed))["r2"] > 0 for seed in range(SPLITS)]
        print(f"noise × {repeats}: {sum(claims)} of {SPLITS} runs report an R² above 0", flush=True)
    if public_data(""):
        trials = pd.DataFrame([try_sweep(*few_rows_of_concrete(seed)) for seed in range(SPLITS)])
        print(line("24 rows of concrete", trials.mean()))
        for name in ENGINEERING:
            mean = pd.DataFrame([mistyped(name, seed) for seed in range(max(1, SPLITS // 5))]).mean()
            print(f"{name}, a value × 10: named in {mean['named']:.0%}, RMSE × {mean['rmse'] / mean['clean']:.2f}")
