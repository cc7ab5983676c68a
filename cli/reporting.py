"""`report`, and the report at the end of a run."""

from pathlib import Path

from .options import Json, RunPath
from .output import print_json, tell


def report(run: RunPath, as_json: Json = False) -> None:
    """Write RUN/report.html, and its figures as SVG and PNG."""
    from jaxmodels.report.writing import write_report

    page = write_report(run)
    if as_json:
        print_json({"report": str(page), "figures": sorted(map(str, run.glob("figures/*")))})
    else:
        print(page)


def close_with_report(run: Path | None, no_report: bool) -> None:
    """The run is already safe, so a page that cannot be drawn must not make it look failed."""
    if run is None or no_report:
        return
    try:
        from jaxmodels.store.folder import REPORT

        if not (run / REPORT).exists():
            from jaxmodels.report.writing import write_report

            write_report(run, figure_files=False)
    except Exception as error:
        tell([f"The run is complete, but its report could not be made ({type(error).__name__}: {error})."])
