"""The one small model that `--single` hands over, validated exactly as it will be fitted."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from jaxmodels.learners.base import AsSingle
from jaxmodels.selection.blend import numbered
from jaxmodels.selection.cross_validation import CrossValidator, Validated
from jaxmodels.selection.splits import Split
from jaxmodels.selection.standings import Standing


def choose_single(
    validator: CrossValidator,
    split: Split,
    groups: np.ndarray,
    standings: Mapping[Validated, Standing],
    mean: Validated,
    nothing_learned: bool,
) -> Validated | None:
    """A short formula if one is as good as the other small models; else the best of those.

    The others are the smallest good network, the polynomials and the mean. None if no candidate is small.
    """
    if not any(each.candidate.learner.as_single() for each in standings if each is not mean):
        return None
    network = _smallest_good_network(standings, groups)
    own = [each for each in standings if each.candidate.learner.UNSCALED]
    if nothing_learned:
        return mean
    if network and (alone := network.candidate.learner.standing_alone()) != network.candidate.learner:
        (network,) = validator.validate([replace(network.candidate, learner=alone)], split.folds)

    def graded(grade: AsSingle) -> list[Validated]:
        return [each for each in standings if each.candidate.learner.as_single() == grade]

    rivals = [each for each in (network, *graded(AsSingle.IF_BETTER), mean) if each and each.sound]
    best = min(rivals, key=lambda each: each.loss)
    short = _as_good_as(best, graded(AsSingle.IF_AS_GOOD), groups)
    best = min(short, key=lambda each: each.loss, default=best)
    return next(iter(_as_good_as(best, [each for each in own if each in short], groups)), best)


def _as_good_as(best: Validated, others: Iterable[Validated], groups: np.ndarray) -> list[Validated]:
    """Those within a standard error of its loss."""
    squares = np.bincount(numbered(groups), best.errors**2)
    standard_error = squares.std() * np.sqrt(len(squares)) / len(groups)
    return [each for each in others if each.loss <= best.loss + standard_error]


def _smallest_good_network(standings: Mapping[Validated, Standing], groups: np.ndarray) -> Validated | None:
    """Among those best suited to stand alone, the one with fewest weights within a standard error of their best."""
    highest_grade = max(each.candidate.learner.as_single() for each in standings)
    if highest_grade < AsSingle.IF_NEED_BE:
        return None
    suited = [each for each in standings if each.candidate.learner.as_single() == highest_grade]
    good = _as_good_as(min(suited, key=lambda each: each.loss), suited, groups)
    return min(good, key=lambda each: standings[each].weights)
