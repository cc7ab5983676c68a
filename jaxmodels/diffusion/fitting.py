"""From curves to a table of diffusivities, and what follows from them."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from jaxmodels.diffusion.fick import Curves, Fits, fit_curves, shapes
from jaxmodels.diffusion.readings import Readings, gather, header_words
from jaxmodels.diffusion.spec import DiffusionSpec
from jaxmodels.errors import InputError
from jaxmodels.physics import ZERO_C, arrhenius
from jaxmodels.search.loading import load_table
from jaxmodels.search.spec import settle
from jaxmodels.store.codec import fingerprint
from jaxmodels.store.folder import claim
from jaxmodels.tables.writing import records, to_csv

FIGURES = (
    "d_cm2_s",
    "d_stderr_cm2_s",
    "r2",
    "d_lo_cm2_s",
    "d_hi_cm2_s",
    "status",
    "readings",
    "latency_s",
    "plateau_s",
)
LEAST_R2 = 0.3
MOST_RELATIVE_ERROR = 0.5


@dataclass(frozen=True)
class Diffusivities:
    table: pd.DataFrame  # a row per curve
    curves: pd.DataFrame  # the readings and the fitted lines, for plotting
    notes: list[str]


def fit(data: Any, out: str | Path | None = None, overwrite: bool = False, **options: Any) -> Diffusivities:
    """What `diffusion fit` does, for a data frame or a file. Its options are keywords here."""
    spec = settle(DiffusionSpec, options)
    if spec.geometry == "plane-source" and (spec.initial, spec.equilibrium) != (None, None):
        raise InputError("--initial and --equilibrium are for a slab, cylinder or sphere. Set --geometry.")
    table = load_table(data, spec, [spec.time, *spec.concentration])
    readings, notes = gather(table, spec)
    labels = pd.DataFrame([curve.labels for curve in readings], index=range(len(readings)))
    if clash := set(labels) & set(FIGURES):
        raise InputError(f"The results have their own column {clash.pop()!r}. Rename that column in {table.source}.")
    padded, sizes = _padded(readings, spec)
    fits = fit_curves(spec.geometry, padded)
    each = [Fits(*parts) for parts in zip(*fits, strict=True)]
    rows = pd.DataFrame([_describe(*parts, spec) for parts in zip(readings, each, sizes, strict=True)])
    found = pd.concat([labels, rows], axis="columns")
    if spec.temperature:
        name = table.column(spec.temperature)
        table.numbers(name)
        found = _with_energies(
            found, list(labels.drop(columns=name)), found[name] + ZERO_C * (header_words(table, name)[-1] != "k")
        )
    if unfixed := int(found["d_cm2_s"].isna().sum()):
        notes.append(f"{unfixed} of {len(found)} curves do not fix D and have no value; `status` says why.")
    curves = pd.concat([_lines(n, *parts, spec) for n, parts in enumerate(zip(readings, each, sizes, strict=True), 1)])
    if out is not None:
        with claim(Path(out), "diffusion", spec.model_dump(), fingerprint(readings), overwrite) as folder:
            tables = {"fits": found, "curves": curves, "diffusivities": found[[*labels, "d_cm2_s"]].dropna()}
            summary = json.dumps({"labels": list(labels), "fits": records(found), "notes": notes}, indent=2)
            folder.finish({f"{name}.csv": to_csv(rows) for name, rows in tables.items()} | {"summary.json": summary})
    return Diffusivities(found, curves, notes)


def _padded(readings: list[Readings], spec: DiffusionSpec) -> tuple[Curves, np.ndarray]:
    sizes = np.array([np.abs(curve.concentration).max(initial=0) or 1.0 for curve in readings])
    arrays = np.zeros((3, len(readings), 16 * -(-max(len(curve.time_s) for curve in readings) // 16)))
    for row, (curve, size) in enumerate(zip(readings, sizes, strict=True)):
        time = curve.time_s / (curve.time_s.max(initial=0) or 1)
        arrays[:, row, : len(time)] = time, curve.concentration / size, np.ones(len(time))
    known = [None] if spec.geometry == "plane-source" else [spec.initial, spec.equilibrium]
    return Curves(*arrays, known=np.array(known, float) / sizes[:, None]), sizes  # type: ignore[misc]


def _describe(curve: Readings, fit: Fits, size: float, spec: DiffusionSpec) -> dict[str, Any]:
    count, values = len(curve.time_s), curve.concentration / size
    unknowns = 2 if spec.geometry == "plane-source" else 1 + (spec.initial is None) + (spec.equilibrium is None)
    row: dict[str, Any] = dict.fromkeys(FIGURES, np.nan) | {"readings": count}
    if len(np.unique(curve.time_s)) <= unknowns:
        return row | {"status": f"too few times: {unknowns + 1} are needed"}
    if not np.ptp(values):
        return row | {"status": "the readings never change"}
    row |= {"r2": 1 - fit.unexplained / (count * values.var())} | _phases(curve)
    if not row["r2"] >= LEAST_R2 or (spec.geometry == "plane-source" and fit.amounts[0] <= 0):
        return row | {"status": f"the readings do not follow a {spec.geometry} curve"}
    if not (fit.bounded and fit.stderr < MOST_RELATIVE_ERROR):
        return row | {"status": "the readings do not fix D: sample more of the rise, and for longer"}
    longest, distance_cm = curve.time_s.max(), spec.distance_mm / 10
    d = np.exp(fit.ln_fourier) * distance_cm**2 / longest
    factor = np.exp(stdtrit(count - unknowns, 0.975) * fit.stderr)
    row |= {"d_cm2_s": d, "d_stderr_cm2_s": d * fit.stderr, "d_lo_cm2_s": d / factor, "d_hi_cm2_s": d * factor}
    if spec.geometry == "plane-source":
        ln_q = np.log(size * fit.amounts[0] * 2 * np.sqrt(np.pi * d * longest)) + distance_cm**2 / (4 * d * longest)
        return row | {"status": "fitted", "q": np.exp(ln_q) if ln_q < 700 else np.nan}
    return row | {"status": "fitted", "initial": size * fit.amounts[0], "equilibrium": size * fit.amounts[1]}


def _phases(curve: Readings) -> dict[str, float]:
    """From the mean reading at each time, as a share of its whole change."""
    means = pd.Series(curve.concentration).groupby(curve.time_s).mean()
    times, values = means.index.to_numpy(), means.to_numpy()
    change = np.abs(values - (values[0] if times[0] == 0 else 0 if values[-1] > values[0] else values[0]))
    begun, levelled = (int(np.argmax(change >= share * change.max())) for share in (0.02, 0.95))
    phases = {
        "latency_s": times[begun - 1] if begun else np.nan,
        "plateau_s": times[levelled] if levelled < len(times) - 2 else np.nan,
    }
    return phases | ({"extraction_pct": 100 * values[-1] / curve.extractable_g_L} if curve.extractable_g_L else {})


def _with_energies(found: pd.DataFrame, others: list[Any], kelvin: pd.Series) -> pd.DataFrame:
    """Arrhenius lines through the curves that differ only in temperature."""
    found = found.assign(ea_kJ_mol=np.nan, ea_stderr_kJ_mol=np.nan)
    for _, rows in found.groupby(others) if others else [(None, found)]:
        fitted = rows["d_cm2_s"].dropna()
        line = arrhenius(kelvin[fitted.index].to_numpy(), np.log(fitted.to_numpy()))
        found.loc[rows.index, ["ea_kJ_mol", "ea_stderr_kJ_mol"]] = line.energy, line.stderr
    return found


def _lines(number: int, curve: Readings, fit: Fits, size: float, spec: DiffusionSpec) -> pd.DataFrame:
    time = np.linspace(0, 1, 60) ** 1.5
    fitted = size * shapes(spec.geometry, np.clip(fit.ln_fourier, -50, 50), time, np) @ fit.amounts
    line = pd.DataFrame({"time_s": time * curve.time_s.max(initial=0), "fitted": fitted})
    points = pd.DataFrame({"time_s": curve.time_s, "measured": curve.concentration})
    return pd.concat([points, line]).assign(curve=number)
