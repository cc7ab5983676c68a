"""The report on any kind of run, written into its folder."""

from pathlib import Path

from jaxmodels.report.page import render_page, slug
from jaxmodels.report.style import render
from jaxmodels.runs.drawn import write_drawn
from jaxmodels.runs.manifest import REPORT
from jaxmodels.runs.run import OpenedRun
from jaxmodels.store.files import Content


def write_report(run: OpenedRun | str | Path, figure_files: bool = True) -> Path:
    """Write `report.html` into a run's folder, and return its path.

    Args:
        run: An opened run, or its folder.
        figure_files: Also write each figure as SVG and PNG into `figures`.
    """
    opened = run if isinstance(run, OpenedRun) else OpenedRun.open(run)
    folder = opened.folder.path
    page = opened.page()
    rendered = render_page(page)
    files: dict[Path, Content] = {folder / REPORT: rendered.html}
    for number, image in enumerate(rendered.images if figure_files else (), start=1):
        stem = folder / "figures" / f"{number:02}-{slug(image.title)}"
        files[stem.with_suffix(".svg")] = image.svg
        files[stem.with_suffix(".png")] = render(image.figure, "png")
    write_drawn(folder, opened.folder.manifest, files)
    return folder / REPORT
