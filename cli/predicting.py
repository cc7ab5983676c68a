"""`predict`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from jaxmodels.datasets import locate

from jaxmodels.settings import TableFile, settle

from .options import AsJson, Data, OutFile, RunPath, Single, given, options_from
from .output import check_out, deliver, tell

if TYPE_CHECKING:
    import pandas as pd

    from jaxmodels.model.fitted import Model
    from jaxmodels.tables.table import Table

# With three decimals, 1.200 might have meant 1,200.
UNAMBIGUOUS_NUMBER = r"-?(\d+|0\.\d+|\d+\.(\d\d?|\d{4,}))(e[-+]?\d+)?|true|false"


@options_from(TableFile)
def predict(
    run: RunPath, data: Data, out: OutFile = None, single: Single = False, as_json: AsJson = False, **options: object
) -> None:
    """Predict new rows, with 90% intervals and a flag on those outside the training data."""
    from jaxmodels.runs.run import open_run
    from jaxmodels.tables.loading import load_table
    from jaxmodels.tables.writing import BINARY_ENDINGS

    model = open_run(run).model
    wanted = [*(name for each in model.derived for name in each.columns), *(column.name for column in model.inputs)]
    table = load_table(locate(data), settle(TableFile, given(options)), wanted)
    check_out(out)
    predicted = _predicted(model, table, single)
    tell(table.notes)
    if outside := int(predicted["extrapolating"].sum()):
        tell([f"{outside:,} of {len(predicted):,} rows are outside the training data; prediction_note says why."])
    if faulty := int((predicted["prediction_note"].astype(bool) & ~predicted["extrapolating"]).sum()):
        tell([f"{faulty:,} of {len(predicted):,} rows have a fault in a molecule; see prediction_note."])
    typed = out.suffix.lower() in BINARY_ENDINGS if out else as_json
    deliver(_beside_inputs(table, predicted, typed), out, as_json)


def _predicted(model: "Model", table: "Table", single: bool) -> "pd.DataFrame":
    from jaxmodels.model.derived import molecule_columns
    from jaxmodels.runs.predicting import predict_table
    from jaxmodels.workers.runner import runner_or_local

    if not molecule_columns(model.derived):
        return predict_table(model, table, single)
    from .progress import watching

    with watching() as watcher, runner_or_local(watcher=watcher) as runner:
        return predict_table(model, table, single, runner)


def _beside_inputs(table: "Table", predicted: "pd.DataFrame", typed: bool) -> Iterator["pd.DataFrame"]:
    """In pieces, so that a long table is never all in memory as text."""
    import pandas as pd

    from jaxmodels.model.steps import pieces

    numeric = [str(name) for name in table.frame if name not in table.non_numbers and table.frame[name].dtype == float]
    for rows in pieces(len(predicted), table.frame.shape[1] + predicted.shape[1]):
        echoed = table.frame[rows] if typed else table.written[rows]
        if not typed:
            echoed = echoed.assign(**{name: _plain(echoed[name], table.frame[name][rows]) for name in numeric})
        yield pd.concat([echoed.drop(columns=predicted.columns, errors="ignore"), predicted[rows]], axis="columns")


def _plain(written: "pd.Series", numbers: "pd.Series") -> "pd.Series":
    """Cells as written, except those that a reader of plain CSV would not take for the same number."""
    text = written.astype("str")
    same = text.str.fullmatch(UNAMBIGUOUS_NUMBER, case=False) | numbers.isna()
    return text if same.all() else text.where(same, numbers[~same].astype("str"))
