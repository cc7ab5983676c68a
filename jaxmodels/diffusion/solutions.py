"""Solutions of Fick's second law, for NumPy and JAX arrays alike.

Time is in units of a curve's longest, so one parameter, ln Fo = ln(D t_max / x²), carries D whatever its size.

Crank's series for a solid have other roots for each bath and each surface resistance, and converge slowly at first. In
the Laplace domain all are one short formula. It is inverted on Talbot's contour (Trefethen et al., 2006).
"""

from types import ModuleType

import numpy as np

from jaxmodels.arrays import NumpyOrJax, SameArray
from jaxmodels.diffusion.spec import Geometry

DIMENSIONS = {"slab": 1, "cylinder": 2, "sphere": 3}
NODES = 24  # on the contour, for about 13 digits; its two halves mirror each other
FRACTION_TERMS = 24

_ANGLES = (np.arange(NODES // 2) + 0.5) * 2 * np.pi / NODES
_TURNED = 0.6407 * _ANGLES
_CONTOUR = NODES * (0.5017 * _ANGLES / np.tan(_TURNED) - 0.6122 + 0.2645j * _ANGLES)
_SLOPES = 0.5017 * (1 / np.tan(_TURNED) - _TURNED / np.sin(_TURNED) ** 2) + 0.2645j
_WEIGHTS = 2 * np.exp(_CONTOUR) * _SLOPES / _CONTOUR  # with the 1/s of a step at time 0


def shapes(
    geometry: Geometry,
    ln_fourier: NumpyOrJax | float,
    time: SameArray,
    xp: ModuleType,
    solid_to_liquid: NumpyOrJax | float = 0.0,
    resistance: NumpyOrJax | float = 0.0,
) -> SameArray:
    """(readings, shapes). A plane source has one, relative to time 1. A solid has its start's and its end's.

    `solid_to_liquid` is 1/α, and `resistance` 1/Bi.
    """
    fourier = xp.exp(ln_fourier)
    begun = time > 0
    safe_time = xp.where(begun, time, 1)
    if geometry == "plane-source":
        pulse: SameArray = begun * xp.exp((1 - 1 / safe_time) / (4 * fourier)) / xp.sqrt(safe_time)
        return pulse[:, None]
    n, s = DIMENSIONS[geometry], _CONTOUR / (fourier * safe_time)[:, None]
    # The solid's own lag, the film's and the bath's add up like resistances in series.
    response = (1 + solid_to_liquid) / (_surface_over_mean(n, s, xp) + resistance * s / n + solid_to_liquid)
    done = xp.where(begun, xp.imag(response @ _WEIGHTS), 0)
    start_and_end: SameArray = xp.stack([1 - done, done], axis=1)
    return start_and_end


def _surface_over_mean(dimensions: int, s: NumpyOrJax, xp: ModuleType) -> NumpyOrJax:
    """Of the content's transform: √s / tanh √s for a slab, and its like. A continued fraction gives all three."""
    half = dimensions / 2 + FRACTION_TERMS - 0.5
    fraction = half + xp.sqrt(s + half**2 + 2 * half)  # its tail, nearly, for small and large s alike
    for term in reversed(range(FRACTION_TERMS)):
        fraction = dimensions + 2 * term + s / fraction
    ratio: NumpyOrJax = fraction / dimensions
    return ratio
