"""A Gaussian process for awkward data: three kernels, inputs warped towards their ranks, and noise that varies.

One smooth kernel takes the broad shape, and two rough ones the detail, each with its own length for every input.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import scipy  # its parts load on first use

from jaxmodels.learners.base import SHORT_TABLE, Examples, Fit, Keep, Learner, TableSize
from jaxmodels.model.steps import (
    MATERN_FALL,
    MATERN_MATRICES,
    Blend,
    Chain,
    Kernel,
    Piecewise,
    Smoothness,
    Sum,
    linear,
    matern,
)

# The settings are found on this many rows, and the fit then uses all. The time goes as their square or more.
TUNING_ROWS = 300
REFIT_TUNING_ROWS = 800
MOST_ROWS_RESTARTED = 500  # with more, the starts end much alike
MOST_EVALUATIONS = 100
MOST_POINTS = 2_000
# Of a wider table it gets the most useful inputs: as many as its rows can support, within these limits.
MOST_INPUTS = 40
FEWEST_INPUTS = 12
ROWS_PER_INPUT = 6
WARP_KNOTS = 12
START_SCATTER = 0.5  # of each prior's width
JITTER = 1e-8  # of the signal's variance, so that repeated rows leave the covariance positive definite
LARGEST_LOG = 14.0


class Layer(NamedTuple):
    """A kernel, and where the priors of its settings are centred."""

    smoothness: Smoothness
    length: float  # as a share of the usual distance between two rows
    log_variance: float


LAYERS = (Layer("5/2", 1.0, 0.0), Layer("3/2", 0.5, -1.5), Layer("3/2", 0.3, -2.5))


class ProcessSettings(NamedTuple):
    """Also the shape of their priors, and of the likelihood's slope."""

    log_noise: np.ndarray  # (1,)
    noise_slopes: np.ndarray  # (inputs,) of the log noise variance
    warp_logits: np.ndarray  # (inputs,) from the value to its rank
    log_variances: np.ndarray  # (layers,)
    log_lengths: np.ndarray  # (layers, inputs)

    def flat(self) -> np.ndarray:
        return np.concatenate([part.ravel() for part in self])

    def like(self, flat: np.ndarray) -> "ProcessSettings":
        parts = np.split(flat, np.cumsum([part.size for part in self])[:-1])
        return ProcessSettings(*(new.reshape(own.shape) for new, own in zip(parts, self, strict=True)))

    @property
    def warps(self) -> np.ndarray:
        return np.asarray(1 / (1 + np.exp(-self.warp_logits)))


class RankedExamples(NamedTuple):
    values: np.ndarray
    ranks: np.ndarray  # standardised, like the values
    y: np.ndarray
    weights: np.ndarray


class Room:
    """The square matrices that a likelihood takes. Fresh ones each time would double a search, in page faults."""

    def __init__(self, rows: int) -> None:
        self.kernels = np.empty((len(LAYERS), MATERN_MATRICES, rows, rows))
        self.covariance, self.by_entry, self.spare = np.empty((3, rows, rows))


