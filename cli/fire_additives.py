"""`fire additives`."""

from pathlib import Path
from typing import Any

from jaxmodels.datasets import locate

from jaxmodels.errors import InputError
from jaxmodels.fire.additives_spec import AdditivesSpec
from jaxmodels.search.spec import Spec, settle, take
from jaxmodels.workers.placement import Placement

from .options import Data, Json, NoReport, OutRun, Overwrite, given, options_from
from .output import print_json, print_table, require_out, tell
from .reporting import close_with_report
from .summary import print_run

SHOWN_INDICES = 20
_OF_A_SWEEP = "target inputs ignore group drop_rows keep_outliers smiles dft augment folds seed learners sheet decimal"
_OPTIONS = (*_OF_A_SWEEP.split(), *AdditivesSpec.model_fields, *Placement.model_fields)


@options_from(Spec, AdditivesSpec, Placement, only=_OPTIONS)
def additives(
    data: Data,
    out: OutRun = None,
    overwrite: Overwrite = False,
    no_report: NoReport = False,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Model a resin with additives: its flame retardancy index, ignition time, and total and peak heat release."""
    run_settings({"data": data} | given(options), Path(), out, overwrite, as_json)
    close_with_report(out, no_report)


def run_settings(settings: dict[str, Any], beside: Path, out: Path | None, overwrite: bool, as_json: bool) -> None:
    from jaxmodels.fire.additives import understand
    from jaxmodels.search.launch import launch, make_plan
    from jaxmodels.tables.writing import records

    from .progress import SweepWatcher, molecule_runner, progress

    if "data" not in settings:
        raise InputError('The sweep file names no table. Add a line such as data = "formulations.csv".')
    out, placement = require_out(out), settle(Placement, take(Placement, settings))
    found = understand(locate(str(settings.pop("data")), beside), **settings)
    with placement.start() as workers:
        with molecule_runner(workers) as runner:
            plan = make_plan(found.spec, found.table, runner)
        with progress("Training") as bar:
            run = launch(plan, out, workers, overwrite, watcher := SweepWatcher(bar, 1))
    tell(note for note in run.summary["notes"] if note not in watcher.said)
    if as_json:
        return print_json(run.summary | {"fri": records(found.fri)})
    if len(found.fri):
        print("The highest flame retardancy indices; above 1 is better than the plain resin:")
        print_table(found.fri.nlargest(SHOWN_INDICES, "fri"))
    print_run(run)
