"""Turn a table's columns of SMILES into numbers, in the same way for training and for predicting."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from jaxmodels.errors import InputError
from jaxmodels.model.features import Derived
from jaxmodels.search.spec import Spec
from jaxmodels.tables.dataset import FEWEST_GROUPS, Dataset, prepare, resolve_columns
from jaxmodels.tables.grid import at_lines
from jaxmodels.tables.table import Table
from jaxmodels.workers.placement import Placement
from jaxmodels.workers.runner import Runner

Smiles = Sequence[str | None]


def _descriptors(smiles: Smiles, runner: Runner, table: Table) -> pd.DataFrame:
    from jaxmodels.chem.features import featurise

    return featurise(smiles, runner)


def _dft(smiles: Smiles, runner: Runner, table: Table) -> pd.DataFrame:
    from jaxmodels.chem.features import dft_features

    return dft_features(smiles, runner)


def _combustion(smiles: Smiles, runner: Runner, table: Table) -> pd.DataFrame:
    from jaxmodels.chem.combustion import cone_terms

    return cone_terms(smiles, table.numbers("heat_flux_kW_m2"), table.numbers_if_any("thickness_mm"))


# Each gives one row for each SMILES: `status` ("ok" or a cause), then numbers.
MAKERS: dict[str, Callable[[Smiles, Runner, Table], pd.DataFrame]] = {
    "descriptors": _descriptors,
    "dft": _dft,
    "combustion": _combustion,
}
OPTIONAL = {"dft"}  # a row that lacks these is used with gaps


class Featured(NamedTuple):
    table: Table  # with the features as further columns
    unusable: np.ndarray  # for each row
    remarks: np.ndarray  # for each row, what went wrong, or ""


def smiles_in(table: Table, column: str) -> list[str | None]:
    return [text if isinstance(text, str) else None for text in table.text(column)]


def derive(table: Table, derived: Sequence[Derived], runner: Runner | None = None) -> Featured:
    """A blank beside another column's molecule, such as no additive, is a gap and no fault."""
    if unknown := [each.kind for each in derived if each.kind not in MAKERS]:
        raise InputError(f"This run needs {unknown[0]!r} features, which this version cannot make. Upgrade jaxmodels.")
    smiles = {each.column: smiles_in(table, each.column) for each in derived}
    empty = pd.DataFrame(smiles).isna().all(axis="columns").to_numpy()
    frames, unusable, remarks = [], empty.copy(), np.full(len(empty), "", object)
    with _or_local(runner) as runner:
        for each in sorted(derived, key=lambda each: each.kind in OPTIONAL):
            frame = MAKERS[each.kind](smiles[each.column], runner, table)
            status = frame.pop("status").to_numpy(object)
            failed = (status != "ok") & (pd.notna(np.array(smiles[each.column], object)) | empty)
            remarks = np.where(failed & (remarks == ""), f"{each.column}: " + status, remarks)
            unusable |= failed & (each.kind not in OPTIONAL)
            frames.append(frame.rename(columns=each.name_of).set_axis(table.frame.index))
    features = pd.concat(frames, axis="columns")
    own = table.frame.drop(columns=features.columns, errors="ignore")
    return Featured(replace(table, frame=pd.concat([own, features], axis="columns")), unusable, remarks)


def wanted_features(spec: Spec, table: Table) -> tuple[Derived, ...]:
    if spec.dft and not spec.smiles:
        raise InputError("--dft needs molecules. Name their column with --smiles.")
    kinds = ("descriptors", "dft") if spec.dft else ("descriptors",)
    return tuple(Derived(kind, column) for column in resolve_columns(table, spec.smiles) for kind in kinds)


def prepare_derived(
    table: Table, spec: Spec, test: Table | None, derived: Sequence[Derived], runner: Runner | None = None
) -> Dataset:
    """`prepare`, with the features in place of the SMILES, and each molecule kept in one fold."""
    columns = list(dict.fromkeys(each.column for each in derived))
    asked = resolve_columns(table, spec.inputs)
    _check(table, spec, test, columns)
    with _or_local(runner) as runner:
        featured = _usable(table, derived, runner, spec.drop_rows)
        test = test and _usable(test, derived, runner)
    features = [str(name) for name in featured.frame.columns if name not in table.frame.columns]
    molecules = {column: _molecule_numbers(featured, column) for column in columns}
    richest = max(columns, key=lambda column: molecules[column].nunique())
    group, notes, count = spec.group, featured.notes, molecules[richest].nunique()
    if not group and count >= FEWEST_GROUPS:
        group, notes = (richest,), (*notes, f"Rows of one molecule in {richest!r} share a fold: there are {count:,}.")
    elif not group:
        notes = (*notes, f"{richest!r} has too few molecules to test on a new one, so the scores are for known ones.")
    roles = {"group": group, "ignore": (*spec.ignore, *columns), "inputs": (*asked, *features) if asked else ()}
    numbered = replace(featured, frame=featured.frame.assign(**molecules), notes=notes)
    dataset = prepare(numbered, spec.model_copy(update=roles), test, set(features))
    own = np.isin(featured.lines, dataset.lines[: len(dataset.lines) - (len(test.lines) if test else 0)])
    used = [featured.without(~own), *([test] if test else [])]
    written = {name: np.array([text for each in used for text in smiles_in(each, name)], object) for name in columns}
    return replace(dataset, columns=written | dataset.columns)  # so that the run can name its molecules


def _check(table: Table, spec: Spec, test: Table | None, columns: Sequence[str]) -> None:
    """Refuse now what `prepare` would refuse only after hours of features."""
    from jaxmodels.chem.dft import require_pyscf
    from jaxmodels.chem.structures import OK, parse

    if spec.dft:
        require_pyscf()
    for column in columns:
        if all(parse(text).status != OK for text in smiles_in(table, column)):
            raise InputError(f"{table.source}: no cell of {column!r} is a usable SMILES. Check --smiles.")
        if test:
            test.column(column)
    counters = dict.fromkeys(columns, np.arange(len(table.lines)) + 0.5)  # stand for the features
    prepare(replace(table, frame=table.frame.assign(**counters)), spec.model_copy(update={"inputs": columns}))


def _usable(table: Table, derived: Sequence[Derived], runner: Runner, drop_rows: Sequence[int] = ()) -> Table:
    dropped = np.isin(table.lines, drop_rows)  # not worth computing, but `prepare` expects to find them
    blanked = {each.column: table.text(each.column).mask(dropped) for each in derived}
    featured, unusable, remarks = derive(replace(table, frame=table.frame.assign(**blanked)), derived, runner)
    notes = [
        f"{what} ({remark}): {at_lines(table.lines[rows & (remarks == remark)])}."
        for what, rows in (("Set aside", unusable & ~dropped), ("Used with gaps", ~unusable & (remarks != "")))
        for remark in pd.unique(remarks[rows])
    ]
    return replace(featured, notes=(*table.notes, *notes)).without(unusable & ~dropped)


def _molecule_numbers(table: Table, column: str) -> pd.Series:
    """As labels for grouping, which ignores case where SMILES do not."""
    from jaxmodels.chem.structures import parse

    numbers = pd.factorize(pd.Series([parse(text).smiles or None for text in smiles_in(table, column)]))[0]
    return pd.Series(numbers, table.frame.index).astype("str").mask(numbers < 0)


@contextmanager
def _or_local(runner: Runner | None) -> Iterator[Runner]:
    if runner:
        yield runner
    else:
        with Placement().start() as workers:
            yield Runner(workers)
