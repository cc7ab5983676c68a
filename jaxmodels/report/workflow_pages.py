"""The reports on TGA, diffusion and fire runs, and on a sweep file of many runs."""

import pandas as pd

from jaxmodels.report import diffusion_figures, table_figures, tga_figures
from jaxmodels.report.families import fire_family, tga_family
from jaxmodels.report.page import Page, Section
from jaxmodels.report.style import panels, styled
from jaxmodels.search.runs import Results, Run
from jaxmodels.tga.runs import TgaRun

MOST_CURVE_FIGURES = 2


def tga_page(run: Results) -> Page:
    summary, curves = run.summary, run.table("curves.csv")
    rates = f"{curves['rate_K_min'].min():.3g} to {curves['rate_K_min'].max():.3g} K/min"
    span = f"{summary['from_C']:.0f} to {summary['to_C']:.0f} °C"
    if summary["model"] == "paper":
        method = (
            f"A {summary['network']} sigmoid network of temperature, rate and time was "
            f"fitted to {summary['points']} points"
        )
        verdict = (
            f"Its summed cost is {summary['cost']:.3g}, and its RMSE on the raw points "
            f"{summary['raw_points_rmse_pct']:.2f} mass %."
        )
    else:
        method = (
            "An isoconversional model, with a locally weighted Arrhenius line at each of 200 levels of loss, was fitted"
        )
        verdict = "There are too few heating rates to leave one out, so the model is untested."
        if summary["left_out"]:
            verdict = (
                f"A heating rate left out is predicted to {summary['rmse_pct']:.2f} mass % (RMSE). The classical "
                f"isoconversional method gets {summary['baseline_rmse_pct']:.2f}."
            )
    sections = [Section("Measured and modelled curves", "Dots are measurements.", tga_figures.fitted_curves(curves))]
    sections.append(Section("Profiler", "The prediction and its 90% band.", family=tga_family(TgaRun(run.folder))))
    if run.has("kinetics.csv"):
        sections.append(Section("Activation energy", figure=tga_figures.activation_energies(run.table("kinetics.csv"))))
    if run.has("departures.csv"):
        figure = tga_figures.departures(run.table("departures.csv"))
        sections.append(Section("Departure from the rule of mixtures", "Above 0, the blend keeps more mass.", figure))
    titles = {"left_out": "Each rate left out", "steps": "Parallel steps for simulation codes", "blends": "Blends"}
    sections += [
        Section(title, table=run.table(f"{name}.csv")) for name, title in titles.items() if run.has(f"{name}.csv")
    ]
    methods = f"{summary['curves']} curves at {rates} were taken from {span}, on the {summary['basis']} basis. {method}"
    sections.append(_methods(run, f"{methods}. {verdict}"))
    return Page("Thermogravimetry", [verdict, f"It holds from {span} and for {rates}."], summary["notes"], sections)


def diffusion_page(run: Results) -> Page:
    fits, curves, spec = run.table("fits.csv"), run.table("curves.csv"), run.folder.manifest.spec
    fixed = fits.dropna(subset="d_cm2_s")
    answer, sections = [f"Of {len(fits)} curves, {len(fixed)} fix a diffusivity."], []
    if len(fixed):
        error = (fixed["d_stderr_cm2_s"] / fixed["d_cm2_s"]).median()
        answer.append(
            f"D runs from {fixed['d_cm2_s'].min():.3g} to {fixed['d_cm2_s'].max():.3g} cm²/s, with a typical standard "
            f"error of {error:.1%}. The lowest R² is {fixed['r2'].min():.3f}."
        )
        sections.append(Section("Diffusivities", figure=diffusion_figures.diffusivities(fits)))
    for first in range(0, len(fits), diffusion_figures.PANELS_PER_FIGURE)[:MOST_CURVE_FIGURES]:
        sections.append(Section("Readings and fits", figure=diffusion_figures.fitted_curves(fits, curves, first)))
    methods = (
        f"The {spec['geometry']} solution of Fick's second law, for a distance of "
        f"{spec['distance_mm']:g} mm, was fitted "
        "to each curve by Levenberg-Marquardt least squares from three starts. Standard errors are from the Jacobian, "
        "and 95% intervals from Student's t on ln D."
    )
    return Page(
        "Diffusion",
        answer,
        run.summary["notes"],
        [*sections, Section("All figures", table=fits), _methods(run, methods)],
    )


@styled()
def fire_page(run: Results) -> Page:
    summary, board, predictions = run.summary, run.table("leaderboard.csv"), run.table("predictions.csv")
    scores = "; ".join(f"{name} {each['r2']:.2f}" for name, each in summary["scores"].items() if each["r2"] is not None)
    answer = [
        f"For a polymer not yet tested, the physical model's R² is: {scores}. Guessing the mean gives 0.",
        f"It rests on {summary['rows']} tests of {summary['polymers']} polymers, made of "
        f"{', '.join(summary['elements'])}.",
    ]
    board["model"] = board["learner"] + board["dft"].map({True: " + DFT", False: ""})
    targets = board.groupby("target", sort=False)
    figure, axes = panels(len(targets), across=3, size=(2.9, 1 + 0.2 * board["model"].nunique()))
    for (target, rows), plot in zip(targets, axes, strict=True):
        for way, points in rows.groupby("split", sort=False):
            plot.plot(points["r2"].clip(lower=-1), points["model"], "o", label=way if plot is axes[0] else None)
        plot.set(title=target, xlabel="R²", xlim=(-1.08, 1.05))
        plot.grid(axis="x", linewidth=0.4)
        plot.invert_yaxis()
    figure.legend(loc="outside upper center", ncols=2)
    text = (
        "A shuffled split has seen each polymer already, so only the second score speaks for a "
        "new one. Scores below −1 are drawn at −1."
    )
    sections = [
        Section(
            "Shuffled, and by polymer",
            text,
            figure,
            board.drop(columns=["learner", "dft"]).set_index("model").reset_index(),
        )
    ]
    for target, rows in predictions.groupby("target", sort=False):
        text = "Each polymer is predicted without its own tests. Bars are 90% intervals."
        sections.append(Section(str(target), text, table_figures.agreement(rows, str(target), logs=True)))
    text = "The physical model, with the 90% band of a polymer not yet tested."
    sections.append(Section("Profiler", text, family=fire_family(Run(run.folder))))
    if summary["top_descriptors"]:
        sections.append(
            Section("The descriptors that the forest leans on", table=pd.DataFrame(summary["top_descriptors"]))
        )
    methods = (
        "The logarithm of each property was regressed on physical terms (flaming heat from oxygen demand, charring "
        "tendency, heat flux and thickness), with informative priors and a random offset for each polymer. Errors were "
        "estimated by leaving out each polymer, and 90% intervals from those errors with polymers weighted equally."
    )
    return Page("Flammability", answer, summary["notes"], [*sections, _methods(run, methods)])


def campaign_page(run: Results) -> Page:
    scores = run.table("scores.csv")
    answer = [
        f"{scores['run'].nunique()} runs, each in its own folder. `jaxmodels report` on "
        "one of those gives its full report."
    ]
    return Page("Many runs", answer, run.summary["notes"], [Section("Scores", table=scores)])


def _methods(run: Results, text: str) -> Section:
    return Section(
        "Methods",
        f"{text} The software was jaxmodels {run.folder.manifest.versions.get('jaxmodels', '')}.",
        heading=True,
    )
