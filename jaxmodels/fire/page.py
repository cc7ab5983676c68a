"""The report on a fire run."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from jaxmodels.chem.cone_terms import SPECIMEN_FORMULAS, USUAL_FLUX, USUAL_THICKNESS_MM
from jaxmodels.equations.reading import expression_of
from jaxmodels.fire.run import FireRun
from jaxmodels.model.derived import feature_name
from jaxmodels.model.reasons import SPECIMEN_SOURCES
from jaxmodels.report.agreement import agreement
from jaxmodels.report.charts import Axis, Chart, Series, colour, shortened, with_unit
from jaxmodels.report.page import Page, Section, methods_section
from jaxmodels.report.what_if import Controls, Menu, Slider, Worked, what_if_section

LONGEST_SMILES = 40
LOWEST_DRAWN_R2 = -1
FLUXES_KW_M2, THICKNESSES_MM = (20.0, 100.0), (1.0, 25.0)  # that the sliders reach at least
NAMES = {
    "tti_s": "Time to ignition",
    "phrr_kW_m2": "Peak heat release",
    "hrr180_kW_m2": "Mean heat release, 180 s",
    "hrr300_kW_m2": "Mean heat release, 300 s",
    "sea_m2_kg": "Smoke",
}
WORDS = {
    **{
        name: name.capitalize()
        for name in ("model", "target", "split", "status", "descriptor", "importance", "meaning")
    },
    **{name: name.upper() for name in ("mse", "rmse", "mae")},
    **{name: name.capitalize() for name in ("line", "polymer", "measured", "predicted")},
    "r2": "R²",
    "heat_flux_kW_m2": "Heat flux (kW/m²)",
    "thickness_mm": "Thickness (mm)",
    "lo": "Interval from",
    "hi": "Interval to",
    "ratio": "Measured ÷ predicted",
}
METHODS = (
    "The logarithms of ignition time, peak heat release and smoke were regressed on physical terms (heat, char and "
    "heat release capacity estimated from the structure, heat flux and thickness), with informative priors and a "
    "random offset for each polymer. The two means come from one burning curve under that peak. Errors were estimated "
    "by leaving out each polymer, and intervals were sized from those errors to hold 90%, with polymers weighted "
    "equally."
)


def fire_page(run: FireRun) -> Page:
    summary, tests = run.typed_summary, _named(run.data)
    scores = "; ".join(
        f"{NAMES[name].lower()}: {each.r2:.2f}" for name, each in summary.scores.items() if each.r2 is not None
    )
    answer = [
        "For a polymer not yet tested, the physical model's R² is as follows, where guessing the mean gives 0. "
        f"{scores.capitalize()}.",
        f"It rests on {summary.rows} tests of {summary.polymers} polymers, made of {', '.join(summary.elements)}.",
    ]
    text = "The physical model, with the band of a polymer not yet tested."
    sections = [
        what_if_section(run.model, _controls(run, tests), text, NAMES),
        Section("Each polymer left out", heading=True),
        *_agreement_sections(run, tests),
        _comparison_section(run.leaderboard),
    ]
    if summary.top_descriptors:
        descriptors = pd.DataFrame(summary.top_descriptors)
        sections.append(Section("The descriptors that the forest leans on", table=descriptors, words=WORDS))
    for target, own in summary.top_by_target.items():
        sections.append(Section(f"Those for {NAMES[target].lower()}", table=pd.DataFrame(own), words=WORDS))
    sections.append(methods_section(f"{METHODS} The software was jaxmodels {run.version}."))
    return Page("Flammability", answer, summary.notes, sections)


def _named(tests: pd.DataFrame) -> pd.DataFrame:
    """Each structure goes by its commonest name, or else by its SMILES. So do two that would share a name."""
    given = tests.get("polymer", pd.Series(None, tests.index, object))
    structures = tests["smiles"].map(lambda smiles: shortened(smiles, LONGEST_SMILES))
    commonest = given.groupby(tests["smiles"]).transform(lambda own: next(iter(own.mode()), None))
    names = commonest.astype("str").fillna(structures)
    is_shared = tests["smiles"].groupby(names).transform("nunique") > 1
    return tests.assign(polymer=names.mask(is_shared, names + ", " + tests["smiles"]))


def _agreement_sections(run: FireRun, tests: pd.DataFrame) -> Iterator[Section]:
    conditions = tests[["line", "polymer", "heat_flux_kW_m2", "thickness_mm"]]
    for target, predicted in run.predictions.groupby("target", sort=False):
        rows = conditions.merge(predicted[["line", "measured", "predicted", "lo", "hi"]])
        is_held = rows["measured"].between(rows["lo"], rows["hi"])
        text = (
            f"Each polymer is predicted without its own tests. The bars hold {is_held.mean():.0%} of these {len(rows)} "
            f"tests, and {is_held.groupby(rows['polymer']).mean().mean():.0%} if each polymer counts equally. "
            "The table has the worst misses first."
        )
        notes = [f"Line {row.line}: {row.polymer} at {row.heat_flux_kW_m2:g} kW/m²" for row in rows.itertuples()]
        name, unit = NAMES[str(target)], run.model.target(str(target)).unit
        table = rows.assign(ratio=rows["measured"] / rows["predicted"])
        table = table.sort_values("ratio", key=lambda ratio: -np.abs(np.log(ratio)))
        charts = agreement(rows.assign(note=notes), f"({unit})", logs=True)
        yield Section(with_unit(name, unit), text, charts, table, WORDS)


def _comparison_section(board: pd.DataFrame) -> Section:
    board.insert(0, "model", board.pop("learner") + board.pop("dft").map({True: " + DFT", False: ""}))
    board["target"] = board["target"].map(NAMES)
    models, charts = board["model"].unique().tolist(), []
    for target, rows in board.groupby("target", sort=False):
        series = [
            Series(
                own["r2"].clip(lower=LOWEST_DRAWN_R2),
                own["model"].map(models.index),
                "points",
                str(way),
                colour(place),
                notes=own["r2"].map("R² {:.3g}".format).tolist(),
                weight=1.3,
            )
            for place, (way, own) in enumerate(rows.groupby("split", sort=False))
        ]
        charts.append(Chart(Axis("R²", limits=(LOWEST_DRAWN_R2 - 0.08, 1.05)), Axis(names=models), series, str(target)))
    text = (
        "A shuffled split has seen each polymer already, so only the score by polymer speaks for a new one. "
        "Scores below −1 are drawn at −1."
    )
    return Section("Shuffled, and by polymer", text, charts, board, WORDS, heading=True)


def _controls(run: FireRun, tests: pd.DataFrame) -> Controls:
    terms = [column.name for column in run.model.inputs]
    flux, thickness, char = len(terms), len(terms) + 1, terms.index(feature_name("smiles", "char_fraction"))
    worked = [
        Worked(
            term=terms.index(feature_name("smiles", name)),
            expression=expression_of(formula, flux=flux, thickness=thickness, char=char),
            source=SPECIMEN_SOURCES[name],
        )
        for name, formula in SPECIMEN_FORMULAS.items()
    ]
    places, polymers = pd.factorize(tests["polymer"], sort=True)
    polymer = Menu(
        name="Polymer",
        terms=np.arange(len(terms)),
        levels=polymers.tolist(),
        coding=tests.groupby(places)[terms].first().to_numpy(float),
        value=int(np.bincount(places).argmax()),
        measured=places.astype(float),
    )

    def slider(name: str, unit: str, term: int, column: str, reach: tuple[float, float], usual: float) -> Slider:
        values = tests[column].fillna(usual).to_numpy(float)
        low, high = min(reach[0], values.min()), max(reach[1], values.max())
        return Slider(name=name, unit=unit, term=term, low=float(low), high=float(high), value=usual, measured=values)

    sliders = [
        slider("Heat flux", "kW/m²", flux, "heat_flux_kW_m2", FLUXES_KW_M2, USUAL_FLUX),
        slider("Thickness", "mm", thickness, "thickness_mm", THICKNESSES_MM, USUAL_THICKNESS_MM),
    ]
    measured = {target.name: tests[target.name].to_numpy(float) for target in run.model.targets}
    return Controls(each=[*sliders, polymer], worked=worked, lines=tests["line"].to_numpy(), measured=measured)
