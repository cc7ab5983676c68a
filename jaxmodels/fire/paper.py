"""The flammability paper's method: six learners on molecular descriptors, scored both its way and by polymer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from jaxmodels.chem.features import describe, dft_features, featurise
from jaxmodels.fire.folds import folds_for, papers_fold, scored
from jaxmodels.fire.joint_networks import NETWORKS, JointFit
from jaxmodels.fire.spec import FireSpec
from jaxmodels.fire.summary import Comparison, TopDescriptor, Way
from jaxmodels.fire.tests_table import ConeTests
from jaxmodels.learners.base import Learner, TableSize
from jaxmodels.learners.boosting import Boosted
from jaxmodels.learners.candidate import Candidate
from jaxmodels.learners.forests import Forest
from jaxmodels.learners.knowledge import Sample
from jaxmodels.learners.polynomial import Polynomial
from jaxmodels.learners.relu_networks import PAPERS_DEEP, PAPERS_DEEPER
from jaxmodels.learners.trial import usual_synthetic_rows
from jaxmodels.model.steps import Chain, evaluate, through
from jaxmodels.selection.cross_validation import CrossValidator, Validated
from jaxmodels.selection.splits import Fold, held_rows
from jaxmodels.tables.writing import records
from jaxmodels.workers.jobs import Failure, Shared, share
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
    joint: dict[str, Chain] = field(default_factory=dict)  # by learner, with an output for each of `targets`
    targets: tuple[str, ...] = ()

    def predict(self, inputs: pd.DataFrame) -> dict[str, dict[str, np.ndarray]]:
        x = inputs.reindex(columns=list(self.columns)).to_numpy(float)
        apart = {
            learner: {target: evaluate(chain, x) for target, chain in chains.items()}
            for learner, chains in self.chains.items()
        }
        return apart | {
            name: dict(zip(self.targets, through(chain, x).T, strict=True)) for name, chain in self.joint.items()
        }


@dataclass(frozen=True)
class PaperLearners:
    """Some of the six, on one table of inputs."""

    names: Sequence[str]
    tests: ConeTests
    inputs: pd.DataFrame
    runner: Runner
    spec: FireSpec

    def compare(self) -> list[Comparison]:
        """By target, way and learner."""

        def compare_on(validator: CrossValidator) -> list[Comparison]:
            return [
                _comparison(validator.target, way, each)
                for way, folds in self._ways(self.tests.rows_with(validator.target)).items()
                for each in validator.validate(self._candidates, folds)
            ]

        self.runner.watcher.expect(self._seconds_to_compare)
        apart = side_by_side(compare_on, self._validators(), self.runner.workers)
        return [
            *(row for rows in apart for row in rows),
            *(row for name in self._joint for row in self._compare_joint(name)),
        ]

    def fit(self) -> PaperModels:
        def refit(validator: CrossValidator) -> list[Validated]:
            return validator.refit(self._candidates, self.tests.rows_with(validator.target))

        chains: dict[str, dict[str, Chain]] = {name: {} for name in self.names}
        refits = side_by_side(refit, self._validators(), self.runner.workers)
        for target, of_target in zip(self.tests.targets, refits, strict=False):
            for fitted in of_target:
                if chain := fitted.folds[0].fit.chain:
                    chains[fitted.candidate.learner.name][target] = chain
        joint = {name: self._fit_joint(name, [np.arange(len(self.inputs))])[0] for name in self._joint}
        sound = {name: chain for name, chain in joint.items() if chain}
        return PaperModels(tuple(map(str, self.inputs)), chains, sound, self.tests.targets)

    def _ways(self, rows: np.ndarray) -> dict[Way, tuple[Fold, ...]]:
        own = Fold(*(np.intersect1d(part, rows) for part in papers_fold(self.tests, self.spec.seed)))
        return folds_for(self.tests, rows, self.spec.seed) | ({"95/5": (own,)} if len(own.held) else {})

    def _compare_joint(self, name: str) -> Iterator[Comparison]:
        x = self._sample.data.x
        for way, folds in self._ways(np.arange(len(x))).items():
            predicted = np.full((len(x), len(self.tests.targets)), np.nan)
            for fold, chain in zip(folds, self._fit_joint(name, [fold.train for fold in folds]), strict=True):
                predicted[fold.held] = through(chain, x[fold.held]) if chain else np.nan
            for place, target in enumerate(self.tests.targets):
                if len(rows := np.intersect1d(held_rows(folds), self.tests.rows_with(target))):
                    yield scored(target, name, way, self._sample.data.targets[target][rows], predicted[rows, place])

    def _fit_joint(self, name: str, trained: Sequence[np.ndarray]) -> list[Chain]:
        spec, jobs = self.spec, []
        for rows in trained:
            made = (spec.augment_rows or usual_synthetic_rows(len(rows))) if spec.augment else 0
            jobs.append(JointFit(name, tuple(rows.tolist()), self.inputs.shape[1], spec.seed, spec.augment, made))
        return [() if isinstance(found, Failure) else found for found in self.runner.run(jobs, self._sample)]

    @property
    def _joint(self) -> list[str]:
        return [name for name in self.names if self.spec.joint and name in NETWORKS]

    @property
    def _candidates(self) -> list[Candidate]:
        apart = [LEARNERS[name] for name in self.names if name not in self._joint]
        return [Candidate(each, augment=self.spec.augment, augment_rows=self.spec.augment_rows) for each in apart]

    @cached_property
    def _sample(self) -> Shared[Sample]:
        targets = {name: self.tests.rows[name].to_numpy() for name in self.tests.targets}
        return share(Sample(self.inputs.to_numpy(float), targets))

    def _validators(self) -> list[CrossValidator]:
        return [
            CrossValidator(
                sample=self._sample, target=name, seed=self.spec.seed, runner=self.runner, seed_each_fold=False
            )
            for name in self.tests.targets
            if self._candidates
        ]

    def _seconds_to_compare(self) -> float:
        ways = [folds for name in self.tests.targets for folds in self._ways(self.tests.rows_with(name)).values()]
        size = TableSize(*self.inputs.shape)
        return sum(map(len, ways)) * sum(each.learner.seconds(each.share_of(size)) for each in self._candidates)


def averaged_over_targets(comparisons: Sequence[Comparison]) -> list[Comparison]:
    """As the paper reports them, though the targets' errors are in different units."""
    figures = ["mse", "rmse", "mae", "r2"]
    table = pd.DataFrame(comparisons).astype(dict.fromkeys(figures, float))
    means = table.groupby(["learner", "dft"], sort=False)[figures].mean().reset_index()
    return [Comparison(target="all", split="95/5", **row) for row in records(means)]


