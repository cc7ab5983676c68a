"""One network, or the whole default sweep, as scikit-learn regressors."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted, validate_data

from jaxmodels.learners.trial import Candidate, Sample, Trial
from jaxmodels.model.inputs import code
from jaxmodels.model.steps import evaluate
from jaxmodels.search.candidates import fitted_alone
from jaxmodels.search.launch import make_plan, search
from jaxmodels.search.runs import predict_table
from jaxmodels.search.spec import Spec, settle
from jaxmodels.tables.dataset import FEWEST_ROWS, input_columns, prepare
from jaxmodels.tables.reading import from_frame
from jaxmodels.tables.table import Table
from jaxmodels.workers.placement import Placement
from jaxmodels.workers.runner import Runner

GROUPS = "(groups)"


class _TableRegressor(MultiOutputMixin, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Takes arrays, or data frames whose columns may be text. Inputs may have gaps."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _inputs(self, X: Any, reset: bool) -> pd.DataFrame:
        if not reset:
            check_is_fitted(self)
        if isinstance(X, pd.DataFrame):
            frame = validate_data(self, X, reset=reset, skip_check_array=True)
        else:
            fewest = FEWEST_ROWS if reset else 1
            frame = validate_data(self, X, reset=reset, ensure_all_finite="allow-nan", ensure_min_samples=fewest)
        names = getattr(self, "feature_names_in_", [f"x{number}" for number in range(frame.shape[1])])
        return pd.DataFrame(frame).set_axis(names, axis="columns").reset_index(drop=True)

    def _problem(self, X: Any, y: Any, groups: Any = None, **settings: Any) -> tuple[Spec, Table]:
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        frame, y = self._inputs(X, reset=True), check_array(y, ensure_2d=False, dtype=float, input_name="y")
        check_consistent_length(frame, y, groups)
        self._one_dimensional = y.ndim == 1
        targets = {f"(target {number})": values for number, values in enumerate(y.reshape(len(y), -1).T, start=1)}
        if groups is not None:
            frame, settings["group"] = frame.assign(**{GROUPS: np.asarray(groups)}), GROUPS
        settings |= {name: value for name, value in self.get_params().items() if value is not None}
        return settle(Spec, settings | {"target": list(targets)}), from_frame(frame.assign(**targets))

    def _shaped(self, columns: Sequence[Any]) -> np.ndarray:
        return np.asarray(columns[0]) if self._one_dimensional else np.column_stack(columns)


class NetRegressor(_TableRegressor):
    """The best of several random starts of one network. The parameters are the options of the `fit` command."""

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

    def fit(self, X: Any, y: Any) -> Self:
        spec, table = self._problem(X, y, single_fit=True)
        dataset = prepare(table, spec)
        rows, columns = np.arange(len(dataset.x)), dataset.x.shape[1]
        candidates = (Candidate(fitted_alone(spec, columns), log_target=spec.log_target),)
        trials = [Trial(candidates, name, rows, rows[:0], columns, spec.seed, keep_models=True) for name in spec.target]
        fits = [trial.run(Sample(dataset.x, dataset.targets))[0].fit for trial in trials]
        if not all(fit.chain for fit in fits):
            raise ValueError("Every start diverged. Lower learning_rate.")
        self.inputs_, self.chains_ = dataset.inputs, [fit.chain for fit in fits]
        return self

    def predict(self, X: Any) -> np.ndarray:
        table = from_frame(self._inputs(X, reset=False))
        x = code(self.inputs_, input_columns(table, self.inputs_))
        return self._shaped([evaluate(chain, x) for chain in self.chains_])


class SweepRegressor(_TableRegressor):
    """The default sweep. After `fit`, `scores_`, `leaderboard_` and `notes_` say what it found."""

    def __init__(
        self,
        learners: Sequence[str] | None = None,
        *,
        folds: int | None = None,
        rank_by: str = "cv",
        log_target: bool = False,
        keep_outliers: bool = False,
        seed: int = 0,
    ) -> None:
        self.learners = learners
        self.folds = folds
        self.rank_by = rank_by
        self.log_target = log_target
        self.keep_outliers = keep_outliers
        self.seed = seed

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Rows with the same value in `groups` are tested together."""
        plan = make_plan(*self._problem(X, y, groups))
        with Placement().start() as workers:
            outcome = search(plan, Runner(workers))
        scores = [answer.scores for answer in outcome.answers]
        self.model_, self.notes_ = outcome.model, outcome.summary["notes"]
        self.scores_ = scores[0] if self._one_dimensional else scores
        self.leaderboard_ = pd.concat([answer.leaderboard for answer in outcome.answers], ignore_index=True)
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self._predicted(X, "pred")[0]

    def predict_interval(self, X: Any) -> tuple[np.ndarray, ...]:
        """The lower and upper ends of the 90% interval."""
        return self._predicted(X, "lo", "hi")

    def _predicted(self, X: Any, *parts: str) -> tuple[np.ndarray, ...]:
        table = from_frame(self._inputs(X, reset=False))
        frame = predict_table(self.model_, table)
        return tuple(self._shaped([frame[f"{t.name}_{part}"] for t in self.model_.targets]) for part in parts)
