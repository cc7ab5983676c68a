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


def arrhenius(kelvin: np.ndarray, logs: np.ndarray) -> Arrhenius:
    """The least-squares line of the logs of a rate against -1/RT."""
    if len(set(kelvin)) < 2 or not np.isfinite(kelvin).all():
        return Arrhenius(np.nan, np.nan, np.nan)
    x, y = -1 / (GAS_CONSTANT * kelvin), logs - logs.mean()
    x = x - x.mean()
    energy = x @ y / (x @ x)
    unexplained = np.sum((y - energy * x) ** 2)
    stderr = np.sqrt(unexplained / (len(x) - 2) / (x @ x)) if len(x) > 2 else np.nan
    return Arrhenius(energy, stderr, 1 - unexplained / (y @ y) if y.any() else np.nan)
