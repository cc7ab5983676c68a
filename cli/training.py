"""`sweep` and `fit`."""

import tomllib
from contextlib import ExitStack, nullcontext
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer
from jaxmodels.datasets import locate

from jaxmodels.errors import InputError, listing
from jaxmodels.search.spec import PATHS, Spec, settle, take
from jaxmodels.workers.placement import Placement

from . import diffusion, fire, fire_additives, tga
from .options import Data, Json, NoReport, OutRun, Overwrite, given, options_from
from .output import print_json, print_table, require_out, tell
from .reporting import close_with_report
from .summary import print_run

WORKFLOWS = {
    "tga": tga.run_settings,
    "diffusion": diffusion.run_settings,
    "fire": fire.run_settings,
    "additives": fire_additives.run_settings,
}


@options_from(Spec, Placement)
def sweep(
    data: Annotated[
        str, typer.Argument(help="A CSV, TSV, Excel or Parquet file, example:NAME, or a .toml sweep file.")
    ],
    out: OutRun = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the jobs and estimate the time; run nothing.")
    ] = False,
    overwrite: Overwrite = False,
    no_report: NoReport = False,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Race the whole grid of networks and other learners, and keep the best."""
    from jaxmodels.search.campaign import expand

    settings: dict[str, Any] = {}
    source, beside, typed = "", Path(), _located(given(options))
    if data.lower().endswith(".toml"):
        settings, source, beside = _read_sweep_file(Path(data)), data, Path(data).parent
    else:
        typed |= _located({"data": data})
    out = out or (Path(str(settings["out"])) if "out" in settings else None)
    settings.pop("out", None)
    no_report = bool(settings.pop("no_report", False)) or no_report
    if workflow := settings.pop("workflow", None):
        if workflow not in WORKFLOWS or typed or dry_run:
            raise InputError(
                f"{source}: `workflow` is one of {listing(WORKFLOWS)}, and takes its options from the file."
            )
        WORKFLOWS[workflow](settings, beside, out, overwrite, as_json)
        return close_with_report(out, no_report)
    placement = settle(Placement, take(Placement, settings) | take(Placement, typed))
    runs = expand({name: value for name, value in settings.items() if name.replace("-", "_") not in typed})
    specs = list(dict.fromkeys(settle(Spec, _located(run, beside) | typed, source) for run in runs))
    if not all(spec.data for spec in specs):
        raise InputError(f'{source} names no table. Add a line such as data = "measurements.csv".')
    if dry_run:
        _show_jobs(specs, placement, as_json)
    else:
        _train(specs, placement, out, overwrite, as_json)
        close_with_report(out, no_report or all(spec.exhaustive for spec in specs))


@options_from(Spec, Placement, without=("exhaustive", "rank_by", "keep_outliers"), flags={"learners": "--learner"})
def fit(
    data: Data,
    out: OutRun = None,
    overwrite: Overwrite = False,
    no_report: NoReport = False,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Train and score one model. The default is a modular network with one layer of 4 + 4 tanh neurons."""
    typed = _located({"data": data, "single_fit": True} | given(options))
    placement = settle(Placement, take(Placement, typed))
    _train([settle(Spec, typed)], placement, out, overwrite, as_json)
    close_with_report(out, no_report)


def _read_sweep_file(path: Path) -> dict[str, Any]:
    from jaxmodels.tables.files import read_text

    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None


def _located(settings: dict[str, Any], beside: Path = Path()) -> dict[str, Any]:
    return settings | {name: str(locate(str(settings[name]), beside)) for name in PATHS if name in settings}


def _train(specs: list[Spec], placement: Placement, out: Path | None, overwrite: bool, as_json: bool) -> None:
    from jaxmodels.search.campaign import check_members, launch_campaign
    from jaxmodels.search.launch import launch, make_plan

    from .progress import SweepWatcher, molecule_runner, progress

    with ExitStack() as stack:
        # Only molecules need workers before the input is checked, and a Ray takes seconds to start.
        workers = None
        if any(spec.smiles for spec in specs):
            require_out(out)
            workers = stack.enter_context(placement.start())
        with molecule_runner(workers) if workers else nullcontext() as runner:
            if len(specs) == 1:
                start = partial(launch, make_plan(specs[0], None, runner))
            else:
                start = partial(launch_campaign, check_members(specs, runner))
        out = require_out(out)
        workers = workers or stack.enter_context(placement.start())
        watcher = SweepWatcher(stack.enter_context(progress("Training")), len(specs))
        run = start(out, workers, overwrite, watcher)
    tell(note for note in run.summary["notes"] if note not in watcher.said)
    if as_json:
        print_json(run.summary)
    else:
        print_run(run)


def _show_jobs(specs: list[Spec], placement: Placement, as_json: bool) -> None:
    import pandas as pd

    from jaxmodels.search.launch import make_plan
    from jaxmodels.search.rehearsal import expected_seconds, rehearse

    rows, seconds = list[dict[str, Any]](), 0.0
    for number, spec in enumerate(specs, start=1):
        if spec.dft and spec.smiles:
            tell(["DFT is neither run nor counted here. A real run estimates its time before it starts."])
            spec = spec.model_copy(update={"dft": False})
        rounds = rehearse(make_plan(spec))
        seconds += expected_seconds(rounds, placement.cores, first=number == 1)
        for jobs in rounds:
            learners = dict.fromkeys(candidate.learner.name for job in jobs for candidate in job.candidates)
            rows.append(
                {"run": number, "data": Path(spec.data).name, "target": jobs[0].target, "learners": ",".join(learners)}
                | {"jobs": len(jobs), "fits": sum(len(job.candidates) for job in jobs)}
                | {"core_seconds": round(sum(job.seconds for job in jobs), 1)}
            )
    total = sum(row["jobs"] for row in rows)
    if as_json:
        print_json({"jobs": total, "workers": placement.cores, "estimated_seconds": seconds, "rounds": rows})
    else:
        print_table(pd.DataFrame(rows))
        print(f"\n{total:,} jobs in {len(rows):,} rounds: roughly {seconds:,.0f} s on {placement.cores} CPU cores.")
