"""Models of a resin with additives: an ordinary sweep, on a table from which nothing leaks into the inputs."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from jaxmodels.errors import InputError, listing
from jaxmodels.fire.additives_columns import MEASURED, RECORDS, Columns
from jaxmodels.fire.additives_index import FACTORS, flame_retardancy_index, joined
from jaxmodels.fire.additives_spec import AdditivesSpec
from jaxmodels.search.launch import launch, make_plan
from jaxmodels.search.loading import load_table
from jaxmodels.search.runs import Run
from jaxmodels.search.spec import Spec, items, settle, take
from jaxmodels.tables.dataset import FEWEST_GROUPS, FEWEST_ROWS, resolve_columns
from jaxmodels.tables.formulas import MEAN, MIDWAY, PAIR, RATIO, with_columns, with_derived
from jaxmodels.tables.grid import at_lines
from jaxmodels.tables.table import Table
from jaxmodels.workers.placement import Placement
from jaxmodels.workers.runner import Runner

DERIVED = (
    (MEAN, "tga_before", "tga_after"),
    (MIDWAY, "tga_before", "tga_change"),
    (PAIR, "resin", "filler_type"),
    (PAIR, "resin", "nanoparticle"),
    (RATIO, "flammability", "ifr"),
)
FORMULATION = "same formulation"


class Formulations(NamedTuple):
    """A table and a spec for `make_plan`, and the index of each line that has one."""

    spec: Spec
    table: Table
    fri: pd.DataFrame


def fit(data: pd.DataFrame | str | Path, out: str | Path, overwrite: bool = False, **options: Any) -> Run:
    """What `fire additives` does. Its options are keywords here."""
    placement = settle(Placement, take(Placement, options))
    found = understand(data, **options)
    with placement.start() as workers:
        return launch(make_plan(found.spec, found.table, Runner(workers)), Path(out), workers, overwrite)


def understand(data: pd.DataFrame | str | Path, **options: Any) -> Formulations:
    """Add the index and the derived inputs, and choose the targets, the inputs and the folds."""
    options = {name.replace("-", "_"): value for name, value in options.items()}
    own = settle(AdditivesSpec, take(AdditivesSpec, options))
    asked = settle(Spec, options | {"target": options.get("target") or "fri"})
    table = load_table(data, asked)
    notes = list(table.notes)
    table = _without_impossible(Columns(table, own), asked, notes)
    table, fri = _with_index(Columns(table, own), notes)
    columns = Columns(table, own)
    targets = resolve_columns(table, items(options.get("target") or ())) or _default_targets(columns, notes)

    chosen, ignored = resolve_columns(table, asked.inputs), resolve_columns(table, asked.ignore)
    series = columns.saying("^series(?: id)?$")
    if not chosen:
        outcomes, records = columns.outcomes(), columns.saying(RECORDS)
        for reason, names in {"are measured on the formulation": outcomes, "only keep records": records}.items():
            if left_out := [name for name in names if name not in (*targets, *ignored, *series)]:
                notes.append(f"Not used as inputs, because they {reason}: {listing(map(repr, left_out), 30)}.")
                ignored += left_out
    allowed = chosen or [name for name in table.frame.columns if name not in (*targets, *ignored, *series)]
    operands = [(formula, columns.role(a), columns.role(b)) for formula, a, b in DERIVED]
    derived = [formula.format(a, b) for formula, a, b in operands if a in allowed and b in allowed and a != b]
    if derived:
        notes.append(f"Derived inputs: {listing(map(repr, derived))}.")
    smiles = resolve_columns(table, asked.smiles) or [n for n in columns.saying("smiles", "kind") if n in allowed]
    table, group = with_derived(table, derived), [*series, *(asked.group or _additive_column(table, smiles))]
    if not group and columns.loadings():
        recipes = joined(columns, [*(name for name in allowed if not columns.is_numeric(name)), *columns.loadings()])
        if FEWEST_GROUPS <= recipes.nunique() < len(recipes):
            table, group = with_columns(table, {FORMULATION: recipes}), [FORMULATION]
    if group:
        notes.append(f"Rows share a fold by {listing(map(repr, group))}, so the scores are for one not yet tested.")
    settings = {
        "data": "" if isinstance(data, pd.DataFrame) else str(data),
        "target": targets,
        "inputs": chosen and [*chosen, *derived],
        "ignore": ignored,
        "group": group,
        "smiles": smiles,
        "log_target": options.get("log_target", not any((table.numbers(name) <= 0).any() for name in targets)),
    }
    return Formulations(settle(Spec, options | settings), replace(table, notes=tuple(notes)), fri)


def _additive_column(table: Table, smiles: list[str]) -> list[str]:
    """The column with the most molecules, since one additive may come back in several series."""
    counts = {name: table.frame[name].nunique() for name in smiles}
    return [name for name, count in counts.items() if count == max(counts.values()) >= FEWEST_GROUPS][:1]


def _without_impossible(columns: Columns, asked: Spec, notes: list[str]) -> Table:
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


def _with_index(columns: Columns, notes: list[str]) -> tuple[Table, pd.DataFrame]:
    table, index = columns.table, flame_retardancy_index(columns)
    name = next(iter(columns.measuring("fri")), "fri")
    if name in table.frame.columns:
        index = np.where(np.isnan(stated := table.numbers(name)), index, stated)
    if (known := ~np.isnan(index)).any():
        notes.append(f"The flame retardancy index is known for {known.sum():,} of {len(known):,} rows.")
        table = with_columns(table, {name: index})
    else:
        notes.append(
            "No flame retardancy index: it needs the ignition time, peak and total heat release, "
            "with the additive and for the plain resin (a loading of 0, _neat columns, or --plain-rows)."
        )
    return table, pd.DataFrame({"line": table.lines[known], "fri": index[known]})


def _default_targets(columns: Columns, notes: list[str]) -> list[str]:
    found = [name for kind in ("fri", *FACTORS[::-1]) for name in columns.measuring(kind)]
    counts = {name: int(np.isfinite(columns.table.numbers(name)).sum()) for name in found}
    if few := [f"{name!r} ({count})" for name, count in counts.items() if count < FEWEST_ROWS]:
        notes.append(f"Not modelled, for having fewer than {FEWEST_ROWS} values: {listing(few)}.")
    if len(few) == len(counts):
        raise InputError(
            f"{columns.table.source} has no column of FRI, ignition time, peak or total heat release with at least "
            f"{FEWEST_ROWS} values. Name them with --tti, --phrr and --thr, or another column with --target."
        )
    return [name for name, count in counts.items() if count >= FEWEST_ROWS]
