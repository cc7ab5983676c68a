"""A table whose columns of SMILES are replaced by their features, with each molecule kept in one fold."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from jaxmodels.errors import InputError
from jaxmodels.features.deriving import derive
from jaxmodels.features.molecules import smiles_in
from jaxmodels.model.derived import Derived
from jaxmodels.store.codec import fingerprint
from jaxmodels.tables.dataset import Dataset, prepare, resolve_columns
from jaxmodels.tables.grid import at_lines
from jaxmodels.tables.groups import FEWEST_GROUPS
from jaxmodels.tables.table import Table
from jaxmodels.tables.writing import to_csv
from jaxmodels.tabular.limits import ranged_targets
from jaxmodels.tabular.spec import ModelSpec
from jaxmodels.workers.runner import Runner


@dataclass(frozen=True)
class MoleculeTable:
    spec: ModelSpec
    table: Table
    test: Table | None

    @cached_property
    def columns(self) -> list[str]:
        return resolve_columns(self.table, self.spec.smiles)

    @property
    def derived(self) -> list[Derived]:
        kinds = ("descriptors", "dft") if self.spec.dft else ("descriptors",)
        return [Derived(kind, (column,)) for column in self.columns for kind in kinds]

    def check(self) -> str:
        """Refuse now what `dataset` would refuse only after hours of features. Gives a hash of the tables."""
        from jaxmodels.chem.dft import require_pyscf
        from jaxmodels.chem.structures import OK, parse

        if self.spec.dft:
            require_pyscf()
        for column in self.columns:
            if all(parse(text).status != OK for text in smiles_in(self.table, column)):
                raise InputError(f"{self.table.source}: no cell of {column!r} is a usable SMILES. Check --smiles.")
        inputs = list(dict.fromkeys([*resolve_columns(self.table, self.spec.inputs), *self.columns]))
        test = self.test and self._with_stand_ins(self.test)
        spec = self.spec.model_copy(update={"inputs": inputs})
        prepare(self._with_stand_ins(self.table), spec, test, as_numbers=ranged_targets(spec, self.table))
        return fingerprint([to_csv(each.frame) for each in (self.table, self.test) if each])

    def dataset(self, runner: Runner) -> Dataset:
        featured = self._usable_rows(self.table, runner, self.spec.drop_rows)
        test = self.test and self._usable_rows(self.test, runner)
        features = [str(name) for name in featured.frame.columns if name not in self.table.frame.columns]
        numbered = {column: _molecule_numbers(featured, column) for column in self.columns}
        group, group_notes = self._group(numbered)
        asked = resolve_columns(self.table, self.spec.inputs)
        roles = {
            "group": group,
            "ignore": (*self.spec.ignore, *self.columns),
            "inputs": (*asked, *features) if asked else (),
        }
        grouped = replace(featured, frame=featured.frame.assign(**numbered), notes=(*featured.notes, *group_notes))
        dataset = prepare(
            grouped, self.spec.model_copy(update=roles), test, set(features), ranged_targets(self.spec, self.table)
        )
        return replace(dataset, columns=self._smiles_of(dataset, featured, test) | dataset.columns)

    def _with_stand_ins(self, table: Table) -> Table:
        """In place of the features, a number that is different in every row."""
        counters = {table.column(name): np.arange(len(table.lines)) + 0.5 for name in self.columns}
        non_numbers = {name: rows for name, rows in table.non_numbers.items() if name not in counters}
        return replace(table, frame=table.frame.assign(**counters), non_numbers=non_numbers)

    def _usable_rows(self, table: Table, runner: Runner, drop_rows: Sequence[int] = ()) -> Table:
        dropped = np.isin(table.lines, drop_rows)  # not worth computing, but `prepare` expects to find them
        blanked = {column: table.text(column).mask(dropped) for column in self.columns}
        featured, unusable, remarks = derive(replace(table, frame=table.frame.assign(**blanked)), self.derived, runner)
        fates = {"Set aside": unusable & ~dropped, "Used with gaps": ~unusable & (remarks != "")}
        notes = [
            f"{fate} ({remark}): {at_lines(table.lines[rows & (remarks == remark)])}."
            for fate, rows in fates.items()
            for remark in pd.unique(remarks[rows])
        ]
        return replace(featured, notes=(*table.notes, *notes)).without(unusable & ~dropped)

    def _group(self, numbered: dict[str, pd.Series]) -> tuple[Sequence[str], list[str]]:
        """The columns whose rows share a fold, and a note on the choice."""
        if self.spec.group:
            return self.spec.group, []
        richest = max(numbered, key=lambda column: numbered[column].nunique())
        count = numbered[richest].nunique()
        if count < FEWEST_GROUPS:
            return (), [f"{richest!r} has too few molecules to test on a new one, so the scores are for known ones."]
        return (richest,), [f"Rows of one molecule in {richest!r} share a fold: there are {count:,}."]

    def _smiles_of(self, dataset: Dataset, featured: Table, test: Table | None) -> dict[str, np.ndarray]:
        """For each of the dataset's rows, so that the run can name its molecules."""
        own_rows = len(dataset.lines) - (len(test.lines) if test else 0)
        used = featured.without(~np.isin(featured.lines, dataset.lines[:own_rows]))
        tables = [used, test] if test else [used]
        return {
            column: np.array([text for table in tables for text in smiles_in(table, column)], object)
            for column in self.columns
        }


def _molecule_numbers(table: Table, column: str) -> pd.Series:
    """As labels for grouping, which ignores case where SMILES do not."""
    from jaxmodels.chem.structures import parse

    numbers = pd.factorize(pd.Series([parse(text).smiles or None for text in smiles_in(table, column)]))[0]
    return pd.Series(numbers, table.frame.index).astype("str").mask(numbers < 0)
