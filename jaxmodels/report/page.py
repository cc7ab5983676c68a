"""A report as data, and its rendering as one HTML file that needs nothing else."""

import base64
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import jinja2
import pandas as pd
from matplotlib.figure import Figure

from jaxmodels.report.profiler import Profiler
from jaxmodels.report.sliders import SliderChart
from jaxmodels.report.style import render

MOST_TABLE_ROWS = 1_200  # room for the whole grid's leaderboard
LONGEST_SLUG = 50


@dataclass(frozen=True)
class Section:
    title: str
    text: str = ""
    figure: Figure | None = None
    table: pd.DataFrame | None = None
    profiler: Profiler | None = None
    family: SliderChart | None = None
    heading: bool = False  # starts a chapter, such as one target's


@dataclass(frozen=True)
class Page:
    title: str
    answer: Sequence[str]  # in plain words
    notes: Sequence[str]
    sections: Sequence[Section]


class Image(NamedTuple):
    title: str
    figure: Figure
    svg: bytes


class Rendered(NamedTuple):
    html: str
    images: list[Image]


def render_page(page: Page) -> Rendered:
    images = {
        number: Image(section.title, section.figure, render(section.figure, "svg"))
        for number, section in enumerate(page.sections)
        if section.figure
    }
    embedded = {number: base64.b64encode(image.svg).decode() for number, image in images.items()}
    loader = jinja2.FileSystemLoader(Path(__file__).with_name("templates"))
    templates = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    templates.filters |= {"cell": _cell, "slug": slug}
    templates.policies["json.dumps_kwargs"] = {"default": vars}  # the scripts' data are dataclasses
    html = templates.get_template("report.html").render(page=page, images=embedded, most_rows=MOST_TABLE_ROWS)
    return Rendered(html, list(images.values()))


def methods_section(text: str, version: str) -> Section:
    return Section("Methods", f"{text} The software was jaxmodels {version}.", heading=True)


def slug(title: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", title.lower()).strip("-")[:LONGEST_SLUG]


def _cell(value: str | float | None) -> str:
    if pd.isna(value):
        return ""
    if not isinstance(value, float):
        return str(value)
    return f"{value:.4g}" if abs(value) < 1e4 else f"{value:.6g}"
