"""`synth`."""

from typing import TYPE_CHECKING, Annotated

import typer
from jaxmodels.datasets import locate

from jaxmodels.errors import InputError, listing
from jaxmodels.settings import TableFile, settle, take, words
from jaxmodels.synth.spec import SynthSpec

from .options import AsJson, Data, OutFile, given, options_from
from .output import check_out, deliver, show_json, tell

if TYPE_CHECKING:
    import pandas as pd

    from jaxmodels.synth.fidelity import Fidelity
    from jaxmodels.tables.table import Table

Ignore = Annotated[list[str] | None, typer.Option(help="Columns to leave out.", metavar="…")]


@options_from(SynthSpec, TableFile)
def synth(data: Data, ignore: Ignore = None, out: OutFile = None, as_json: AsJson = False, **options: object) -> None:
    """Make synthetic rows like a table's own, and say how alike they are."""
    from jaxmodels.synth import measure_fidelity, synthesise
    from jaxmodels.tables.dataset import resolve_columns
    from jaxmodels.tables.loading import load_table
    from jaxmodels.tables.writing import records

    typed, path = given(options), locate(data)
    how, spec = settle(TableFile, take(TableFile, typed)), settle(SynthSpec, typed)
    table = load_table(path, how)
    check_out(out)
    real = _with_labels(table).drop(columns=resolve_columns(table, words(ignore or [])))
    real = real.rename(columns={name: f"{name} ({unit})" for name, unit in table.units.items()})
    try:
        made = synthesise(real, spec.method, spec.rows, spec.seed)
    except InputError as error:
        raise InputError(f"{table.source}: {error}") from None
    fidelity = measure_fidelity(real, made)
    tell([*table.notes, *_in_words(fidelity, spec)])
    if out or not as_json:  # as text, since `deliver` would cut numbers to ten digits
        deliver(made.apply(_spelled), out, as_json=False)
    if as_json:
        rows = {"out": str(out)} if out else {"data": records(made)}
        show_json(spec.model_dump() | {"fidelity": fidelity._asdict()} | rows)


def _with_labels(table: "Table") -> "pd.DataFrame":
    """Codes such as 007, and true and false, stay as they were written."""
    from jaxmodels.tables.spellings import TRUTH_VALUE

    is_label = table.written.apply(lambda cells: cells.astype("str").str.fullmatch(rf"0\d+|{TRUTH_VALUE}").any())
    return table.frame.assign(**{name: table.text(name) for name in table.frame.columns[is_label]})


def _spelled(column: "pd.Series") -> "pd.Series[str]":
    text = column.astype("str")
    return text.str.removesuffix(".0") if column.dtype.kind == "f" else text


def _in_words(fidelity: "Fidelity", spec: SynthSpec) -> list[str]:
    distances = sorted(fidelity.marginal_distances.items(), key=lambda item: -item[1])
    unavoidable = fidelity.copies and spec.method != "bootstrap"
    return [
        f"Marginal distances (0 is alike, 1 disjoint): {listing((f'{name} {d:.3f}' for name, d in distances), 5)}.",
        f"Correlations differ from the real ones by {fidelity.correlation_difference:.3f} on average.",
        f"Median distance to the nearest real row: {fidelity.nearest_real_distance:.3g}; "
        f"between real rows, {fidelity.real_neighbour_distance:.3g}.",
        f"{fidelity.copies:,} of {spec.rows:,} rows are copies of real rows"
        + (": the table is so discrete that there is little else to make." if unavoidable else "."),
    ]
