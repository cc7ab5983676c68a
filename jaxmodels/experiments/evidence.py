"""What `suggest` starts from: the runs so far, the factors, and any list of candidates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from jaxmodels.errors import InputError, listing
from jaxmodels.experiments.space import Dial, Space
from jaxmodels.explain.factors import is_discrete
from jaxmodels.explain.features import choice_features, number_features, unlike_levels
from jaxmodels.features.formulas import formula_name
from jaxmodels.model.derived import is_feature_of, molecule_columns
from jaxmodels.model.inputs import Category, Input, Number
from jaxmodels.names import loose
from jaxmodels.runs.run import Run
from jaxmodels.tables.choosing import Asked, choose_inputs, describe, is_block, mostly_empty
from jaxmodels.tables.matching import conform, find_columns
from jaxmodels.tables.sums import mixture_parts
from jaxmodels.tables.suspects import identifier_reason
from jaxmodels.tables.table import Table

MOST_LEVELS = 200  # of a category. With more, it only names the candidates
ROUND_DIGITS, EXACT_DIGITS = 3, 12  # of a mixture's total


@dataclass(frozen=True)
class Columns:
    """Real names."""

    responses: Sequence[str]
    ignored: Sequence[str]
    categorical: Sequence[str]
    smiles: Sequence[str]

    def is_molecule(self, name: str) -> bool:
        return name in self.smiles or ("smiles" in loose(name) and name not in self.categorical)


def factors_of_run(run: Run) -> list[str]:
    """What is set, where its model may take what is worked out from that."""
    molecules = molecule_columns(run.model.derived)
    formulas = [each for each in run.model.derived if not each.is_molecular]
    names = [
        *molecules,
        *(column.name for column in run.model.inputs),
        *(name for each in formulas for name in each.columns),
    ]
    worked_out = set(map(formula_name, formulas))
    return [
        name
        for name in dict.fromkeys(names)
        if name in run.data and name not in worked_out and not any(is_feature_of(name, each) for each in molecules)
    ]


def factors_of_table(table: Table, columns: Columns, given: Sequence[str], notes: list[str]) -> list[str]:
    """Those that were given, and the others that a sweep would use, but for blocks."""
    sure = [*given, *filter(columns.is_molecule, map(str, table.frame))]
    blocks = [name for name in map(str, table.frame) if is_block(table, name)]
    targets = {name: table.numbers(name) for name in columns.responses}
    left_out = {*sure, *columns.ignored, *blocks}
    left_out |= {*mostly_empty(table, [*left_out, *columns.responses, *columns.categorical], notes)}
    asked = Asked(inputs=(), left_out=left_out, categorical=columns.categorical, computed=(), option="--factor")
    try:
        found = [each.name for each in choose_inputs(table, asked, targets, notes).inputs]
    except InputError:
        if not sure:
            raise
        found = []
    return [
        name
        for name in map(str, table.frame)
        if name in {*given, *found} or (name in sure and name not in columns.ignored)
    ]


def shared_factors(table: Table, candidates: Table, columns: Columns, notes: list[str]) -> tuple[list[str], Table]:
    """The columns that both have, and the candidates under those names and in those units."""
    names = [name for name in map(str, table.frame) if name not in {*columns.responses, *columns.ignored}]
    inputs = [as_input(table, name, columns) for name in names]
    sources = find_columns(candidates, inputs)
    shared = [each for each in inputs if each.name in sources]
    candidates = conform(candidates, shared)
    notes += candidates.notes
    labels = [each.name for each in shared if _names_rows(candidates, each, columns)]
    lacking = [name for name in names if name not in {each.name for each in shared}]
    unused = [*labels, *lacking]
    if labels:
        notes.append(f"Not used, since they only name the candidates: {listing(labels)}.")
    if lacking:
        extra = [name for name in map(str, candidates.frame) if not table.has(name) and name not in sources.values()]
        advice = f" If one is among its other columns ({listing(extra)}), give it the same name." if extra else ""
        notes.append(f"Not used, since {candidates.source} lacks them: {listing(lacking)}.{advice}")
    if not (factors := [name for name in names if name not in unused]):
        raise InputError(
            f"{candidates.source} has no column that describes the runs of {table.source}. Check its header."
        )
    return factors, candidates


def _names_rows(candidates: Table, column: Input, columns: Columns) -> bool:
    if columns.is_molecule(column.name) or column.name in columns.categorical:
        return False
    own, values = describe(candidates, column.name, False, [])
    return bool(identifier_reason(own, values, candidates)) or (
        isinstance(own, Category) and len(own.levels) > MOST_LEVELS
    )


def as_input(table: Table, name: str, columns: Columns) -> Input:
    if name in columns.categorical or columns.is_molecule(name) or table.frame[name].dtype != float:
        return Category(name, ())
    return Number(name, table.units.get(name, ""), whole=not np.nansum(table.frame[name] % 1))


def dial_over(tables: Sequence[Table], name: str, columns: Columns) -> Dial:
    """Over all that the tables hold."""
    column = as_input(tables[0], name, columns)
    if isinstance(column, Category):
        labels = pd.concat([table.text(name) for table in tables]).dropna()
        is_repeat = labels.duplicated() if columns.is_molecule(name) else labels.map(loose).duplicated()
        return replace(Dial.of_labels(name, labels[~is_repeat.to_numpy()].tolist()), is_exact=columns.is_molecule(name))
    values = np.concatenate([table.numbers(name) for table in tables])
    if np.isnan(values).all():
        raise InputError(f"{tables[0].source}: {name!r} is empty. Name it in --ignore.")
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    return Dial.of_range(name, low, high, step=1) if is_discrete(column, values) else Dial.of_range(name, low, high)


def with_mixture(space: Space, points: np.ndarray, notes: list[str]) -> Space:
    """Parts that have had one total in every run keep it, unless a constraint already says how they add up."""
    ranges = np.flatnonzero([not dial.levels for dial in space.dials])
    if space.limits.is_equation.any() or not len(ranges) or not (found := mixture_parts(points[:, ranges])):
        return space
    parts = ranges[found].tolist()
    total = _total_meant(points[:, parts].sum(axis=1))
    notes.append(
        f"{listing(space.dials[place].name for place in parts)} add up to {total:g} in the data, and are kept so."
    )
    return replace(space, limits=space.limits.with_total(parts, total))


def _total_meant(sums: np.ndarray) -> float:
    """Sums that differ have been rounded, and stand for a round number. Those that agree are exact."""
    digits = EXACT_DIGITS if np.isclose(np.nanmin(sums), np.nanmax(sums)) else ROUND_DIGITS
    return float(f"{np.nanmean(sums):.{digits}g}")


class Encoder:
    """From points to what a belief measures distances in."""

    def __init__(self, dials: Sequence[Dial], columns: Columns, notes: list[str]) -> None:
        self.dials = dials
        self.levels = {dial.name: _levels(dial, columns, notes) for dial in dials if dial.labels}

    def __call__(self, points: np.ndarray) -> list[np.ndarray]:
        return [
            choice_features(values, self.levels[dial.name])
            if dial.labels
            else number_features(values, dial.low, dial.high)
            for dial, values in zip(self.dials, points.T, strict=True)
        ]


def _levels(dial: Dial, columns: Columns, notes: list[str]) -> np.ndarray:
    if not columns.is_molecule(dial.name):
        return unlike_levels(len(dial.labels))
    from jaxmodels.chem.likeness import likeness  # loads RDKit

    points = likeness(dial.labels)
    if (is_bad := np.isnan(points[:, 0])).all():
        raise InputError(f"No cell of {dial.name!r} is a usable SMILES. Name it in --categorical.")
    if is_bad.any():
        notes.append(
            f"In {dial.name!r}, these are no SMILES, and count as average: {listing(np.array(dial.labels)[is_bad], 3)}."
        )
    return np.asarray(np.nan_to_num(points))
