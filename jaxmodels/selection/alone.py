"""One learner, scored by cross-validation and then fitted to all the usable rows."""

from dataclasses import replace

from jaxmodels.learners.base import Learner
from jaxmodels.learners.candidate import Candidate
from jaxmodels.selection.cross_validation import CrossValidator
from jaxmodels.selection.records import Rules, Selection
from jaxmodels.selection.refitting import as_chosen, learning_curves, require_refitted
from jaxmodels.selection.splits import Split
from jaxmodels.selection.standings import require_rankable, standings_of


def fit_alone(validator: CrossValidator, split: Split, learner: Learner, rules: Rules) -> Selection:
    candidate = Candidate(learner, validator.plain_transform(rules.log_target))
    (validated,) = validator.validate([candidate], split.folds)
    (standing,) = standings_of([validated])
    require_rankable([standing], rules.rank_by, validator.target)
    (refit,) = validator.refit([candidate], split.usable)
    require_refitted(validator, [refit])
    best = as_chosen(validated, refit)
    return Selection(
        split=split,
        best=best,
        single=best if learner.as_single() else None,
        formula=best if best.estimates else None,
        standings=[replace(standing, blend_weight=1.0)],
        rank_by=rules.rank_by,
        curves=learning_curves([refit]),
    )
