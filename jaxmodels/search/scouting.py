"""A first look with a few quick models: which rows are grossly wrong, and which scales suit the table."""

from itertools import product
from typing import NamedTuple

import numpy as np

from jaxmodels.learners.base import Learner
from jaxmodels.learners.gaussian_process import GaussianProcess
from jaxmodels.learners.polynomial import Polynomial
from jaxmodels.learners.scaling import SKEWED, fit_scale, skewness
from jaxmodels.learners.trial import Candidate
from jaxmodels.search.study import Design, Entry, Fold, Study

SCOUT_ROWS = 300
SLIPS = (10, 100, 1000, 0.1, 0.01, 0.001)  # what a misplaced decimal mark multiplies by
LEARNERS: tuple[Learner, ...] = (GaussianProcess(), Polynomial("linear", ridge=True))


class Scales(NamedTuple):
    compress: bool
    log_target: bool


class Scouted(NamedTuple):
    outliers: np.ndarray
    expected: np.ndarray  # what the other rows suggest for each outlier
    scales: list[Scales]  # the best first


def scout(study: Study, design: Design) -> Scouted:
    """Suspects are judged by models that never saw them, since one wild value spoils every model that does."""
    y, held = study.y, design.held
    entries = _try_scouts(study, design)
    outliers, expected = np.empty(0, int), np.empty(0)
    if entries and not study.spec.keep_outliers and len(suspects := _suspects(entries, y[held])):
        cleaned = _try_scouts(study, design.without(held[suspects], still_predicted=True))
        confirmed, predicted = _confirm(cleaned, y[held], suspects, _unlike_the_rest(study, design, held[suspects]))
        outliers, expected = held[confirmed], predicted
        entries = cleaned if len(outliers) else entries
    fair = ~np.isin(held, outliers)
    ranked = sorted(entries, key=lambda entry: np.mean((entry.predicted - entry.measured)[fair] ** 2))
    scales = dict.fromkeys(Scales(entry.candidate.compress, entry.candidate.log_target) for entry in ranked)
    if study.spec.log_target or (y[np.setdiff1d(design.usable, outliers)] > 0).all():
        return Scouted(outliers, expected, list(scales) or [Scales(False, study.spec.log_target)])
    return Scouted(outliers, expected, [s for s in scales if not s.log_target] or [Scales(False, False)])


def _try_scouts(study: Study, design: Design) -> list[Entry]:
    folds = [Fold(study.sample(train, SCOUT_ROWS), held) for train, held in design.folds]
    trained = np.unique(np.concatenate([fold.train for fold in design.folds]))
    y = study.y[trained]
    could_compress = fit_scale(study.dataset.x[folds[0].train], compress=True).knee.any()
    could_log = y.min() > 0 and (skewness(y) > SKEWED or y.max() > 5 * y.min())
    logs = [True] if study.spec.log_target else [False, True] if could_log else [False]
    candidates = [Candidate(*parts) for parts in product(LEARNERS, [False, True][: 1 + could_compress], logs)]
    return [entry for entry in study.evaluate(candidates, folds) if entry.sound]


def _suspects(entries: list[Entry], measured: np.ndarray) -> np.ndarray:
    """The few rows that stand out most, as positions among the held rows."""
    misses = np.abs([entry.predicted - measured for entry in entries])
    miss = np.median(misses, axis=0)
    worst = np.argsort(-miss)[: max(2, len(miss) // 100)]
    return np.asarray(worst[miss[worst] > 6 * np.median(misses, axis=1).min()])


def _unlike_the_rest(study: Study, design: Design, rows: np.ndarray) -> np.ndarray:
    """A gap, a category of its own or a far-out input explains a large miss, with nothing wrong in the target."""
    x, others = study.dataset.x[rows], study.dataset.x[study.sample(np.setdiff1d(design.usable, rows), 5_000)]
    low, high = np.fmin.reduce(others), np.fmax.reduce(others)
    strange = np.isnan(x) | (np.abs(x - (low + high) / 2) > high - low)
    # In a wide table every row is strange in some column.
    return np.asarray(strange.sum(axis=1) > x.shape[1] // 50)


def _confirm(
    entries: list[Entry], measured: np.ndarray, suspects: np.ndarray, unlike: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Gross means far beyond every good model's usual miss, and either huge or just what a slipped decimal gives."""
    ordinary = np.ones(len(measured), bool)
    ordinary[suspects] = False
    predicted = np.array([entry.predicted for entry in entries])
    usual = np.quantile(np.abs(predicted - measured)[:, ordinary], 0.95, axis=1)
    good = predicted[usual <= 2 * usual.min()][:, suspects]
    value, expected = measured[suspects], predicted[usual.argmin(), suspects]
    miss = np.abs(good - value).min(axis=0)
    span = np.ptp(np.quantile(measured[ordinary], [0.05, 0.95]))
    # Errors often grow with the prediction, so a large one is compared with its like.
    alike = [
        np.argsort(np.abs(predicted[usual.argmin(), ordinary] - at))[: max(20, ordinary.sum() // 10)] for at in expected
    ]
    local = np.quantile(np.abs(predicted[usual.argmin()] - measured)[ordinary][np.array(alike)], 0.95, axis=1)
    slipped = np.min([np.abs(value / slip - expected) for slip in SLIPS], axis=0) < np.minimum(2 * local, miss / 5)
    huge = ~unlike & (miss > span / 2) & (miss > 5 * np.maximum(usual.min(), local))
    gross = huge | (slipped & (miss > 5 * local) & (miss > 2 * usual.min()))
    return suspects[gross], expected[gross]
