"""From curves to a table of diffusivities, and what follows from them."""

from dataclasses import asdict, dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from jaxmodels.arrays import round_up
from jaxmodels.diffusion.fick import Curves, Fits, fit_curves
from jaxmodels.diffusion.readings import Readings, Sheet
from jaxmodels.diffusion.rows import CurveRow
from jaxmodels.diffusion.run import DiffusionSummary
from jaxmodels.diffusion.solutions import shapes
from jaxmodels.diffusion.spec import DiffusionSpec
from jaxmodels.physics import arrhenius
from jaxmodels.runs.workflow import Results
from jaxmodels.tables.writing import records, to_csv

OF_A_LINE = ["ea_kJ_mol", "ea_stderr_kJ_mol", "d0_cm2_s", "d0_m2_s"]
LEAST_R2 = 0.3
MOST_RELATIVE_ERROR = 0.5
NOISE_BELOW_ZERO, ROUNDING = 0.05, 1e-6  # of a curve's largest reading
PADDING = 16  # readings, so that sheets of like size share a compiled program
CM2_PER_M2 = 1e4
LARGEST_LN = 700  # of a float
# Shares of a curve's whole change, and the samples that must follow a plateau to show that it is one.
BEGUN = 0.02
LEVELLED = 0.95
SAMPLES_ON_PLATEAU = 2
LINE_TIMES = np.linspace(0, 1, 60) ** 1.5  # closer together early on, where a curve bends most
LARGEST_DRAWN_LN_FOURIER = 50


@dataclass(frozen=True)
class _FittedCurve:
    readings: Readings
    fit: Fits  # of this curve alone
    size: float  # by which its readings were divided


def fit_sheet(sheet: Sheet, spec: DiffusionSpec) -> Results:
    sizes = np.array([np.abs(curve.concentration).max(initial=0) or 1.0 for curve in sheet.curves])
    fits, held_at_zero = _never_negative(_padded(sheet.curves, sizes, spec), spec)
    fitted = [
        _FittedCurve(curve, Fits(*(field[index] for field in fits)), sizes[index])
        for index, curve in enumerate(sheet.curves)
    ]
    rows = [{name: v for name, v in asdict(_row(each, spec)).items() if v is not None} for each in fitted]
    table = pd.concat([sheet.labels, pd.DataFrame(rows)], axis="columns")
    if sheet.temperature:
        table = _with_energies(table, sheet)
    notes = list(sheet.notes)
    if held_at_zero:
        notes.append(
            f"In {held_at_zero} of {len(table)} curves a free end came out negative, and was held at 0. The readings "
            "may not follow Fick's law alone: try --fit-biot, or `diffusion drying`."
        )
    if unfixed := int(table["d_cm2_s"].isna().sum()):
        notes.append(f"{unfixed} of {len(table)} curves do not fix D and have no value; `status` says why.")
    lines = [_points_and_line(each, spec).assign(curve=number) for number, each in enumerate(fitted, start=1)]
    files = {
        "fits.csv": to_csv(table),
        "curves.csv": to_csv(pd.concat(lines)),
        "diffusivities.csv": to_csv(table[[*sheet.labels, "d_cm2_s"]].dropna()),
    }
    return Results(DiffusionSummary(labels=list(sheet.labels.columns), fits=records(table), notes=notes), files)


def _never_negative(curves: Curves, spec: DiffusionSpec) -> tuple[Fits, int]:
    """Also counts the curves in which that mattered. Readings well below 0 are of something that can be."""
    fits = fit_curves(spec.geometry, curves, spec.fit_biot)
    is_amount = np.asarray(curves.reading).min(axis=1, keepdims=True) > -NOISE_BELOW_ZERO
    is_negative = is_amount & np.isnan(curves.known) & (fits.amounts < -ROUNDING) & (spec.geometry != "plane-source")
    if not is_negative.any():
        return fits, 0
    again = fit_curves(spec.geometry, curves._replace(known=np.where(is_negative, 0, curves.known)), spec.fit_biot)
    return again, int((is_negative & (fits.amounts < -NOISE_BELOW_ZERO)).any(axis=1).sum())


def _padded(curves: list[Readings], sizes: np.ndarray, spec: DiffusionSpec) -> Curves:
    longest = max(len(curve.time_s) for curve in curves)
    time, reading, weight = np.zeros((3, len(curves), round_up(longest, PADDING)))
    for row, curve in enumerate(curves):
        real = slice(len(curve.time_s))
        time[row, real] = curve.time_s / (curve.time_s.max(initial=0) or 1)
        reading[row, real] = curve.concentration / sizes[row]
        weight[row, real] = 1
    known = [None] if spec.geometry == "plane-source" else [spec.initial, spec.equilibrium]
    return Curves(
        time,
        reading,
        weight,
        known=np.array(known, float) / sizes[:, None],
        solid_to_liquid=np.full(len(curves), spec.solid_to_liquid),
        resistance=np.full(len(curves), 1 / (spec.biot or np.inf)),
    )


