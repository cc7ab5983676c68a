"""The two ways in which models of cone tests are scored."""

import numpy as np

from jaxmodels import scoring
from jaxmodels.fire.summary import Comparison, Way
from jaxmodels.fire.tests_table import ConeTests
from jaxmodels.runs.summary import finite_or_none
from jaxmodels.selection.splits import Fold, deal_folds

SHUFFLED_FOLDS = 5  # as in the paper
PAPERS_TEST_SHARE = 0.05
MOST_POLYMER_FOLDS = 20


def folds_for(tests: ConeTests, rows: np.ndarray, seed: int) -> dict[Way, tuple[Fold, ...]]:
    return {
        "shuffled": deal_folds(rows, rows, SHUFFLED_FOLDS, seed),
        "by polymer": deal_folds(rows, tests.polymers[rows], MOST_POLYMER_FOLDS, seed),
    }


def papers_fold(tests: ConeTests, seed: int) -> Fold:
    """The same shuffled 5% of the tests for every target."""
    order = np.random.default_rng(seed).permutation(len(tests.rows))
    held = max(2, round(PAPERS_TEST_SHARE * len(order)))
    return Fold(np.sort(order[held:]), np.sort(order[:held]))


def scored(target: str, learner: str, way: Way, measured: np.ndarray, predicted: np.ndarray) -> Comparison:
    scores = scoring.measure(measured, predicted)
    return Comparison(
        target=target,
        learner=learner,
        split=way,
        mse=finite_or_none(scores.mse),
        rmse=finite_or_none(scores.rmse),
        mae=finite_or_none(scores.mae),
        r2=finite_or_none(scores.r2),
    )
