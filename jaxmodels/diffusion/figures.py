"""Charts for diffusion."""

import numpy as np
import pandas as pd

from jaxmodels.physics import GAS_CONSTANT
from jaxmodels.report.charts import GREY, Axis, Chart, Series, colour, shortened

PLOTTED_CURVES = 24  # by --plot
MOST_DIFFUSIVITIES = 60  # in one chart
LONGEST_NAME = 40


def curve_names(fits: pd.DataFrame) -> list[str]:
    """From the columns that label each curve, which come before its results."""
    labels = list(fits.columns[: fits.columns.get_loc("d_cm2_s")])
    return [", ".join(_spelled(label, fit[label]) for label in labels) for _, fit in fits.iterrows()]


def _spelled(label: str, value: str | float) -> str:
    """A number says nothing without its column's name."""
    return value if isinstance(value, str) else f"{label} {value:g}"


def fitted_curves(fits: pd.DataFrame, curves: pd.DataFrame) -> list[Chart]:
    """One for each of the first curves, which `fits` has."""
    charts, by_curve = [], dict(list(curves.groupby("curve")))
    for number, (name, d) in enumerate(zip(curve_names(fits), fits["d_cm2_s"], strict=True), start=1):
        readings = by_curve.get(number, curves[:0])
        points, line = readings.dropna(subset="measured"), readings.dropna(subset="fitted")
        series = [
            Series(points["time_s"] / 60, points["measured"], "points", "measured", GREY, weight=0.8, in_legend=False)
        ]
        if pd.notna(d):
            series.append(Series(line["time_s"] / 60, line["fitted"], name="fitted", in_legend=False))
        result = f"D = {d:.3g} cm²/s" if pd.notna(d) else "D is not fixed"
        charts.append(Chart(Axis("Time (min)"), Axis("Reading"), series, f"{name}\n{result}".strip(), size="small"))
    return charts


def diffusivities(fits: pd.DataFrame) -> list[Chart]:
    fixed, charts = fits.dropna(subset="d_cm2_s"), []
    for first in range(0, len(fixed), MOST_DIFFUSIVITIES):
        shown = fixed[first : first + MOST_DIFFUSIVITIES]
        names = curve_names(shown)
        series = Series(
            shown["d_cm2_s"],
            np.arange(len(shown)),
            "points",
            low=shown["d_lo_cm2_s"],
            high=shown["d_hi_cm2_s"],
            notes=names,
        )
        curves = Axis(names=[shortened(name, LONGEST_NAME) for name in names])
        charts.append(Chart(Axis("D (cm²/s)"), curves, [series], size="wide"))
    return charts


def arrhenius_plot(fits: pd.DataFrame) -> list[Chart]:
    """None unless some curves differ only in temperature."""
    if "d0_m2_s" not in fits or fits["d0_m2_s"].isna().all():
        return []
    series = []
    for place, (_, rows) in enumerate(fits.dropna(subset=["d0_m2_s", "d_m2_s"]).groupby("ea_kJ_mol", sort=False)):
        energy, kelvin = rows["ea_kJ_mol"].iloc[0], rows["kelvin"]
        name = f"{_shared_name(rows)}: {energy:.1f} kJ/mol".removeprefix(": ")
        line = np.log(rows["d0_m2_s"]) - energy / GAS_CONSTANT / kelvin
        at, hue = 1000 / kelvin, colour(place)
        series.append(Series(at, line, name=name, colour=hue, in_legend=False))
        series.append(Series(at, np.log(rows["d_m2_s"]), "points", name, hue, notes=curve_names(rows)))
    names = {each.name for each in series}
    title = names.pop() if len(names) == 1 else ""  # one line alone gets no legend
    return [Chart(Axis("1000 / T (1/K)"), Axis("ln D (D in m²/s)"), series, title, size="wide")]


def _shared_name(fits: pd.DataFrame) -> str:
    """From the labels that these curves have in common, so without their temperatures."""
    is_kept = (fits.nunique() == 1) | (fits.columns == "d_cm2_s")  # which marks the end of the labels
    return curve_names(fits.loc[:, is_kept])[0]


def drying_curves(curves: pd.DataFrame, time_unit: str) -> list[Chart]:
    labels, series = list(curves.columns[curves.columns.get_loc("model") :]), []
    for place, (_, rows) in enumerate(curves.groupby("curve")):
        name = ", ".join(_spelled(label, rows[label].iloc[0]) for label in labels[::-1])
        series.append(Series(rows["time"], rows["fitted_ratio"], name=name, colour=colour(place)))
        series.append(Series(rows["time"], rows["measured_ratio"], "points", colour=colour(place)))
    return [Chart(Axis(f"Time ({time_unit})"), Axis("Moisture ratio"), series, size="wide")]
