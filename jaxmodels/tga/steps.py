"""A few parallel reactions, for simulation codes that cannot take the full model."""

from collections.abc import Sequence
from functools import partial
from itertools import compress, pairwise
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jaxmodels.arrays import NumpyOrJax
from jaxmodels.physics import GAS_CONSTANT, SECONDS
from jaxmodels.programs.compiling import run_compiled
from jaxmodels.tga.passing import USUAL_ENERGY, passing
from jaxmodels.tga.ramp import Trace
from jaxmodels.tga.reaction_models import MODELS, ORDER
from jaxmodels.tga.reactions import Reactions, lost_pct
from jaxmodels.tga.traces import NEARLY_ALL, falling, without_replicates
from jaxmodels.training.curves import least_squares

POINTS = 100  # of each curve
ITERATIONS = 60
MOST_STEPS = 5
# Beyond these, a step mimics a tail or a drift and is no reaction. Simulation codes also turn stiff there.
ENERGIES = (40.0, 400.0)  # kJ/mol
ORDERS = (0.3, 8.0)
# Each start puts its steps at these conversions.
STARTS = (
    (0.5,),
    (0.04, 0.55),
    (0.25, 0.75),
    (0.5, 0.95),
    (0.07, 0.5, 0.92),
    (0.2, 0.5, 0.8),
    (0.04, 0.25, 0.6, 0.93),
    (0.03, 0.12, 0.35, 0.7, 0.95),
)
RESTRAINT = 0.1  # in mass % for each unit that a free parameter moves from its start
PEAK_CONVERSION = 0.63
STARTING_ORDER = 1.1  # exactly 1 is a special case, with no slope to follow
# A fit is nearly as good as the best if its RMSE is within this factor plus this much mass %.
NEARLY_FACTOR = 1.1
NEARLY_PCT = 0.05


class _Start(NamedTuple):
    """Padded to MOST_STEPS, so that all starts share one program."""

    free: NumpyOrJax  # (4, steps): logs of the loss and of the rate at `reference_K`; logits of the energy and order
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


def fit_steps(traces: Sequence[Trace], model: str = ORDER) -> tuple[Reactions, float]:
    """The fewest steps that fit nearly as well as five, and their RMSE in mass %."""
    curves = without_replicates(traces, POINTS)
    losses = np.array([falling(curve)[-1] for curve in curves])
    fullest = list(compress(curves, losses > NEARLY_ALL * losses.max()))
    measured = _Measured(
        time_s=np.array([curve.time_s for curve in curves]),
        temperature_C=np.array([curve.temperature_C for curve in curves]),
        mass_pct=np.array([curve.mass_pct for curve in curves]),
    )
    starts = [_start(fullest[len(fullest) // 2], conversions, model) for conversions in STARTS]
    with jax.enable_x64():
        fits = [jax.device_get(run_compiled(_fit, start, measured, model=model)) for start in starts]
    errors = np.nan_to_num([float(fit.rmse_pct) for fit in fits], nan=np.inf)
    nearly_best = np.flatnonzero(errors <= NEARLY_FACTOR * errors.min() + NEARLY_PCT)
    chosen = min(nearly_best, key=lambda index: (len(STARTS[index]), errors[index]))
    steps = len(STARTS[chosen])
    unpadded = Reactions(*(np.asarray(values[:steps]) for values in fits[chosen].reactions))
    return unpadded, float(errors[chosen])


def _start(curve: Trace, conversions: Sequence[float], model: str) -> _Start:
    """Each step takes the loss that is nearer to its conversion than to its neighbours'."""
    total_pct = falling(curve)[-1]
    borders = [(before + after) / 2 for before, after in pairwise(conversions)]
    shares = np.resize(np.diff([0, *borders, 1]), MOST_STEPS)
    (rate_K_min,), (reference_K,) = passing([curve], np.resize(conversions, (1, MOST_STEPS)) * total_pct)
    # Kissinger's condition for a first-order step to peak at that temperature.
    rate = rate_K_min / SECONDS["min"] * USUAL_ENERGY / GAS_CONSTANT / reference_K**2
    rate *= 1 if model == ORDER else MODELS[model].g(np.array(PEAK_CONVERSION))
    energy = np.full(MOST_STEPS, _logit(USUAL_ENERGY, ENERGIES))
    order = np.full(MOST_STEPS, _logit(STARTING_ORDER, ORDERS))
    return _Start(
        free=np.array([np.log(shares * total_pct), np.log(rate), energy, order]),
        reference_K=reference_K,
        is_real=np.arange(MOST_STEPS) < len(conversions),
    )


def _logit(value: float, ends: tuple[float, float]) -> float:
    return float(np.log((value - ends[0]) / (ends[1] - value)))


def _between(logit: jax.Array, ends: tuple[float, float]) -> jax.Array:
    return ends[0] + (ends[1] - ends[0]) * jax.nn.sigmoid(logit)


def _fit(start: _Start, measured: _Measured, model: str) -> _Fit:
    def misses(free: jax.Array) -> jax.Array:
        reactions = _reactions(free, start)
        lost = jax.vmap(partial(lost_pct, reactions, model=model))(measured.time_s, measured.temperature_C)
        return jnp.ravel(measured.mass_pct[:, :1] - lost - measured.mass_pct)

    def restrained(free: jax.Array) -> jax.Array:
        return jnp.append(misses(free), RESTRAINT * (free - start.free))

    free = least_squares(restrained, start.free, ITERATIONS).params
    return _Fit(_reactions(free, start), rmse_pct=jnp.sqrt(jnp.mean(misses(free) ** 2)))


def _reactions(free: jax.Array, start: _Start) -> Reactions:
    loss_pct, ln_rate, energy = jnp.exp(free[0]), free[1], _between(free[2], ENERGIES)
    return Reactions(
        loss_pct=loss_pct * start.is_real * jnp.minimum(1, 100 / (loss_pct @ start.is_real)),  # 100% at most in all
        ln_a=ln_rate + energy / GAS_CONSTANT / start.reference_K,
        energy=energy,
        order=_between(free[3], ORDERS),
        sharpness=jnp.ones(MOST_STEPS),
    )
