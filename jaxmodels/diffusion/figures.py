"""Figures for diffusion."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from jaxmodels.physics import GAS_CONSTANT
from jaxmodels.report.style import BLUE, GREY, panels, styled

PANELS_PER_FIGURE = 24
MOST_DIFFUSIVITIES = 60
MOST_IN_A_LEGEND = 10


def _curve_names(fits: pd.DataFrame) -> list[str]:
    """From the columns that label each curve, which come before its results."""
    labels = list(fits.columns[: fits.columns.get_loc("d_cm2_s")])
    return [", ".join(_spelled(label, fit[label]) for label in labels) for _, fit in fits.iterrows()]


def _spelled(label: str, value: str | float) -> str:
    """A number says nothing without its column's name."""
    return value if isinstance(value, str) else f"{label} {value:g}"


@styled()
def fitted_curves(fits: pd.DataFrame, curves: pd.DataFrame, first: int = 0, with_arrhenius: bool = False) -> Figure:
    """A panel for each of some curves, starting from the one at that position."""
    shown = fits[first : first + PANELS_PER_FIGURE]
    figure, plots = panels(len(shown) + (with_arrhenius and has_arrhenius(fits)), across=3, size=(3.3, 2.4))
    if len(plots) > len(shown):
        _draw_arrhenius(fits, plots.pop())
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
        plot.set(xlabel="Time (min)", ylabel="Reading")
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


def has_arrhenius(fits: pd.DataFrame) -> bool:
    return "d0_m2_s" in fits and bool(fits["d0_m2_s"].notna().any())


@styled()
def arrhenius_plot(fits: pd.DataFrame) -> Figure:
    figure, (plot,) = panels(size=(5.5, 3.6))
    _draw_arrhenius(fits, plot)
    return figure


def _draw_arrhenius(fits: pd.DataFrame, plot: Axes) -> None:
    lines = fits.dropna(subset=["d0_m2_s", "d_m2_s"]).groupby("ea_kJ_mol", sort=False)
    for _, rows in lines:
        energy, kelvin = rows["ea_kJ_mol"].iloc[0], rows["kelvin"]
        name = _curve_names(rows.loc[:, (rows.nunique() == 1) | (rows.columns == "d_cm2_s")])[0]  # less its temperature
        (points,) = plot.plot(
            1000 / kelvin, np.log(rows["d_m2_s"]), "o", markersize=3, label=f"{name} {energy:.1f} kJ/mol".strip()
        )
        plot.plot(1000 / kelvin, np.log(rows["d0_m2_s"]) - energy / GAS_CONSTANT / kelvin, color=points.get_color())
    plot.set(xlabel="1000 / T (1/K)", ylabel="ln D (D in m²/s)")
    if len(lines) <= MOST_IN_A_LEGEND:
        plot.legend(fontsize=7)


@styled()
def drying_curves(curves: pd.DataFrame, time_unit: str) -> Figure:
    figure, (plot,) = panels(size=(6, 3.8))
    labels = list(curves.columns[curves.columns.get_loc("model") :])
    for _, rows in curves.groupby("curve"):
        name = ", ".join(_spelled(label, rows[label].iloc[0]) for label in labels[::-1])
        (line,) = plot.plot(rows["time"], rows["fitted_ratio"], label=name)
        plot.plot(rows["time"], rows["measured_ratio"], "o", color=line.get_color(), markersize=3)
    plot.set(xlabel=f"Time ({time_unit})", ylabel="Moisture ratio")
    if curves["curve"].max() <= MOST_IN_A_LEGEND:
        plot.legend()
    return figure
