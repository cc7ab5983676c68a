"""The report on any kind of run, written into its folder."""

from pathlib import Path

from jaxmodels.report.page import render_page, slug
from jaxmodels.report.style import render
from jaxmodels.runs.manifest import REPORT
from jaxmodels.runs.run import OpenedRun
from jaxmodels.store.files import write_atomically


def write_report(run: OpenedRun | str | Path, figure_files: bool = True) -> Path:
    """Write `report.html` into a run's folder, and each figure as SVG and PNG into `figures`."""
    opened = run if isinstance(run, OpenedRun) else OpenedRun.open(run)
    folder = opened.folder.path
    page = opened.page()
    rendered = render_page(page)
    if figure_files:
        for number, image in enumerate(rendered.images, start=1):
            stem = folder / "figures" / f"{number:02}-{slug(image.title)}"
            stem.parent.mkdir(exist_ok=True)
            write_atomically(stem.with_suffix(".svg"), image.svg)
            write_atomically(stem.with_suffix(".png"), render(image.figure, "png"))
    write_atomically(folder / REPORT, rendered.html)
    return folder / REPORT
