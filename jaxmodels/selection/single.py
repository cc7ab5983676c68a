"""The one small model that `--single` hands over, validated exactly as it will be fitted."""

from collections.abc import Mapping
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
    """The smallest good network, unless a polynomial or the mean does better. None if no network was trained."""
    network = _smallest_good_network(standings, groups)
    if network is None:
        return None
    if nothing_learned:
        return mean
    alone = replace(network.candidate, learner=network.candidate.learner.standing_alone())
    if alone != network.candidate:
        (network,) = validator.validate([alone], split.folds)
    yardsticks = [each for each in standings if each.candidate.learner.as_single() == AsSingle.IF_BETTER]
    return min((each for each in (network, *yardsticks, mean) if each.sound), key=lambda each: each.mse)


def _smallest_good_network(standings: Mapping[Validated, Standing], groups: np.ndarray) -> Validated | None:
    """Among those best suited to stand alone, the one with fewest weights within a standard error of their best."""
    highest_grade = max(each.candidate.learner.as_single() for each in standings)
    if highest_grade < AsSingle.IF_NEED_BE:
        return None
    suited = [each for each in standings if each.candidate.learner.as_single() == highest_grade]
    best = min(suited, key=lambda each: each.mse)
    squares = np.bincount(numbered(groups), best.errors**2)
    standard_error = squares.std() * np.sqrt(len(squares)) / len(groups)
    good = [each for each in suited if each.mse <= best.mse + standard_error]
    return min(good, key=lambda each: standings[each].weights)
