"""From a series of curves to a model, its scores and its tables."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field

import numpy as np
import pandas as pd

from jaxmodels.model.steps import Chain, evaluate
from jaxmodels.runs.manifest import MODEL
from jaxmodels.runs.workflow import Results, csv_files
from jaxmodels.store.codec import encode
from jaxmodels.tga.isoconversion import USUAL_ENERGY, Isoconversional, averaged, falling, fit_isoconversional
from jaxmodels.tga.kinetics import activation_energies, energies_table
from jaxmodels.tga.model import TgaModel, material_name, paper_inputs
from jaxmodels.tga.ramp import Ramp, by_rate
from jaxmodels.tga.series import LEAST_LOSS_PCT, Series
from jaxmodels.tga.spec import TgaSpec
from jaxmodels.tga.summary import KineticSummary, LeftOutRate, PaperSummary, ParallelStep
from jaxmodels.tga.validation import Departure, Miss, compare_blends, fit_band, leave_out_rates, rmse

# Tables keep every so many of a curve's points, which is plenty for a plot.
CURVE_THINNING = 2
DEPARTURE_THINNING = 3
PAPERS_CAVEAT = (
    "As in the paper, this is scored on other points of the same curves, which says little about a new rate."
)


@dataclass
class _Kinetics:
    """What has been found of the materials so far."""

    left_out: list[LeftOutRate] = field(default_factory=list)
    misses: list[Miss] = field(default_factory=list)
    steps: list[ParallelStep] = field(default_factory=list)
    energies: list[pd.DataFrame] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def add(self, material: str, ramps: Sequence[Ramp]) -> None:
        rates = len(by_rate(ramps))
        if rates == 1:
            assumed = f"so {USUAL_ENERGY:g} kJ/mol is assumed"
            self.notes.append(f"{material}: one heating rate cannot fix an activation energy, {assumed}.")
            return
        if rates == 2:
            self.notes.append(
                f"{material}: with two heating rates none can be left out, so its predictions are untested."
            )
        else:
            scores, misses = leave_out_rates(material, ramps)
            self.left_out += scores
            self.misses += misses
        self.steps += _parallel_steps(material, ramps)
        self.energies.append(energies_table(activation_energies(ramps), material))


def fit_series(series: Series, spec: TgaSpec) -> Results:
    return _fit_paper(series, spec) if spec.model == "paper" else _fit_kinetic(series)


def _fit_kinetic(series: Series) -> Results:
    fractions, groups = series.by_composition()
    names = [material_name(series.components, row) for row in fractions]
    materials = tuple(map(fit_isoconversional, groups))
    found = _Kinetics(notes=list(series.notes))
    for name, ramps in zip(names, groups, strict=True):
        is_inert_filler = min(falling(ramp)[-1] for ramp in ramps) < LEAST_LOSS_PCT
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
        baseline_rmse_pct=_mean([each.baseline_rmse_pct for each in found.left_out]),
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
        blends=pd.DataFrame(blends),
        departures=_departures_table(departures),
        curves=_curves_table(series, model, {miss.curve.file: miss.predicted for miss in found.misses}),
    )
    return Results(summary, {MODEL: encode(model), **tables})


def _fit_paper(series: Series, spec: TgaSpec) -> Results:
    from jaxmodels.tga.paper import fit_paper_network

    found = fit_paper_network(series.ramps, spec)

    def predicted(ramp: Ramp) -> np.ndarray:
        return np.asarray(100 * evaluate(found.chain, paper_inputs(ramp.time_s, ramp.temperature_C, ramp.rate_K_min)))

    even = [averaged([ramp]) for ramp in series.ramps]
    model = _model(series, [Miss(ramp, predicted(ramp)) for ramp in even], network=found.chain)
    summary = PaperSummary(
        curves=len(series.ramps),
        from_C=series.from_C,
        to_C=series.to_C,
        basis=series.basis,
        **asdict(found.figures),
        raw_points_rmse_pct=rmse(np.concatenate([predicted(ramp) - ramp.mass_pct for ramp in series.ramps])),
        notes=[*series.notes, PAPERS_CAVEAT],
    )
    return Results(summary, {MODEL: encode(model), **csv_files(curves=_curves_table(series, model, {}))})


def _model(
    series: Series, misses: Sequence[Miss], materials: tuple[Isoconversional, ...] = (), network: Chain = ()
) -> TgaModel:
    fractions, groups = series.by_composition()
    rates = [[ramp.rate_K_min for ramp in group] for group in groups]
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
    )


def _parallel_steps(material: str, ramps: Sequence[Ramp]) -> list[ParallelStep]:
    from jaxmodels.tga.steps import fit_steps  # loads JAX

    reactions, error = fit_steps(ramps)
    return [
        ParallelStep(
            material=material,
            step=index + 1,
            mass_fraction=float(reactions.loss_pct[index]) / 100,
            ln_a_per_s=float(reactions.ln_a[index]),
            ea_kJ_mol=float(reactions.energy[index]),
            order=float(reactions.order[index]),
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
            "rate_K_min": ramp.rate_K_min,
            "temperature_C": curve.temperature_C,
            "mass_pct": curve.mass_pct,
            "fitted_pct": model.mass_pct(curve.time_s, curve.temperature_C, fractions),
            "left_out_pct": without_own_rate.get(ramp.file, np.nan),
        }
        frames.append(pd.DataFrame(columns)[::CURVE_THINNING])
    return pd.concat(frames, ignore_index=True)
