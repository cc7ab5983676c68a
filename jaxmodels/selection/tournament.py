"""The default search: scout, race, cross-validate the finalists, blend them, and refit on all rows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from jaxmodels.learners.base import SHORT_TABLE, Keep, TableSize
from jaxmodels.learners.candidate import Candidate, Transform
from jaxmodels.learners.options import LearnerOptions
from jaxmodels.learners.polynomial import Mean
from jaxmodels.learners.registry import FAMILIES, load_family
from jaxmodels.model.steps import Blend
from jaxmodels.selection.augmenting import try_synthetic_rows
from jaxmodels.selection.blend import Choice, choose_blend, choose_one, clearly_smaller
from jaxmodels.selection.cross_validation import CrossValidator, Validated
from jaxmodels.selection.final import cross_validate
from jaxmodels.selection.race import RaceResult, race
from jaxmodels.selection.records import Chosen, Rules, Selection
from jaxmodels.selection.refitting import as_chosen, learning_curves, require_refitted
from jaxmodels.selection.scouting import scout
from jaxmodels.selection.single import choose_single
from jaxmodels.selection.splits import Split
from jaxmodels.selection.standings import RankBy, Standing, require_rankable, standings_of

MEAN = Candidate(Mean())
POOL_REACH = 4  # a network with this many times the pool's median squared error has failed to train
MINOR_WEIGHT = 0.1  # a member with less adds under 1% of its own variance to the blend, so a costlier refit is wasted


class Team(NamedTuple):
    """The candidates that make the model."""

    weights: dict[Candidate, float]
    errors: np.ndarray  # for each held row, of choices that never saw it


def run_tournament(
    validator: CrossValidator, split: Split, groups: np.ndarray, options: LearnerOptions, rules: Rules
) -> Selection:
    """`groups` has a number for each row of the table."""
    scouted = scout(validator, split, rules)
    split = split.without(np.array([outlier.row for outlier in scouted.outliers], int))
    held_groups = groups[split.held]

    raced = RaceResult(finalists=[], others=[])
    if options.includes_grid:
        raced = race(validator, split, options, rules.rank_by, scouted.transforms)
    rivals = _rivals(options, TableSize(len(split.usable), validator.columns), scouted.transforms, rules)
    may_stop = not options.learners and options.effort != "thorough" and rules.rank_by in ("cv", "mse")
    finalists, stopped = cross_validate(validator, split, groups, [*raced.finalists, *rivals], may_stop)
    synthetic = (
        try_synthetic_rows(validator, split, held_groups, finalists, rules.augment, rules.augment_rows)
        if rules.augment
        else {}
    )
    tried = [*finalists, *synthetic]
    standings = dict(zip(tried, standings_of(tried), strict=True))
    require_rankable(list(standings.values()), rules.rank_by, validator.target)
    sound = {each: standing for each, standing in standings.items() if each.sound}

    team = _choose_team(sound, held_groups, rules.rank_by, validator.seed)
    (mean,) = validator.validate([MEAN], split.folds)
    if not clearly_smaller(team.errors, mean.errors, held_groups):
        team = Team({MEAN: 1.0}, mean.errors)
    small = choose_single(validator, split, held_groups, sound, mean, nothing_learned=MEAN in team.weights)

    # One round of jobs refits the team and the small model.
    keep: Keep = "median" if rules.rank_by == "cv" else "best"
    team_refits = [_for_refit(each, weight, keep) for each, weight in team.weights.items()]
    refits = validator.refit([*team_refits, small.candidate] if small else team_refits, split.usable)
    members = refits[: len(team_refits)]
    require_refitted(validator, members)

    weighted = [replace(each, blend_weight=team.weights.get(each.candidate, 0.0)) for each in standings.values()]
    return Selection(
        split=split,
        best=_blended(members, team, mean.measured),
        single=as_chosen(small, refits[-1]) if small and refits[-1].sound else None,
        standings=[*weighted, *stopped, *raced.others],
        rank_by=rules.rank_by,
        curves=learning_curves([each for each in refits if each.sound]),
        outliers=scouted.outliers,
        is_mean=MEAN in team.weights,
        synthetic=list(synthetic.values()),
    )


def _rivals(options: LearnerOptions, size: TableSize, transforms: Sequence[Transform], rules: Rules) -> list[Candidate]:
    """What is tried beside the grid of networks."""
    untransformed = [Transform(log_target=rules.log_target)]
    names = options.learners or [name for name in FAMILIES if load_family(name).takes_part(size, options.effort)]
    return [
        Candidate(learner, transform)
        for name in names
        for learner in load_family(name).candidates(options, size)
        for transform in transforms[: learner.transforms_tried(size)] or untransformed
    ]


def _choose_team(standings: Mapping[Validated, Standing], groups: np.ndarray, rank_by: RankBy, seed: int) -> Team:
    errors = np.stack([each.errors for each in standings], axis=1)
    if rank_by == "cv":
        shares = _members(list(standings), len(groups))
        choice = choose_blend(errors @ shares, groups, seed)
        choice = choice._replace(weights=shares @ choice.weights)
    elif rank_by == "mse":
        choice = choose_one(errors, groups, seed)
    else:  # chosen by its training error, so its held-out errors are fair as they stand
        winner = int(np.argmin([standing.merit(rank_by) for standing in standings.values()]))
        choice = Choice(np.eye(len(standings))[winner], errors[:, winner])
    weights = {each.candidate: weight for each, weight in zip(standings, choice.weights, strict=True) if weight}
    return Team(weights, choice.errors)


def _members(validated: Sequence[Validated], rows: int) -> np.ndarray:
    """(candidates, members): what the blend weighs. Few rows cannot tell networks apart, so there they count as one."""
    alone = np.eye(len(validated))
    is_pooled = np.array([each.candidate.learner.POOLED and not each.candidate.augment for each in validated])
    if rows > SHORT_TABLE or not is_pooled.any():
        return alone
    errors = np.array([each.mse for each in validated])
    is_kept = is_pooled & (errors <= POOL_REACH * np.median(errors[is_pooled]))
    return np.column_stack([alone[:, ~is_pooled], is_kept / is_kept.sum()])


def _for_refit(member: Candidate, weight: float, keep: Keep) -> Candidate:
    """Networks of the grid always get their further starts, since an unlucky one can be wild."""
    is_worth_more = weight >= MINOR_WEIGHT or member.learner.POOLED
    return replace(member, learner=member.learner.for_refit(keep)) if is_worth_more else member


def _blended(refits: Sequence[Validated], team: Team, measured: np.ndarray) -> Chosen:
    """A member whose refit failed leaves its weight to the others."""
    members = {refit: weight for refit, weight in zip(refits, team.weights.values(), strict=True) if refit.sound}
    chains = tuple(refit.folds[0].fit.chain for refit in members)
    weights = np.array(list(members.values()))
    if len(members) == 1:
        description, chain = str(next(iter(members)).candidate), chains[0]
    else:
        description, chain = f"a blend of {len(members)} models", (Blend(chains, weights / weights.sum()),)
    return Chosen(description, chain, measured + team.errors, team.errors)
