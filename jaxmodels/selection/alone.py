"""One learner, scored by cross-validation and then fitted to all the usable rows."""

from dataclasses import replace

from jaxmodels.learners.base import Learner
from jaxmodels.learners.candidate import Candidate, Transform
from jaxmodels.model.fitted import Predictor
from jaxmodels.selection.cross_validation import CrossValidator
from jaxmodels.selection.records import Rules, Selection
from jaxmodels.selection.refitting import learning_curves, require_refitted
from jaxmodels.selection.splits import Split
from jaxmodels.selection.standings import require_rankable, standing_of
from jaxmodels.selection.uncertainty import fit_interval


def fit_alone(validator: CrossValidator, split: Split, learner: Learner, rules: Rules) -> Selection:
    candidate = Candidate(learner, Transform(log_target=rules.log_target))
    (validated,) = validator.validate([candidate], split.folds)
    standing = standing_of(validated)
    require_rankable([standing], rules.rank_by, validator.target)
    (refit,) = validator.refit([candidate], split.usable)
    require_refitted(validator, [refit])
    interval = fit_interval(validated.predicted, validated.errors, rules.log_target)
    best = Predictor(str(candidate), refit.folds[0].fit.chain, interval)
    return Selection(
        split=split,
        best=best,
        single=best if learner.as_single() else None,
        held_predictions=validated.predicted,
        standings=[replace(standing, blend_weight=1.0)],
        rank_by=rules.rank_by,
        curves=learning_curves([refit]),
    )
