"""The report on any kind of run, written into its folder."""

from collections.abc import Iterator
from pathlib import Path

from jaxmodels.report.page import Page, render_page, slug
from jaxmodels.runs.drawn import write_drawn
from jaxmodels.runs.manifest import REPORT
from jaxmodels.runs.run import OpenedRun
from jaxmodels.store.files import Content

MOST_PANELS = 24  # in one figure
MOST_FIGURES = 2  # of one section
FIGURE_KINDS = ("svg", "png")


def write_report(run: OpenedRun | str | Path, figure_files: bool = True) -> Path:
    """Write `report.html` into a run's folder, and return its path.

    Args:
        run: An opened run, or its folder.
        figure_files: Also write each figure as SVG and PNG into `figures`.
    """
    opened = run if isinstance(run, OpenedRun) else OpenedRun.open(run)
    folder, page = opened.folder.path, opened.page()
    files: dict[Path, Content] = {folder / REPORT: render_page(page)}
    if figure_files:
        files |= {folder / "figures" / name: content for name, content in _figure_files(page)}
    write_drawn(folder, opened.folder.manifest, files)
    return folder / REPORT


def _figure_files(page: Page) -> Iterator[tuple[str, bytes]]:
    from jaxmodels.report.still import as_files  # loads Matplotlib, which the page does without

    figures = [
        (section.title, section.charts[first : first + MOST_PANELS])
        for section in page.sections
        for first in range(0, len(section.charts), MOST_PANELS)[:MOST_FIGURES]
    ]
    for number, (title, charts) in enumerate(figures, start=1):
        for kind, content in zip(FIGURE_KINDS, as_files(charts, *FIGURE_KINDS), strict=True):
            yield f"{number:02}-{slug(title)}.{kind}", content
