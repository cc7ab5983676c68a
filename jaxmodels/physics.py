"""What the laboratory workflows share: constants and the Arrhenius line."""

from typing import NamedTuple

import numpy as np

GAS_CONSTANT = 8.314462618e-3  # kJ/(mol K)
ZERO_C = 273.15
SECONDS = {"s": 1, "min": 60, "h": 3600}


class Arrhenius(NamedTuple):
    """NaN for whatever the points cannot fix."""

    energy: float  # kJ/mol
    stderr: float
    r2: float
    ln_factor: float = np.nan


def arrhenius(kelvin: np.ndarray, logs: np.ndarray) -> Arrhenius:
    """The least-squares line of the logs of a rate against -1/RT."""
    if len(set(kelvin)) < 2 or not np.isfinite([kelvin, logs]).all():
        return Arrhenius(np.nan, np.nan, np.nan)
    from statsmodels.regression.linear_model import OLS  # slow to import

    x = -1 / (GAS_CONSTANT * kelvin)
    line = OLS(logs, np.column_stack([np.ones(len(x)), x - x.mean()])).fit()
    return Arrhenius(
        energy=line.params[1],
        stderr=line.bse[1] if len(x) > 2 else np.nan,
        r2=line.rsquared if np.ptp(logs) else np.nan,
        ln_factor=line.params[0] - line.params[1] * x.mean(),
    )
