"""Charts as SVG, PNG or PDF files, which need no browser."""

import io
import math
import warnings
from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis as DrawnAxis
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from jaxmodels.report.charts import GREY, Axis, Chart, Series

PANEL_INCHES = {"small": (3.0, 2.5), "usual": (4.4, 3.5), "wide": (8.0, 3.5)}
ACROSS = {"small": 4, "usual": 2, "wide": 1}
INCHES_PER_NAME, TALLEST_INCHES = 0.22, 40
MOST_VECTOR_POINTS = 500  # more make a smaller file as pixels
MOST_IN_A_LEGEND = 10
FEW_DECADES = 30  # a log axis that spans a smaller ratio needs ticks between its powers of ten
_STYLE: Any = {  # matplotlib types each key as a literal, which differs from version to version
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 9,
    "axes.formatter.limits": (-3, 5),
    "font.size": 9,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "jaxmodels",  # so that the same figure gives the same file
    "text.parse_math": False,  # a $ in a user's label is text
}


def as_files(charts: Sequence[Chart], *kinds: str) -> list[bytes]:
    """One figure with a panel for each chart, in each of these kinds of file."""
    files = []
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # in an SVG, the viewer supplies the letters that our font lacks
        figure = _figure(charts)
        for kind in kinds:
            buffer = io.BytesIO()
            figure.savefig(buffer, format=kind, dpi=200, metadata={"Date": None} if kind == "svg" else None)
            figure.set_layout_engine("none")  # laying out is half the time, and once is enough
            files.append(buffer.getvalue())
    return files


def _figure(charts: Sequence[Chart]) -> Figure:
    size = charts[0].size
    across = 3 if len(charts) == 3 and size != "wide" else min(ACROSS[size], len(charts))
    down, (width, height) = math.ceil(len(charts) / across), PANEL_INCHES[size]
    if names := max(len(chart.y.names) for chart in charts):
        height = min(TALLEST_INCHES, 1.2 + INCHES_PER_NAME * names)
    figure = Figure((width * across, height * down), layout="constrained")
    for place, chart in enumerate(charts, start=1):
        _draw(figure.add_subplot(down, across, place), chart)
    if cells := charts[0].heat_map:  # they all have its scale
        figure.colorbar(figure.axes[0].collections[0], ax=figure.axes, label=cells.label, shrink=1 / down)
    return figure


def _draw(plot: Axes, chart: Chart) -> None:
    plot.set(title=chart.title, xscale="log" if chart.x.log else "linear", yscale="log" if chart.y.log else "linear")
    if cells := chart.heat_map:
        low, high = cells.limits
        plot.pcolormesh(cells.x, cells.y, np.asarray(cells.z), cmap="viridis_r", vmin=low, vmax=high)
    for series in chart.series:
        _draw_series(plot, series, is_sideways=bool(chart.y.names))
    plot.set(xlim=chart.x.limits or plot.get_xlim(), ylim=chart.y.limits or plot.get_ylim())
    if chart.level is not None:
        plot.axhline(chart.level, color=GREY, linewidth=0.8)
    if chart.diagonal:
        plot.plot(plot.get_xlim(), plot.get_xlim(), color=GREY, linewidth=0.8)
    _label(plot.xaxis, chart.x)
    _label(plot.yaxis, chart.y)
    if chart.y.names:
        plot.invert_yaxis()
    plot.set_frame_on(not chart.x.hidden)
    if 1 < len(plot.get_legend_handles_labels()[1]) <= MOST_IN_A_LEGEND:
        plot.legend()


def _draw_series(plot: Axes, series: Series, is_sideways: bool) -> None:
    x, y = np.asarray(series.x, float), np.asarray(series.y, float)
    look: dict[str, Any] = {
        "color": series.colour,
        "rasterized": len(x) > MOST_VECTOR_POINTS and series.kind == "points",
    }
    label = series.name if series.in_legend else None
    if series.low is not None and series.high is not None:
        low, high = np.asarray(series.low, float), np.asarray(series.high, float)
        if is_sideways:
            plot.hlines(y, low, high, **look)
        elif series.kind == "points":
            plot.vlines(x, low, high, alpha=0.25 * series.weight**2, linewidth=1, **look)
        else:
            plot.fill_between(x, low, high, alpha=0.18, linewidth=0, **look)
    if series.kind == "bars":
        plot.barh(y, x, height=0.65, label=label, **look)
    else:
        style = {"points": "o", "line": "-", "both": "o-"}[series.kind]
        plot.plot(x, y, style, markersize=3.5 * series.weight, linewidth=1.3 * series.weight, label=label, **look)


def _label(drawn: DrawnAxis, axis: Axis) -> None:
    drawn.set_label_text(axis.label)
    if axis.names or axis.hidden:
        drawn.set_ticks(range(len(axis.names)), axis.names)
    if axis.log:  # plain numbers, since powers of ten would need the mathematical text that is turned off
        drawn.set_major_formatter(StrMethodFormatter("{x:g}"))
        drawn.set_minor_formatter(NullFormatter())
        low, high = drawn.get_view_interval()
        if high < FEW_DECADES * low:
            drawn.set_major_locator(LogLocator(subs=(1, 2, 5)))
