"""A short race of the whole grid, from which a few networks of each size go on to cross-validation."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import cycle
from typing import NamedTuple

import numpy as np

from jaxmodels.learners.base import LONG_TABLE, SHORT_TABLE, TableSize
from jaxmodels.learners.candidate import Candidate, Transform
from jaxmodels.learners.grid import GridNet, raced_architectures, training_for
from jaxmodels.learners.networks import Training
from jaxmodels.learners.options import LearnerOptions
from jaxmodels.model.chances import scores_needed
from jaxmodels.nets.architecture import Architecture
from jaxmodels.selection.cross_validation import CrossValidator
from jaxmodels.selection.splits import Fold, Split, held_rows
from jaxmodels.selection.standings import RankBy, Stage, Standing, standings_of

TRAINING_ROWS = 128
HELD_ROWS = 500
SHARE_OF_FOLDS_HELD = 0.25
SHARE_OF_EPOCHS = 0.4
SEVERAL_STARTS = 3
PLACES_BY_CRITERION = 4  # further ones, for the best by AIC or MDL when that is to rank them
PENALTY_FACTORS = (1, 0.3, 1, 3)  # that finalists take in turn, where no trainer infers the penalty


class Band(NamedTuple):
    """Early ranks favour whatever learns fastest, so each band of sizes has its own places in the final."""

    most_units: float
    places: int


BANDS = (Band(8, places=2), Band(14, places=2), Band(24, places=2), Band(32, places=3), Band(math.inf, places=3))
FEW_BANDS = (Band(20, places=1), Band(30, places=2), Band(math.inf, places=2))


class RaceResult(NamedTuple):
    finalists: list[Candidate]
    others: list[Standing]


def race(
    validator: CrossValidator, split: Split, options: LearnerOptions, rank_by: RankBy, transforms: Sequence[Transform]
) -> RaceResult:
    """`transforms` has the most promising first."""
    rows = len(split.usable)
    is_quick, is_thorough = options.effort == "quick", options.effort == "thorough"
    grid = raced_architectures(options, validator.columns)
    is_raced = len(grid) > sum(band.places for band in BANDS)
    # On a short table the luck of a start is much of the error, unless a pool of networks evens it out.
    needs_starts = rows <= SHORT_TABLE and not (is_raced and rank_by == "cv")
    full = replace(
        training_for(options, validator.task(split), usual_starts=SEVERAL_STARTS if is_thorough or needs_starts else 1),
        keep="median" if rank_by == "cv" else "best",
    )
    if not is_raced:
        return RaceResult([Candidate(GridNet(network, full), transforms[0]) for network in grid], [])

    short = replace(full, epochs=max(1, round(full.epochs * SHARE_OF_EPOCHS)), starts=1)
    standings = _run(validator, split, grid, short, transforms[0])
    chosen = _best_of_each_band(standings, FEW_BANDS if rows > LONG_TABLE or is_quick else BANDS)
    if rank_by in ("aic", "mdl"):
        chosen += sorted(standings, key=lambda network: standings[network].merit(rank_by))[:PLACES_BY_CRITERION]

    # Every third finalist works on the runner-up transform, in case the scouts misjudged them.
    best = transforms[0]
    runner_up = transforms[1] if len(transforms) > 1 else best
    trainings = [replace(full, penalty=full.penalty * factor) for factor in PENALTY_FACTORS]
    finalists = [
        Candidate(GridNet(network, training, restarts=not is_quick), transform)
        for network, training, transform in zip(dict.fromkeys(chosen), cycle(trainings), cycle([best, best, runner_up]))
    ]
    return RaceResult(finalists, [standing for network, standing in standings.items() if network not in chosen])


def _run(
    validator: CrossValidator, split: Split, grid: Sequence[Architecture], training: Training, transform: Transform
) -> dict[Architecture, Standing]:
    """Of the networks that express the same functions, only the simplest runs."""
    fold = _race_fold(validator, split)
    runners = list(dict.fromkeys(network.simplest_equivalent() for network in grid))
    validated = validator.validate([Candidate(GridNet(network, training), transform) for network in runners], (fold,))
    ran = dict(zip(runners, standings_of(validated, Stage.RACE), strict=True))
    inputs = validated[0].candidate.share_of(TableSize(len(fold.train), validator.columns)).columns
    outputs = scores_needed(validator.knowledge.classes) or 1
    standings = {}
    for network in grid:
        twin = network.simplest_equivalent()
        standing = replace(ran[twin], candidate=Candidate(GridNet(network, training), transform))
        if twin != network and standing.figures:
            standing = replace(standing, same_as=twin, weights=network.weights(inputs, outputs))
        standings[network] = standing
    return standings


def _race_fold(validator: CrossValidator, split: Split) -> Fold:
    held = held_rows(split.folds[: math.ceil(SHARE_OF_FOLDS_HELD * len(split.folds))])
    train = np.setdiff1d(split.usable, held)
    return Fold(validator.some_of(train, TRAINING_ROWS), validator.some_of(held, HELD_ROWS))


def _best_of_each_band(standings: Mapping[Architecture, Standing], bands: Sequence[Band]) -> list[Architecture]:
    def rank(network: Architecture) -> tuple[float, bool]:
        return standings[network].loss, network != network.simplest_equivalent()

    # Bias networks are all one straight line, which the linear model covers.
    contenders = [network for network in standings if network.transfer != "bias"] or list(standings)
    by_band: dict[Band, dict[Architecture, Architecture]] = defaultdict(dict)  # one of each set of equivalents
    for network in sorted(contenders, key=rank):
        band = next(band for band in bands if sum(network.widths) <= band.most_units)
        by_band[band].setdefault(network.simplest_equivalent(), network)
    return [network for band in bands for network in list(by_band[band].values())[: band.places]]
