"""`report`."""

from .options import AsJson, RunPath
from .output import show, show_json


def report(run: RunPath, as_json: AsJson = False) -> None:
    """Write RUN/report.html, and its figures as SVG and PNG."""
    from jaxmodels.runs.manifest import FIGURES
    from jaxmodels.runs.reporting import write_report

    page = write_report(run)
    if as_json:
        show_json({"report": str(page), "figures": sorted(map(str, page.parent.glob(FIGURES)))})
    else:
        show(str(page))
