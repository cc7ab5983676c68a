"""A first look with a few quick models: which rows are grossly wrong, and which transforms suit the table."""

from itertools import product
from typing import NamedTuple

import numpy as np

from jaxmodels.learners.candidate import Candidate, Transform
from jaxmodels.learners.gaussian_process import GaussianProcess
from jaxmodels.learners.polynomial import Polynomial
from jaxmodels.learners.scaling import SKEWED, fit_scale, skewness
from jaxmodels.selection import outliers
from jaxmodels.selection.cross_validation import CrossValidator, Validated
from jaxmodels.selection.records import Outlier, Rules
from jaxmodels.selection.splits import Fold, Split

SCOUTS = (GaussianProcess(), Polynomial("linear", ridge=True))
SCOUT_ROWS = 300
WIDE_TABLE = 24  # columns, beyond which networks would see only some
WIDE_RANGE = 5  # a target whose values differ by this factor may be better modelled as a logarithm


class Scouted(NamedTuple):
    outliers: list[Outlier]
    transforms: list[Transform]  # the most promising first


def scout(validator: CrossValidator, split: Split, rules: Rules) -> Scouted:
    """Suspects are judged by models that never saw them, since one wild value spoils every model that does."""
    scouts = _try_scouts(validator, split, rules)
    found: list[Outlier] = []
    if scouts and not rules.keep_outliers and len(suspects := outliers.find_suspects(scouts)):
        unspoilt = _try_scouts(validator, split.without(split.held[suspects], still_predicted=True), rules)
        if found := outliers.confirm(validator, split, unspoilt, suspects):
            scouts = unspoilt

    outlier_rows = [outlier.row for outlier in found]
    fair = ~np.isin(split.held, outlier_rows)
    ranked = sorted(scouts, key=lambda each: np.mean(each.errors[fair] ** 2))
    transforms = list(dict.fromkeys(each.candidate.transform for each in ranked))
    if (validator.y[np.setdiff1d(split.usable, outlier_rows)] <= 0).any():
        transforms = [transform for transform in transforms if not transform.log_target]
    return Scouted(found, transforms or [Transform(log_target=rules.log_target)])


def _try_scouts(validator: CrossValidator, split: Split, rules: Rules) -> list[Validated]:
    folds = tuple(Fold(validator.some_of(fold.train, SCOUT_ROWS), fold.held) for fold in split.folds)
    has_skewed_inputs = fit_scale(validator.x[folds[0].train], compress=True).knee.any()
    log_inputs = [False, True] if has_skewed_inputs else [False]

    y = validator.y[np.unique(np.concatenate([fold.train for fold in split.folds]))]
    could_log = y.min() > 0 and (skewness(y) > SKEWED or y.max() > WIDE_RANGE * y.min())
    log_target = [False, True] if could_log and not rules.log_target else [rules.log_target]

    transforms = [Transform(log_inputs=inputs, log_target=target) for inputs, target in product(log_inputs, log_target)]
    if validator.columns > WIDE_TABLE:
        transforms += [Transform(components=True, log_target=target) for target in log_target]
    candidates = [Candidate(learner, transform) for learner, transform in product(SCOUTS, transforms)]
    return [each for each in validator.validate(candidates, folds) if each.sound]
