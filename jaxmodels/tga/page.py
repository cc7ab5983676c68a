"""The report on a TGA run."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from jaxmodels.errors import listing
from jaxmodels.report.page import Page, Section, methods_section
from jaxmodels.tga import figures
from jaxmodels.tga.analysis import find_peaks
from jaxmodels.tga.any_rate import MOST_MATERIALS, any_rate
from jaxmodels.tga.isoconversion import LEVELS
from jaxmodels.tga.ramp import Trace
from jaxmodels.tga.runs import TgaRun, titled_tables
from jaxmodels.tga.summary import KineticSummary, PaperSummary

MIDDLE_CONVERSIONS = (0.2, 0.8)  # the ends of a curve fix its activation energy poorly
ENERGIES_NAMED = 4
WORDS = {
    "material": "Material",
    "file": "File",
    "programme": "Programme",
    "rate_K_min": "Rate (K/min)",
    "curves": "Curves",
    "peak_C": "Steepest loss at (°C)",
    "peak_pct_K": "That loss (%/K)",
    "other_peaks_C": "Other peaks (°C)",
    "left_pct": "Left at the end (%)",
    "rmse_pct": "RMSE (mass %)",
    "baseline_rmse_pct": "Classical method's RMSE",
    "method": "Method",
    "conversion": "Conversion",
    "ea_kJ_mol": "Activation energy (kJ/mol)",
    "stderr_kJ_mol": "Its standard error",
    "ci95_kJ_mol": "± at 95%",
    "r2": "R²",
    "ln_af_per_s": "ln(A f(α)), in 1/s",
    "ln_a_per_s": "ln A, in 1/s",
    "model": "Model",
    "about": "Mechanism",
    "rmse": "Miss from the master plot",
    "step": "Step",
    "mass_fraction": "Share of the mass",
    "order": "Order",
    "fit_rmse_pct": "RMSE of the fit (mass %)",
    "left_out_rmse_pct": "RMSE when left out (mass %)",
    "departure_pct": "Largest departure (mass %)",
    "departure_at_C": "At (°C)",
}


def tga_page(run: TgaRun) -> Page:
    summary, curves = run.typed_summary, run.table("curves.csv")
    rates = _programmes_in_words(curves)
    span = f"{summary.from_C:.0f} to {summary.to_C:.0f} °C"
    verdict = _verdict(summary)
    data = f"{summary.curves} curves at {rates} were taken from {span}, on the {summary.basis} basis."
    asking = "The predicted curve at any heating rate, with its 90% band."
    if len(run.model.fractions) > MOST_MATERIALS:
        asking += f" For materials beyond the first {MOST_MATERIALS}, use jaxmodels tga predict."
    sections = [
        Section("Measured and modelled curves", "Dots are measurements.", figures.fitted_curves(curves)),
        Section("Each curve", table=_each_curve(curves), words=WORDS),
        Section("What if", asking, widget=any_rate(run.model)),
        *(_kinetic_sections(run, summary) if isinstance(summary, KineticSummary) else _paper_sections(run)),
        methods_section(f"{data} {_method(summary)} {verdict} The software was jaxmodels {run.version}."),
    ]
    answer = [verdict, *_energies_in_words(run), f"It holds from {span} and for {rates}."]
    return Page("Thermogravimetry", answer, summary.notes, sections)


def _energies_in_words(run: TgaRun) -> list[str]:
    if not run.has("kinetics.csv"):
        return []
    kinetics, (first, last) = run.table("kinetics.csv"), MIDDLE_CONVERSIONS
    middle = kinetics[kinetics["conversion"].between(first, last) & (kinetics["method"] == "vyazovkin")]
    spans = [
        f"{energies.min():.0f} to {energies.max():.0f} kJ/mol for {material}"
        for material, energies in middle.dropna(subset="ea_kJ_mol").groupby("material", sort=False)["ea_kJ_mol"]
    ]
    said = (
        f"From {first:.0%} to {last:.0%} conversion, Vyazovkin's activation energy is {listing(spans, ENERGIES_NAMED)}."
    )
    return [said] if spans else []


def _each_curve(curves: pd.DataFrame) -> pd.DataFrame:
    """As measured."""
    rows = []
    for (material, file), curve in curves.groupby(["material", "file"], sort=False):
        rate, celsius, mass = (
            curve["rate_K_min"].iloc[0],
            curve["temperature_C"].to_numpy(),
            curve["mass_pct"].to_numpy(),
        )
        peaks = find_peaks(Trace(str(file), celsius * 60 / rate, celsius, mass, rate)) if pd.notna(rate) else ()
        steepest = max(peaks, key=lambda peak: peak.loss_pct_K, default=None)
        rows.append(
            {
                "file": file,
                "material": material,
                "rate_K_min": rate,
                "peak_C": steepest.temperature_C if steepest else np.nan,
                "peak_pct_K": steepest.loss_pct_K if steepest else np.nan,
                "other_peaks_C": listing(f"{peak.temperature_C:.0f}" for peak in peaks if peak != steepest) or None,
                "left_pct": mass[-1],
            }
        )
    return pd.DataFrame(rows).dropna(axis="columns", how="all")


def _programmes_in_words(curves: pd.DataFrame) -> str:
    rates = curves["rate_K_min"].dropna()
    ramps = [f"{rates.min():.3g} to {rates.max():.3g} K/min"] if len(rates) else []
    others = curves["programme"][curves["rate_K_min"].isna()].unique() if len(rates) < len(curves) else []
    return listing([*ramps, *others])


def _paper_sections(run: TgaRun) -> Iterator[Section]:
    if run.has("cost.csv"):
        yield Section("Training", "The summed squared cost of the best start.", figures.costs(run.table("cost.csv")))
        yield Section("Weights", table=run.table("weights.csv"))


def _method(summary: KineticSummary | PaperSummary) -> str:
    if isinstance(summary, PaperSummary):
        return (
            f"A {summary.network} sigmoid network of temperature, rate and time was fitted to {summary.points} points."
        )
    return (
        f"An isoconversional model, with a locally weighted Arrhenius line at each of {len(LEVELS)} levels of loss, "
        "was fitted."
    )


def _verdict(summary: KineticSummary | PaperSummary) -> str:
    if isinstance(summary, PaperSummary):
        return (
            f"The network's summed cost is {summary.cost:.3g}, and its RMSE on the raw points "
            f"{summary.raw_points_rmse_pct:.2f} mass %."
        )
    return summary.verdict


def _kinetic_sections(run: TgaRun, summary: KineticSummary) -> Iterator[Section]:
    if run.has("kinetics.csv"):
        kinetics = run.table("kinetics.csv")
        named = kinetics.replace({"method": figures.METHOD_NAMES})
        yield Section(
            "Activation energy", "Bands are one standard error.", figures.activation_energies(kinetics), named, WORDS
        )
    if run.has("master_plot.csv"):
        models = run.table("reaction_models.csv")
        charts = figures.mechanisms(kinetics, run.table("master_plot.csv"), models)
        nearest = models.groupby("material").head(figures.MODELS_DRAWN)
        yield Section("Reaction model", "Those that are nearest to the master plot.", charts, nearest, WORDS)
    if run.has("departures.csv"):
        charts = figures.departures(run.table("departures.csv"))
        yield Section("Departure from the rule of mixtures", "Above 0, the blend keeps more mass.", charts)
    for title, table in titled_tables(summary).items():
        yield Section(title, table=table, words=WORDS)
