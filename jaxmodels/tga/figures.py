"""Charts for thermogravimetry."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from jaxmodels.report.charts import GREY, RED, Axis, Chart, Series, colour, shades
from jaxmodels.tga.analysis import dtg
from jaxmodels.tga.ramp import Trace
from jaxmodels.tga.reaction_models import MODELS
from jaxmodels.tga.traces import by_programme, programme_name

TEMPERATURE, TIME, MASS, CONVERSION = Axis("Temperature (°C)"), Axis("Time (min)"), Axis("Mass (%)"), Axis("Conversion")
METHOD_NAMES = {"kas": "KAS", "ofw": "OFW", "friedman": "Friedman", "vyazovkin": "Vyazovkin"}
EVERY_NTH_MEASURED = 5
MODELS_DRAWN = 3


def measured_curves(traces: Sequence[Trace]) -> list[Chart]:
    """Ramps against temperature, with their rate of loss, and every run against time."""
    masses, rates, in_time = [], [], []
    ordered = [trace for same in by_programme(traces) for trace in same]
    for trace, hue in zip(ordered, shades(len(traces)), strict=True):
        in_time.append(
            Series(trace.time_s / 60, trace.mass_pct, name=f"{trace.file}, {programme_name(trace)}", colour=hue)
        )
        if trace.rate_K_min:
            masses.append(Series(trace.temperature_C, trace.mass_pct, colour=hue))
            rates.append(Series(*dtg(trace), colour=hue))
    charts = [
        Chart(TEMPERATURE, MASS, masses),
        Chart(TEMPERATURE, Axis("Rate of loss (%/K)"), rates),
        Chart(TIME, MASS, in_time),
    ]
    return [chart for chart in charts if chart.series]


def fitted_curves(curves: pd.DataFrame) -> list[Chart]:
    """For each material, the model over the measurements and its misses: ramps by temperature, and others by time."""
    charts = []
    for material, own in curves.groupby("material", sort=False):
        rows = own.sort_values("rate_K_min", kind="stable")  # so that a rate has one colour in every chart
        is_ramp = rows["rate_K_min"].notna()
        if len(ramps := rows[is_ramp]):
            labels = ramps["rate_K_min"].map(lambda rate: f"{float(f'{rate:.2g}'):g} K/min")
            charts += _fit_and_misses(str(material), ramps.assign(at=ramps["temperature_C"], label=labels), TEMPERATURE)
        if "time_s" in rows:
            timed = rows if is_ramp.all() else rows[~is_ramp]
            charts += _fit_and_misses(
                str(material), timed.assign(at=timed["time_s"] / 60, label=timed["programme"]), TIME
            )
    return charts


def _fit_and_misses(material: str, rows: pd.DataFrame, along: Axis) -> list[Chart]:
    is_unseen = rows["left_out_pct"].notna().all()
    programmes, fits, misses = rows.groupby("label", sort=False), [], []
    for (label, replicates), hue in zip(programmes, shades(len(programmes)), strict=True):
        for number, (file, curve) in enumerate(replicates.groupby("file")):
            modelled, dots = curve["left_out_pct" if is_unseen else "fitted_pct"], curve[::EVERY_NTH_MEASURED]
            fits.append(Series(dots["at"], dots["mass_pct"], "points", str(file), hue, weight=0.6, in_legend=False))
            fits.append(Series(curve["at"], modelled, name=str(label), colour=hue, in_legend=not number))
            misses.append(
                Series(
                    curve["at"], modelled - curve["mass_pct"], name=str(file), colour=hue, weight=0.7, in_legend=False
                )
            )
    title = f"{material}\n{'lines predicted without their own runs' if is_unseen else 'lines fitted'}"
    return [Chart(along, MASS, fits, title), Chart(along, Axis("Model − measured (mass %)"), misses, material, level=0)]


def costs(table: pd.DataFrame) -> list[Chart]:
    return [Chart(Axis("Epoch"), Axis("Cost", log=True), [Series(table["epoch"], table["cost"])])]


def mechanisms(kinetics: pd.DataFrame, points: pd.DataFrame, models: pd.DataFrame) -> list[Chart]:
    """For each material, the master plot, and A against conversion under the best model."""
    charts = []
    for material, measured in points.groupby("material", sort=False):
        best, at = models[models["material"] == material]["model"][:MODELS_DRAWN], measured["conversion"].to_numpy()
        master = [
            Series(at, MODELS[code].g(at) / MODELS[code].g(np.array(0.5)), name=code, colour=colour(place))
            for place, code in enumerate(best)
        ]
        master.append(Series(at, measured["g_ratio"], "points", "Measured", GREY))
        friedman = kinetics[(kinetics["material"] == material) & (kinetics["method"] == "friedman")]
        factors = Series(friedman["conversion"], friedman["ln_a_per_s"].astype(float), "both")
        charts.append(Chart(CONVERSION, Axis("g(α) / g(0.5)"), master, str(material)))
        charts.append(Chart(CONVERSION, Axis(f"ln A (A in 1/s), under {best.iloc[0]}"), [factors], str(material)))
    return charts


def activation_energies(kinetics: pd.DataFrame) -> list[Chart]:
    """With a band of one standard error."""
    charts = []
    for material, rows in kinetics.groupby("material", sort=False):
        series = []
        for place, (method, points) in enumerate(rows.groupby("method", sort=False)):
            at, energy, error = (points[name].astype(float) for name in ("conversion", "ea_kJ_mol", "stderr_kJ_mol"))
            series.append(
                Series(at, energy, "both", METHOD_NAMES[str(method)], colour(place), energy - error, energy + error)
            )
        charts.append(Chart(CONVERSION, Axis("Activation energy (kJ/mol)"), series, str(material)))
    return charts


def departures(table: pd.DataFrame) -> list[Chart]:
    series = [
        Series(rows["temperature_C"], rows["departure_pct"], name=str(file), colour=colour(place))
        for place, (file, rows) in enumerate(table.groupby("file"))
    ]
    return [Chart(TEMPERATURE, Axis("Measured − rule of mixtures (mass %)"), series, level=0, size="wide")]


def predicted_curve(curve: pd.DataFrame) -> list[Chart]:
    """Against temperature for a ramp, and against time for anything else."""
    is_ramp = (curve["temperature_C"].diff()[1:] > 0).all()
    at, along = (curve["temperature_C"], TEMPERATURE) if is_ramp else (curve["time_s"] / 60, TIME)
    series = [Series(at, curve["mass_pct"], name="Predicted", low=curve["mass_lo"], high=curve["mass_hi"])]
    if curve["extrapolating"].any():
        series.append(Series(at, curve["mass_pct"].where(curve["extrapolating"]), name="Beyond the data", colour=RED))
    return [Chart(along, MASS, series, "With its 90% band")]
