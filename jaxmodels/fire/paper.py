"""The flammability paper's method: six learners on molecular descriptors, scored both its way and by polymer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from jaxmodels.chem.features import describe, dft_features, featurise
from jaxmodels.fire.folds import folds_for, scored
from jaxmodels.fire.summary import Comparison, TopDescriptor, Way
from jaxmodels.fire.tests_table import ConeTests
from jaxmodels.learners.base import Learner, TableSize
from jaxmodels.learners.boosting import Boosted
from jaxmodels.learners.candidate import Candidate
from jaxmodels.learners.forests import Forest
from jaxmodels.learners.polynomial import Polynomial
from jaxmodels.learners.relu_networks import PAPERS_DEEP, PAPERS_DEEPER
from jaxmodels.learners.trial import Sample
from jaxmodels.model.steps import Chain, evaluate
from jaxmodels.selection.cross_validation import CrossValidator, Validated
from jaxmodels.workers.jobs import share
from jaxmodels.workers.runner import Runner, side_by_side

CONDITIONS = ["heat_flux_kW_m2", "thickness_mm"]
NETWORK_INPUTS = 64
XGBOOSTS_DEFAULTS = Boosted(trees=100, depth=6, learning_rate=0.3, row_share=1, column_share=1, leaf_rows=1)
LEARNERS: dict[str, Learner] = {
    "linear": Polynomial("linear"),
    "tree": Forest("tree"),
    "forest": Forest(column_share=1 / 3),  # Breiman's share for regression
    "xgboost": XGBOOSTS_DEFAULTS,
    "deep": replace(PAPERS_DEEP, widest=NETWORK_INPUTS),
    "deeper": replace(PAPERS_DEEPER, widest=NETWORK_INPUTS),
}
DECIMALS = 9  # so that 1e-17 is 0
TOP_DESCRIPTORS = 10
LARGEST_FLOAT32 = 1e30  # near enough; scikit-learn's trees work in that precision


@dataclass(frozen=True, eq=False)
class PaperModels:
    columns: tuple[str, ...]
    chains: dict[str, dict[str, Chain]]  # by learner, then target

    def predict(self, inputs: pd.DataFrame) -> dict[str, dict[str, np.ndarray]]:
        x = inputs.reindex(columns=list(self.columns)).to_numpy(float)
        return {
            learner: {target: evaluate(chain, x) for target, chain in chains.items()}
            for learner, chains in self.chains.items()
        }


@dataclass(frozen=True)
class PaperLearners:
    """Some of the six, on one table of inputs."""

    names: Sequence[str]
    tests: ConeTests
    inputs: pd.DataFrame
    runner: Runner
    seed: int

    def compare(self) -> list[Comparison]:
        def compare_on(validator: CrossValidator) -> list[Comparison]:
            return [
                _comparison(validator.target, way, each)
                for way, folds in folds_for(self.tests, validator.target, self.seed).items()
                for each in validator.validate(self._candidates, folds)
            ]

        self.runner.watcher.expect(self._seconds_to_compare)
        return [row for rows in side_by_side(compare_on, self._validators(), self.runner.workers) for row in rows]

    def fit(self) -> PaperModels:
        def refit(validator: CrossValidator) -> list[Validated]:
            return validator.refit(self._candidates, self.tests.rows_with(validator.target))

        chains: dict[str, dict[str, Chain]] = {name: {} for name in self.names}
        refits = side_by_side(refit, self._validators(), self.runner.workers)
        for target, of_target in zip(self.tests.targets, refits, strict=True):
            for name, fitted in zip(self.names, of_target, strict=True):
                if chain := fitted.folds[0].fit.chain:
                    chains[name][target] = chain
        return PaperModels(tuple(map(str, self.inputs)), chains)

    @property
    def _candidates(self) -> list[Candidate]:
        return [Candidate(LEARNERS[name]) for name in self.names]

    def _validators(self) -> list[CrossValidator]:
        targets = {name: self.tests.rows[name].to_numpy() for name in self.tests.targets}
        sample = share(Sample(self.inputs.to_numpy(float), targets))
        return [
            CrossValidator(sample=sample, target=name, seed=self.seed, runner=self.runner, seed_each_fold=False)
            for name in targets
        ]

    def _seconds_to_compare(self) -> float:
        ways = [folds for name in self.tests.targets for folds in folds_for(self.tests, name, self.seed).values()]
        size = TableSize(*self.inputs.shape)
        return sum(map(len, ways)) * sum(each.learner.seconds(each.share_of(size)) for each in self._candidates)


def inputs_for(rows: pd.DataFrame, runner: Runner) -> pd.DataFrame:
    """The test's conditions, then the structure's descriptors."""
    descriptors = featurise(rows["smiles"].tolist(), runner).drop(columns="status").round(DECIMALS)
    conditions = rows[CONDITIONS].fillna(0)  # so that a tree can set the tests of unknown thickness apart
    return pd.concat([conditions.reset_index(drop=True), descriptors], axis="columns")


def training_inputs(tests: ConeTests, runner: Runner) -> pd.DataFrame:
    """With few structures most descriptors are constant, or put the structures in the same order as another does."""
    inputs = inputs_for(tests.rows, runner)
    varying = inputs.loc[:, inputs.nunique() > 1]
    repeats_an_order = pd.util.hash_pandas_object(varying.rank().T, index=False).duplicated().to_numpy()
    return varying.loc[:, ~repeats_an_order]


def dft_inputs(rows: pd.DataFrame, runner: Runner) -> pd.DataFrame:
    return dft_features(rows["smiles"].tolist(), runner).drop(columns="status")


def top_descriptors(tests: ConeTests, inputs: pd.DataFrame, seed: int) -> list[TopDescriptor]:
    """By a forest's importance, averaged over the targets."""
    from sklearn.ensemble import RandomForestRegressor

    x = np.clip(inputs.to_numpy(float), -LARGEST_FLOAT32, LARGEST_FLOAT32)
    importance = pd.Series(0.0, inputs.columns)
    for target in tests.targets:
        rows = tests.rows_with(target)
        forest = RandomForestRegressor(n_estimators=50, max_features=0.3, random_state=seed)
        importance += forest.fit(x[rows], tests.rows[target][rows]).feature_importances_
    best = (importance / len(tests.targets)).drop(CONDITIONS, errors="ignore").nlargest(TOP_DESCRIPTORS)
    return [
        TopDescriptor(descriptor=str(name), importance=mean, meaning=describe(str(name))) for name, mean in best.items()
    ]


def _comparison(target: str, way: Way, validated: Validated) -> Comparison:
    learner = validated.candidate.learner.name
    if validated.failure:
        return Comparison(target=target, learner=learner, split=way, status=f"failed: {validated.failure}")
    return scored(target, learner, way, validated.measured, validated.predicted)
