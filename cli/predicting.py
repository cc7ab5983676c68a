"""`predict`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from jaxmodels.datasets import locate

from jaxmodels.settings import TableFile, settle

from .options import AsJson, Data, OutFile, RunPath, Single, given, options_from
from .output import check_out, deliver, tell

if TYPE_CHECKING:
    import pandas as pd

    from jaxmodels.runs.run import Run
    from jaxmodels.tables.table import Table


@options_from(TableFile)
def predict(
    run: RunPath, data: Data, out: OutFile = None, single: Single = False, as_json: AsJson = False, **options: object
) -> None:
    """Predict new rows, with 90% intervals and a flag on those outside the training data."""
    from jaxmodels.runs.predicting import for_model
    from jaxmodels.runs.run import open_run
    from jaxmodels.tables.loading import load_table
    from jaxmodels.tables.writing import BINARY_ENDINGS

    opened = open_run(run)
    model = opened.model
    wanted = [*(name for each in model.derived for name in each.columns), *(column.name for column in model.inputs)]
    labels = [column.name for column in model.inputs if column.kind == "category"]
    table = load_table(locate(data), settle(TableFile, given(options)), wanted, labels)
    check_out(out)
    matched = for_model(model, table)
    predicted = _predicted(opened, matched, single)
    tell(matched.notes)
    if outside := int(predicted["extrapolating"].sum()):
        tell([f"{outside:,} of {len(predicted):,} rows are outside the training data; prediction_note says why."])
    if faulty := int((predicted["prediction_note"].astype(bool) & ~predicted["extrapolating"]).sum()):
        tell([f"{faulty:,} of {len(predicted):,} rows have a fault in a molecule; see prediction_note."])
    typed = out.suffix.lower() in BINARY_ENDINGS if out else as_json
    deliver(_beside_inputs(table, predicted, typed), out, as_json)


def _predicted(run: "Run", table: "Table", single: bool) -> "pd.DataFrame":
    from jaxmodels.model.derived import molecule_columns
    from jaxmodels.workers.runner import runner_or_local

    if not molecule_columns(run.model.derived):
        return run.predict_table(table, single)
    from .progress import watching

    with watching() as watcher, runner_or_local(watcher=watcher) as runner:
        return run.predict_table(table, single, runner)


def _beside_inputs(table: "Table", predicted: "pd.DataFrame", typed: bool) -> Iterator["pd.DataFrame"]:
    """In pieces, so that a long table is never all in memory as text."""
    import pandas as pd

    from jaxmodels.model.steps import pieces
    from jaxmodels.tables.echo import Echo

    echo = Echo(table, typed)
    for rows in pieces(len(predicted), table.frame.shape[1] + predicted.shape[1]):
        echoed = echo.cells(rows).drop(columns=predicted.columns, errors="ignore")
        yield pd.concat([echoed, predicted[rows]], axis="columns")
