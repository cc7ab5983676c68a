"""A few parallel reactions of order n, for simulation codes that cannot take the full model."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jaxmodels.arrays import NumpyOrJax
from jaxmodels.physics import GAS_CONSTANT, SECONDS, ZERO_C
from jaxmodels.programs.compiling import run_compiled
from jaxmodels.tga.isoconversion import USUAL_ENERGY, averaged, falling, temperature_at
from jaxmodels.tga.ramp import Ramp, by_rate
from jaxmodels.tga.reactions import Reactions, lost_pct
from jaxmodels.training.curves import least_squares

POINTS = 100  # of each curve
ITERATIONS = 100
MOST_STEPS = 4
# Each start puts its steps at these conversions.
STARTS = ((0.5,), (0.04, 0.55), (0.25, 0.75), (0.5, 0.95), (0.07, 0.5, 0.92), (0.2, 0.5, 0.8), (0.04, 0.25, 0.6, 0.93))
RESTRAINT = 0.1  # in mass % for each e-fold that a parameter moves from its start
STARTING_ORDER = 1.1  # exactly 1 is a special case, with no slope to follow
# A fit is nearly as good as the best if its RMSE is within this factor plus this much mass %.
NEARLY_FACTOR = 1.2
NEARLY_PCT = 0.05


class _Start(NamedTuple):
    """Padded to MOST_STEPS, so that all starts share one program."""

    logs: NumpyOrJax  # (4, steps): of the loss, the rate at the reference temperature, the energy and the order
    reference_K: NumpyOrJax  # where a step happens; a rate there hardly depends on the energy, as A would
    is_real: NumpyOrJax


class _Measured(NamedTuple):
    """Each (curves, points)."""

    time_s: NumpyOrJax
    temperature_C: NumpyOrJax
    mass_pct: NumpyOrJax


class _Fit(NamedTuple):
    reactions: Reactions
    rmse_pct: jax.Array


def fit_steps(ramps: Sequence[Ramp]) -> tuple[Reactions, float]:
    """The fewest steps that fit nearly as well as four, and their RMSE in mass %."""
    curves = [averaged(same, POINTS) for same in by_rate(ramps)]
    middle = curves[len(curves) // 2]
    measured = _Measured(
        time_s=np.array([curve.time_s for curve in curves]),
        temperature_C=np.array([curve.temperature_C for curve in curves]),
        mass_pct=np.array([curve.mass_pct for curve in curves]),
    )
    with jax.enable_x64():
        fits = [jax.device_get(run_compiled(_fit, _start(middle, conversions), measured)) for conversions in STARTS]
    errors = np.nan_to_num([float(fit.rmse_pct) for fit in fits], nan=np.inf)
    nearly_best = np.flatnonzero(errors <= NEARLY_FACTOR * errors.min() + NEARLY_PCT)
    chosen = min(nearly_best, key=lambda index: (len(STARTS[index]), errors[index]))
    steps = len(STARTS[chosen])
    unpadded = Reactions(*(np.asarray(values[:steps]) for values in fits[chosen].reactions))
    return unpadded, float(errors[chosen])


def _start(curve: Ramp, conversions: Sequence[float]) -> _Start:
    """Each step takes the loss that is nearer to its conversion than to its neighbours'."""
    total_pct = falling(curve)[-1]
    borders = [(before + after) / 2 for before, after in pairwise(conversions)]
    shares = np.resize(np.diff([0, *borders, 1]), MOST_STEPS)
    reference_K = temperature_at(curve, np.resize(conversions, MOST_STEPS) * total_pct) + ZERO_C
    # Kissinger's condition for the step to peak at that temperature.
    rate = curve.rate_K_min / SECONDS["min"] * USUAL_ENERGY / GAS_CONSTANT / reference_K**2
    energy = np.full(MOST_STEPS, USUAL_ENERGY)
    order = np.full(MOST_STEPS, STARTING_ORDER)
    return _Start(
        logs=np.log([shares * total_pct, rate, energy, order]),
        reference_K=reference_K,
        is_real=np.arange(MOST_STEPS) < len(conversions),
    )


def _fit(start: _Start, measured: _Measured) -> _Fit:
    def misses(logs: jax.Array) -> jax.Array:
        lost_in_each = jax.vmap(lost_pct, in_axes=(None, 0, 0))
        lost = lost_in_each(_reactions(logs, start), measured.time_s, measured.temperature_C)
        return jnp.ravel(measured.mass_pct[:, :1] - lost - measured.mass_pct)

    def restrained(logs: jax.Array) -> jax.Array:
        return jnp.append(misses(logs), RESTRAINT * (logs - start.logs))

    logs = least_squares(restrained, start.logs, ITERATIONS).params
    return _Fit(_reactions(logs, start), rmse_pct=jnp.sqrt(jnp.mean(misses(logs) ** 2)))


def _reactions(logs: jax.Array, start: _Start) -> Reactions:
    loss_pct, _, energy, order = jnp.exp(logs)
    ln_rate = logs[1]
    return Reactions(
        loss_pct=loss_pct * start.is_real * jnp.minimum(1, 100 / (loss_pct @ start.is_real)),  # 100% at most in all
        ln_a=ln_rate + energy / GAS_CONSTANT / start.reference_K,
        energy=energy,
        order=order,
        sharpness=jnp.ones(MOST_STEPS),
    )
