"""The time to a given loss at a fixed temperature."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from jaxmodels.tga.model import NOTABLE_REACH, TgaModel, band_shape

LONGEST_HOLD_S = 1e4 * 365.25 * 86400
HOLD_S = np.append(0, np.geomspace(1e-6, LONGEST_HOLD_S, 2500))


def lifetimes(model: TgaModel, fractions: np.ndarray, at_C: Sequence[float], loss_pct: Sequence[float]) -> pd.DataFrame:
    rows = []
    for celsius in at_C:
        held_C = np.full(len(HOLD_S), float(celsius))
        usual, hotter, colder = model.with_extremes(HOLD_S, held_C, fractions)
        for loss in loss_pct:
            doubt = model.band.mass_pct * float(band_shape(loss))
            row = {
                "temperature_C": celsius,
                "loss_pct": loss,
                "time_s": _on_losing(loss, usual, HOLD_S),
                "time_lo_s": _on_losing(loss - doubt, hotter, HOLD_S),
                "time_hi_s": _on_losing(loss + doubt, colder, HOLD_S),
                "extrapolating": not _was_seen(model, fractions, held_C, loss),
            }
            rows.append(row)
    return pd.DataFrame(rows)


def _on_losing(loss_pct: float, mass_pct: np.ndarray, values: np.ndarray) -> float:
    """The value at which that much has been lost; NaN if it never is."""
    return float(np.interp(loss_pct, mass_pct[0] - mass_pct, values, right=np.nan))


def _was_seen(model: TgaModel, fractions: np.ndarray, held_C: np.ndarray, loss_pct: float) -> bool:
    """Whether that loss falls near that temperature in some measured run, or between two."""
    return bool(model.reach_at(np.array(float(loss_pct)), HOLD_S, held_C, fractions) <= NOTABLE_REACH)
