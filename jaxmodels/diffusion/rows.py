"""What is reported of each curve."""

import math
from dataclasses import dataclass, fields

from jaxmodels.diffusion.spec import Geometry

ONLY_OF_A_PLANE_SOURCE = {"q"}
ONLY_OF_A_SOLID = {"biot", "film_m_s", "initial", "equilibrium"}


@dataclass(frozen=True, kw_only=True)
class CurveRow:
    """NaN is a figure that the readings do not fix. None is one that does not apply, and gets no column."""

    d_cm2_s: float = math.nan
    d_stderr_cm2_s: float = math.nan
    r2: float = math.nan
    d_lo_cm2_s: float = math.nan
    d_hi_cm2_s: float = math.nan
    status: str
    readings: int
    latency_s: float = math.nan
    plateau_s: float = math.nan
    extraction_pct: float | None = None
    d_m2_s: float = math.nan
    biot: float | None = None
    film_m_s: float | None = None
    q: float | None = None
    initial: float | None = None
    equilibrium: float | None = None


def result_columns(geometry: Geometry) -> set[str]:
    """Those that a fit in this geometry may have."""
    of_others = ONLY_OF_A_SOLID if geometry == "plane-source" else ONLY_OF_A_PLANE_SOURCE
    return {field.name for field in fields(CurveRow)} - of_others
