"""Curves at closely spaced heating rates, between which the page interpolates to any other."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from joblib import Parallel, delayed

from jaxmodels.tga.model import TgaModel, material_name
from jaxmodels.tga.ramp import SAME_RATE
from jaxmodels.workers.placement import Placement

MOST_MATERIALS = 12
REACH = 10  # times slower and faster than was measured
RATES_PER_DECADE = 8  # at which a cubic through four is within about 0.1 mass % of the model
TEMPERATURES = 300


@dataclass(frozen=True)
class _Material:
    name: str
    masses: np.ndarray  # (rates, the prediction and its two ends, temperatures)
    is_beyond: np.ndarray  # (rates, temperatures)


@dataclass(frozen=True, kw_only=True)
class AnyRate:
    SCRIPT: ClassVar[str] = "anyRate"

    celsius: np.ndarray
    rates: np.ndarray  # evenly spaced in their logarithms
    measured: tuple[float, float]  # the slowest and the fastest
    tolerance: float  # the factor within which a rate is one of those
    materials: list[_Material]


def any_rate(model: TgaModel) -> AnyRate:
    slowest, fastest = model.rates_K_min
    count = math.ceil(RATES_PER_DECADE * math.log10(fastest / slowest * REACH**2)) + 1
    rates = np.geomspace(slowest / REACH, fastest * REACH, count)
    celsius = np.linspace(model.from_C, model.to_C, TEMPERATURES)

    def material(fractions: np.ndarray) -> _Material:
        times_s = [(celsius - celsius[0]) * 60 / rate for rate in rates]
        curves = Parallel(n_jobs=Placement().cores, prefer="threads")(
            delayed(model.predict)(each, celsius, fractions) for each in times_s
        )
        masses = np.array([curve[["mass_pct", "mass_lo", "mass_hi"]].T for curve in curves]).round(3)
        is_beyond = np.array([curve["extrapolating"] for curve in curves], int)
        return _Material(material_name(model.components, fractions), masses, is_beyond)

    materials = list(map(material, model.fractions[:MOST_MATERIALS]))
    return AnyRate(celsius=celsius, rates=rates, measured=model.rates_K_min, tolerance=SAME_RATE, materials=materials)
