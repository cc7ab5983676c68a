"""From a series of curves to a run folder."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from jaxmodels.model.steps import evaluate
from jaxmodels.search.spec import settle
from jaxmodels.store.codec import encode, fingerprint
from jaxmodels.store.folder import claim
from jaxmodels.tables.writing import to_csv
from jaxmodels.tga.isoconversion import averaged, falling, fit_isoconversional
from jaxmodels.tga.kinetics import METHODS, activation_energies
from jaxmodels.tga.model import TgaModel, material_name, paper_inputs
from jaxmodels.tga.ramp import by_rate
from jaxmodels.tga.runs import TgaRun
from jaxmodels.tga.series import LEAST_LOSS_PCT, Series, load_series
from jaxmodels.tga.spec import TgaSpec
from jaxmodels.tga.validation import Miss, compare_blends, fit_band, leave_out_rates, rmse


class _Fitted(NamedTuple):
    model: TgaModel
    summary: dict[str, Any]
    tables: dict[str, list[dict[str, Any]]]
    unseen: dict[str, np.ndarray]  # by file: the curve predicted without its rate


def fit(files: Any, out: str | Path, overwrite: bool = False, **options: Any) -> TgaRun:
    """What `tga fit` does. Its options are keywords here."""
    spec = settle(TgaSpec, {"files": [str(file) for file in files], **options})
    series = load_series([*map(Path, spec.files)], spec, Path(spec.composition) if spec.composition else None)
    data_hash = fingerprint((series.ramps, series.fractions))
    with claim(Path(out), "tga", spec.model_dump(mode="json"), data_hash, overwrite, ("files",)) as folder:
        if folder.manifest.finished:
            return TgaRun(folder)
        fitted = _fit_paper(series, spec) if spec.model == "paper" else _fit_kinetic(series)
        summary = {"model": spec.model, "curves": len(series.ramps)} | series.used | fitted.summary
        tables = {f"{name}.csv": to_csv(pd.DataFrame(rows)) for name, rows in fitted.tables.items() if rows}
        written: dict[str, bytes | str] = {
            "model.json": encode(fitted.model),
            "summary.json": json.dumps(summary, indent=2, allow_nan=False),
        }
        return TgaRun(folder.finish({**written, **tables, "curves.csv": to_csv(_curves(series, fitted))}))


def _model(series: Series, misses: list[Miss], **parts: Any) -> TgaModel:
    fractions, groups = series.by_composition()
    rates = [[ramp.rate_K_min for ramp in group] for group in groups]
    shared_rates = max(map(min, rates)), min(map(max, rates))
    ranges = series.from_C, series.to_C, series.basis, series.dry_pct, shared_rates
    return TgaModel(*ranges, fit_band(misses), series.components, fractions, **parts)


def _fit_kinetic(series: Series) -> _Fitted:
    from jaxmodels.tga.steps import fit_steps

    fractions, groups = series.by_composition()
    names = [material_name(series.components, row) for row in fractions]
    materials = tuple(map(fit_isoconversional, groups))
    tables: dict[str, list[dict[str, Any]]] = {"left_out": [], "steps": [], "kinetics": []}
    misses, notes = [], list(series.notes)
    for name, ramps in zip(names, groups, strict=True):
        if min(falling(ramp)[-1] for ramp in ramps) < LEAST_LOSS_PCT:  # an inert filler
            continue
        scores, missed = leave_out_rates(ramps)
        tables["left_out"] += [{"material": name} | score for score in scores]
        misses += missed
        rates = len(by_rate(ramps))
        if rates == 1:
            notes.append(f"{name}: one heating rate cannot fix an activation energy, so 150 kJ/mol is assumed.")
            continue
        if rates == 2:
            notes.append(f"{name}: with two heating rates none can be left out, so its predictions are untested.")
        steps, error = fit_steps(ramps)
        tables["steps"] += [
            {"material": name, "step": number, "mass_fraction": loss / 100, "ln_a_per_s": ln_a, "ea_kJ_mol": energy}
            | {"order": order, "fit_rmse_pct": error}
            for number, (loss, ln_a, energy, order, _) in enumerate(np.transpose(steps).tolist(), start=1)
        ]
        energies = activation_energies(ramps)
        tables["kinetics"] += [{"material": name, "method": m} | row for m in METHODS for row in energies[m]]
    blends, departures = compare_blends(fractions, groups, materials)
    tables["blends"] = [row | {"material": names[row["material"]]} for row in blends]
    tables["departures"] = [
        {"file": mean.file, "temperature_C": at, "departure_pct": by}
        for mean, departure in departures
        for at, by in zip(mean.temperature_C[::3], departure[::3], strict=True)
    ]
    if blends and not departures:
        notes.append("The rule of mixtures needs a curve for each pure component, so no departure is given.")
    model = _model(series, misses, materials=materials)
    summary: dict[str, Any] = {
        name: float(np.mean([row[name] for row in tables["left_out"]])) if misses else None
        for name in ("rmse_pct", "baseline_rmse_pct")
    } | {name: tables[name] for name in ("left_out", "steps", "blends")}
    summary |= {"band_K": model.band.kelvin, "band_pct": model.band.mass_pct, "notes": notes}
    return _Fitted(model, summary, tables, {miss.curve.file: miss.predicted for miss in misses})


def _fit_paper(series: Series, spec: TgaSpec) -> _Fitted:
    from jaxmodels.tga.paper import fit_paper_network

    found = fit_paper_network(series.ramps, spec)

    def missed(ramp: Any) -> Miss:
        return Miss(ramp, 100 * evaluate(found.chain, paper_inputs(ramp.time_s, ramp.temperature_C, ramp.rate_K_min)))

    raw = np.concatenate([missed(ramp).predicted - ramp.mass_pct for ramp in series.ramps])
    model = _model(series, [missed(averaged([ramp])) for ramp in series.ramps], materials=(), network=found.chain)
    note = "As in the paper, this is scored on other points of the same curves, which says little about a new rate."
    return _Fitted(model, found.figures | {"raw_points_rmse_pct": rmse(raw), "notes": [*series.notes, note]}, {}, {})


def _curves(series: Series, fitted: _Fitted) -> pd.DataFrame:
    frames = []
    for ramp, fractions in zip(series.ramps, series.fractions, strict=True):
        curve = averaged([ramp])
        labels = {"file": ramp.file, "material": material_name(series.components, fractions)}
        measured = {"rate_K_min": ramp.rate_K_min, "temperature_C": curve.temperature_C, "mass_pct": curve.mass_pct}
        modelled = fitted.model.mass_pct(curve.time_s, curve.temperature_C, fractions)
        unseen = fitted.unseen.get(ramp.file, np.nan)
        frames.append(pd.DataFrame(labels | measured | {"fitted_pct": modelled, "left_out_pct": unseen})[::2])
    return pd.concat(frames, ignore_index=True)
