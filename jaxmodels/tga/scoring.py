"""A fitted model against measured curves that it has not seen."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from jaxmodels.tga.curve import Curve
from jaxmodels.tga.model import TgaModel
from jaxmodels.tga.ramp import Trace
from jaxmodels.tga.readers import read_each
from jaxmodels.tga.settings import Basis, Reading
from jaxmodels.tga.traces import averaged, is_ramp, on_losing, programme_name, trace_of
from jaxmodels.tga.validation import rmse

HALF_PCT = np.array([50.0])


def score_curves(
    model: TgaModel, files: Sequence[Path], reading: Reading, fractions: np.ndarray
) -> tuple[pd.DataFrame, list[str]]:
    """A row for each curve, predicted along its own measured temperatures, and notes on the files."""
    curves = [curve for found in read_each(files, reading) for curve in found]
    rows = [_row(model, averaged([_trace(model, curve, reading)]), fractions) for curve in curves]
    return pd.DataFrame(rows), [f"{curve.file}: {note}" for curve in curves for note in curve.notes]


def _trace(model: TgaModel, curve: Curve, reading: Reading) -> Trace:
    basis: Basis = "dry" if model.basis == "dry" else "as-read"
    to_C = model.to_C if reading.to_C is None else reading.to_C
    return trace_of(curve, model.from_C, to_C if is_ramp(curve) else reading.to_C, basis)


def _row(model: TgaModel, trace: Trace, fractions: np.ndarray) -> dict[str, object]:
    model.require_it_takes(trace)
    predicted = model.predict(trace.time_s, trace.temperature_C, fractions)
    mass_pct = predicted["mass_pct"].to_numpy()
    misses = mass_pct - trace.mass_pct
    possible = np.clip(trace.mass_pct, 0, 100)  # as the band is
    return {
        "file": trace.file,
        "programme": programme_name(trace),
        "rmse_pct": rmse(misses),
        "worst_miss_pct": misses[np.abs(misses).argmax()],
        "in_band": np.mean((predicted["mass_lo"] <= possible) & (possible <= predicted["mass_hi"])),
        "loss50_s": on_losing(trace, HALF_PCT, trace.time_s)[0],
        "loss50_s_pred": np.interp(HALF_PCT[0], mass_pct[0] - mass_pct, trace.time_s, right=np.nan),
        "extrapolating": bool(predicted["extrapolating"].any()),
    }
