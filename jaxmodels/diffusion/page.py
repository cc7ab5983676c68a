"""The report on a diffusion run."""

from collections.abc import Iterator

import pandas as pd

from jaxmodels.diffusion import figures
from jaxmodels.diffusion.run import DiffusionRun
from jaxmodels.errors import listing
from jaxmodels.report.page import Page, Section, methods_section

MOST_CURVES = 480
FAILURES_NAMED = 4
WORDS = {
    "d_cm2_s": "D (cm²/s)",
    "d_stderr_cm2_s": "Its standard error",
    "r2": "R²",
    "d_lo_cm2_s": "95% from",
    "d_hi_cm2_s": "95% to",
    "status": "Status",
    "readings": "Readings",
    "latency_s": "Latency (s)",
    "plateau_s": "Plateau from (s)",
    "extraction_pct": "Extracted (%)",
    "d_m2_s": "D (m²/s)",
    "biot": "Biot number",
    "film_m_s": "Film coefficient (m/s)",
    "q": "Source strength",
    "initial": "Initial reading",
    "equilibrium": "Equilibrium reading",
    "kelvin": "Temperature (K)",
    "ea_kJ_mol": "Activation energy (kJ/mol)",
    "ea_stderr_kJ_mol": "Its standard error",
    "d0_cm2_s": "D₀ (cm²/s)",
    "d0_m2_s": "D₀ (m²/s)",
}


def diffusion_page(run: DiffusionRun) -> Page:
    fits = run.fits
    sections = []
    if charts := figures.diffusivities(fits):
        sections.append(Section("Diffusivities", "Bars are 95% intervals.", charts))
    if charts := figures.arrhenius_plot(fits):
        sections.append(Section("Arrhenius plot", charts=charts))
    cut = f"These are the first {MOST_CURVES} of {len(fits):,} curves." if len(fits) > MOST_CURVES else ""
    sections += [
        Section("Readings and fits", cut, figures.fitted_curves(fits[:MOST_CURVES], run.table("curves.csv"))),
        Section("Every result", table=fits.dropna(axis="columns", how="all"), words=WORDS),
        methods_section(_methods(run)),
    ]
    return Page("Diffusion", list(_answer(fits)), run.typed_summary.notes, sections)


def _answer(fits: pd.DataFrame) -> Iterator[str]:
    fixed, failed = fits.dropna(subset="d_cm2_s"), fits[fits["d_cm2_s"].isna()]
    if len(failed):
        yield f"{len(failed)} of {len(fits)} curves failed to give a diffusivity."
    for status, own in failed.groupby("status", sort=False):
        names = listing((f"“{name}”" for name in figures.curve_names(own) if name), FAILURES_NAMED)
        yield f"For {names or 'the one curve'}, {status}."
    if len(fixed):
        error = (fixed["d_stderr_cm2_s"] / fixed["d_cm2_s"]).median()
        yield (
            f"Over {'the other' if len(failed) else 'all'} {len(fixed)}{'' if len(failed) else ' curves'}, D runs from "
            f"{fixed['d_cm2_s'].min():.3g} to {fixed['d_cm2_s'].max():.3g} cm²/s, with a typical standard error of "
            f"{error:.1%}. The lowest R² among them is {fixed['r2'].min():.3f}."
        )


def _methods(run: DiffusionRun) -> str:
    spec = run.folder.manifest.spec
    bath = f", in a bath of α = {spec['liquid_to_solid']:g}" if spec.get("liquid_to_solid") else ""
    film = ", with surface resistance" if spec.get("biot") or spec.get("fit_biot") else ""
    failed = run.fits["d_cm2_s"].isna().sum()
    return (
        f"The {spec['geometry']} solution of Fick's second law, for a distance of {spec['distance_mm']:g} mm"
        f"{bath}{film}, was fitted to each of {len(run.fits)} curves by Levenberg-Marquardt least squares from three "
        f"starts{f'; {failed} gave no diffusivity' if failed else ''}. Standard errors are from the Jacobian, and 95% "
        f"intervals from Student's t on ln D. The software was jaxmodels {run.version}."
    )
