"""One thermogravimetry run, as its file holds it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from jaxmodels.reprs import short_repr

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Curve:
    """Every data row, holds and cooling included. The values are finite and time never runs backwards."""

    file: str
    time_s: Floats
    temperature_C: Floats
    mass: Floats
    mass_unit: str = "mg"
    columns: Mapping[str, str] = field(default_factory=dict)  # time, temperature, mass: the name and unit in the file
    notes: tuple[str, ...] = ()

    __repr__ = short_repr
