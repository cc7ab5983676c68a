"""One network, or the whole default sweep, as scikit-learn estimators."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, Self, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted, column_or_1d, validate_data

from jaxmodels.keywords import described_by
from jaxmodels.learners.base import Task
from jaxmodels.learners.candidate import Candidate, Transform
from jaxmodels.learners.knowledge import Sample
from jaxmodels.learners.trial import Trial
from jaxmodels.model.classes import Classes
from jaxmodels.model.inputs import code
from jaxmodels.model.steps import Chain, evaluate, evaluate_columns
from jaxmodels.runs.predicting import predict_table
from jaxmodels.settings import items, settle
from jaxmodels.store.codec import as_json
from jaxmodels.tables.classes import MOST_CLASSES
from jaxmodels.tables.dataset import Dataset, prepare
from jaxmodels.tables.matching import input_columns
from jaxmodels.tables.reading import from_frame
from jaxmodels.tables.targets import FEWEST_ROWS
from jaxmodels.tabular.knowledge import knowledge_of
from jaxmodels.tabular.protocols import learner_of
from jaxmodels.tabular.search import search
from jaxmodels.tabular.spec import FitSpec, SweepSpec
from jaxmodels.tabular.study import study_of
from jaxmodels.workers.runner import runner_or_local

GROUPS = "(groups)"
MOST_REPEATS = 10  # of the average row, beyond which counts are taken as weights
Inputs = ArrayLike | pd.DataFrame
Columns = Sequence[str | int] | None
SpecT = TypeVar("SpecT", FitSpec, SweepSpec)


class _Rows(NamedTuple):
    frame: pd.DataFrame  # the inputs, any groups, and the targets
    targets: list[str]
    weights: np.ndarray

    def counted_out(self) -> "_Rows":
        """Whole-numbered weights as repeats, and the rows in an order of their own: scikit-learn holds both alike."""
        is_counts = not (self.weights % 1).any() and self.weights.mean() <= MOST_REPEATS
        order = np.argsort(pd.util.hash_pandas_object(self.frame, index=False).to_numpy(), kind="stable")
        if is_counts:
            order = np.repeat(order, self.weights[order].astype(int))
        return _Rows(self.frame.iloc[order], self.targets, np.ones(len(order)) if is_counts else self.weights[order])


class _TableEstimator(BaseEstimator):  # type: ignore[misc]
    """Takes arrays, or data frames whose columns may be text. Inputs may have gaps."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _inputs(self, X: Inputs, reset: bool) -> pd.DataFrame:
        if not reset:
            check_is_fitted(self)
        if isinstance(X, pd.DataFrame):
            frame = validate_data(self, X, reset=reset, skip_check_array=True)
        else:
            fewest = FEWEST_ROWS if reset else 1
            frame = validate_data(self, X, reset=reset, ensure_all_finite="allow-nan", ensure_min_samples=fewest)
        return pd.DataFrame(frame).set_axis(self._names, axis="columns").reset_index(drop=True)

    @property
    def _names(self) -> list[str]:
        return list(getattr(self, "feature_names_in_", [f"x{number}" for number in range(self.n_features_in_)]))

    def _name_of(self, column: object) -> object:
        """A column may be given by its place."""
        if not isinstance(column, int | np.integer):
            return column
        if not -self.n_features_in_ <= column < self.n_features_in_:
            raise ValueError(f"X has {self.n_features_in_} columns, counted from 0, so there is no column {column}.")
        return self._names[column]

    def _rows(self, X: Inputs, y: ArrayLike | None, groups: ArrayLike | None, sample_weight: ArrayLike | None) -> _Rows:
        """Those of weight 0 are left out."""
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        frame = self._inputs(X, reset=True)
        measured = self._measured(y)
        check_consistent_length(frame, measured, groups)
        self._one_dimensional = measured.ndim == 1
        columns = measured.reshape(len(measured), -1)
        targets = pd.DataFrame(columns, columns=_target_names(y, columns.shape[1]))
        if groups is not None:
            frame = frame.assign(**{GROUPS: np.asarray(groups)})
        weights = _checked_weights(sample_weight, len(frame))
        return _Rows(pd.concat([frame, targets], axis=1)[weights > 0], list(targets.columns), weights[weights > 0])

    def _measured(self, y: ArrayLike) -> np.ndarray:
        return np.asarray(check_array(y, ensure_2d=False, dtype=float, input_name="y"))

    def _spec_and_dataset(self, spec_type: type[SpecT], rows: _Rows) -> tuple[SpecT, Dataset]:
        settings = {name: value for name, value in self.get_params().items() if value is not None}
        settings.pop("order", None)
        settings["target"] = rows.targets
        if "range" in settings:
            settings["range"] = dict.fromkeys(rows.targets, settings["range"])
        for name in {"increasing", "decreasing"} & set(settings):
            settings[name] = [self._name_of(each) for each in items(settings[name])]
        if GROUPS in rows.frame:
            settings["group"] = GROUPS
        spec = settle(spec_type, settings)
        table = replace(from_frame(rows.frame.reset_index(drop=True)), lines=rows.frame.index.to_numpy() + 1)
        dataset = prepare(table, spec, as_numbers=rows.targets)
        if np.ptp(rows.weights):
            dataset = replace(dataset, variances=dict.fromkeys(rows.targets, 1 / rows.weights))
        return spec, dataset

    def _shaped(self, columns: Sequence[ArrayLike]) -> np.ndarray:
        return np.asarray(columns[0]) if self._one_dimensional else np.column_stack(columns)


