"""A few parallel reactions of order n, for simulation codes that cannot take the full model."""

from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np

from jaxmodels.physics import GAS_CONSTANT, ZERO_C
from jaxmodels.tga.isoconversion import averaged, falling, temperature_at
from jaxmodels.tga.ramp import Ramp, by_rate
from jaxmodels.tga.reactions import Reactions, lost_pct
from jaxmodels.training.curves import least_squares
from jaxmodels.training.tiles import keep_compiled_programs

POINTS = 100
MOST_STEPS = 4
# Each start puts its steps at these conversions.
STARTS = ((0.5,), (0.04, 0.55), (0.25, 0.75), (0.5, 0.95), (0.07, 0.5, 0.92), (0.2, 0.5, 0.8), (0.04, 0.25, 0.6, 0.93))
RESTRAINT = 0.1  # in mass % for each e-fold that a parameter moves from its start


def fit_steps(ramps: Sequence[Ramp]) -> tuple[Reactions, float]:
    """The fewest steps that fit nearly as well as four, and their RMSE in mass %."""
    curves = [averaged(same, POINTS) for same in by_rate(ramps)]
    middle = curves[len(curves) // 2]
    histories = tuple(np.array([getattr(c, name) for c in curves]) for name in ("time_s", "temperature_C", "mass_pct"))
    keep_compiled_programs()
    with jax.enable_x64():
        fits = [jax.device_get(_fit(*_start(middle, conversions), *histories)) for conversions in STARTS]
    errors = np.nan_to_num([float(error) for _, error in fits], nan=np.inf)
    fewest = min(len(STARTS[i]) for i in np.flatnonzero(errors <= 1.2 * errors.min() + 0.05))
    chosen = min((i for i, start in enumerate(STARTS) if len(start) == fewest), key=lambda i: errors[i])
    return Reactions(*(np.asarray(values[:fewest]) for values in fits[chosen][0])), float(errors[chosen])


def _start(curve: Ramp, conversions: Sequence[float]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Logs of (loss, rate at the reference temperature, energy, order); those temperatures; which steps are real."""
    real = np.arange(MOST_STEPS) < len(conversions)
    at, loss = np.resize(conversions, MOST_STEPS), falling(curve)[-1]
    shares = np.diff([0, *np.convolve(conversions, [0.5, 0.5], "valid")[: len(conversions) - 1], 1])
    kelvin = temperature_at(curve, at * loss) + ZERO_C
    rate = curve.rate_K_min / 60 * 150 / GAS_CONSTANT / kelvin**2
    return np.log([np.resize(shares, MOST_STEPS) * loss, rate, 0 * rate + 150, 0 * rate + 1.1]), kelvin, real


@jax.jit
def _fit(
    start: jax.Array, kelvin: jax.Array, real: jax.Array, time_s: jax.Array, celsius: jax.Array, mass_pct: jax.Array
) -> tuple[Reactions, jax.Array]:
    def reactions(logs: jax.Array) -> Reactions:
        loss, _, energy, order = jnp.exp(logs)
        loss = loss * real * jnp.minimum(1, 100 / (loss @ real))
        return Reactions(loss, logs[1] + energy / GAS_CONSTANT / kelvin, energy, order, jnp.ones(MOST_STEPS))  # type: ignore[arg-type]

    def misses(logs: jax.Array) -> jax.Array:
        lost = jax.vmap(lost_pct, (None, 0, 0))(reactions(logs), time_s, celsius)
        return jnp.ravel(mass_pct[:, :1] - lost - mass_pct)

    fit = least_squares(lambda logs: jnp.append(misses(logs), RESTRAINT * (logs - start)), start, 100)
    return reactions(fit.params), jnp.sqrt(jnp.mean(misses(fit.params) ** 2))
