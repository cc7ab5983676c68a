"""`predict`."""

from typing import Any

from jaxmodels.datasets import locate

from jaxmodels.search.spec import TableFile, settle
from jaxmodels.workers.placement import Placement

from .options import Data, Json, OutFile, RunPath, Single, given, options_from
from .output import check_out, deliver, tell


@options_from(TableFile)
def predict(
    run: RunPath, data: Data, out: OutFile = None, single: Single = False, as_json: Json = False, **options: Any
) -> None:
    """Predict new rows, with 90% intervals and a flag on those outside the training data."""
    import pandas as pd

    from jaxmodels.search.loading import load_table
    from jaxmodels.search.runs import open_run, predict_table

    model, path = open_run(run).model, locate(data)
    check_out(out, path)
    wanted = [*(each.column for each in model.derived), *(column.name for column in model.inputs)]
    table = load_table(path, settle(TableFile, given(options)), wanted)
    if model.derived:
        from .progress import molecule_runner

        with Placement().start() as workers, molecule_runner(workers) as runner:
            predicted = predict_table(model, table, single, runner)
        if noted := int(predicted.get("prediction_note", pd.Series()).astype(bool).sum()):
            tell([f"{noted:,} of {len(predicted):,} rows have a fault in a molecule; see prediction_note."])
    else:
        predicted = predict_table(model, table, single)
    tell(table.notes)
    if outside := int(predicted["extrapolating"].sum()):
        tell([f"{outside:,} of {len(predicted):,} rows are outside the training data; their intervals do not hold."])
    echoed = table.frame.copy(deep=False) if as_json and not out else table.written
    if not as_json:  # as plain numbers, since the file may have had decimal commas
        clean = [name for name in table.frame if name not in table.non_numbers and table.frame[name].dtype == float]
        echoed = echoed.assign(**{str(name): _plain(table.written[name], table.frame[name]) for name in clean})
    echoed = echoed.drop(columns=predicted.columns, errors="ignore")
    deliver(pd.concat([echoed, predicted], axis="columns"), out, as_json)


def _plain(written: Any, numbers: Any) -> Any:
    text = written.astype("str")
    return text.where(text.str.fullmatch(r"-?\d+|(?i:true|false)") | numbers.isna(), numbers.astype("str"))
