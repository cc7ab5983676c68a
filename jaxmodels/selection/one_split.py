"""The diffusivity paper's protocol: train every candidate in full on one split, and keep the winner as trained.

Validation rows stop training, choose among starts and rank the networks. Only the winner sees the test rows.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from jaxmodels.learners.base import Learner
from jaxmodels.learners.candidate import Candidate, Transform
from jaxmodels.model.fitted import Predictor
from jaxmodels.model.steps import evaluate
from jaxmodels.selection.cross_validation import CrossValidator
from jaxmodels.selection.records import Rules, Selection
from jaxmodels.selection.refitting import learning_curves
from jaxmodels.selection.splits import Split
from jaxmodels.selection.standings import require_rankable, standing_of
from jaxmodels.selection.uncertainty import fit_interval

CURVES_KEPT = 8


def select_on_one_split(
    validator: CrossValidator, split: Split, learners: Sequence[Learner], rules: Rules
) -> Selection:
    candidates = [Candidate(learner, Transform(log_target=rules.log_target)) for learner in learners]
    validated = validator.validate(candidates, split.folds, watch_held=True, keep_models=True)
    standings = [standing_of(each) for each in validated]
    require_rankable(standings, rules.rank_by, validator.target)
    order = np.argsort([each.merit(rules.rank_by) for each in standings], kind="stable")
    winner = validated[order[0]]
    standings[order[0]] = replace(standings[order[0]], blend_weight=1.0)

    chain = winner.folds[0].fit.chain
    tested = evaluate(chain, validator.x[split.test])
    interval = fit_interval(tested, tested - validator.y[split.test], rules.log_target)
    best = Predictor(str(winner.candidate), chain, interval)
    return Selection(
        split=split,
        best=best,
        single=best if winner.candidate.learner.as_single() else None,
        held_predictions=winner.predicted,
        standings=standings,
        rank_by=rules.rank_by,
        curves=learning_curves([validated[index] for index in order[:CURVES_KEPT]]),
    )
