"""Mass loss as parallel reactions, a form that cannot gain mass and that accepts any temperature history.

Each reaction's progress depends only on θ = ∫ A exp(-E/RT) dt. It works on NumPy and JAX arrays alike.
"""

from typing import Any, NamedTuple

from jaxmodels.arrays import Array
from jaxmodels.physics import GAS_CONSTANT, ZERO_C


class Reactions(NamedTuple):
    """One entry per reaction. With sharpness 1, dα/dt = A exp(-E/RT) (1 - α)^order."""

    loss_pct: Array
    ln_a: Array  # A in 1/s
    energy: Array  # kJ/mol
    order: Array
    sharpness: Array  # Avrami's exponent on θ


def ln_exposure(energy: Any, time_s: Any, temperature_C: Any) -> Any:
    """ln ∫ exp(-E/RT) dt up to each time, as (times, energies). Exact while 1/T is linear between the times."""
    xp = energy.__array_namespace__()
    inverse = 1 / (GAS_CONSTANT * (temperature_C + ZERO_C))
    hottest = xp.min(inverse)
    exponent = -(inverse - hottest)[:, None] * energy  # relative to the hottest point, so that it stays in range
    rise = xp.abs(xp.diff(exponent, axis=0)) + 1e-9
    mean_rate = xp.exp(xp.maximum(exponent[1:], exponent[:-1])) * -xp.expm1(-rise) / rise
    total = xp.cumulative_sum(xp.diff(time_s)[:, None] * mean_rate, axis=0, include_initial=True)
    return xp.log(total + 1e-150) - hottest * energy


def lost_pct(reactions: Reactions, time_s: Any, temperature_C: Any) -> Any:
    """The mass lost by each time."""
    xp = reactions.energy.__array_namespace__()
    ln_theta = reactions.sharpness * (reactions.ln_a + ln_exposure(reactions.energy, time_s, temperature_C))
    theta = xp.exp(xp.clip(ln_theta, -200, 200))
    excess = xp.where(xp.abs(reactions.order - 1) < 1e-6, 1e-6, reactions.order - 1)
    left = xp.exp(-xp.log1p(xp.maximum(excess * theta, -1 + 1e-12)) / excess)
    return (1 - left) @ reactions.loss_pct
