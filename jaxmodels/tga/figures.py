"""Figures for thermogravimetry."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from jaxmodels.report.style import BLUE, GREY, RED, log_axis, panels, shades, styled
from jaxmodels.tga.analysis import dtg
from jaxmodels.tga.ramp import Trace
from jaxmodels.tga.reaction_models import MODELS
from jaxmodels.tga.traces import by_programme, programme_name, ramps_among

TEMPERATURE, TIME, MASS = "Temperature (°C)", "Time (min)", "Mass (%)"
METHOD_NAMES = {"kas": "KAS", "ofw": "OFW", "friedman": "Friedman", "vyazovkin": "Vyazovkin"}


@styled()
def measured_curves(traces: Sequence[Trace]) -> Figure:
    """Ramps against temperature, with their rate of loss, and every run against time."""
    figure, axes = panels(3 if ramps_among(traces) else 1, across=3)
    ordered = [trace for same in by_programme(traces) for trace in same]
    for trace, colour in zip(ordered, shades(len(traces)), strict=True):
        axes[-1].plot(trace.time_s / 60, trace.mass_pct, color=colour, label=f"{trace.file}, {programme_name(trace)}")
        if trace.rate_K_min:
            axes[0].plot(trace.temperature_C, trace.mass_pct, color=colour)
            axes[1].plot(*dtg(trace), color=colour)
    for plot, label in zip(axes[:-1], (MASS, "Rate of loss (%/K)"), strict=False):
        plot.set(xlabel=TEMPERATURE, ylabel=label)
    axes[-1].set(xlabel=TIME, ylabel=MASS)
    if len(traces) <= 8:
        figure.legend(loc="outside lower center", ncols=min(2, len(axes)))
    return figure


@styled()
def fitted_curves(curves: pd.DataFrame) -> Figure:
    """For each material, the model over the measurements and its misses, against temperature and against time."""
    if "time_s" in curves:
        curves = curves.assign(time_min=curves["time_s"] / 60)
    else:
        curves = curves.assign(programme=curves["rate_K_min"].map("{:.3g} K/min".format))
    views = []
    for material, rows in curves.groupby("material", sort=False):
        is_ramp = rows["rate_K_min"].notna()
        views.append((material, rows[is_ramp].sort_values("rate_K_min", kind="stable"), "temperature_C"))
        if "time_min" in rows:
            views.append((material, rows if is_ramp.all() else rows[~is_ramp], "time_min"))
    views = [view for view in views if len(view[1])]
    figure, axes = panels(2 * len(views))
    for (material, rows, along), mass, miss in zip(views, axes[::2], axes[1::2], strict=True):
        _draw_fit(rows, along, mass, miss)
        mass.set_title(
            f"{material}: {'lines predicted without their own runs' if _is_unseen(rows) else 'lines fitted'}"
        )
    return figure


def _is_unseen(rows: pd.DataFrame) -> bool:
    return bool(rows["left_out_pct"].notna().all())


def _draw_fit(rows: pd.DataFrame, along: str, mass: Axes, miss: Axes) -> None:
    rates = rows["rate_K_min"].map(lambda rate: f"{float(f'{rate:.2g}'):g} K/min")
    labels = rates.where(rows["rate_K_min"].notna(), rows["programme"])
    programmes = rows.groupby(labels, sort=False)
    for (label, replicates), colour in zip(programmes, shades(len(programmes)), strict=True):
        for number, (_, curve) in enumerate(replicates.groupby("file")):
            at, modelled = curve[along], curve["left_out_pct" if _is_unseen(rows) else "fitted_pct"]
            mass.plot(at[::5], curve["mass_pct"][::5], "o", color=colour, markersize=2, alpha=0.6)
            mass.plot(at, modelled, color=colour, label=None if number else label)
            miss.plot(at, modelled - curve["mass_pct"], color=colour, linewidth=0.9)
    axis = TEMPERATURE if along == "temperature_C" else TIME
    mass.set(xlabel=axis, ylabel=MASS)
    mass.legend()
    miss.axhline(0, color=GREY, linewidth=0.6)
    miss.set(xlabel=axis, ylabel="Model − measured (mass %)")


@styled()
def costs(table: pd.DataFrame) -> Figure:
    figure, (plot,) = panels(size=(5.5, 3.4))
    plot.semilogy(table["epoch"], table["cost"], color=BLUE)
    log_axis(plot.yaxis)
    plot.set(xlabel="Epoch", ylabel="Cost")
    return figure


@styled()
def mechanisms(
    kinetics: pd.DataFrame, points: pd.DataFrame, models: pd.DataFrame, with_energies: bool = False
) -> Figure:
    """For each material, the master plot, and A against conversion under the best model."""
    across = 2 + with_energies
    materials = points.groupby("material", sort=False)
    figure, axes = panels(across * len(materials), across)
    for row, (material, measured) in enumerate(materials):
        *energies, master, factor = axes[across * row : across * (row + 1)]
        own, best = kinetics[kinetics["material"] == material], models[models["material"] == material]["model"][:3]
        for plot in energies:
            _draw_energies(own, plot)
        at = measured["conversion"].to_numpy()
        for code in best:
            master.plot(at, MODELS[code].g(at) / MODELS[code].g(np.array(0.5)), label=code)
        master.plot(at, measured["g_ratio"], "o", color=GREY, markersize=4, label="Measured")
        master.set(xlabel="Conversion", ylabel="g(α) / g(0.5)", title=material)
        master.legend()
        friedman = own[own["method"] == "friedman"]
        factor.plot(friedman["conversion"], friedman["ln_a_per_s"].astype(float), "o-", color=BLUE, markersize=3)
        factor.set(xlabel="Conversion", ylabel=f"ln A (A in 1/s), under {best.iloc[0]}")
    return figure


@styled()
def activation_energies(kinetics: pd.DataFrame) -> Figure:
    materials = kinetics.groupby("material", sort=False)
    figure, axes = panels(len(materials))
    for (material, rows), plot in zip(materials, axes, strict=True):
        _draw_energies(rows, plot)
        plot.set(title=material)
    return figure


def _draw_energies(kinetics: pd.DataFrame, plot: Axes) -> None:
    for method, points in kinetics.groupby("method", sort=False):
        at, energy, error = (points[name].astype(float) for name in ("conversion", "ea_kJ_mol", "stderr_kJ_mol"))
        (line,) = plot.plot(at, energy, "o-", markersize=3, label=METHOD_NAMES[str(method)])
        plot.fill_between(at, energy - error, energy + error, color=line.get_color(), alpha=0.15, linewidth=0)
    plot.set(xlabel="Conversion", ylabel="Activation energy (kJ/mol) ± standard error")
    plot.legend()


@styled()
def departures(table: pd.DataFrame) -> Figure:
    figure, (plot,) = panels(size=(6, 3.4))
    for file, rows in table.groupby("file"):
        plot.plot(rows["temperature_C"], rows["departure_pct"], label=file)
    plot.axhline(0, color=GREY, linewidth=0.6)
    plot.set(xlabel=TEMPERATURE, ylabel="Measured − rule of mixtures (mass %)")
    figure.legend(loc="outside right center")
    return figure


@styled()
def predicted_curve(curve: pd.DataFrame) -> Figure:
    """Against temperature for a ramp, and against time for anything else."""
    ramp = (curve["temperature_C"].diff()[1:] > 0).all()
    at, label = (curve["temperature_C"], TEMPERATURE) if ramp else (curve["time_s"] / 60, TIME)
    figure, (plot,) = panels(size=(5.5, 3.6))
    plot.fill_between(at, curve["mass_lo"], curve["mass_hi"], color=BLUE, alpha=0.2, linewidth=0, label="90% band")
    plot.plot(at, curve["mass_pct"], color=BLUE, label="Predicted")
    if curve["extrapolating"].any():
        plot.plot(at, curve["mass_pct"].where(curve["extrapolating"]), color=RED, label="Beyond the data")
    plot.set(xlabel=label, ylabel=MASS)
    plot.legend()
    return figure
