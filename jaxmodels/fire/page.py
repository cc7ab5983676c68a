"""The report on a fire run."""

from itertools import product

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from jaxmodels.fire.run import FireRun
from jaxmodels.report.page import Page, Section, methods_section
from jaxmodels.report.sliders import MOST_MATERIALS, CurveFamily, SliderChart
from jaxmodels.report.style import panels, shortened, styled
from jaxmodels.report.table_figures import agreement

SLIDER_THICKNESSES_MM = [2.0, 3.0, 6.0, 12.0, 25.0]
SLIDER_FLUXES_KW_M2 = np.arange(25, 101, 7.5)
LONGEST_SMILES = 60
METHODS = (
    "The logarithms of ignition time, peak heat release and smoke were regressed on physical terms (heat, char and "
    "heat release capacity estimated from the structure, heat flux and thickness), with informative priors and a "
    "random offset for each polymer. The two means come from one burning curve under that peak. Errors were estimated "
    "by leaving out each polymer, and 90% intervals from those errors with polymers weighted equally."
)


def fire_page(run: FireRun) -> Page:
    summary = run.typed_summary
    scores = "; ".join(f"{name} {each.r2:.2f}" for name, each in summary.scores.items() if each.r2 is not None)
    answer = [
        f"For a polymer not yet tested, the physical model's R² is: {scores}. Guessing the mean gives 0.",
        f"It rests on {summary.rows} tests of {summary.polymers} polymers, made of {', '.join(summary.elements)}.",
    ]
    board = run.leaderboard
    board.insert(0, "model", board.pop("learner") + board.pop("dft").map({True: " + DFT", False: ""}))
    text = (
        "A shuffled split has seen each polymer already, so only the second score speaks for a new one. "
        "Scores below −1 are drawn at −1."
    )
    sections = [Section("Shuffled, and by polymer", text, _scores_figure(board), board)]
    for target, rows in run.predictions.groupby("target", sort=False):
        text = "Each polymer is predicted without its own tests. Bars are 90% intervals."
        sections.append(Section(str(target), text, agreement(rows, str(target), logs=True)))
    text = "The physical model, with the 90% band of a polymer not yet tested."
    sections.append(Section("Profiler", text, family=_slider_chart(run)))
    if summary.top_descriptors:
        descriptors = pd.DataFrame(summary.top_descriptors)
        sections.append(Section("The descriptors that the forest leans on", table=descriptors))
    for target, own in summary.top_by_target.items():
        sections.append(Section(f"Those for {target}", table=pd.DataFrame(own)))
    return Page("Flammability", answer, summary.notes, [*sections, methods_section(METHODS, run.version)])


@styled()
def _scores_figure(board: pd.DataFrame) -> Figure:
    targets = board.groupby("target", sort=False)
    figure, axes = panels(len(targets), across=3, size=(2.9, 1 + 0.2 * board["model"].nunique()))
    for (target, rows), plot in zip(targets, axes, strict=True):
        for way, points in rows.groupby("split", sort=False):
            plot.plot(points["r2"].clip(lower=-1), points["model"], "o", label=way if plot is axes[0] else None)
        plot.set(title=target, xlabel="R²", xlim=(-1.08, 1.05))
        plot.grid(axis="x", linewidth=0.4)
        plot.invert_yaxis()
    figure.legend(loc="outside upper center", ncols=2)
    return figure


def _slider_chart(run: FireRun) -> SliderChart:
    polymers = run.data["smiles"].unique()[:MOST_MATERIALS]
    specimens = product(polymers, SLIDER_THICKNESSES_MM, SLIDER_FLUXES_KW_M2)
    predicted = run.predict(pd.DataFrame(specimens, columns=["smiles", "thickness_mm", "heat_flux_kW_m2"]))
    families = []
    for target in run.model.targets:
        bands = predicted[[f"{target.name}_{part}" for part in ("pred", "lo", "hi")]].round(1).to_numpy()
        by_polymer = bands.reshape(len(polymers), len(SLIDER_THICKNESSES_MM), len(SLIDER_FLUXES_KW_M2), 3)
        for smiles, curves in zip(polymers, by_polymer, strict=True):
            name = f"{target.name} of {shortened(smiles, LONGEST_SMILES)}"
            families.append(CurveFamily(name=name, label=target.name, curves=curves.swapaxes(1, 2).tolist()))
    return SliderChart(
        along="Heat flux (kW/m²)",
        at=SLIDER_FLUXES_KW_M2.tolist(),
        slider="Thickness (mm)",
        settings=SLIDER_THICKNESSES_MM,
        families=families,
    )
