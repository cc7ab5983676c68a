"""Microscale and cone results, with each polymer left out of everything that is fitted.

REFIT=1 also writes the bundled microscale model.
"""

import os
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.metrics import r2_score

from benchmarks.common import public_data
from jaxmodels.chem import microscale
from jaxmodels.chem.structures import parse
from jaxmodels.fire.default_model import fit_laws
from jaxmodels.fire.microscale_fit import feature_matrix, fit_microscale, left_out, with_intervals, without
from jaxmodels.fire.tests_table import screen
from jaxmodels.model.steps import evaluate
from jaxmodels.store.codec import encode
from jaxmodels.tables.reading import read_table


def main() -> None:
    if not public_data(""):
        return print("Skipped: set JAXMODELS_DATA to the folder of public data.")
    table = pd.read_csv(public_data("polymers/faa_microscale.csv"))
    x = feature_matrix(table["smiles"])
    measured = microscale.Microscale(*(table[name].to_numpy() for name in microscale.Microscale._fields))
    unseen = left_out(x, measured)
    print(f"log heat release capacity {r2_score(np.log(measured.hrc_J_gK), np.log(unseen.hrc_J_gK)):.2f}", end=", ")
    print(f"total heat {r2_score(measured.thr_kJ_g, unseen.thr_kJ_g):.2f}", end=", ")
    print(f"char {r2_score(measured.char_pct, unseen.char_pct):.2f}")
    if os.environ.get("REFIT"):
        microscale.MODEL_FILE.write_bytes(encode(with_intervals(fit_microscale(x, measured), measured, unseen)))

    cone = read_table(public_data("cone/cone_tests.csv"))
    tests, structures = screen(cone), np.array([parse(each).smiles for each in table["smiles"]])
    predicted = pd.DataFrame(np.nan, tests.rows.index, list(tests.targets))
    for polymer, rows in tests.rows.groupby(tests.polymers):
        own = np.flatnonzero(structures == parse(rows["smiles"].iloc[0]).smiles)
        with patch.object(microscale, "bundled", return_value=without(own, x, measured)):
            fresh = screen(cone)
        for name, law in fit_laws(fresh, np.flatnonzero(tests.polymers != polymer)).items():
            predicted.loc[rows.index, name] = evaluate(law.chain, fresh.terms.to_numpy(float)[rows.index])
    for name in tests.targets:
        rows = tests.rows_with(name)
        print(f"{name} {r2_score(tests.rows[name][rows], predicted[name][rows]):.2f}")
