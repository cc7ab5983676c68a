"""The report on any kind of run."""

from pathlib import Path

from jaxmodels.report import workflow_pages
from jaxmodels.report.page import write_page
from jaxmodels.report.table_page import table_page
from jaxmodels.search.runs import Results, Run

PAGES = {
    "table": lambda run: table_page(Run(run.folder)),
    "campaign": workflow_pages.campaign_page,
    "tga": workflow_pages.tga_page,
    "diffusion": workflow_pages.diffusion_page,
    "fire": workflow_pages.fire_page,
}


def write_report(run: Results | str | Path, figure_files: bool = True) -> Path:
    """Write `report.html` into a run's folder, and each figure as SVG and PNG into `figures`."""
    run = run if isinstance(run, Results) else Results.open(run)
    return write_page(PAGES[run.folder.manifest.kind](run), run.folder.path, figure_files)
