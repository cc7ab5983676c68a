"""Mass loss as parallel reactions, a form that cannot gain mass and that accepts any temperature history.

Each reaction's progress depends only on θ = ∫ A exp(-E/RT) dt. It works on NumPy and JAX arrays alike.
"""

from typing import NamedTuple

from jaxmodels.arrays import NumpyOrJax
from jaxmodels.physics import GAS_CONSTANT, ZERO_C
from jaxmodels.tga.reaction_models import ORDER, tabled

# Guards that keep values and their slopes finite in float64.
LEAST_RISE = 1e-9  # in a hold the exponent does not change
LEAST_EXPOSURE = 1e-150  # at the first time there has been none
LARGEST_LN_THETA = 200
LEAST_EXCESS_ORDER = 1e-6  # the formula for order n divides by n - 1
LEAST_BASE = 1e-12  # below order 1 a reaction ends in a finite time


class Reactions(NamedTuple):
    """One entry per reaction. With sharpness 1, dα/dt = A exp(-E/RT) (1 - α)^order."""

    loss_pct: NumpyOrJax
    ln_a: NumpyOrJax  # A in 1/s
    energy: NumpyOrJax  # kJ/mol
    order: NumpyOrJax
    sharpness: NumpyOrJax  # Avrami's exponent on θ


def ln_exposure(energy: NumpyOrJax, time_s: NumpyOrJax, temperature_C: NumpyOrJax) -> NumpyOrJax:
    """ln ∫ exp(-E/RT) dt up to each time, as (times, energies). Exact while 1/T is linear between the times."""
    xp = energy.__array_namespace__()
    inverse_rt = 1 / (GAS_CONSTANT * (temperature_C + ZERO_C))
    at_hottest = xp.min(inverse_rt)
    exponent = -(inverse_rt - at_hottest)[:, None] * energy  # relative to the hottest point, so that it stays in range
    rise = xp.abs(xp.diff(exponent, axis=0)) + LEAST_RISE
    higher_rate = xp.exp(xp.maximum(exponent[1:], exponent[:-1]))
    mean_rate = higher_rate * -xp.expm1(-rise) / rise
    exposure = xp.cumulative_sum(xp.diff(time_s)[:, None] * mean_rate, axis=0, include_initial=True)
    logs: NumpyOrJax = xp.log(exposure + LEAST_EXPOSURE) - at_hottest * energy
    return logs


def lost_pct(reactions: Reactions, time_s: NumpyOrJax, temperature_C: NumpyOrJax, model: str = ORDER) -> NumpyOrJax:
    """The mass lost by each time. Of a reaction of order n, (1 + (n - 1) θ)^(-1/(n - 1)) is left."""
    xp = reactions.energy.__array_namespace__()
    ln_theta = reactions.sharpness * (reactions.ln_a + ln_exposure(reactions.energy, time_s, temperature_C))
    if model != ORDER:
        converted: NumpyOrJax = xp.interp(ln_theta, *tabled(model)) @ reactions.loss_pct
        return converted
    theta = xp.exp(xp.clip(ln_theta, -LARGEST_LN_THETA, LARGEST_LN_THETA))
    is_first_order = xp.abs(reactions.order - 1) < LEAST_EXCESS_ORDER
    excess_order = xp.where(is_first_order, LEAST_EXCESS_ORDER, reactions.order - 1)
    ln_base = xp.log1p(xp.maximum(excess_order * theta, -1 + LEAST_BASE))
    left = xp.exp(-ln_base / excess_order)
    lost: NumpyOrJax = (1 - left) @ reactions.loss_pct
    return lost