class _Sweep(_TableEstimator):
    def _search(self, spec: SweepSpec, dataset: Dataset) -> Self:
        with runner_or_local() as runner:
            searched = search(study_of(spec, dataset), runner)
        scores = [as_json(each) for each in searched.summary.scores.values()]
        self.model_ = searched.model
        self.notes_ = list(searched.summary.notes)
        self.scores_ = scores[0] if self._one_dimensional else scores
        self.leaderboard_ = searched.leaderboard
        return self

    def extrapolating(self, X: Inputs) -> np.ndarray:
        """For each row of `X`, whether it is outside the training data."""
        return self._table(X)["extrapolating"].to_numpy()

    def _table(self, X: Inputs) -> pd.DataFrame:
        table = from_frame(self._inputs(X, reset=False))
        return predict_table(self.model_, table)


@described_by(FitSpec)
class NetRegressor(MultiOutputMixin, RegressorMixin, _TableEstimator):  # type: ignore[misc]
    """The best of several random starts of one network, as the `fit` command trains it.

    Args:
        hidden: The layers of a plain network, such as (4, 4). Leave it out for a modular one.
        seed: Decides the random starts.
    """

    def __init__(
        self,
        hidden: Sequence[int] | None = None,
        *,
        layers: int | None = None,
        upper: int | None = None,
        lower: int | None = None,
        topology: str | None = None,
        transfer: str | None = None,
        trainer: str = "lm",
        epochs: int | None = None,
        starts: int | None = None,
        patience: int | None = None,
        learning_rate: float | None = None,
        batch_size: int | None = None,
        log_target: bool = False,
        increasing: Columns = None,
        decreasing: Columns = None,
        seed: int = 0,
    ) -> None:
        self.hidden = hidden
        self.layers = layers
        self.upper = upper
        self.lower = lower
        self.topology = topology
        self.transfer = transfer
        self.trainer = trainer
        self.epochs = epochs
        self.starts = starts
        self.patience = patience
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.log_target = log_target
        self.increasing = increasing
        self.decreasing = decreasing
        self.seed = seed

    def fit(self, X: Inputs, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train on all the rows.

        Args:
            X: An array or a data frame, with a row for each case. It may have gaps, and a frame may have text.
            y: The target, or a column for each of several.
            sample_weight: How much each row counts, such as 1 / its standard error squared.
        """
        spec, dataset = self._spec_and_dataset(FitSpec, self._rows(X, y, None, sample_weight).counted_out())
        self.inputs_ = dataset.inputs
        self.chains_ = [_fit_to_all_rows(spec, dataset, target) for target in spec.target]
        return self

    def predict(self, X: Inputs) -> np.ndarray:
        """A prediction for each row of `X`."""
        table = from_frame(self._inputs(X, reset=False))
        x = code(self.inputs_, input_columns(table, self.inputs_))
        return self._shaped([evaluate(chain, x) for chain in self.chains_])


@described_by(SweepSpec)
class SweepRegressor(MultiOutputMixin, RegressorMixin, _Sweep):  # type: ignore[misc]
    """The default sweep. After `fit`, `scores_`, `leaderboard_` and `notes_` say what it found.

    Args:
        range: The target's (low, high) limits; None is an open end. Default: guessed.
    """

    def __init__(
        self,
        learners: Sequence[str] | None = None,
        *,
        effort: str = "normal",
        folds: int | None = None,
        rank_by: str = "cv",
        log_target: bool = False,
        keep_outliers: bool = False,
        range: tuple[float | None, float | None] | None = None,
        increasing: Columns = None,
        decreasing: Columns = None,
        seed: int = 0,
    ) -> None:
        self.learners = learners
        self.effort = effort
        self.folds = folds
        self.rank_by = rank_by
        self.log_target = log_target
        self.keep_outliers = keep_outliers
        self.range = range
        self.increasing = increasing
        self.decreasing = decreasing
        self.seed = seed

    def fit(
        self, X: Inputs, y: ArrayLike, groups: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Race the learners, and blend the best.

        Args:
            X: An array or a data frame, with a row for each case. It may have gaps, and a frame may have text.
            y: The target, or a column for each of several.
            groups: Rows with the same value here are tested together.
            sample_weight: How much each row counts, such as 1 / its standard error squared.
        """
        return self._search(*self._spec_and_dataset(SweepSpec, self._rows(X, y, groups, sample_weight)))

    def predict(self, X: Inputs, return_std: bool = False) -> np.ndarray | tuple[np.ndarray, ...]:
        """A prediction for each row of `X`; with `return_std`, also its spread."""
        return self._predicted(X, "pred", "spread") if return_std else self._predicted(X, "pred")[0]

    def predict_interval(self, X: Inputs) -> tuple[np.ndarray, ...]:
        """The lower and upper ends of the 90% interval, for each row of `X`."""
        return self._predicted(X, "lo", "hi")

    def _predicted(self, X: Inputs, *parts: str) -> tuple[np.ndarray, ...]:
        frame = self._table(X)
        return tuple(self._shaped([frame[f"{t.name}_{part}"] for t in self.model_.targets]) for part in parts)


@described_by(SweepSpec)
class SweepClassifier(ClassifierMixin, _Sweep):  # type: ignore[misc]
    """The default sweep, for classes. After `fit`, `scores_`, `leaderboard_` and `notes_` say what it found.

    Args:
        order: The classes from the lowest grade up, if they are grades. Of two, the second is otherwise the higher.
    """

    def __init__(
        self,
        learners: Sequence[str] | None = None,
        *,
        effort: str = "normal",
        folds: int | None = None,
        rank_by: str = "cv",
        order: Sequence[object] | None = None,
        increasing: Columns = None,
        decreasing: Columns = None,
        seed: int = 0,
    ) -> None:
        self.learners = learners
        self.effort = effort
        self.folds = folds
        self.rank_by = rank_by
        self.order = order
        self.increasing = increasing
        self.decreasing = decreasing
        self.seed = seed

    def fit(
        self, X: Inputs, y: ArrayLike, groups: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Race the learners, and blend the best into calibrated probabilities.

        Args:
            X: An array or a data frame, with a row for each case. It may have gaps, and a frame may have text.
            y: Each row's class.
            groups: Rows with the same value here are tested together.
            sample_weight: How much each row counts.
        """
        rows = self._rows(X, y, groups, sample_weight).counted_out()
        if rows.frame[rows.targets[0]].nunique() < 2:
            raise ValueError("The rows that have weight are all of one class.")
        spec, dataset = self._spec_and_dataset(SweepSpec, rows)
        labels = tuple(map(str, self.classes_[self._lowest_first]))
        classes = Classes(labels, graded=self.order is not None or len(labels) == 2)
        return self._search(spec, replace(dataset, classes=dict.fromkeys(rows.targets, classes)))

    def predict(self, X: Inputs) -> np.ndarray:
        """The likeliest class of each row of `X`."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])

    def predict_proba(self, X: Inputs) -> np.ndarray:
        """For each row of `X`, the probability of each of `classes_`."""
        table = from_frame(self._inputs(X, reset=False))
        (target,) = self.model_.targets
        x = code(self.model_.inputs, input_columns(table, self.model_.inputs))
        return evaluate_columns(target.best.chain, x)[:, np.argsort(self._lowest_first)]

    def _measured(self, y: ArrayLike) -> np.ndarray:
        """Each row's place among the grades."""
        labels = column_or_1d(check_array(y, ensure_2d=False, dtype=None, input_name="y"), warn=True)
        check_classification_targets(labels)
        self.classes_, places = np.unique(labels, return_inverse=True)
        if not 2 <= len(self.classes_) <= MOST_CLASSES:
            raise ValueError(f"y must have from 2 to {MOST_CLASSES} classes, and has {len(self.classes_)} class(es).")
        order = self.classes_.tolist() if self.order is None else list(self.order)
        if lacking := [label for label in self.classes_.tolist() if label not in order]:
            raise ValueError(f"`order` must list every class, and lacks {lacking[0]!r}.")
        self._lowest_first = np.argsort([order.index(label) for label in self.classes_.tolist()])
        return np.argsort(self._lowest_first)[places].astype(float)


def _checked_weights(sample_weight: ArrayLike | None, rows: int) -> np.ndarray:
    if sample_weight is None:
        return np.ones(rows)
    weights = check_array(sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight")
    if weights.shape != (rows,) or weights.min() < 0 or not weights.any():
        raise ValueError(f"sample_weight must be {rows} weights that are not negative, and not all zero.")
    return np.asarray(weights)


def _target_names(y: ArrayLike, count: int) -> list[str]:
    """Numbered, to differ from every input's. The words of a pandas name stay, since they can tell its limits."""
    given = pd.DataFrame(y).columns if isinstance(y, pd.Series | pd.DataFrame) else [""] * count
    words = (re.findall(r"[\w%]+", name) if isinstance(name, str) else [] for name in given)
    return [" ".join([f"(target {number})", *each]) for number, each in enumerate(words, start=1)]


def _fit_to_all_rows(spec: FitSpec, dataset: Dataset, target: str) -> Chain:
    known = knowledge_of(spec, dataset)[target]
    task = Task(len(dataset.x), dataset.x.shape[1], is_monotone=bool(known.signs))
    trial = Trial(
        candidates=(Candidate(learner_of(spec, task), Transform(log_target=spec.log_target)),),
        target=target,
        train=np.arange(task.rows),
        held=np.arange(0),
        columns=task.columns,
        seed=spec.seed,
        knowledge=known,
        keep_models=True,
    )
    (result,) = trial.run(Sample(dataset.x, dataset.targets, variances=dataset.variances))
    if not result.fit.chain:
        raise ValueError("Every start diverged. Lower learning_rate.")
    return result.fit.chain
