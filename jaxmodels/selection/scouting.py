"""A first look with a few quick models: which rows are grossly wrong, and which transforms suit the table."""

from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from jaxmodels.learners.candidate import Candidate, Transform
from jaxmodels.learners.class_process import ClassProcess
from jaxmodels.learners.gaussian_process import GaussianProcess
from jaxmodels.learners.logistic import Logistic
from jaxmodels.learners.polynomial import Polynomial
from jaxmodels.learners.scaling import SKEWED, fit_scale, skewness
from jaxmodels.selection import outliers
from jaxmodels.selection.cross_validation import CrossValidator, Validated
from jaxmodels.selection.records import Outlier, Rules
from jaxmodels.selection.splits import Fold, Split

SCOUTS = (GaussianProcess(), Polynomial("linear", ridge=True))
CLASS_SCOUTS = (ClassProcess(one_length=True), Logistic("linear"))
SCOUT_ROWS = 300
WIDE_TABLE = 24  # columns, beyond which networks would see only some
WIDE_RANGE = 5  # a target whose values differ by this factor may be better modelled as a logarithm
FURTHER_VARIANCES = np.logspace(-2, 3, 26)  # that are tried, as multiples of the rows' usual one


class Scouted(NamedTuple):
    outliers: list[Outlier]
    transforms: list[Transform]  # the most promising first
    further_variance: float = 0.0  # as `Knowledge` has it


def scout(validator: CrossValidator, split: Split, rules: Rules) -> Scouted:
    """Suspects are judged by models that never saw them, since one wild value spoils every model that does."""
    scouts = _try_scouts(validator, split, rules)
    if validator.knowledge.classes:
        return Scouted([], _ranked(scouts, fair=slice(None)) or _transforms(validator, split, rules))
    if scouts and validator.knowledge.has_errors:
        validator = validator.knowing(further_variance=_further_variance(validator, split, scouts))
        scouts = _try_scouts(validator, split, rules)
    found: list[Outlier] = []
    if scouts and not rules.keep_outliers and len(suspects := outliers.find_suspects(scouts)):
        unspoilt = _try_scouts(validator, split.without(split.held[suspects], still_predicted=True), rules)
        if found := outliers.confirm(validator, split, unspoilt, suspects):
            scouts = unspoilt

    outlier_rows = [outlier.row for outlier in found]
    transforms = _ranked(scouts, fair=~np.isin(split.held, outlier_rows))
    if (validator.y[np.setdiff1d(split.usable, outlier_rows)] <= 0).any():
        transforms = [transform for transform in transforms if not transform.log_target]
    transforms = transforms or [Transform(log_target=rules.log_target)]
    return Scouted(found, transforms, validator.knowledge.further_variance)


def _ranked(scouts: list[Validated], fair: np.ndarray | slice) -> list[Transform]:
    best_first = sorted(scouts, key=lambda each: np.mean(each.errors[fair] ** 2))
    return list(dict.fromkeys(each.candidate.transform for each in best_first))


def _further_variance(validator: CrossValidator, split: Split, scouts: list[Validated]) -> float:
    """What all rows scatter by beyond their stated errors. Without it, a few rows that claim to be exact would rule.

    It is the likeliest for the best scout's misses, if their variance is some multiple of the stated plus this.
    """
    stated = validator.sample.data.variances[validator.target][split.held]
    squares = min((each.plain_errors**2 for each in scouts), key=np.median)
    tried = np.median(stated) * FURTHER_VARIANCES
    variances = stated + tried[:, None]
    with np.errstate(divide="ignore"):  # of an exact fit
        return float(tried[np.argmin(np.log(np.mean(squares / variances, axis=1)) + np.log(variances).mean(axis=1))])


def _try_scouts(validator: CrossValidator, split: Split, rules: Rules) -> list[Validated]:
    """They are not bound by any signs, which would make outliers of the rows that go against them."""
    folds = tuple(Fold(validator.some_of(fold.train, SCOUT_ROWS), fold.held) for fold in split.folds)
    learners = CLASS_SCOUTS if validator.knowledge.classes else SCOUTS
    transforms = _transforms(validator, replace(split, folds=folds), rules)
    candidates = [Candidate(learner, transform) for learner, transform in product(learners, transforms)]
    return [each for each in validator.knowing(signs=()).validate(candidates, folds) if each.sound]


def _transforms(validator: CrossValidator, split: Split, rules: Rules) -> list[Transform]:
    """Those that are worth trying."""
    known = validator.knowledge
    has_skewed_inputs = fit_scale(validator.x[split.folds[0].train], compress=True).knee.any()
    of_inputs = [Transform(), *([Transform(log_inputs=True)] if has_skewed_inputs else [])]
    if validator.columns > WIDE_TABLE and not known.signs:
        of_inputs.append(Transform(components=True))
    if known.classes:
        ways = dict.fromkeys([known.needs_grading, known.graded and known.classes > 2])
        return [replace(each, by_grade=by_grade) for each, by_grade in product(of_inputs, ways)]

    y = validator.y[np.unique(np.concatenate([fold.train for fold in split.folds]))]
    could_log = y.min() > 0 and (skewness(y) > SKEWED or y.max() > WIDE_RANGE * y.min())
    log_target = [False, True] if could_log and not rules.log_target else [rules.log_target]
    return [replace(each, log_target=logged) for each, logged in product(of_inputs, log_target)]
