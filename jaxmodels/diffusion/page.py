"""The report on a diffusion run."""

from jaxmodels.diffusion import figures
from jaxmodels.diffusion.run import DiffusionRun
from jaxmodels.report.page import Page, Section, methods_section

MOST_CURVE_FIGURES = 2


def diffusion_page(run: DiffusionRun) -> Page:
    fits, curves, spec = run.fits, run.table("curves.csv"), run.folder.manifest.spec
    fixed = fits.dropna(subset="d_cm2_s")
    answer = [f"Of {len(fits)} curves, {len(fixed)} fix a diffusivity."]
    sections = []
    if len(fixed):
        error = (fixed["d_stderr_cm2_s"] / fixed["d_cm2_s"]).median()
        answer.append(
            f"D runs from {fixed['d_cm2_s'].min():.3g} to {fixed['d_cm2_s'].max():.3g} cm²/s, with a typical standard "
            f"error of {error:.1%}. The lowest R² is {fixed['r2'].min():.3f}."
        )
        sections.append(Section("Diffusivities", figure=figures.diffusivities(fits)))
    if figures.has_arrhenius(fits):
        sections.append(Section("Arrhenius plot", figure=figures.arrhenius_plot(fits)))
    for first in range(0, len(fits), figures.PANELS_PER_FIGURE)[:MOST_CURVE_FIGURES]:
        sections.append(Section("Readings and fits", figure=figures.fitted_curves(fits, curves, first)))
    bath = f", in a bath of α = {spec['liquid_to_solid']:g}" if spec.get("liquid_to_solid") else ""
    film = ", with surface resistance" if spec.get("biot") or spec.get("fit_biot") else ""
    methods = (
        f"The {spec['geometry']} solution of Fick's second law, for a distance of {spec['distance_mm']:g} mm"
        f"{bath}{film}, was fitted to each curve by Levenberg-Marquardt least squares from three starts. "
        "Standard errors are from the Jacobian, and 95% intervals from Student's t on ln D."
    )
    sections += [Section("All figures", table=fits), methods_section(methods, run.version)]
    return Page("Diffusion", answer, run.typed_summary.notes, sections)
