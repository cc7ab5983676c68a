"""A report as data, and its rendering as one HTML file that needs nothing else."""

import base64
import re
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import distribution
from pathlib import Path
from typing import ClassVar, Protocol

import jinja2
import numpy as np
import pandas as pd
from markupsafe import Markup
from pydantic_core import to_json

from jaxmodels.report.charts import Chart
from jaxmodels.report.tables import laid_out

LONGEST_SLUG = 50
COMPRESSION = 3  # higher levels cost more time than they save space
PLOTLY = "plotly/package_data/plotly.min.js"


class Widget(Protocol):
    """A dataclass that one of the page's scripts brings to life."""

    SCRIPT: ClassVar[str]


@dataclass(frozen=True)
class Section:
    title: str
    text: str = ""
    charts: Sequence[Chart] = ()
    table: pd.DataFrame | None = None
    words: Mapping[str, str] = field(default_factory=dict)  # headings for the table's columns
    digits: Mapping[str, int] = field(default_factory=dict)  # for any of them that need more than the usual
    lines: Sequence[str] = ()  # of an equation
    widget: Widget | None = None
    heading: bool = False  # starts a chapter, such as one target's
    is_methods: bool = False


@dataclass(frozen=True)
class Page:
    title: str
    answer: Sequence[str]  # in plain words
    notes: Sequence[str]
    sections: Sequence[Section]


def render_page(page: Page) -> str:
    loader = jinja2.FileSystemLoader(Path(__file__).with_name("templates"))
    templates = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    templates.filters |= {"slug": slug, "as_json": _as_json}
    library = ""
    if any(section.charts or section.widget for section in page.sections):
        library = packed(Path(str(distribution("plotly").locate_file(PLOTLY))).read_bytes())
    return templates.get_template("report.html").render(page=page, library=library, laid_out=laid_out)


def methods_section(text: str) -> Section:
    return Section("Methods", text, heading=True, is_methods=True)


def slug(title: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", title.lower()).strip("-")[:LONGEST_SLUG]


def packed(content: bytes | bytearray) -> str:
    """For the page's `unpacked`."""
    return base64.b64encode(zlib.compress(content, COMPRESSION)).decode()


def _as_json(record: object) -> Markup:
    """With null for NaN, and nothing that could end the script that holds it."""
    text = to_json(record, fallback=lambda values: np.asarray(values).tolist(), inf_nan_mode="null").decode()
    return Markup(text.replace("<", r"\u003c"))
