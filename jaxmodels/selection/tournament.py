"""The default search: scout, race, cross-validate the finalists, blend them, and refit on all rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from jaxmodels.learners.base import Keep
from jaxmodels.learners.candidate import Candidate, Transform
from jaxmodels.learners.options import LearnerOptions
from jaxmodels.learners.polynomial import Mean
from jaxmodels.learners.registry import FAMILIES, load_family
from jaxmodels.model.steps import Blend
from jaxmodels.scoring import row_errors
from jaxmodels.selection.augmenting import try_synthetic_rows
from jaxmodels.selection.blend import clearly_smaller
from jaxmodels.selection.cross_validation import CrossValidator, Validated
from jaxmodels.selection.final import cross_validate
from jaxmodels.selection.race import RaceResult, race
from jaxmodels.selection.records import Chosen, Rules, Selection
from jaxmodels.selection.refitting import as_chosen, learning_curves, require_refitted
from jaxmodels.selection.scouting import scout
from jaxmodels.selection.single import choose_single
from jaxmodels.selection.splits import Split
from jaxmodels.selection.standings import require_rankable, standings_of
from jaxmodels.selection.team import Team, choose_team

MEAN = Candidate(Mean())
MINOR_WEIGHT = 0.1  # a member with less adds under 1% of its own variance to the blend, so a costlier refit is wasted


def run_tournament(
    validator: CrossValidator, split: Split, groups: np.ndarray, options: LearnerOptions, rules: Rules
) -> Selection:
    """`groups` has a number for each row of the table."""
    scouted = scout(validator, split, rules)
    validator = validator.knowing(further_variance=scouted.further_variance)
    split = split.without(np.array([outlier.row for outlier in scouted.outliers], int))
    held_groups = groups[split.held]

    raced = RaceResult(finalists=[], others=[])
    if options.includes_grid:
        raced = race(validator, split, options, rules.rank_by, scouted.transforms)
    rivals = _rivals(validator, split, options, scouted.transforms, rules)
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

    team = choose_team(validator, sound, held_groups, rules.rank_by)
    (mean,) = validator.validate([MEAN], split.folds)
    if not clearly_smaller(team.errors_like(mean), mean.errors, held_groups):
        team = Team.of_one(mean)
    small = choose_single(validator, split, held_groups, sound, mean, nothing_learned=MEAN in team.weights)

    # One round of jobs refits the team, the small model and the user's formula.
    keep: Keep = "median" if rules.rank_by == "cv" else "best"
    team_refits = [_for_refit(each, weight, keep) for each, weight in team.weights.items()]
    formula = next((each for each in sound if each.candidate.learner == rules.formula), None)
    apart = list(filter(None, [small, formula]))
    refits = validator.refit([*team_refits, *(each.candidate for each in apart)], split.usable)
    members, others = refits[: len(team_refits)], refits[len(team_refits) :]
    require_refitted(validator, members)
    chosen = {each: as_chosen(each, refit) for each, refit in zip(apart, others, strict=True) if refit.sound}

    weighted = [replace(each, blend_weight=team.weights.get(each.candidate, 0.0)) for each in standings.values()]
    return Selection(
        split=split,
        best=_blended(members, team, mean.measured),
        single=chosen.get(small) if small else None,
        formula=chosen.get(formula) if formula else None,
        standings=[*weighted, *stopped, *raced.others],
        rank_by=rules.rank_by,
        curves=learning_curves([each for each in refits if each.sound]),
        outliers=scouted.outliers,
        is_mean=MEAN in team.weights,
        synthetic=list(synthetic.values()),
    )


def _rivals(
    validator: CrossValidator, split: Split, options: LearnerOptions, transforms: Sequence[Transform], rules: Rules
) -> list[Candidate]:
    """What is tried beside the grid of networks."""
    task, untransformed = validator.task(split), [validator.plain_transform(rules.log_target)]
    names = options.learners or [name for name in FAMILIES if load_family(name).takes_part(task, options.effort)]
    learners = [learner for name in names for learner in load_family(name).candidates(options, task)]
    rivals = [
        Candidate(learner, transform)
        for learner in learners
        if learner.suits(task)
        for transform in transforms[: learner.transforms_tried(task.size)] or untransformed
    ]
    return [*rivals, Candidate(rules.formula)] if rules.formula else rivals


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
    return Chosen(description, (*chain, *team.ending), team.predicted, row_errors(measured, team.predicted))
