"""What a table of formulations means: its index, its targets, its honest inputs and its folds."""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from jaxmodels.errors import InputError, listing
from jaxmodels.features.formulas import formula_name
from jaxmodels.fire.additives_columns import MEASURED, RECORDS, Columns
from jaxmodels.fire.additives_index import FACTORS, flame_retardancy_index, joined
from jaxmodels.fire.additives_spec import AdditivesSpec
from jaxmodels.model.classes import class_key
from jaxmodels.model.derived import Derived
from jaxmodels.settings import settle
from jaxmodels.tables.classes import FEWEST_AT_ALL, class_labels, find_classes
from jaxmodels.tables.dataset import resolve_columns
from jaxmodels.tables.grid import at_lines
from jaxmodels.tables.groups import FEWEST_GROUPS
from jaxmodels.tables.table import Table
from jaxmodels.tables.targets import FEWEST_ROWS
from jaxmodels.tabular.spec import SweepSpec

# The paper's derived inputs, with roles in place of columns.
PAPERS_FORMULAS = (
    Derived("mean", ("tga_before", "tga_after")),
    Derived("midway", ("tga_before", "tga_change")),
    Derived("pair", ("resin", "filler_type")),
    Derived("pair", ("resin", "nanoparticle")),
    Derived("ratio", ("flammability", "ifr")),
)
FORMULATION = "same formulation"
COLUMNS_NAMED = 30
UNRATED = r"n\.?[rc]\.?|no(ne|rating|trated|tclassified)?|fail.*|unrated"
RATINGS = (UNRATED, "hb", "v2", "v1", "v0", "5vb", "5va")  # patterns for UL 94's, from the worst up


@dataclass(frozen=True)
class LineIndex:
    line: int
    fri: float


class Formulations(NamedTuple):
    """A sweep to run, and the index of each line that has one."""

    spec: SweepSpec
    table: Table
    formulas: list[Derived]
    indices: list[LineIndex]


def understand(table: Table, asked: AdditivesSpec) -> Formulations:
    notes = list(table.notes)
    table = _without_impossible(Columns(table, asked), asked, notes)
    table, indices = _with_index(Columns(table, asked), notes)
    columns = Columns(table, asked)
    targets = resolve_columns(table, asked.target) or _default_targets(columns, notes)

    series = columns.saying("^series(?: id)?$")
    chosen, ignored = resolve_columns(table, asked.inputs), resolve_columns(table, asked.ignore)
    if not chosen:
        ignored += _unfit_inputs(columns, [*targets, *ignored, *series], notes)
    allowed = chosen or [name for name in table.frame.columns if name not in (*targets, *ignored, *series)]
    signed = resolve_columns(table, [*asked.increasing, *asked.decreasing])  # a ratio of one could undo its sign
    formulas = _possible_formulas(columns, [name for name in allowed if name not in signed])
    if formulas:
        notes.append(f"Derived inputs: {listing(repr(formula_name(each)) for each in formulas)}.")
    smiles = resolve_columns(table, asked.smiles)
    smiles = smiles or [name for name in columns.saying("smiles", unless="kind") if name in allowed]

    group = [*series, *(asked.group or _additive_column(table, smiles))]
    if not group and (recipes := _repeated_recipes(columns, allowed)) is not None:
        table, group = table.with_columns({FORMULATION: recipes}), [FORMULATION]
    if group:
        notes.append(f"Rows share a fold by {listing(map(repr, group))}, so the scores are for one not yet tested.")

    settings = asked.model_dump(include=set(SweepSpec.model_fields)) | {
        "target": targets,
        "inputs": [*chosen, *map(formula_name, formulas)] if chosen else [],
        "ignore": ignored,
        "group": group,
        "smiles": smiles,
        "keep_outliers": True,  # a formulation far better than the rest is what is being looked for
    }
    ratings = [name for name in columns.ratings() if name in targets]
    if ratings and not asked.order:
        table = _with_one_unrated(table, ratings, notes)
        settings |= {
            "order": _rating_order(Columns(table, asked), ratings[0]),
            "categorical": [*asked.categorical, *ratings],
        }
    if "log_target" not in asked.model_fields_set:
        settings["log_target"] = _can_be_logged(table, asked, targets, ratings)
    return Formulations(settle(SweepSpec, settings), replace(table, notes=tuple(notes)), formulas, indices)


def _repeated_recipes(columns: Columns, inputs: list[str]) -> pd.Series | None:
    """A label for each row's ingredients and loadings, if some recur and there are enough to make folds of."""
    if not (loadings := columns.loadings()):
        return None
    ingredients = [name for name in inputs if not columns.is_numeric(name)]
    recipes = joined(columns, [*ingredients, *loadings])
    return recipes if FEWEST_GROUPS <= recipes.nunique() < len(recipes) else None


def _can_be_logged(table: Table, asked: AdditivesSpec, targets: list[str], ratings: list[str]) -> bool:
    """Whether some of the targets are numbers, and those are all above 0."""
    categorical = [*ratings, *resolve_columns(table, asked.categorical)]
    classes = find_classes(table, targets, categorical, (), asked.order, [])
    numbers = [table.numbers(name) for name in targets if name not in classes]
    return bool(numbers) and not any((values <= 0).any() for values in numbers)


