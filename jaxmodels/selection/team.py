"""The candidates that make the model, and what that way of choosing makes of rows that it has not seen."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from jaxmodels.learners.base import SHORT_TABLE
from jaxmodels.learners.candidate import Candidate
from jaxmodels.model.steps import Chain
from jaxmodels.scoring import row_errors, with_errors
from jaxmodels.selection.blend import choose_blend, choose_one
from jaxmodels.selection.cross_validation import CrossValidator, Validated
from jaxmodels.selection.pooling import choose_pool
from jaxmodels.selection.standings import RankBy, Standing

POOL_REACH = 4  # a network with this many times the pool's median squared error has failed to train


class Team(NamedTuple):
    weights: dict[Candidate, float]
    predicted: np.ndarray  # for each held row, by choices that never saw it
    ending: Chain = ()  # what follows the weighted mean

    @classmethod
    def of_one(cls, alone: Validated) -> "Team":
        return cls({alone.candidate: 1.0}, alone.predicted)

    def errors_like(self, other: Validated) -> np.ndarray:
        """As `Validated.errors`, of a candidate that was tried on the same rows."""
        return np.asarray(row_errors(other.measured, self.predicted) * other.emphasis)


def choose_team(
    validator: CrossValidator, standings: Mapping[Validated, Standing], groups: np.ndarray, rank_by: RankBy
) -> Team:
    tried = list(standings)
    if rank_by in ("aic", "mdl"):  # chosen by its training error, so its held-out errors are fair as they stand
        return Team.of_one(min(tried, key=lambda each: standings[each].merit(rank_by)))
    if rank_by == "cv" and validator.knowledge.classes:
        return _pooled(validator, tried, groups)
    errors = np.stack([each.errors for each in tried], axis=1)
    if rank_by == "cv":
        shares = _members(tried, len(groups))
        choice = choose_blend(errors @ shares, groups, validator.seed)
        choice = choice._replace(weights=shares @ choice.weights)
    else:
        choice = choose_one(errors, groups, validator.seed)
    leader = tried[choice.weights.argmax()]
    predicted = with_errors(leader.measured, leader.predicted, choice.errors / leader.emphasis)
    return Team(_by_candidate(tried, choice.weights), predicted)


def _pooled(validator: CrossValidator, tried: Sequence[Validated], groups: np.ndarray) -> Team:
    known, shares = validator.knowledge, _members(tried, len(groups))
    chances = np.stack([each.predicted for each in tried], axis=-1) @ shares
    may_sharpen = not known.needs_grading  # it could undo the signs of a middle grade
    pool, unseen = choose_pool(chances, tried[0].measured, tried[0].emphasis ** 2, groups, validator.seed, may_sharpen)
    return Team(_by_candidate(tried, shares @ pool.weights), unseen, pool.sharpening(known.classes))


def _by_candidate(tried: Sequence[Validated], weights: np.ndarray) -> dict[Candidate, float]:
    return {each.candidate: weight for each, weight in zip(tried, weights, strict=True) if weight}


def _members(validated: Sequence[Validated], rows: int) -> np.ndarray:
    """(candidates, members): what the blend weighs. Few rows cannot tell networks apart, so there they count as one."""
    alone = np.eye(len(validated))
    is_pooled = np.array([each.candidate.learner.POOLED and not each.candidate.augment for each in validated])
    if rows > SHORT_TABLE or not is_pooled.any():
        return alone
    errors = np.array([each.loss for each in validated])
    is_kept = is_pooled & (errors <= POOL_REACH * np.median(errors[is_pooled]))
    return np.column_stack([alone[:, ~is_pooled], is_kept / is_kept.sum()])
