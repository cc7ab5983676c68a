"""Test log loss of the default sweep on tables of classes, beside peers fitted to the same rows, in four folds."""

import time

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold, cross_val_predict

import jaxmodels as jm
from benchmarks import peers
from benchmarks.accuracy import geometric_means
from benchmarks.common import public_data

PUBLIC = ("forensic_glass", "steroid_toxicity", "perovskite_crystals")
FOLDS = StratifiedKFold(4, shuffle=True, random_state=0)
MOST_ROWS = 400


def graded(name: str, grades: int) -> pd.DataFrame:
    """A laboratory table, with its target cut into equal classes."""
    table = pd.read_csv(public_data(f"lab/{name}.csv")).sample(frac=1, random_state=0)[:MOST_ROWS]
    return table.assign(**{table.columns[-1]: pd.qcut(table.iloc[:, -1], grades, labels=False)})


def further_tables() -> dict[str, pd.DataFrame]:
    loaders = {"wine": datasets.load_wine, "iris": datasets.load_iris, "breast_cancer": datasets.load_breast_cancer}
    bundled = {name: load(as_frame=True).frame for name, load in loaders.items()}
    return bundled | {name: graded(name, grades) for name, grades in (("direct_arylation", 3), ("crossed_barrel", 2))}


def compare(tables: dict[str, pd.DataFrame]) -> None:
    makers = {"jaxmodels": jm.SweepClassifier, **peers.classifiers()}
    losses, seconds = (pd.DataFrame(columns=list(makers), dtype=float) for _ in range(2))
    for name, table in tables.items():
        x, y = table.iloc[:, :-1], table.iloc[:, -1]
        for maker, make in makers.items():
            began = time.perf_counter()
            losses.loc[name, maker] = log_loss(y, cross_val_predict(make(), x, y, cv=FOLDS, method="predict_proba"))
            seconds.loc[name, maker] = (time.perf_counter() - began) / FOLDS.n_splits
        print(f"{name:20}", losses.loc[name].round(3).to_dict(), f"{seconds.loc[name, 'jaxmodels']:.0f} s", flush=True)
    own = losses.pop("jaxmodels")
    ratios = losses.assign(best=losses.min(axis=1)).rdiv(own, axis=0)
    print(f"Of each peer's log loss: {geometric_means(ratios)}; at worst {ratios['best'].max():.2f} of the best")


def main() -> None:
    if not public_data(""):
        return print("Skipped: set JAXMODELS_DATA to the folder of public data.")
    tables = {name: pd.read_csv(public_data(f"classes/{name}.csv")) for name in PUBLIC}
    compare(tables)
    compare(further_tables())
    for name, table in tables.items():
        shuffled = np.random.default_rng(0).permutation(table.iloc[:, -1])
        print(f"{name}, shuffled:", jm.SweepClassifier().fit(table.iloc[:, :-1], shuffled).scores_["verdict"][:40])
