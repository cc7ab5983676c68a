"""Figures for diffusion."""

import pandas as pd
from matplotlib.figure import Figure

from jaxmodels.report.style import BLUE, GREY, panels, styled

PANELS_PER_FIGURE = 24
MOST_DIFFUSIVITIES = 60


def _curve_names(fits: pd.DataFrame) -> list[str]:
    """From the columns that label each curve, which come before its results."""
    labels = list(fits.columns[: fits.columns.get_loc("d_cm2_s")])
    return [", ".join(_spelled(label, fit[label]) for label in labels) for _, fit in fits.iterrows()]


def _spelled(label: str, value: str | float) -> str:
    """A number says nothing without its column's name."""
    return value if isinstance(value, str) else f"{label} {value:g}"


@styled()
def fitted_curves(fits: pd.DataFrame, curves: pd.DataFrame, first: int = 0) -> Figure:
    """A panel for each of some curves, starting from the one at that position."""
    shown = fits[first : first + PANELS_PER_FIGURE]
    figure, plots = panels(len(shown), across=3, size=(3.3, 2.4))
    for place, (plot, name) in enumerate(zip(plots, _curve_names(shown), strict=True)):
        fit = shown.iloc[place]
        readings = curves[curves["curve"] == first + place + 1]  # curves are numbered from 1
        minutes = readings["time_s"] / 60
        plot.plot(minutes, readings["measured"], "o", color=GREY, markersize=2.5)
        if pd.notna(fit["d_cm2_s"]):
            plot.plot(minutes, readings["fitted"], color=BLUE)
            result = f"D = {fit['d_cm2_s']:.3g} cm²/s, R² {fit['r2']:.3f}"
        else:
            result = "D is not fixed"
        plot.set_title(f"{name}\n{result}".strip(), fontsize=8)
    figure.supxlabel("Time (min)", fontsize=9)
    figure.supylabel("Reading", fontsize=9)
    return figure


@styled()
def diffusivities(fits: pd.DataFrame) -> Figure:
    shown = fits.dropna(subset="d_cm2_s")[:MOST_DIFFUSIVITIES]
    figure, (plot,) = panels(size=(7, 1 + 0.2 * len(shown)))
    below = shown["d_cm2_s"] - shown["d_lo_cm2_s"]
    above = shown["d_hi_cm2_s"] - shown["d_cm2_s"]
    plot.errorbar(shown["d_cm2_s"], range(len(shown)), xerr=[below, above], fmt="o", markersize=3)
    plot.set_yticks(range(len(shown)), _curve_names(shown))
    plot.invert_yaxis()
    plot.set(xlabel="Diffusivity (cm²/s), with its 95% interval")
    return figure
