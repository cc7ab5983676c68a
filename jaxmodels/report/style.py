"""The look that all figures share."""

import io
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

# Safe for colour-blind readers.
BLUE, ORANGE, GREEN, RED = "#0072b2", "#e69f00", "#009e73", "#d55e00"
PINK, SKY, BLACK, GREY = "#cc79a7", "#56b4e9", "#000000", "#8a8f98"
LIGHTEST_SHADE = 0.88  # of viridis, whose yellow end is lost on white
FEW_DECADES = 30  # a log axis that spans a smaller ratio needs ticks between its powers of ten
_STYLE: Any = {  # matplotlib types each key as a literal, which differs from version to version
    "axes.prop_cycle": cycler(color=[BLUE, ORANGE, GREEN, RED, PINK, SKY, BLACK, GREY]),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "axes.formatter.limits": (-3, 5),
    "font.size": 9,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "lines.linewidth": 1.3,
    "svg.fonttype": "none",
    "svg.hashsalt": "jaxmodels",  # so that the same figure gives the same file
    "text.parse_math": False,  # a $ in a user's label is text
}


@contextmanager
def styled() -> Iterator[None]:
    """Also a decorator, for every function that draws."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # in an SVG, the browser supplies the letters that our font lacks
        yield


def panels(count: int = 1, across: int = 2, size: tuple[float, float] = (4.2, 3.2)) -> tuple[Figure, list[Axes]]:
    """A figure and its panels, each of which has this width and height in inches."""
    across = min(across, count)
    down = math.ceil(count / across)
    width, height = size
    figure = Figure((width * across, height * down), layout="constrained")
    return figure, [figure.add_subplot(down, across, place + 1) for place in range(count)]


def log_axis(axis: Axis) -> None:
    """Plain numbers, since powers of ten would need the mathematical text that is turned off."""
    axis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axis.set_minor_formatter(NullFormatter())
    low, high = axis.get_view_interval()
    if high < FEW_DECADES * low:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))


def shortened(label: object, most: int = 36) -> str:
    text = str(label)
    return text if len(text) <= most else text[: most - 1] + "…"


def shades(count: int) -> np.ndarray:
    """Colours for an ordered set, such as heating rates."""
    return np.asarray(matplotlib.colormaps["viridis"](np.linspace(0, LIGHTEST_SHADE, count)))


@styled()
def render(figure: Figure, kind: str) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format=kind, dpi=200, metadata={"Date": None} if kind == "svg" else None)
    figure.set_layout_engine("none")  # laying out is half the time, and once is enough
    return buffer.getvalue()
