"""Add derived inputs to a table, in the same way for training and for predicting."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from jaxmodels.errors import InputError
from jaxmodels.features.formulas import FORMULAS, formula_name, formula_values
from jaxmodels.features.molecules import FEATURISERS, OPTIONAL_KINDS, smiles_in
from jaxmodels.model.derived import Derived, feature_name, molecule_columns
from jaxmodels.tables.table import Table
from jaxmodels.workers.runner import Runner, runner_or_local


class Featured(NamedTuple):
    table: Table  # with the derived inputs as further columns
    unusable: np.ndarray  # for each row
    remarks: np.ndarray  # for each row, what went wrong, or ""


def derive(table: Table, derived: Sequence[Derived], runner: Runner | None = None) -> Featured:
    """`runner` is for molecules. A table that already has a formula's column keeps it."""
    check_known(derived)
    formulas = [each for each in derived if not each.is_molecular and not table.has(formula_name(each))]
    if formulas:
        table = table.with_columns({formula_name(each): formula_values(table, each) for each in formulas})
    molecular = [each for each in derived if each.is_molecular]
    if not molecular:
        return Featured(table, np.zeros(len(table.lines), bool), np.full(len(table.lines), "", object))
    with runner_or_local(runner) as runner:
        return _with_molecules(table, molecular, runner)


def check_known(derived: Sequence[Derived]) -> None:
    if unknown := [each.kind for each in derived if each.kind not in FORMULAS | FEATURISERS]:
        raise InputError(f"This run needs {unknown[0]!r} inputs, which this version cannot make. Upgrade jaxmodels.")


def _with_molecules(table: Table, derived: Sequence[Derived], runner: Runner) -> Featured:
    """A blank beside another column's molecule, such as no additive, is a gap and no fault."""
    smiles = {column: smiles_in(table, column) for column in molecule_columns(derived)}
    blank = pd.DataFrame(smiles).isna()
    has_no_molecule = blank.all(axis="columns").to_numpy()
    unusable = has_no_molecule.copy()
    remarks = np.full(len(unusable), "", object)
    frames = []
    for each in sorted(derived, key=lambda each: each.kind in OPTIONAL_KINDS):  # a row keeps its gravest remark
        (column,) = each.columns
        frame = FEATURISERS[each.kind](smiles[column], table, runner)
        status = frame.pop("status").to_numpy(object)
        failed = (status != "ok") & (~blank[column].to_numpy() | has_no_molecule)
        remarks = np.where(failed & (remarks == ""), f"{column}: " + status, remarks)
        if each.kind not in OPTIONAL_KINDS:
            unusable |= failed
        frames.append(frame.rename(columns=partial(feature_name, column)).set_axis(table.frame.index))
    features = pd.concat(frames, axis="columns")
    own = table.frame.drop(columns=features.columns, errors="ignore")
    return Featured(replace(table, frame=pd.concat([own, features], axis="columns")), unusable, remarks)
