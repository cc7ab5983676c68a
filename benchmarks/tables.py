"""The public tables on which accuracy is measured, and their splits. The target is always the last column."""

import json
import os
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.common import public_data

LABORATORY = (
    "snar_flow",
    "reizman_suzuki",
    "alkox_enzyme",
    "silver_nanoparticles",
    "pharma_process_yield",
    "tecator_fat",
    "suzuki_conditions",
    "biomass_hhv",
    "crossed_barrel",
    "buchwald_hartwig",
    "hplc_peak",
    "direct_arylation",
)
ENGINEERING = ("concrete_slump", "yacht", "concrete", "airfoil")
TABARENA = ("airfoil", "concrete")
SMALL_TABLE = 320  # rows
SPLITS = int(os.environ.get("SPLITS", 5))


class Task(NamedTuple):
    known: pd.DataFrame
    new: pd.DataFrame


def thirds(name: str) -> list[Task]:
    """A third of the distinct settings is held out: each third in turn for a small table, and one for a large one."""
    table = pd.read_csv(public_data(f"lab/{name}.csv"))
    setting = table.groupby(list(table.columns[:-1]), sort=False, dropna=False).ngroup().to_numpy()
    third = np.random.default_rng(0).permutation(setting.max() + 1)[setting] % 3
    turns = range(3 if len(table) <= SMALL_TABLE else 1)
    return [Task(table[third != turn], table[third == turn]) for turn in turns]


def engineering_table(name: str) -> pd.DataFrame:
    return pd.read_csv(public_data(f"tables/{name}.csv")).drop(columns=["slump_cm", "flow_cm"], errors="ignore")


def inputs_and_target(name: str) -> tuple[pd.DataFrame, pd.Series]:
    table = engineering_table(name)
    return table.iloc[:, :-1], table.iloc[:, -1]


def test_mask(name: str, rows: int, split: int) -> np.ndarray:
    """A tenth of the rows: the published ones, if there are any."""
    published = public_data(f"tables/{name}_test_rows.json")
    drawn = np.random.default_rng(split).permutation(rows)[: rows // 10]
    return np.isin(np.arange(rows), json.loads(published.read_text())[split] if published.exists() else drawn)


def tenths(name: str) -> list[Task]:
    table = engineering_table(name)
    masks = [test_mask(name, len(table), split) for split in range(SPLITS)]
    return [Task(table[~test], table[test]) for test in masks]


def first_tabarena_split(name: str) -> list[Task]:
    table = pd.read_csv(public_data(f"lab/tabarena_{name}.csv"))
    is_new = table.pop("fold") == 0
    return [Task(table[~is_new], table[is_new])]
