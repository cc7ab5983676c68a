"""One network, or the whole default sweep, as scikit-learn regressors."""

import re
from collections.abc import Sequence
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted, validate_data

from jaxmodels.keywords import described_by
from jaxmodels.learners.base import TableSize
from jaxmodels.learners.candidate import Candidate, Transform
from jaxmodels.learners.trial import Sample, Trial
from jaxmodels.model.inputs import code
from jaxmodels.model.steps import Chain, evaluate
from jaxmodels.runs.predicting import predict_table
from jaxmodels.settings import SettingsT, settle
from jaxmodels.store.codec import as_json
from jaxmodels.tables.dataset import FEWEST_ROWS, Dataset, prepare
from jaxmodels.tables.matching import input_columns
from jaxmodels.tables.reading import from_frame
from jaxmodels.tables.table import Table
from jaxmodels.tabular.protocols import learner_of
from jaxmodels.tabular.search import search
from jaxmodels.tabular.spec import FitSpec, SweepSpec
from jaxmodels.tabular.study import study_of
from jaxmodels.workers.runner import runner_or_local

GROUPS = "(groups)"
Inputs = ArrayLike | pd.DataFrame


class _TableRegressor(MultiOutputMixin, RegressorMixin, BaseEstimator):  # type: ignore[misc]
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
        names = getattr(self, "feature_names_in_", [f"x{number}" for number in range(frame.shape[1])])
        return pd.DataFrame(frame).set_axis(names, axis="columns").reset_index(drop=True)

    def _spec_and_table(
        self, spec_type: type[SettingsT], X: Inputs, y: ArrayLike | None, groups: ArrayLike | None = None
    ) -> tuple[SettingsT, Table]:
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        frame = self._inputs(X, reset=True)
        measured = check_array(y, ensure_2d=False, dtype=float, input_name="y")
        check_consistent_length(frame, measured, groups)
        self._one_dimensional = measured.ndim == 1
        columns = measured.reshape(len(measured), -1).T
        targets = dict(zip(_target_names(y, len(columns)), columns, strict=True))
        settings = {name: value for name, value in self.get_params().items() if value is not None}
        settings["target"] = list(targets)
        if "range" in settings:
            settings["range"] = dict.fromkeys(targets, settings["range"])
        if groups is not None:
            frame = frame.assign(**{GROUPS: np.asarray(groups)})
            settings["group"] = GROUPS
        return settle(spec_type, settings), from_frame(pd.concat([frame, pd.DataFrame(targets)], axis=1))

    def _shaped(self, columns: Sequence[ArrayLike]) -> np.ndarray:
        return np.asarray(columns[0]) if self._one_dimensional else np.column_stack(columns)


@described_by(FitSpec)
class NetRegressor(_TableRegressor):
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
        self.seed = seed

    def fit(self, X: Inputs, y: ArrayLike) -> Self:
        """Train on all the rows.

        Args:
            X: An array or a data frame, with a row for each case. It may have gaps, and a frame may have text.
            y: The target, or a column for each of several.
        """
        spec, table = self._spec_and_table(FitSpec, X, y)
        dataset = prepare(table, spec)
        self.inputs_ = dataset.inputs
        self.chains_ = [_fit_to_all_rows(spec, dataset, target) for target in spec.target]
        return self

    def predict(self, X: Inputs) -> np.ndarray:
        """A prediction for each row of `X`."""
        table = from_frame(self._inputs(X, reset=False))
        x = code(self.inputs_, input_columns(table, self.inputs_))
        return self._shaped([evaluate(chain, x) for chain in self.chains_])


@described_by(SweepSpec)
class SweepRegressor(_TableRegressor):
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
        seed: int = 0,
    ) -> None:
        self.learners = learners
        self.effort = effort
        self.folds = folds
        self.rank_by = rank_by
        self.log_target = log_target
        self.keep_outliers = keep_outliers
        self.range = range
        self.seed = seed

    def fit(self, X: Inputs, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Race the learners, and blend the best.

        Args:
            X: An array or a data frame, with a row for each case. It may have gaps, and a frame may have text.
            y: The target, or a column for each of several.
            groups: Rows with the same value here are tested together.
        """
        spec, table = self._spec_and_table(SweepSpec, X, y, groups)
        study = study_of(spec, prepare(table, spec))
        with runner_or_local() as runner:
            searched = search(study, runner)
        scores = [as_json(each) for each in searched.summary.scores.values()]
        self.model_ = searched.model
        self.notes_ = list(searched.summary.notes)
        self.scores_ = scores[0] if self._one_dimensional else scores
        self.leaderboard_ = searched.leaderboard
        return self

    def predict(self, X: Inputs, return_std: bool = False) -> np.ndarray | tuple[np.ndarray, ...]:
        """A prediction for each row of `X`; with `return_std`, also its spread."""
        return self._predicted(X, "pred", "spread") if return_std else self._predicted(X, "pred")[0]

    def extrapolating(self, X: Inputs) -> np.ndarray:
        """For each row of `X`, whether it is outside the training data."""
        return self._table(X)["extrapolating"].to_numpy()

    def predict_interval(self, X: Inputs) -> tuple[np.ndarray, ...]:
        """The lower and upper ends of the 90% interval, for each row of `X`."""
        return self._predicted(X, "lo", "hi")

    def _table(self, X: Inputs) -> pd.DataFrame:
        table = from_frame(self._inputs(X, reset=False))
        return predict_table(self.model_, table)

    def _predicted(self, X: Inputs, *parts: str) -> tuple[np.ndarray, ...]:
        frame = self._table(X)
        return tuple(self._shaped([frame[f"{t.name}_{part}"] for t in self.model_.targets]) for part in parts)


def _target_names(y: ArrayLike, count: int) -> list[str]:
    """Numbered, to differ from every input's. The words of a pandas name stay, since they can tell its limits."""
    given = pd.DataFrame(y).columns if isinstance(y, pd.Series | pd.DataFrame) else [""] * count
    words = (re.findall(r"[\w%]+", name) if isinstance(name, str) else [] for name in given)
    return [" ".join([f"(target {number})", *each]) for number, each in enumerate(words, start=1)]


def _fit_to_all_rows(spec: FitSpec, dataset: Dataset, target: str) -> Chain:
    size = TableSize(*dataset.x.shape)
    trial = Trial(
        candidates=(Candidate(learner_of(spec, size), Transform(log_target=spec.log_target)),),
        target=target,
        train=np.arange(size.rows),
        held=np.arange(0),
        columns=size.columns,
        seed=spec.seed,
        keep_models=True,
    )
    (result,) = trial.run(Sample(dataset.x, dataset.targets))
    if not result.fit.chain:
        raise ValueError("Every start diverged. Lower learning_rate.")
    return result.fit.chain