@dataclass(frozen=True)
class WarpedProcess(Learner):
    tuning_rows: int = TUNING_ROWS
    starts: int = 1  # whose fits are averaged, on a short enough table
    name: str = "gp"

    def transforms_tried(self, size: TableSize) -> int:
        """It learns its own for the inputs, but on a short table the scouts often misjudge the target's."""
        return 2 if size.rows <= SHORT_TABLE else 1

    def details(self) -> list[str]:
        return ["warped"]

    def seconds(self, size: TableSize) -> float:
        return self._starts(size.rows) * (0.03 + 2.5e-6 * min(size.rows, self.tuning_rows) ** 2) + 6e-8 * size.rows**2

    def most_columns(self, size: TableSize) -> int:
        if size.columns <= MOST_INPUTS:
            return size.columns
        return min(MOST_INPUTS, max(FEWEST_INPUTS, size.rows // ROWS_PER_INPUT))

    def most_rows(self, columns: int) -> int:
        return MOST_POINTS

    def for_refit(self, keep: Keep) -> Self:
        return replace(self, starts=2, tuning_rows=max(self.tuning_rows, REFIT_TUNING_ROWS))

    def fit(self, examples: Examples, seed: int) -> Fit:
        rng = np.random.default_rng(seed)
        ranking = _ranking(examples.x)
        rows = RankedExamples(examples.x, ranking(examples.x), examples.y, examples.row_weights)
        chosen = rng.permutation(len(rows.y))[: self.tuning_rows]
        tuning = RankedExamples(*(part[chosen] for part in rows))
        starts = self._starts(len(rows.y))
        chains = tuple(_as_chain(_likeliest(tuning, rng), rows, ranking) for _ in range(starts))
        return Fit((Blend(chains, np.full(starts, 1 / starts)),) if starts > 1 else chains[0])

    def _starts(self, rows: int) -> int:
        return self.starts if rows <= MOST_ROWS_RESTARTED else 1


def negative_log_likelihood(
    settings: ProcessSettings, rows: RankedExamples, room: Room
) -> tuple[float, ProcessSettings]:
    """Its value, and its slope by each setting."""
    model = _Covariance(settings, rows, room)
    factor = scipy.linalg.lapack.dpotrf(model.matrix.T, lower=True, overwrite_a=True)[0]
    weights = scipy.linalg.cho_solve((factor, True), rows.y, check_finite=False)
    value = rows.y @ weights / 2 + np.log(factor.diagonal()).sum()

    half_inverse = scipy.linalg.lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
    by_entry = np.add(half_inverse, half_inverse.T, out=room.by_entry)  # becomes twice the slope by each covariance
    by_entry -= np.outer(weights, weights, out=room.spare)
    by_entry[np.diag_indices_from(by_entry)] -= half_inverse.diagonal()
    by_log_noise = by_entry.diagonal() * model.noise / 2
    by_warped = np.outer(by_log_noise, settings.noise_slopes)
    by_variances, by_lengths = [], []
    for layer, variance, lengths, (kernel, fall) in zip(
        LAYERS, model.variances, model.lengths, model.kernels, strict=True
    ):
        points = model.warped / lengths
        pulled = np.multiply(fall, by_entry, out=fall)
        by_points = pulled @ points - pulled.sum(axis=1)[:, None] * points
        by_points *= 2 * variance * MATERN_FALL[layer.smoothness]
        by_variances.append(variance * np.vdot(by_entry, kernel) / 2)
        by_lengths.append(-np.sum(by_points * points, axis=0))
        by_warped += by_points / lengths
    by_warps = np.sum(by_warped * (rows.ranks - rows.values), axis=0)
    return value, ProcessSettings(
        log_noise=by_log_noise.sum(keepdims=True),
        noise_slopes=by_log_noise @ model.warped,
        warp_logits=by_warps * settings.warps * (1 - settings.warps),
        log_variances=np.array(by_variances),
        log_lengths=np.array(by_lengths),
    )


class _Covariance:
    def __init__(self, settings: ProcessSettings, rows: RankedExamples, room: Room) -> None:
        self.warped = rows.values + settings.warps * (rows.ranks - rows.values)
        self.variances = np.exp(settings.log_variances)
        self.lengths = np.exp(settings.log_lengths)
        log_noise = np.minimum(settings.log_noise + self.warped @ settings.noise_slopes, LARGEST_LOG)
        self.noise = np.exp(log_noise) / rows.weights
        self.kernels = []
        self.matrix = room.covariance
        self.matrix.fill(1)  # the variance of an unknown constant
        for layer, variance, lengths, own in zip(LAYERS, self.variances, self.lengths, room.kernels, strict=True):
            points = self.warped / lengths
            self.kernels.append(matern(points, points, layer.smoothness, own))
            self.matrix += np.multiply(variance, self.kernels[-1][0], out=room.spare)
        self.matrix[np.diag_indices_from(self.matrix)] += self.noise + JITTER * (1 + self.variances.sum())


def priors(inputs: int) -> tuple[ProcessSettings, ProcessSettings]:
    """The centres and widths of normal priors."""
    usual_length = 2 * np.sqrt(inputs)
    centres = ProcessSettings(
        log_noise=np.array([-3.0]),
        noise_slopes=np.zeros(inputs),
        warp_logits=np.full(inputs, -1.0),
        log_variances=np.array([layer.log_variance for layer in LAYERS]),
        log_lengths=np.log(np.outer([layer.length for layer in LAYERS], np.full(inputs, usual_length))),
    )
    widths = ProcessSettings(
        log_noise=np.array([3.0]),
        noise_slopes=np.full(inputs, 0.7 / np.sqrt(inputs)),
        warp_logits=np.full(inputs, 2.0),
        log_variances=np.full(len(LAYERS), 2.0),
        log_lengths=np.full((len(LAYERS), inputs), 1.5),
    )
    return centres, widths


def _likeliest(rows: RankedExamples, rng: np.random.Generator) -> ProcessSettings:
    """The search is in units of each prior's width, in which all settings are about equally steep."""
    shape, widths = priors(rows.values.shape[1])
    centre, width = shape.flat(), widths.flat()
    room = Room(len(rows.y))

    def objective(surprise: np.ndarray) -> tuple[float, np.ndarray]:
        value, slope = negative_log_likelihood(shape.like(centre + width * surprise), rows, room)
        return value + surprise @ surprise / 2, slope.flat() * width + surprise

    start = START_SCATTER * rng.normal(size=len(centre))
    limits = [(-4.0, 4.0)] * len(centre)
    found = scipy.optimize.minimize(
        objective, start, jac=True, bounds=limits, options={"maxfun": MOST_EVALUATIONS, "ftol": 1e-5}
    )
    return shape.like(centre + width * found.x)


def _ranking(x: np.ndarray) -> Piecewise:
    """From each input to its standardised rank, roughly. It goes straight on for a whole range beyond the data."""
    knots, values = np.empty((2, x.shape[1], WARP_KNOTS + 2))
    for place, column in enumerate(np.sort(x, axis=0).T):
        at = np.unique(np.quantile(column, np.linspace(0, 1, WARP_KNOTS), method="nearest"))
        mid_ranks = (np.searchsorted(column, at, "left") + np.searchsorted(column, at, "right")) / 2
        ranks = np.interp(column, at, mid_ranks)
        scaled = (mid_ranks - ranks.mean()) / (ranks.std() or 1)
        # Every input needs as many knots, so one with few values gets further ones beyond its end.
        onward = np.arange(1, WARP_KNOTS + 2 - len(at))
        span, rise = np.ptp(at) or 1, np.ptp(scaled)
        knots[place] = [at[0] - span, *at, *(at[-1] + span * onward)]
        values[place] = [scaled[0] - rise, *scaled, *(scaled[-1] + rise * onward)]
    return Piecewise(knots, values)


def _as_chain(settings: ProcessSettings, rows: RankedExamples, ranking: Piecewise) -> Chain:
    model = _Covariance(settings, rows, Room(len(rows.y)))
    weights = scipy.linalg.cho_solve(scipy.linalg.cho_factor(model.matrix, lower=True, overwrite_a=True), rows.y)
    warp = Piecewise(ranking.knots, ranking.knots + settings.warps[:, None] * (ranking.values - ranking.knots))
    kernels = tuple(
        (Kernel(lengths, model.warped / lengths, variance * weights, layer.smoothness),)
        for layer, variance, lengths in zip(LAYERS, model.variances, model.lengths, strict=True)
    )
    return warp, Sum(kernels), linear(1, plus=weights.sum())
