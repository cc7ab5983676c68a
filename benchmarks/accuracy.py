"""Test RMSE of the default sweep on sixteen public tables, beside peers fitted to the same rows.

SPLITS sets how many of the engineering tables' 20 splits are run.
"""

import os
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

import jaxmodels as jm
from benchmarks import peers, tables
from benchmarks.common import public_data


class Outcome(NamedTuple):
    rmse: float
    core_seconds: float  # for one fit


def pooled(make: Callable, tasks: list[tables.Task]) -> Outcome:
    began = _core_seconds()
    errors = [
        make().fit(known.iloc[:, :-1], known.iloc[:, -1]).predict(new.iloc[:, :-1]) - new.iloc[:, -1]
        for known, new in tasks
    ]
    return Outcome(float(np.sqrt(np.mean(np.concatenate(errors) ** 2))), (_core_seconds() - began) / len(tasks))


def compare(makers: Mapping[str, Callable], tasks: Mapping[str, list[tables.Task]]) -> pd.DataFrame:
    """Prints as it goes, and returns the RMSE by table and maker."""
    errors, seconds = pd.DataFrame(columns=list(makers), dtype=float), pd.DataFrame(columns=list(makers), dtype=float)
    for table, splits in tasks.items():
        errors.loc[table], seconds.loc[table] = zip(*(pooled(make, splits) for make in makers.values()), strict=True)
        print(f"{table:22}", ", ".join(f"{name} {rmse:.4g}" for name, rmse in errors.loc[table].items()), flush=True)
    print("Mean core-seconds:", seconds.mean().round(1).to_dict())
    return errors


def geometric_means(ratios: pd.DataFrame) -> dict[str, float]:
    return np.exp(np.log(ratios).mean()).round(3).to_dict()


def _core_seconds() -> float:
    times = os.times()
    return times.user + times.system + times.children_user + times.children_system


def main() -> None:
    if not public_data(""):
        return print("Skipped: set JAXMODELS_DATA to the folder of public data.")
    for names, split in ((tables.LABORATORY, tables.thirds), (tables.ENGINEERING, tables.tenths)):
        errors = compare({"jaxmodels": jm.SweepRegressor, **peers.STRONGEST}, {name: split(name) for name in names})
        own = errors.pop("jaxmodels")
        ratios = errors.assign(best=errors.min(axis=1)).rdiv(own, axis=0)
        print(f"Of each peer's RMSE: {geometric_means(ratios)}; at worst {ratios['best'].max():.2f} of the best")
