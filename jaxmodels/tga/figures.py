"""Figures for thermogravimetry."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.figure import Figure

from jaxmodels.report.style import BLUE, GREY, RED, panels, shades, styled
from jaxmodels.tga.analysis import dtg
from jaxmodels.tga.ramp import Ramp

TEMPERATURE, MASS = "Temperature (°C)", "Mass (%)"
METHOD_NAMES = {"kas": "KAS", "ofw": "OFW", "friedman": "Friedman", "vyazovkin": "Vyazovkin"}


@styled()
def measured_curves(ramps: Sequence[Ramp]) -> Figure:
    figure, (mass, loss) = panels(2)
    for ramp, colour in zip(sorted(ramps, key=lambda ramp: ramp.rate_K_min), shades(len(ramps)), strict=True):
        mass.plot(ramp.temperature_C, ramp.mass_pct, color=colour, label=f"{ramp.file}, {ramp.rate_K_min:.3g} K/min")
        loss.plot(*dtg(ramp), color=colour)
    mass.set(xlabel=TEMPERATURE, ylabel=MASS)
    loss.set(xlabel=TEMPERATURE, ylabel="Rate of loss (%/K)")
    if len(ramps) <= 8:
        figure.legend(loc="outside lower center", ncols=2)
    return figure


@styled()
def fitted_curves(curves: pd.DataFrame) -> Figure:
    """For each material, the model over the measurements, and beside it the misses."""
    materials = curves.groupby("material", sort=False)
    figure, axes = panels(2 * len(materials))
    for (material, rows), mass, miss in zip(materials, axes[::2], axes[1::2], strict=True):
        unseen = rows["left_out_pct"].notna().all()
        rates = rows.groupby(rows["rate_K_min"].map(lambda rate: float(f"{rate:.2g}")))
        for (rate, same_rate), colour in zip(rates, shades(len(rates)), strict=True):
            for number, (_, curve) in enumerate(same_rate.groupby("file")):
                at, modelled = curve["temperature_C"], curve["left_out_pct" if unseen else "fitted_pct"]
                mass.plot(at[::5], curve["mass_pct"][::5], "o", color=colour, markersize=2, alpha=0.6)
                mass.plot(at, modelled, color=colour, label=None if number else f"{rate:g} K/min")
                miss.plot(at, modelled - curve["mass_pct"], color=colour, linewidth=0.9)
        lines = "lines predicted without their rate" if unseen else "lines fitted"
        mass.set(xlabel=TEMPERATURE, ylabel=MASS, title=f"{material}: {lines}")
        mass.legend()
        miss.axhline(0, color=GREY, linewidth=0.6)
        miss.set(xlabel=TEMPERATURE, ylabel="Model − measured (mass %)")
    return figure


@styled()
def activation_energies(kinetics: pd.DataFrame) -> Figure:
    materials = kinetics.groupby("material", sort=False)
    figure, axes = panels(len(materials))
    for (material, rows), plot in zip(materials, axes, strict=True):
        for method, points in rows.groupby("method", sort=False):
            at, energy, error = (points[name].astype(float) for name in ("conversion", "ea_kJ_mol", "stderr_kJ_mol"))
            (line,) = plot.plot(at, energy, "o-", markersize=3, label=METHOD_NAMES[str(method)])
            plot.fill_between(at, energy - error, energy + error, color=line.get_color(), alpha=0.15, linewidth=0)
        plot.set(xlabel="Conversion", ylabel="Activation energy (kJ/mol) ± standard error", title=material)
        plot.legend()
    return figure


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
    at, label = (curve["temperature_C"], TEMPERATURE) if ramp else (curve["time_s"] / 60, "Time (min)")
    figure, (plot,) = panels(size=(5.5, 3.6))
    plot.fill_between(at, curve["mass_lo"], curve["mass_hi"], color=BLUE, alpha=0.2, linewidth=0, label="90% band")
    plot.plot(at, curve["mass_pct"], color=BLUE, label="Predicted")
    if curve["extrapolating"].any():
        plot.plot(at, curve["mass_pct"].where(curve["extrapolating"]), color=RED, label="Beyond the data")
    plot.set(xlabel=label, ylabel=MASS)
    plot.legend()
    return figure
