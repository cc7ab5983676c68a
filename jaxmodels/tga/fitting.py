"""From a series of curves to a model, its scores and its tables."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial

import numpy as np
import pandas as pd

from jaxmodels.errors import InputError, listing
from jaxmodels.model.steps import Chain, evaluate
from jaxmodels.runs.manifest import MODEL
from jaxmodels.runs.workflow import Results, csv_files
from jaxmodels.store.codec import encode
from jaxmodels.tga.isoconversion import Isoconversional, fit_isoconversional
from jaxmodels.tga.kinetics import activation_energies, caveats, energies_table
from jaxmodels.tga.model import TgaModel, material_name, paper_inputs
from jaxmodels.tga.passing import USUAL_ENERGY
from jaxmodels.tga.ramp import Trace
from jaxmodels.tga.reaction_models import ORDER
from jaxmodels.tga.series import LEAST_LOSS_PCT, Series
from jaxmodels.tga.spec import TgaSpec
from jaxmodels.tga.summary import KineticSummary, LeftOutRate, PaperSummary, ParallelStep
from jaxmodels.tga.traces import averaged, by_programme, falling, programme_name, ramps_among
from jaxmodels.tga.validation import Departure, Miss, compare_blends, fit_band, leave_out_programmes, miss_of, rmse

# Tables keep every so many of a curve's points, which is plenty for a plot.
CURVE_THINNING = 2
DEPARTURE_THINNING = 3
USUAL_RATES_K_MIN = (1.0, 20.0)  # for the report to show, where no ramp was measured
PAPERS_CAVEAT = (
    "As in the paper, this is scored on other points of the same curves, which says little about a new rate."
)


@dataclass
class _Kinetics:
    """What has been found of the materials so far."""

    reaction_model: str
    left_out: list[LeftOutRate] = field(default_factory=list)
    misses: list[Miss] = field(default_factory=list)
    steps: list[ParallelStep] = field(default_factory=list)
    energies: list[pd.DataFrame] = field(default_factory=list)
    models: list[pd.DataFrame] = field(default_factory=list)
    master_plots: list[pd.DataFrame] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def add(self, material: str, ramps: Sequence[Trace]) -> None:
        rates = len(by_programme(ramps))
        if rates == 1:
            assumed = f"so {USUAL_ENERGY:g} kJ/mol is assumed"
            self.notes.append(f"{material}: one heating rate or hold cannot fix an activation energy, {assumed}.")
            return
        if rates == 2:
            self.notes.append(
                f"{material}: with two heating rates or holds none can be left out, so its predictions are untested."
            )
        else:
            scores, misses = leave_out_programmes(material, ramps)
            self.left_out += scores
            self.misses += misses
        self.steps += _parallel_steps(material, ramps, self.reaction_model)
        found = activation_energies(ramps)
        self.energies.append(energies_table(found, material))
        self.models.append(pd.DataFrame(found["reaction_models"]).assign(material=material))
        self.master_plots.append(pd.DataFrame(found["master_plot"]).assign(material=material))
        self.notes += [f"{material}: {caveat}" for caveat in caveats(found)]


def fit_series(series: Series, spec: TgaSpec) -> Results:
    return _fit_paper(series, spec) if spec.model == "paper" else _fit_kinetic(series, spec.reaction_model)


def _fit_kinetic(series: Series, reaction_model: str) -> Results:
    fractions, groups = series.by_composition()
    names = [material_name(series.components, row) for row in fractions]
    materials = tuple(map(fit_isoconversional, groups))
    found = _Kinetics(reaction_model, notes=list(series.notes))
    for name, ramps in zip(names, groups, strict=True):
        is_inert_filler = max(falling(ramp)[-1] for ramp in ramps) < LEAST_LOSS_PCT
        if not is_inert_filler:
            found.add(name, ramps)
    blends, departures = compare_blends(names, fractions, groups, materials)
    if blends and not departures:
        found.notes.append("The rule of mixtures needs a curve for each pure component, so no departure is given.")

    model = _model(series, found.misses, materials=materials)
    summary = KineticSummary(
        curves=len(series.ramps),
        from_C=series.from_C,
        to_C=series.to_C,
        basis=series.basis,
        rmse_pct=_mean([each.rmse_pct for each in found.left_out]),
        baseline_rmse_pct=_mean(
            [each.baseline_rmse_pct for each in found.left_out if each.baseline_rmse_pct is not None]
        ),
        left_out=found.left_out,
        steps=found.steps,
        blends=blends,
        band_K=model.band.kelvin,
        band_pct=model.band.mass_pct,
        notes=found.notes,
    )
    tables = csv_files(
        left_out=pd.DataFrame(found.left_out),
        steps=pd.DataFrame(found.steps),
        kinetics=pd.concat(found.energies or [pd.DataFrame()]),
        reaction_models=pd.concat(found.models or [pd.DataFrame()]),
        master_plot=pd.concat(found.master_plots or [pd.DataFrame()]),
        blends=pd.DataFrame(blends),
        departures=_departures_table(departures),
        curves=_curves_table(series, model, {miss.curve.file: miss.predicted for miss in found.misses}),
    )
    return Results(summary, {MODEL: encode(model), **tables})


def _fit_paper(series: Series, spec: TgaSpec) -> Results:
    from jaxmodels.tga.paper import fit_paper_network

    if others := [trace.file for trace in series.ramps if not trace.rate_K_min]:
        raise InputError(f"The paper's network takes only ramps. Leave out {listing(others)}, or --model paper.")
    found = fit_paper_network(series, spec)
    unbanded = _model(series, [], network=found.chain)
    runs = list(zip(series.ramps, series.fractions, strict=True))
    misses = [miss_of(averaged([ramp]), partial(unbanded.mass_pct, fractions=own)) for ramp, own in runs]
    model = replace(unbanded, band=fit_band(misses))
    raw_misses = [
        100 * evaluate(found.chain, paper_inputs(ramp.time_s, ramp.temperature_C, ramp.rate_K_min, own)) - ramp.mass_pct
        for ramp, own in runs
    ]
    summary = PaperSummary(
        curves=len(series.ramps),
        from_C=series.from_C,
        to_C=series.to_C,
        basis=series.basis,
        **asdict(found.figures),
        raw_points_rmse_pct=rmse(np.concatenate(raw_misses)),
        notes=[*series.notes, PAPERS_CAVEAT],
    )
    tables = csv_files(curves=_curves_table(series, model, {}), cost=found.costs, weights=found.weights)
    return Results(summary, {MODEL: encode(model), **tables})


def _model(
    series: Series, misses: Sequence[Miss], materials: tuple[Isoconversional, ...] = (), network: Chain = ()
) -> TgaModel:
    fractions, groups = series.by_composition()
    rates = [[ramp.rate_K_min for ramp in group if ramp.rate_K_min] or list(USUAL_RATES_K_MIN) for group in groups]
    return TgaModel(
        from_C=series.from_C,
        to_C=series.to_C,
        basis=series.basis,
        dry_pct=series.dry_pct,
        rates_K_min=(max(map(min, rates)), min(map(max, rates))),
        band=fit_band(misses),
        components=series.components,
        fractions=fractions,
        materials=materials,
        network=network,
        only_ramps=len(ramps_among(series.ramps)) == len(series.ramps),
    )


def _parallel_steps(material: str, ramps: Sequence[Trace], model: str) -> list[ParallelStep]:
    from jaxmodels.tga.steps import fit_steps  # loads JAX

    reactions, error = fit_steps(ramps, model)
    return [
        ParallelStep(
            material=material,
            step=index + 1,
            mass_fraction=float(reactions.loss_pct[index]) / 100,
            ln_a_per_s=float(reactions.ln_a[index]),
            ea_kJ_mol=float(reactions.energy[index]),
            model=model,
            order=float(reactions.order[index]) if model == ORDER else None,
            fit_rmse_pct=error,
        )
        for index in range(len(reactions.energy))
    ]


def _mean(figures: Sequence[float]) -> float | None:
    return float(np.mean(figures)) if figures else None


def _departures_table(departures: Sequence[Departure]) -> pd.DataFrame:
    frames = [
        pd.DataFrame({"file": curve.file, "temperature_C": curve.temperature_C, "departure_pct": by_pct})
        for curve, by_pct in departures
    ]
    return pd.concat([frame[::DEPARTURE_THINNING] for frame in frames] or [pd.DataFrame()])


def _curves_table(series: Series, model: TgaModel, without_own_rate: Mapping[str, np.ndarray]) -> pd.DataFrame:
    frames = []
    for ramp, fractions in zip(series.ramps, series.fractions, strict=True):
        curve = averaged([ramp])
        columns = {
            "file": ramp.file,
            "material": material_name(series.components, fractions),
            "programme": programme_name(ramp),
            "rate_K_min": ramp.rate_K_min or np.nan,
            "time_s": curve.time_s,
            "temperature_C": curve.temperature_C,
            "mass_pct": curve.mass_pct,
            "fitted_pct": model.mass_pct(curve.time_s, curve.temperature_C, fractions),
            "left_out_pct": without_own_rate.get(ramp.file, np.nan),
        }
        frames.append(pd.DataFrame(columns)[::CURVE_THINNING])
    return pd.concat(frames, ignore_index=True)
