"""The diffusivity paper's protocol: train every candidate in full on one split, and keep the winner as trained.

Validation rows stop training, choose among starts and rank the networks. Only the winner sees the test rows.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from jaxmodels.learners.base import Learner
from jaxmodels.learners.candidate import Candidate
from jaxmodels.selection.blend import choose_one
from jaxmodels.selection.cross_validation import CrossValidator
from jaxmodels.selection.records import Rules, Selection
from jaxmodels.selection.refitting import as_chosen, learning_curves
from jaxmodels.selection.splits import Split
from jaxmodels.selection.standings import require_rankable, standings_of

CURVES_KEPT = 8


def select_on_one_split(
    validator: CrossValidator, split: Split, groups: np.ndarray, learners: Sequence[Learner], rules: Rules
) -> Selection:
    candidates = [Candidate(learner, validator.plain_transform(rules.log_target)) for learner in learners]
    validated = validator.validate(candidates, split.folds, watch_held=True, keep_models=True)
    standings = standings_of(validated)
    require_rankable(standings, rules.rank_by, validator.target)
    order = np.argsort([each.merit(rules.rank_by) for each in standings], kind="stable")
    winner = validated[order[0]]
    standings[order[0]] = replace(standings[order[0]], blend_weight=1.0)

    # The winner's own errors on the rows that chose it are too small to size an interval by.
    errors = np.stack([each.errors for each in validated if each.sound], axis=1)
    fair_errors = choose_one(errors, groups[split.held], validator.seed).errors / winner.emphasis
    best = as_chosen(winner, winner)._replace(held_errors=fair_errors)
    return Selection(
        split=split,
        best=best,
        single=best if winner.candidate.learner.as_single() else None,
        formula=best if best.estimates else None,
        standings=standings,
        rank_by=rules.rank_by,
        curves=learning_curves([validated[index] for index in order[:CURVES_KEPT]]),
    )
