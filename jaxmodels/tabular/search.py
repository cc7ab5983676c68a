"""Model every target of a study. The result depends on the study alone, never on where its jobs run."""

from __future__ import annotations

from dataclasses import dataclass, replace
from importlib import import_module
from typing import TYPE_CHECKING

import pandas as pd

from jaxmodels.learners.knowledge import Sample
from jaxmodels.model.fitted import Model
from jaxmodels.model.inputs import Category
from jaxmodels.runs.manifest import MODEL
from jaxmodels.runs.summary import SweepSummary
from jaxmodels.runs.workflow import Results, csv_files
from jaxmodels.selection.cross_validation import CrossValidator, Spent, TrialRunner
from jaxmodels.selection.disputes import disputed_columns
from jaxmodels.selection.records import Selection
from jaxmodels.selection.rehearsal import Rehearsal, Round
from jaxmodels.store.codec import encode
from jaxmodels.tables.writing import EVERY_DIGIT, to_csv
from jaxmodels.tabular.study import Study
from jaxmodels.workers.devices import Device
from jaxmodels.workers.jobs import Workers, share
from jaxmodels.workers.runner import Runner, side_by_side

if TYPE_CHECKING:
    from jaxmodels.tabular.conclusions import Conclusion


@dataclass(frozen=True)
class Searched:
    study: Study
    conclusions: list[Conclusion]  # for each target
    summary: SweepSummary

    @property
    def model(self) -> Model:
        return Model(self.study.dataset.inputs, tuple(each.target for each in self.conclusions), self.study.derived)

    @property
    def leaderboard(self) -> pd.DataFrame:
        return _joined([each.leaderboard for each in self.conclusions])

    def results(self) -> Results:
        dataset = self.study.dataset
        labels = {column.name: "str" for column in dataset.inputs if isinstance(column, Category)}
        classes = {name: each.named(dataset.targets[name]) for name, each in dataset.classes.items()}
        data = pd.DataFrame(dataset.columns | dataset.targets | classes).astype(labels | dict.fromkeys(classes, "str"))
        tables = csv_files(
            leaderboard=self.leaderboard,
            predictions=_joined([each.predictions for each in self.conclusions]),
            curves=_joined([each.curves for each in self.conclusions]),
        )
        if len(coefficients := _joined([each.coefficients for each in self.conclusions])):
            tables["coefficients.csv"] = to_csv(coefficients, digits=EVERY_DIGIT)  # their terms can nearly cancel
        return Results(self.summary, {MODEL: encode(self.model), "data.parquet": data.to_parquet(), **tables})


def search(study: Study, runner: Runner) -> Searched:
    def conclude_one(validator: CrossValidator) -> Conclusion:
        selection = _select(study, validator)
        if validator.knowledge.signs:
            selection = replace(selection, disputed=disputed_columns(validator, selection, study.dataset.groups))
        from jaxmodels.tabular.conclusions import conclude

        return conclude(study, validator.target, selection)

    # What concludes a search is slow to import, so that is done while its first jobs run.
    validators = _validators(study, replace(runner, meanwhile=lambda: import_module("jaxmodels.tabular.conclusions")))
    conclusions = side_by_side(conclude_one, validators, runner.workers)
    spent = [validator.spent for validator in validators]
    return Searched(study, conclusions, _summary(study, conclusions, spent, runner.workers))


def rehearse(study: Study) -> list[Round]:
    """The rounds of jobs that `search` would run."""
    rehearsal = Rehearsal()
    for validator in _validators(study, rehearsal):
        _select(study, validator)
    return rehearsal.rounds


def _select(study: Study, validator: CrossValidator) -> Selection:
    return study.protocols[validator.target].select(validator, study.splits[validator.target])


def _validators(study: Study, runner: TrialRunner) -> list[CrossValidator]:
    dataset = study.dataset
    widths = tuple(len(column.terms) for column in dataset.inputs)
    sample = share(Sample(dataset.x, dataset.targets, widths, study.limits, dataset.variances))
    return [
        CrossValidator(sample=sample, target=name, seed=study.spec.seed, runner=runner, knowledge=known)
        for name, known in study.knowledge.items()
    ]


def _summary(study: Study, conclusions: list[Conclusion], spent: list[Spent], workers: Workers) -> SweepSummary:
    networks = sum(each.networks for each in spent)
    device = workers.device if networks else Device("cpu", "cpu")
    lanes_at_work = min(workers.lanes, sum(each.jobs for each in spent))
    return SweepSummary(
        rows=len(study.dataset.x),
        backend=device.backend,
        device=device.name,
        candidates=sum(len(each.leaderboard) for each in conclusions),
        networks_trained=networks,
        network_epochs=sum(each.epochs for each in spent),
        train_seconds=sum(each.seconds for each in spent) / lanes_at_work,
        scores={each.target.name: each.scores for each in conclusions},
        inputs={column.name: column.kind for column in study.dataset.inputs},
        folds_keep_together=study.dataset.together,
        notes=(*study.dataset.notes, *(note for each in conclusions for note in each.notes)),
    )


def _joined(frames: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(frames, ignore_index=True)
