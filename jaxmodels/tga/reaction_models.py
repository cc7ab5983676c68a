"""The usual solid-state reaction models (Vyazovkin et al., 2011), each by its integral form g(α) = A∫exp(-E/RT)dt."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

SEED = 0.001  # the conversion from which an autocatalytic reaction starts
ORDER = "Fn"  # any order, which is then fitted
_TABLED = 1 / (1 + np.exp(-np.linspace(-16, 12, 1500)))  # conversions, closest at both ends


class ReactionModel(NamedTuple):
    about: str
    g: Callable[[np.ndarray], np.ndarray]


def _order(n: int) -> ReactionModel:
    return ReactionModel(f"order {n}", lambda a: ((1 - a) ** (1 - n) - 1) / (n - 1))


def _avrami(m: float) -> ReactionModel:
    return ReactionModel(f"Avrami-Erofeev, exponent {m:g}", lambda a: (-np.log1p(-a)) ** (1 / m))


def _power(m: int) -> ReactionModel:
    return ReactionModel(f"power law, exponent {m}", lambda a: a ** (1 / m))


MODELS = {
    "F1": ReactionModel("order 1", lambda a: -np.log1p(-a)),
    **{f"F{n}": _order(n) for n in (0, 2, 3)},
    **{f"A{m:g}": _avrami(m) for m in (1.5, 2, 3, 4)},
    "R2": ReactionModel("contracting cylinder", lambda a: 1 - (1 - a) ** (1 / 2)),
    "R3": ReactionModel("contracting sphere", lambda a: 1 - (1 - a) ** (1 / 3)),
    "D1": ReactionModel("diffusion in a plane", lambda a: a**2),
    "D2": ReactionModel("diffusion in a cylinder", lambda a: (1 - a) * np.log1p(-a) + a),
    "D3": ReactionModel("diffusion in a sphere (Jander)", lambda a: (1 - (1 - a) ** (1 / 3)) ** 2),
    "D4": ReactionModel("diffusion in a sphere (Ginstling-Brounshtein)", lambda a: 1 - 2 * a / 3 - (1 - a) ** (2 / 3)),
    **{f"P{m}": _power(m) for m in (2, 3, 4)},
    "B1": ReactionModel("autocatalytic (Prout-Tompkins)", lambda a: np.log1p(a / SEED) - np.log1p(-a)),
}


@cache
def tabled(code: str) -> tuple[np.ndarray, np.ndarray]:
    """ln g, rising, and the conversions at which it has those values."""
    g = MODELS[code].g(_TABLED)
    is_sound = g > 1e-12  # below which it is the difference of two nearly equal numbers
    return np.log(g[is_sound]), _TABLED[is_sound]


def rate_factor(code: str, conversion: np.ndarray) -> np.ndarray:
    """f(α), in dα/dt = A exp(-E/RT) f(α)."""
    step, g = 1e-5, MODELS[code].g
    return np.asarray(2 * step / (g(conversion + step) - g(conversion - step)))