def _row(fitted: _FittedCurve, spec: DiffusionSpec) -> CurveRow:
    curve, fit = fitted.readings, fitted.fit
    values = curve.concentration / fitted.size
    if len(np.unique(curve.time_s)) <= spec.unknowns:
        return CurveRow(status=f"too few times: {spec.unknowns + 1} are needed", readings=len(values))
    if not np.ptp(values):
        return CurveRow(status="the readings never change", readings=len(values))
    row = CurveRow(status="fitted", readings=len(values), r2=1 - fit.unexplained / (len(values) * values.var()))
    row = _with_phases(row, curve)
    if not row.r2 >= LEAST_R2 or (spec.geometry == "plane-source" and fit.amounts[0] <= 0):
        return replace(row, status=f"the readings do not follow a {spec.geometry} curve")
    if not (fit.bounded and fit.stderr < MOST_RELATIVE_ERROR):
        return replace(row, status="the readings do not fix D: sample more of the rise, and for longer")
    return _with_diffusivity(row, fitted, spec)


def _with_diffusivity(row: CurveRow, fitted: _FittedCurve, spec: DiffusionSpec) -> CurveRow:
    fit, longest_s, distance_cm = fitted.fit, fitted.readings.time_s.max(), spec.distance_mm / 10
    d = np.exp(fit.ln_fourier) * distance_cm**2 / longest_s
    factor = np.exp(stdtrit(row.readings - spec.unknowns, 0.975) * fit.stderr)
    row = replace(row, d_cm2_s=d, d_stderr_cm2_s=d * fit.stderr, d_lo_cm2_s=d / factor, d_hi_cm2_s=d * factor)
    row = replace(row, d_m2_s=d / CM2_PER_M2)
    if spec.fit_biot:
        row = replace(row, biot=1 / fit.resistance, film_m_s=d / distance_cm / fit.resistance / 100)
    amounts = fitted.size * fit.amounts
    if spec.geometry != "plane-source":
        initial, equilibrium = np.where(np.abs(fit.amounts) < ROUNDING, 0, amounts)
        return replace(row, initial=initial, equilibrium=equilibrium)
    ln_q = np.log(amounts[0] * 2 * np.sqrt(np.pi * d * longest_s)) + distance_cm**2 / (4 * d * longest_s)
    return replace(row, q=np.exp(ln_q) if ln_q < LARGEST_LN else np.nan)


def _with_phases(row: CurveRow, curve: Readings) -> CurveRow:
    """From the mean reading at each time, as a share of its whole change."""
    means = pd.Series(curve.concentration).groupby(curve.time_s).mean()
    times, values = means.index.to_numpy(), means.to_numpy()
    rose_from_nothing = times[0] > 0 and values[-1] > values[0]
    change = np.abs(values - (0 if rose_from_nothing else values[0]))
    begun = int(np.argmax(change >= BEGUN * change.max()))
    levelled = int(np.argmax(change >= LEVELLED * change.max()))
    return replace(
        row,
        latency_s=times[begun - 1] if begun else np.nan,
        plateau_s=times[levelled] if levelled < len(times) - SAMPLES_ON_PLATEAU else np.nan,
        extraction_pct=100 * values[-1] / curve.extractable_g_L if curve.extractable_g_L else None,
    )


def _with_energies(table: pd.DataFrame, sheet: Sheet) -> pd.DataFrame:
    """Arrhenius lines through the curves that differ only in temperature."""
    others = [name for name in sheet.labels.columns if name != sheet.temperature]
    table = table.assign(kelvin=sheet.kelvin, **dict.fromkeys(OF_A_LINE, np.nan))
    for _, rows in table.groupby(others) if others else [(None, table)]:
        fixed = rows["d_cm2_s"].dropna()
        line = arrhenius(sheet.kelvin[fixed.index], np.log(fixed.to_numpy()))
        d0 = np.exp(line.ln_factor) if line.ln_factor < LARGEST_LN else np.nan
        table.loc[rows.index, OF_A_LINE] = line.energy, line.stderr, d0, d0 / CM2_PER_M2
    return table


def _points_and_line(fitted: _FittedCurve, spec: DiffusionSpec) -> pd.DataFrame:
    curve = fitted.readings
    ln_fourier = np.clip(fitted.fit.ln_fourier, -LARGEST_DRAWN_LN_FOURIER, LARGEST_DRAWN_LN_FOURIER)
    modelled = (
        fitted.size
        * shapes(spec.geometry, ln_fourier, LINE_TIMES, np, spec.solid_to_liquid, fitted.fit.resistance)
        @ fitted.fit.amounts
    )
    points = pd.DataFrame({"time_s": curve.time_s, "measured": curve.concentration})
    line = pd.DataFrame({"time_s": LINE_TIMES * curve.time_s.max(initial=0), "fitted": modelled})
    return pd.concat([points, line])
