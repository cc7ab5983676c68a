"""Whether the data go against the signs that the user gave."""

from itertools import compress

import numpy as np

from jaxmodels.learners.candidate import Candidate
from jaxmodels.learners.class_process import ClassProcess
from jaxmodels.learners.gaussian_process import GaussianProcess
from jaxmodels.model.steps import Chain, evaluate_columns
from jaxmodels.selection.blend import clearly_smaller
from jaxmodels.selection.cross_validation import CrossValidator
from jaxmodels.selection.records import Selection
from jaxmodels.selection.standings import Stage

PROBED_ROWS = 60
PROBED_QUANTILES = np.linspace(0.02, 0.98, 12)
WRONG_SHARE = 0.15  # of all that a model's answer moves with an input. With less, its gain has some other cause
MINOR_SHARE = 0.3  # of the wrong movement with the worst input


def disputed_columns(validator: CrossValidator, selection: Selection, groups: np.ndarray) -> list[int]:
    """Those with which a free model goes the wrong way, if it predicts unseen rows clearly better."""
    signs, split, free = validator.knowledge.signs, selection.split, validator.knowing(signs=())
    finalists = [each for each in selection.standings if each.stage == Stage.FINAL]
    leader = min(finalists, key=lambda each: each.loss).candidate
    process = ClassProcess() if validator.knowledge.classes else GaussianProcess()
    tried = free.validate([leader, Candidate(process, leader.transform)], split.folds)
    best = min(tried, key=lambda each: each.loss if each.sound else np.inf)
    bound_errors = selection.best.held_errors * best.emphasis
    if not (best.sound and clearly_smaller(best.errors, bound_errors, groups[split.held])):
        return []
    (refit,) = free.refit([best.candidate], split.usable)
    if not refit.sound:
        return []
    signed = np.flatnonzero(signs).tolist()
    steps = np.array([signs[each] * _steps(validator, refit.folds[0].fit.chain, split.usable, each) for each in signed])
    wrong = np.maximum(-steps, 0).sum(axis=1)
    is_disputed = (wrong > WRONG_SHARE * np.abs(steps).sum(axis=1)) & (wrong > MINOR_SHARE * wrong.max())
    return list(compress(signed, is_disputed))


def _steps(validator: CrossValidator, chain: Chain, rows: np.ndarray, column: int) -> np.ndarray:
    """The changes in its answer, or in the expected grade, as some rows move along one column."""
    levels = np.nanquantile(validator.x[rows, column], PROBED_QUANTILES)
    probed = validator.x[validator.some_of(rows, PROBED_ROWS)]
    moved = np.repeat(probed, len(levels), axis=0)
    moved[:, column] = np.tile(levels, len(probed))
    answers = evaluate_columns(chain, moved)
    expected = answers @ np.arange(answers.shape[1]) if validator.knowledge.classes else answers
    return np.diff(expected.reshape(len(probed), -1)).ravel()
