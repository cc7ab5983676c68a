"""Cross-validate the finalists, giving up on those that are far behind after the first folds."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jaxmodels.learners.candidate import Candidate
from jaxmodels.selection.blend import clearly_smaller
from jaxmodels.selection.cross_validation import CrossValidator, Validated
from jaxmodels.selection.splits import Split, held_rows
from jaxmodels.selection.standings import Stage, Standing, standings_of

FIRST_SHARE = 0.2  # of the folds
FEWEST_ROWS = 100  # held out in those; fewer would misjudge, and a short table's fits are quick anyway
FAR_BEHIND = 2.0  # times the leader's squared error, at which a learner adds next to nothing to a blend


class Final(NamedTuple):
    finished: list[Validated]
    stopped: list[Standing]  # on the first folds


def cross_validate(
    validator: CrossValidator, split: Split, groups: np.ndarray, candidates: Sequence[Candidate], may_stop: bool
) -> Final:
    """`groups` has a number for each row of the table."""
    count = math.ceil(FIRST_SHARE * len(split.folds))
    first, rest = split.folds[:count], split.folds[count:]
    if not (may_stop and rest and len(held_rows(first)) >= FEWEST_ROWS):
        return Final(validator.validate(candidates, split.folds), [])

    early = validator.validate(candidates, first)
    leader = min(early, key=lambda each: each.loss if each.sound else math.inf)

    def is_losing(each: Validated) -> bool:
        is_behind = each.candidate.learner.MAY_STOP_EARLY and each.sound and each.loss > FAR_BEHIND * leader.loss
        return is_behind and clearly_smaller(leader.errors, each.errors, groups[held_rows(first)])

    losing = [each for each in early if is_losing(each)]
    going_on = [each for each in early if each not in losing]
    later = validator.validate([each.candidate for each in going_on], rest, first_fold=count)
    measured, emphasis = validator.y[split.held], validator.emphasis(split.held)
    finished = [
        Validated(begun.candidate, begun.folds + ended.folds, measured, emphasis)
        for begun, ended in zip(going_on, later, strict=True)
    ]
    return Final(finished, standings_of(losing, Stage.RACE) if losing else [])
