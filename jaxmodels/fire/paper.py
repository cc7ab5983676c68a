"""The flammability paper's method: six learners on molecular descriptors, scored both its way and by polymer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from jaxmodels import scoring
from jaxmodels.chem.features import describe, dft_features, featurise
from jaxmodels.fire.tests_table import ConeTests
from jaxmodels.learners.base import Learner
from jaxmodels.learners.polynomial import Polynomial
from jaxmodels.learners.trees import Boosted, Forest
from jaxmodels.learners.trial import Candidate, Sample, Trial
from jaxmodels.model.steps import Chain, evaluate
from jaxmodels.search.candidates import DEEP, DEEPER
from jaxmodels.search.study import Fold
from jaxmodels.tables.folds import deal
from jaxmodels.workers.jobs import Failure
from jaxmodels.workers.runner import Runner

CONDITIONS = ["heat_flux_kW_m2", "thickness_mm"]
LEARNERS: dict[str, Learner] = {
    "linear": Polynomial("linear"),
    "tree": Forest("tree"),
    "forest": Forest(column_share=1 / 3),  # Breiman's share for regression
    "xgboost": Boosted(100, 6, 0.3, 1, 1, 1),  # XGBoost's defaults
    "deep": replace(DEEP, widest=64),
    "deeper": replace(DEEPER, widest=64),
}
MOST_FOLDS = 20


@dataclass(frozen=True, eq=False)
class PaperModels:
    columns: tuple[str, ...]
    chains: dict[str, dict[str, Chain]]  # by learner, then target

    def predict(self, inputs: pd.DataFrame) -> dict[str, dict[str, np.ndarray]]:
        x = inputs.reindex(columns=list(self.columns)).to_numpy(float)
        return {name: {target: evaluate(c, x) for target, c in each.items()} for name, each in self.chains.items()}


def inputs_for(rows: pd.DataFrame, runner: Runner) -> pd.DataFrame:
    """The test's conditions, then the structure's descriptors."""
    descriptors = featurise(rows["smiles"].tolist(), runner).drop(columns="status").round(9)  # 1e-17 is 0
    conditions = rows[CONDITIONS].fillna(0)  # so that a tree can set the tests of unknown thickness apart
    return pd.concat([conditions.reset_index(drop=True), descriptors], axis="columns")


def dft_inputs(rows: pd.DataFrame, runner: Runner) -> pd.DataFrame:
    return dft_features(rows["smiles"].tolist(), runner).drop(columns="status")


def distinct_columns(inputs: pd.DataFrame) -> pd.DataFrame:
    """With few structures most descriptors are constant, or put the structures in the same order as another does."""
    inputs = inputs.loc[:, inputs.nunique() > 1]
    return inputs.loc[:, ~pd.util.hash_pandas_object(inputs.rank().T, index=False).duplicated().to_numpy()]


def folds_for(tests: ConeTests, target: str, seed: int) -> dict[str, list[Fold]]:
    rows = np.flatnonzero(tests.rows[target].notna())
    ways = {"shuffled": deal(rows, [1] * 5, seed), "by polymer": deal(tests.polymers[rows], [1] * MOST_FOLDS, seed)}
    return {way: [Fold(rows[hands != h], rows[hands == h]) for h in np.unique(hands)] for way, hands in ways.items()}


def score_row(target: str, learner: str, way: str, measured: np.ndarray, predicted: np.ndarray) -> dict[str, Any]:
    scores = scoring.measure(measured, predicted)
    figures = {name: float(getattr(scores, name)) for name in ("mse", "rmse", "mae", "r2")}
    return {"target": target, "learner": learner, "split": way, **figures}


def compare(
    tests: ConeTests, inputs: pd.DataFrame, names: Sequence[str], runner: Runner, seed: int
) -> list[dict[str, Any]]:
    plan = [
        (t, name, way, folds)
        for t in tests.targets
        for way, folds in folds_for(tests, t, seed).items()
        for name in names
    ]
    results = iter(_run(tests, inputs, [(t, name, fold) for t, name, _, folds in plan for fold in folds], runner, seed))
    rows = []
    for target, name, way, folds in plan:
        found = [next(results) for _ in folds]
        if failures := [result.reason for result in found if isinstance(result, Failure)]:
            rows.append({"target": target, "learner": name, "split": way, "status": f"failed: {failures[0]}"})
            continue
        measured = tests.rows[target].to_numpy()[np.concatenate([fold.held for fold in folds])]
        rows.append(score_row(target, name, way, measured, np.concatenate([result[0].predicted for result in found])))
    return rows


def fit_all(tests: ConeTests, inputs: pd.DataFrame, names: Sequence[str], runner: Runner, seed: int) -> PaperModels:
    rows = {target: np.flatnonzero(tests.rows[target].notna()) for target in tests.targets}
    wanted = [(target, name, Fold(rows[target], rows[target][:0])) for name in names for target in tests.targets]
    chains: dict[str, dict[str, Chain]] = {name: {} for name in names}
    for (target, name, _), result in zip(wanted, _run(tests, inputs, wanted, runner, seed, keep=True), strict=True):
        if not isinstance(result, Failure) and result[0].fit.chain:
            chains[name][target] = result[0].fit.chain
    return PaperModels(tuple(map(str, inputs)), chains)


def top_descriptors(tests: ConeTests, inputs: pd.DataFrame, seed: int, count: int = 10) -> list[dict[str, Any]]:
    """By a forest's importance, averaged over the targets."""
    from sklearn.ensemble import RandomForestRegressor

    importance = pd.Series(0.0, inputs.columns)
    for target in tests.targets:
        measured = tests.rows[target].notna()
        x = np.clip(inputs[measured].to_numpy(float), -1e30, 1e30)
        importance += (
            RandomForestRegressor(50, max_features=0.3, random_state=seed)
            .fit(x, tests.rows[target][measured])
            .feature_importances_
        )
    best = (importance / len(tests.targets)).drop(CONDITIONS, errors="ignore").nlargest(count)
    return [{"descriptor": name, "importance": share, "meaning": describe(str(name))} for name, share in best.items()]


def _run(
    tests: ConeTests,
    inputs: pd.DataFrame,
    wanted: list[tuple[str, str, Fold]],
    runner: Runner,
    seed: int,
    keep: bool = False,
) -> list[Any]:
    data = runner.share(Sample(inputs.to_numpy(float), {name: tests.rows[name].to_numpy() for name in tests.targets}))
    trials = [
        Trial((Candidate(LEARNERS[name]),), target, *fold, inputs.shape[1], seed, keep_models=keep)
        for target, name, fold in wanted
    ]
    return runner.run(trials, data)
