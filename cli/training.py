"""`sweep` and `fit`."""

import tomllib
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from jaxmodels.campaign.spec import expand
from jaxmodels.errors import InputError, listing
from jaxmodels.runs.registry import WORKFLOWS, load_workflow
from jaxmodels.settings import settle, take, with_field_names
from jaxmodels.tabular.spec import FitSpec, SweepSpec
from jaxmodels.workers.placement import Placement

from .launching import Delivery, located, run_workflow
from .options import Data, given, options_from
from .output import show, show_json

DataOrFile = Annotated[
    str, typer.Argument(help="A CSV, TSV, Excel or Parquet file, example:NAME, or a .toml sweep file.")
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show the jobs and estimate the time; run nothing.")]


@options_from(SweepSpec, Placement, Delivery)
def sweep(data: DataOrFile, dry_run: DryRun = False, **options: object) -> None:
    """Race the whole grid of networks and other learners, and keep the best."""
    typed = given(options)
    if data.lower().endswith(".toml"):
        source, in_file = data, _read_sweep_file(Path(data))
    else:
        source, in_file = "", {}
        typed["data"] = data
    if workflow := in_file.pop("workflow", None):
        if dry_run:
            raise InputError(f"--dry-run is for sweeps of tables, and {source} names a workflow. Leave it out.")
        return _run_named_workflow(str(workflow), in_file, typed, source)

    placement = take(Placement, in_file) | take(Placement, typed)
    delivery = take(Delivery, in_file) | take(Delivery, typed)
    specs = _specs(in_file, typed, source)
    if dry_run:
        return _show_jobs(specs, settle(Placement, placement), as_json=bool(delivery.get("as_json")))
    if all(spec.exhaustive for spec in specs):
        delivery["no_report"] = True
    if len(specs) == 1:
        run_workflow("table", specs[0].model_dump(exclude_unset=True) | placement | delivery)
    else:
        run_workflow("campaign", {"runs": specs} | placement | delivery)


@options_from(FitSpec, Placement, Delivery, flags={"learners": "--learner"})
def fit(data: Data, **options: object) -> None:
    """Train and score one model. The default is a modular network with one layer of 4 + 4 tanh neurons."""
    run_workflow("fit", {"data": data} | given(options))


def _read_sweep_file(path: Path) -> dict[str, object]:
    from jaxmodels.tables.files import read_text

    try:
        return with_field_names(tomllib.loads(read_text(path)))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None


def _run_named_workflow(name: str, in_file: Mapping[str, object], typed: Mapping[str, object], source: str) -> None:
    if name not in WORKFLOWS:
        raise InputError(f"{source}: `workflow` is one of {listing(WORKFLOWS, len(WORKFLOWS))}, not {name!r}.")
    spec_type = load_workflow(name).spec_type
    if foreign := sorted(set(typed) - {*spec_type.model_fields, *Placement.model_fields, *Delivery.model_fields}):
        raise InputError(f"The {name} workflow of {source} has no option --{foreign[0].replace('_', '-')}.")
    run_workflow(name, {**located(spec_type, in_file, Path(source).parent), **typed}, source)


def _specs(in_file: Mapping[str, object], typed: Mapping[str, object], source: str) -> list[SweepSpec]:
    """One for each different run. What was typed wins over the file."""
    runs = expand({name: value for name, value in in_file.items() if name not in typed})
    overrides = located(SweepSpec, typed)
    specs = (settle(SweepSpec, located(SweepSpec, run, Path(source).parent) | overrides, source) for run in runs)
    return list(dict.fromkeys(specs))


def _show_jobs(specs: list[SweepSpec], placement: Placement, as_json: bool) -> None:
    import pandas as pd

    from jaxmodels.tabular.dry_run import dry_run
    from jaxmodels.workers.runner import runner_or_local

    from .progress import watching

    with watching() as watcher, runner_or_local(watcher=watcher) as runner:
        planned = dry_run(specs, placement.cores, runner)
    if as_json:
        return show_json(asdict(planned))
    time = f"roughly {planned.estimated_seconds:,.0f} s on {planned.workers} CPU cores"
    show(pd.DataFrame(planned.rounds), f"\n{planned.jobs:,} jobs in {len(planned.rounds):,} rounds: {time}.")
