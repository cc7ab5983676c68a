"""What every command that makes a run does: launch its workflow, print the results and write the report."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, get_origin

from jaxmodels.datasets import locate, locate_all
from pydantic import Field

from jaxmodels.errors import InputError
from jaxmodels.runs.registry import load_workflow
from jaxmodels.settings import Settings, Spec, settle, take

from .options import JSON_HELP, PLOT_HELP
from .output import check_plot, save_plot, show, show_json, tell

if TYPE_CHECKING:
    from jaxmodels.runs.run import OpenedRun


class Delivery(Settings):
    """What becomes of a run's results. None of this changes them."""

    out: Path | None = Field(None, description="The run folder to write.")
    overwrite: bool = Field(False, description="Replace the run in that folder, once the new one has succeeded.")
    no_report: bool = Field(False, description="Do not write report.html.")
    as_json: bool = Field(False, description=JSON_HELP)


class PlottedDelivery(Delivery):
    plot: Path | None = Field(None, description=PLOT_HELP)


def run_workflow(name: str, settings: Mapping[str, object], source: str = "") -> None:
    """`settings` are the spec's, the placement's and the delivery's. `source` names their sweep file, if any."""
    from jaxmodels.runs.launch import folder_or_scratch, launch, request_for

    from .progress import watching

    workflow, rest = load_workflow(name), dict(settings)
    delivery_type = PlottedDelivery if workflow.draws_plot else Delivery
    delivery = settle(PlottedDelivery, take(delivery_type, rest), source)
    request = request_for(workflow.spec_type, located(workflow.spec_type, rest), source)
    if workflow.needs_out and delivery.out is None:
        raise InputError("Name the folder for the results with --out.")
    check_plot(delivery.plot, folder_to_come=delivery.out)
    with folder_or_scratch(delivery.out) as folder:
        with watching() as watcher:
            run = launch(workflow, request, folder, delivery.overwrite, watcher)
        watcher.say(run.printed_notes())
        if delivery.as_json:
            show_json(run.printed_json())
        else:
            show(*run.printed(), *(["", run.printed_ending()] if delivery.out else []))
        if delivery.out and not delivery.no_report:
            _add_report(run)
        if delivery.plot:
            save_plot(run.plot(), delivery.plot)


def located(spec_type: type[Spec], settings: Mapping[str, object], beside: Path = Path()) -> dict[str, object]:
    """With each example's name replaced by its file, and each relative path starting from `beside`."""
    found = dict(settings)
    for name in set(spec_type.PATHS) & set(settings):
        value = settings[name]
        if get_origin(spec_type.model_fields[name].annotation) is tuple:
            names = map(str, value) if isinstance(value, list) else [str(value)]
            found[name] = [str(path) for path in locate_all(names, beside)]
        else:
            found[name] = str(locate(str(value), beside))
    return found


def _add_report(run: "OpenedRun") -> None:
    """The run is already safe, so a page that cannot be drawn must not make it look failed."""
    from jaxmodels.runs.manifest import REPORT

    if (run.folder.path / REPORT).exists():
        return
    try:
        from jaxmodels.runs.reporting import write_report

        write_report(run, figure_files=False)
    except Exception as error:
        tell([f"The run is complete, but its report could not be made ({type(error).__name__}: {error})."])
