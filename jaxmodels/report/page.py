"""A report as data, and its rendering as one HTML file that needs nothing else."""

import base64
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from matplotlib.figure import Figure

from jaxmodels.report.style import render
from jaxmodels.store.files import write_atomically
from jaxmodels.store.folder import REPORT

MOST_TABLE_ROWS = 1_200


@dataclass(frozen=True)
class Section:
    title: str
    text: str = ""
    figure: Figure | None = None
    table: pd.DataFrame | None = None
    profiler: dict[str, Any] | None = None
    family: dict[str, Any] | None = None  # curves for a slider
    heading: bool = False  # starts a chapter, such as one target's


@dataclass(frozen=True)
class Page:
    title: str
    answer: Sequence[str]  # in plain words
    notes: Sequence[str]
    sections: Sequence[Section]


def write_page(page: Page, folder: Path, figure_files: bool) -> Path:
    """`report.html`, and with `figure_files` each figure as SVG and PNG in `figures`."""
    images = {}
    for number, section in enumerate(page.sections):
        if section.figure:
            svg = render(section.figure, "svg")
            images[number] = base64.b64encode(svg).decode()
            if figure_files:
                stem = folder / "figures" / f"{len(images):02}-{_slug(section.title)}"
                stem.parent.mkdir(exist_ok=True)
                write_atomically(stem.with_suffix(".svg"), svg)
                write_atomically(stem.with_suffix(".png"), render(section.figure, "png"))
    loader = jinja2.FileSystemLoader(Path(__file__).with_name("templates"))
    templates = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    templates.filters |= {"cell": _cell, "slug": _slug}
    html = templates.get_template("report.html").render(page=page, images=images, most_rows=MOST_TABLE_ROWS)
    write_atomically(folder / REPORT, html)
    return folder / REPORT


def _cell(value: Any) -> str:
    if pd.isna(value):
        return ""
    return (f"{value:.4g}" if abs(value) < 1e4 else f"{value:.6g}") if isinstance(value, float) else str(value)


def _slug(title: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", title.lower()).strip("-")[:50]
