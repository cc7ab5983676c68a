"""`sweep` and `fit`."""

import tomllib
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from jaxmodels.datasets import locate

from jaxmodels.errors import InputError, listing
from jaxmodels.search.spec import Spec, settle

from .options import Data, Json, OutRun, Overwrite, given, options_from
from .output import print_json, print_table, tell

if TYPE_CHECKING:
    from jaxmodels.search.runs import Run
    from jaxmodels.tables.dataset import Dataset

SHOWN_CANDIDATES = 10


@options_from(Spec)
def sweep(
    data: Annotated[
        str, typer.Argument(help="A CSV, TSV, Excel or Parquet file, example:NAME, or a .toml sweep file.")
    ],
    out: OutRun = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Race the whole grid of networks and other learners, and keep the best."""
    settings, source, beside = {"data": data}, "", Path()
    if data.lower().endswith(".toml"):
        settings, source, beside = _read_sweep_file(Path(data)), data, Path(data).parent
    out = out or (Path(str(settings["out"])) if "out" in settings else None)
    settings.pop("out", None)
    _train(settle(Spec, _located(settings, beside) | _located(given(options)), source), out, overwrite, as_json)


@options_from(Spec, without=("exhaustive", "rank_by", "keep_outliers"), flags={"learners": "--learner"})
def fit(data: Data, out: OutRun = None, overwrite: Overwrite = False, as_json: Json = False, **options: Any) -> None:
    """Train and score one model. The default is a modular network with one layer of 4 + 4 tanh neurons."""
    _train(settle(Spec, _located({"data": data, "single_fit": True} | given(options))), out, overwrite, as_json)


def _read_sweep_file(path: Path) -> dict[str, Any]:
    from jaxmodels.tables.files import read_text

    try:
        settings = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    if "data" not in settings:
        raise InputError(f'{path} names no table. Add a line such as data = "measurements.csv".')
    return settings


def _located(settings: dict[str, Any], beside: Path = Path()) -> dict[str, Any]:
    files = {name: str(locate(str(settings[name]), beside)) for name in ("data", "test") if name in settings}
    return settings | files


def _train(spec: Spec, out: Path | None, overwrite: bool, as_json: bool) -> None:
    from jaxmodels.search.launch import launch, make_plan
    from jaxmodels.search.rehearsal import rehearse
    from jaxmodels.workers.local import local_workers

    from .progress import progress

    plan = make_plan(spec)
    if out is None:
        raise InputError("Name the folder for the results with --out.")
    with local_workers() as workers:

        def work() -> float:
            return sum(job.seconds for jobs in rehearse(plan, workers) for job in jobs)

        with progress("Training", work) as on_done:
            run = launch(plan, out, workers, overwrite, on_done, lambda: tell(_understood(plan.dataset)))
    tell(run.summary["notes"][len(plan.dataset.notes) :])
    if as_json:
        print_json(run.summary)
    else:
        _print_run(run)


def _understood(dataset: "Dataset") -> list[str]:
    inputs = [
        f"{column.name} ({len(column.levels)} categories)" if column.kind == "category" else column.name
        for column in dataset.inputs
    ]
    read = (
        f"{dataset.source}: {len(dataset.x):,} rows. Predicting {listing(dataset.targets)} from {listing(inputs, 12)}."
    )
    return [read, *dataset.notes]


def _print_run(run: "Run") -> None:
    import pandas as pd

    summary, board = run.summary, run.leaderboard
    for target, scores in summary["scores"].items():
        print(f"\n{scores['verdict']}\nModel: {scores['model']}.")
        if scores["single"] not in (None, scores["model"]):
            print(f"Smallest good network, for --single: {scores['single']}.")
        print()
        print_table(
            pd.DataFrame([{"set": name} | s for name, s in scores["sets"].items()])[
                ["set", "rows", "rmse", "mae", "r2"]
            ]
        )
        rows = board[board["target"].str.removeprefix("'") == target]
        if len(rows) == 1 and "coefficients.csv" in run.folder.manifest.files:
            print()
            print_table(run.table("coefficients.csv").query("target == @target").drop(columns="target"))
            if test := scores["lack_of_fit"]:
                print(f"Lack of fit: F({test['df']}, {test['pure_error_df']}) = {test['f']:.3g}, p = {test['p']:.3g}.")
        if len(rows) > 1:
            print(f"\nThe first of {len(rows):,} candidates, on the rows that ranked them:")
            print_table(rows[["model", "weights", "rmse", "r2", "aic", "mdl", "blend_weight"]].head(SHOWN_CANDIDATES))
    trained = f"{summary['networks_trained']:,} networks trained on the {summary['backend'].upper()}. "
    print(f"\n{trained if summary['networks_trained'] else ''}Results are in {summary['run']}.")
