"""The report on a TGA run."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from jaxmodels.errors import listing
from jaxmodels.report.page import Page, Section, methods_section
from jaxmodels.report.sliders import MOST_MATERIALS, Band, CurveFamily, SliderChart
from jaxmodels.tga import figures
from jaxmodels.tga.isoconversion import LEVELS
from jaxmodels.tga.model import TgaModel, material_name
from jaxmodels.tga.runs import TgaRun, titled_tables
from jaxmodels.tga.summary import KineticSummary, PaperSummary

SLIDER_RATES = 13
SLIDER_POINTS = 120


def tga_page(run: TgaRun) -> Page:
    summary, curves = run.typed_summary, run.table("curves.csv")
    rates = _programmes_in_words(curves)
    span = f"{summary.from_C:.0f} to {summary.to_C:.0f} °C"
    verdict = _verdict(summary)
    data = f"{summary.curves} curves at {rates} were taken from {span}, on the {summary.basis} basis."
    sections = [
        Section("Measured and modelled curves", "Dots are measurements.", figures.fitted_curves(curves)),
        Section("Profiler", "The prediction and its 90% band.", family=_slider_chart(run.model)),
        *(_kinetic_sections(run, summary) if isinstance(summary, KineticSummary) else _paper_sections(run)),
        methods_section(f"{data} {_method(summary)} {verdict}", run.version),
    ]
    return Page("Thermogravimetry", [verdict, f"It holds from {span} and for {rates}."], summary.notes, sections)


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
            f"Its summed cost is {summary.cost:.3g}, and its RMSE on the raw points "
            f"{summary.raw_points_rmse_pct:.2f} mass %."
        )
    return summary.verdict


def _kinetic_sections(run: TgaRun, summary: KineticSummary) -> Iterator[Section]:
    if run.has("kinetics.csv"):
        yield Section("Activation energy", figure=figures.activation_energies(run.table("kinetics.csv")))
    if run.has("master_plot.csv"):
        models = run.table("reaction_models.csv")
        figure = figures.mechanisms(run.table("kinetics.csv"), run.table("master_plot.csv"), models)
        yield Section(
            "Reaction model",
            "The three that are nearest to the master plot.",
            figure,
            models.groupby("material").head(3),
        )
    if run.has("departures.csv"):
        figure = figures.departures(run.table("departures.csv"))
        yield Section("Departure from the rule of mixtures", "Above 0, the blend keeps more mass.", figure)
    for title, table in titled_tables(summary).items():
        yield Section(title, table=table)


def _slider_chart(model: TgaModel) -> SliderChart:
    rates = np.unique(np.geomspace(*model.rates_K_min, SLIDER_RATES))
    celsius = np.linspace(model.from_C, model.to_C, SLIDER_POINTS)

    def band(rate: float, fractions: np.ndarray) -> Band:
        predicted = model.predict(celsius * 60 / rate, celsius, fractions).round(2)
        return [predicted[name].tolist() for name in ("mass_pct", "mass_lo", "mass_hi")]

    families = [
        CurveFamily(name=material_name(model.components, row), label="Mass (%)", curves=[band(r, row) for r in rates])
        for row in model.fractions[:MOST_MATERIALS]
    ]
    return SliderChart(
        along="Temperature (°C)",
        at=celsius.tolist(),
        slider="Heating rate (K/min)",
        settings=rates.tolist(),
        families=families,
    )
