"""From a model's held-out errors to its spread: the noise, the ignorance away from the data, and their calibration."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from jaxmodels.model.domain import Domain
from jaxmodels.model.spread import NORMAL_REACH, Limits, Spread, after_prediction
from jaxmodels.model.steps import Beyond, Chain, Clip, Join, Piecewise, Scale, length, linear, taking, through
from jaxmodels.scoring import COVERAGE
from jaxmodels.uncertainty.designed import fit_designed_noise
from jaxmodels.uncertainty.evidence import HeldOut, TrainingRows
from jaxmodels.uncertainty.noise import Noise, fit_noise

MOST_ROWS = 4_000
FEWEST_FOR_QUANTILE = 19
FEW_ROWS_ALLOWANCE = 20  # over rows², added to the coverage: a few rows under-sample the extremes of the inputs
WIDE_RANGE = 5  # a target whose values differ by this factor may have errors that are factors
FEWEST_FOR_LOG = 30
ROUNDING = 1e-9  # of the target's range

# Ignorance is in the target's standard deviations, each input counting by how much it matters.
STRAY_IGNORANCE = 4  # for each whole range by which an input is beyond the data
HOLE_DEPTH = 0.2  # in ranges. This deep in a hole, whatever the input seemed to do, the target may be anywhere
IN_A_HOLE = 1.5
FURTHEST_STRAY = 1.0  # in ranges; by then nothing is known, and the spread grows no more
REMOTENESS = (1.0, 3.0)  # in reaches: where ignorance begins, and where it is complete


@dataclass(frozen=True, kw_only=True)
class Setup:
    rows: TrainingRows
    domain: Domain
    limits: Limits
    log_target: bool
    is_design: bool
    drift: float  # in the target's units
    seed: int


class Assessed(NamedTuple):
    spread: Spread
    inside_rmse: float | None  # for a design


class _Tried(NamedTuple):
    spread: Spread
    score: float


def fit_spread(setup: Setup, held: HeldOut, brief: bool) -> Assessed:
    """`brief` is for a model that is meant to be read, whose spread should be a short formula too."""
    held = held.only(np.sort(np.random.default_rng(setup.seed).permutation(len(held.x))[:MOST_ROWS]))
    if setup.is_design:
        designed = fit_designed_noise(setup.rows, held, held.errors, setup.seed)
        return Assessed(_calibrated(setup, held, designed.noise, logarithmic=False).spread, designed.inside_rmse)
    tried = []
    for logarithmic in _scales(setup, held):
        noise = fit_noise(setup.rows, held, _errors(held, logarithmic), setup.seed, brief)
        tried.append(_calibrated(setup, held, noise, logarithmic))
    return Assessed(min(tried, key=lambda each: each.score).spread, None)


def interval_score(low: np.ndarray, high: np.ndarray, measured: np.ndarray) -> float:
    """The mean width, plus a charge for misses that makes honest ends the best policy (Gneiting and Raftery, 2007)."""
    missed_by = np.maximum(low - measured, 0) + np.maximum(measured - high, 0)
    return float(np.mean(high - low + 2 / (1 - COVERAGE) * missed_by))


def _scales(setup: Setup, held: HeldOut) -> list[bool]:
    """Whether to work in logarithms: the answers that are worth trying."""
    y = setup.rows.y
    if min(y.min(), held.predicted.min(), held.measured.min()) <= 0:
        return [False]
    if setup.log_target:
        return [True]
    return [False, True] if len(held.x) >= FEWEST_FOR_LOG and y.max() > WIDE_RANGE * y.min() else [False]


def _errors(held: HeldOut, logarithmic: bool) -> np.ndarray:
    return np.log(held.predicted / held.measured) if logarithmic else held.errors


def _calibrated(setup: Setup, held: HeldOut, noise: Noise, logarithmic: bool) -> _Tried:
    """Scale the noise so that the interval would have held the right share of the held-out rows."""
    errors = _errors(held, logarithmic)
    ratios = np.abs(errors) / np.maximum(noise.held, 1e-300)
    to_spread = _reach(ratios[_telling(held, setup.limits)]) / NORMAL_REACH
    y = setup.rows.y
    spread = Spread(
        noise=(*noise.chain, linear(to_spread)),
        ignorance=_ignorance(setup, float(np.std(np.log(y) if logarithmic else y)), logarithmic),
        logarithmic=logarithmic,
        limits=setup.limits,
    )
    low, high = through(spread.to_ends, np.column_stack([held.predicted, to_spread * noise.held])).T
    return _Tried(spread, interval_score(low, high, held.measured))


def _telling(held: HeldOut, limits: Limits) -> np.ndarray:
    """Rows that lie on a limit, such as exact zeros, are easy to cover, and would narrow the interval of the rest."""
    slack = ROUNDING * np.ptp(held.measured)
    inside: np.ndarray = (limits.low + slack < held.measured) & (held.measured < limits.high - slack)
    return inside if inside.sum() >= FEWEST_FOR_QUANTILE else np.ones_like(inside)


def _reach(ratios: np.ndarray) -> float:
    count = len(ratios)
    if count < FEWEST_FOR_QUANTILE:
        return float(stdtrit(count, (1 + COVERAGE) / 2) * np.sqrt(np.mean(ratios**2)))
    level = COVERAGE + FEW_ROWS_ALLOWANCE / count**2
    return float(np.quantile(ratios, level, method="weibull"))  # the rank (n + 1)·p covers p of new rows


def _ignorance(setup: Setup, target_spread: float, logarithmic: bool) -> Chain:
    parts = [_straying(setup.rows, setup.domain.strays)]
    if (setup.domain.strays.hole_high > setup.domain.strays.hole_low).any():
        parts.append(_in_holes(setup.rows, setup.domain.strays))
    if setup.domain.remoteness:
        scale, *onward = setup.domain.remoteness
        assert isinstance(scale, Scale)
        parts.append((after_prediction(scale), *onward, Piecewise(np.array([REMOTENESS]), np.array([[0.0, 1.0]]))))
    if setup.drift:
        drift = setup.drift / np.mean(setup.rows.y) if logarithmic else setup.drift
        parts.append((taking([0]), linear(0, plus=drift / target_spread)))
    widest_possible = np.inf if logarithmic else (setup.limits.high - setup.limits.low) / 2
    return Join(tuple(parts)), length(len(parts)), linear(target_spread), Limits(0, widest_possible).clip()


def _straying(rows: TrainingRows, strays: Beyond) -> Chain:
    """The cost of values that are out of range. A missing one costs its input's whole effect."""
    gap = np.where(strays.gap > 0, rows.ranges / STRAY_IGNORANCE, 0)
    cost = STRAY_IGNORANCE * rows.relevance
    return _costing(replace(strays, hole_high=strays.hole_low, gap=gap), cost / rows.ranges, FURTHEST_STRAY * cost)


def _in_holes(rows: TrainingRows, strays: Beyond) -> Chain:
    unbounded = np.full(len(rows.ranges), np.inf)
    holes = replace(strays, low=-unbounded, high=unbounded, gap=np.zeros(len(unbounded)))
    return _costing(holes, IN_A_HOLE / (HOLE_DEPTH * rows.ranges), np.full(len(unbounded), IN_A_HOLE))


def _costing(beyond: Beyond, per_unit: np.ndarray, most: np.ndarray) -> Chain:
    """From the prediction and the inputs to the combined cost of how far each input is `beyond`."""
    by_input = np.array([beyond.low, beyond.high, beyond.hole_low, beyond.hole_high, beyond.gap])
    low, high, hole_low, hole_high, gap = np.pad(by_input, ((0, 0), (1, 0)))  # the prediction's column is then dropped
    weighing = replace(taking(range(1, 1 + len(most))), spread=1 / per_unit)
    return Beyond(low, high, hole_low, hole_high, gap), weighing, Clip(np.zeros(len(most)), most), length(len(most))