def inputs_for(rows: pd.DataFrame, runner: Runner) -> pd.DataFrame:
    """The test's conditions, then the structure's descriptors."""
    descriptors = featurise(rows["smiles"].tolist(), runner).drop(columns="status").round(DECIMALS)
    conditions = rows[CONDITIONS].fillna(0)  # so that a tree can set the tests of unknown thickness apart
    return pd.concat([conditions.reset_index(drop=True), descriptors], axis="columns")


def training_inputs(tests: ConeTests, runner: Runner, every: bool = False) -> pd.DataFrame:
    """With few structures most descriptors are constant, or put the structures in the same order as another does."""
    inputs = inputs_for(tests.rows, runner)
    varying = inputs.loc[:, inputs.nunique() > 1]
    if every:
        return varying
    repeats_an_order = pd.util.hash_pandas_object(varying.rank().T, index=False).duplicated().to_numpy()
    return varying.loc[:, ~repeats_an_order]


def dft_inputs(rows: pd.DataFrame, runner: Runner) -> pd.DataFrame:
    return dft_features(rows["smiles"].tolist(), runner).drop(columns="status")


def importances(tests: ConeTests, inputs: pd.DataFrame, seed: int) -> pd.DataFrame:
    """A forest's, of each descriptor for each target."""
    from sklearn.ensemble import RandomForestRegressor

    x = np.clip(inputs.to_numpy(float), -LARGEST_FLOAT32, LARGEST_FLOAT32)
    found = {}
    for target in tests.targets:
        rows = tests.rows_with(target)
        forest = RandomForestRegressor(n_estimators=50, max_features=0.3, random_state=seed)
        found[target] = forest.fit(x[rows], tests.rows[target][rows]).feature_importances_
    return pd.DataFrame(found, inputs.columns).drop(CONDITIONS, errors="ignore")


def top_descriptors(importance: pd.Series) -> list[TopDescriptor]:
    best = importance.nlargest(TOP_DESCRIPTORS).items()
    return [TopDescriptor(descriptor=str(name), importance=share, meaning=describe(str(name))) for name, share in best]


def _comparison(target: str, way: Way, validated: Validated) -> Comparison:
    learner = validated.candidate.learner.name
    if validated.failure:
        return Comparison(target=target, learner=learner, split=way, status=f"failed: {validated.failure}")
    return scored(target, learner, way, validated.measured, validated.predicted)
