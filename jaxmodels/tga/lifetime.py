"""The time to a given loss at a fixed temperature."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from jaxmodels.tga.model import TgaModel, band_shape

LONGEST_HOLD_S = 1e4 * 365.25 * 86400
HOLD_S = np.append(0, np.geomspace(1e-6, LONGEST_HOLD_S, 2500))
RAMP_POINTS = 300
NEAR_K = 10


def lifetimes(model: TgaModel, fractions: np.ndarray, at_C: Sequence[float], loss_pct: Sequence[float]) -> pd.DataFrame:
    rows = []
    for celsius in at_C:
        usual, hotter, colder = (
            model.mass_pct(HOLD_S, np.full(len(HOLD_S), celsius + shift), fractions)
            for shift in (0, model.band.kelvin, -model.band.kelvin)
        )
        for loss in loss_pct:
            doubt = model.band.mass_pct * float(band_shape(loss))
            row = {
                "temperature_C": celsius,
                "loss_pct": loss,
                "time_s": _on_losing(loss, usual, HOLD_S),
                "time_lo_s": _on_losing(loss - doubt, hotter, HOLD_S),
                "time_hi_s": _on_losing(loss + doubt, colder, HOLD_S),
                "extrapolating": not _was_seen(model, fractions, celsius, loss),
            }
            rows.append(row)
    return pd.DataFrame(rows)


def _on_losing(loss_pct: float, mass_pct: np.ndarray, values: np.ndarray) -> float:
    """The value at which that much has been lost; NaN if it never is."""
    return float(np.interp(loss_pct, mass_pct[0] - mass_pct, values, right=np.nan))


def _was_seen(model: TgaModel, fractions: np.ndarray, celsius: float, loss_pct: float) -> bool:
    """Whether that loss falls near that temperature for some rate in the measured range."""
    ramp_C = np.linspace(model.from_C, model.to_C, RAMP_POINTS)
    slowest_C, fastest_C = (
        _on_losing(loss_pct, model.mass_pct(ramp_C * 60 / rate, ramp_C, fractions), ramp_C)
        for rate in model.rates_K_min
    )
    return slowest_C - NEAR_K <= celsius <= fastest_C + NEAR_K
