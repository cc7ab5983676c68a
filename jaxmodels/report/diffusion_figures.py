"""Figures for diffusion."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.figure import Figure

from jaxmodels.report.style import BLUE, GREY, panels, styled

PANELS_PER_FIGURE = 24


def name_of(row: pd.Series, labels: Sequence[str]) -> str:
    return ", ".join(row[name] if isinstance(row[name], str) else f"{name} {row[name]:g}" for name in labels)


@styled()
def fitted_curves(fits: pd.DataFrame, curves: pd.DataFrame, first: int = 0) -> Figure:
    """A panel for each of some curves, starting from the one at that position."""
    shown, labels = fits[first : first + PANELS_PER_FIGURE], list(fits.columns[: fits.columns.get_loc("d_cm2_s")])
    figure, axes = panels(len(shown), across=3, size=(3.3, 2.4))
    for number, ((_, fit), plot) in enumerate(zip(shown.iterrows(), axes, strict=True), start=first + 1):
        rows, fixed = curves[curves["curve"] == number], pd.notna(fit["d_cm2_s"])
        plot.plot(rows["time_s"] / 60, rows["measured"], "o", color=GREY, markersize=2.5)
        if fixed:
            plot.plot(rows["time_s"] / 60, rows["fitted"], color=BLUE)
        result = f"D = {fit['d_cm2_s']:.3g} cm²/s, R² {fit['r2']:.3f}" if fixed else "D is not fixed"
        plot.set_title(f"{name_of(fit, labels)}\n{result}".strip(), fontsize=8)
    figure.supxlabel("Time (min)", fontsize=9)
    figure.supylabel("Reading", fontsize=9)
    return figure


@styled()
def diffusivities(fits: pd.DataFrame) -> Figure:
    labels, rows = list(fits.columns[: fits.columns.get_loc("d_cm2_s")]), fits.dropna(subset="d_cm2_s")[:60]
    figure, (plot,) = panels(size=(7, 1 + 0.2 * len(rows)))
    spans = [rows["d_cm2_s"] - rows["d_lo_cm2_s"], rows["d_hi_cm2_s"] - rows["d_cm2_s"]]
    plot.errorbar(rows["d_cm2_s"], range(len(rows)), xerr=spans, fmt="o", markersize=3)
    plot.set_yticks(range(len(rows)), [name_of(row, labels) for _, row in rows.iterrows()])
    plot.invert_yaxis()
    plot.set(xlabel="Diffusivity (cm²/s), with its 95% interval")
    return figure