def _with_one_unrated(table: Table, ratings: list[str], notes: list[str]) -> Table:
    """Failing the test goes by many names, and none of them ranks above another."""
    for name in ratings:
        counts = class_labels(table, name).value_counts()
        if len(same := [label for label in counts.index if re.fullmatch(UNRATED, class_key(label))]) > 1:
            notes.append(f"In {name!r}, these all mean no rating: {listing(map(repr, same))}.")
            table = replace(table, frame=table.frame.assign(**{name: table.text(name).replace(same, same[0])}))
    return table


def _rating_order(columns: Columns, name: str) -> list[str]:
    """From the worst up, or none if a label is not known. Codes go by their size."""
    labels = class_labels(columns.table, name).dropna().unique().tolist()
    if columns.is_numeric(name):
        return sorted(labels, key=float)
    ranks = {
        label: next((at for at, each in enumerate(RATINGS) if re.fullmatch(each, class_key(label))), -1)
        for label in labels
    }
    return sorted(labels, key=ranks.__getitem__) if min(ranks.values()) >= 0 else []


def _unfit_inputs(columns: Columns, taken: list[str], notes: list[str]) -> list[str]:
    reasons = {"are measured on the formulation": columns.outcomes(), "only keep records": columns.saying(RECORDS)}
    unfit: list[str] = []
    for reason, names in reasons.items():
        if left_out := [name for name in names if name not in (*taken, *unfit)]:
            notes.append(f"Not used as inputs, because they {reason}: {listing(map(repr, left_out), COLUMNS_NAMED)}.")
            unfit += left_out
    return unfit


def _possible_formulas(columns: Columns, allowed: list[str]) -> list[Derived]:
    formulas = []
    for formula in PAPERS_FORMULAS:
        operands = tuple(dict.fromkeys(name for name in map(columns.role, formula.columns) if name and name in allowed))
        if len(operands) == len(formula.columns):
            formulas.append(Derived(formula.kind, operands))
    return formulas


def _additive_column(table: Table, smiles: list[str]) -> list[str]:
    """The column with the most molecules, since one additive may come back in several series."""
    counts = {name: table.frame[name].nunique() for name in smiles}
    richest = max(counts, key=counts.__getitem__, default=None)
    return [richest] if richest and counts[richest] >= FEWEST_GROUPS else []


def _without_impossible(columns: Columns, asked: AdditivesSpec, notes: list[str]) -> Table:
    """Measurements that cannot be used become gaps, and so never reach an index or a model."""
    table, cleaned = columns.table, {}
    unusable = np.zeros(len(table.lines), bool)
    for name in columns.saying("^usable$"):
        unusable |= table.text(name).str.casefold().isin(["0", "false", "no"]).to_numpy()
    for name in columns.saying("^flags$"):
        unusable |= table.text(name).str.contains("hrr_spike|no_ignition_time|aborted", na=False).to_numpy()
    if unusable.any():
        notes.append(f"Set aside as marked unusable, a false spike or no ignition: {at_lines(table.lines[unusable])}.")
    dropped = unusable | np.isin(table.lines, asked.drop_rows)
    for kind in MEASURED:
        for name in filter(columns.is_numeric, [*columns.measuring(kind), *columns.of_plain_resin(kind)]):
            values = table.frame[name]
            impossible = ((values <= 0) & (kind != "other")) | ((values > 100) & (kind == "loi"))
            if impossible.any():
                shown = listing(map("{:g}".format, values[impossible].unique()))
                notes.append(f"Set aside as impossible: {name!r} of {shown} on {at_lines(table.lines[impossible])}.")
            if (impossible | dropped).any():
                cleaned[name] = values.mask(impossible | dropped)
    return replace(table, frame=table.frame.assign(**cleaned))


def _with_index(columns: Columns, notes: list[str]) -> tuple[Table, list[LineIndex]]:
    table, index = columns.table, flame_retardancy_index(columns)
    name = next(iter(columns.measuring("fri")), "fri")
    if name in table.frame.columns:
        index = np.where(np.isnan(stated := table.numbers(name)), index, stated)
    if (known := ~np.isnan(index)).any():
        notes.append(f"The flame retardancy index is known for {known.sum():,} of {len(known):,} rows.")
        table = table.with_columns({name: index})
    else:
        notes.append(
            "No flame retardancy index: it needs the ignition time, peak and total heat release, "
            "with the additive and for the plain resin (a loading of 0, _neat columns, or --plain-rows)."
        )
    return table, list(map(LineIndex, table.lines[known].tolist(), index[known].tolist()))


def _default_targets(columns: Columns, notes: list[str]) -> list[str]:
    found = [name for kind in ("fri", *FACTORS[::-1]) for name in columns.measuring(kind)]
    counts = {name: int(np.isfinite(columns.table.numbers(name)).sum()) for name in found}
    for name in columns.ratings()[:1]:  # a code could mean anything, so that must be asked for
        of_each = class_labels(columns.table, name).map(class_key, na_action="ignore").value_counts()
        if not columns.is_numeric(name) and (of_each >= FEWEST_AT_ALL).sum() > 1:
            counts[name] = int(of_each.sum())
    if few := [f"{name!r} ({count})" for name, count in counts.items() if count < FEWEST_ROWS]:
        notes.append(f"Not modelled, for having fewer than {FEWEST_ROWS} values: {listing(few)}.")
    if len(few) == len(counts):
        raise InputError(
            f"{columns.table.source} has no column of FRI, ignition time, heat release or UL-94 ratings with at least "
            f"{FEWEST_ROWS} values. Name them with --tti, --phrr and --thr, or another column with --target."
        )
    return [name for name, count in counts.items() if count >= FEWEST_ROWS]
