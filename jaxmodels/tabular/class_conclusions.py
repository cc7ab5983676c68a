"""What a search found for a target that is a class, put into figures."""

from dataclasses import asdict, replace

import numpy as np

from jaxmodels import scoring
from jaxmodels.model.classes import Classes
from jaxmodels.model.fitted import Classifier, ClassTarget
from jaxmodels.runs.summary import Baseline, ClassSetScores, ClassTargetScores
from jaxmodels.selection.records import Selection
from jaxmodels.tabular import wording
from jaxmodels.tabular.assessing import domain_of
from jaxmodels.tabular.scored_sets import scored_sets
from jaxmodels.tabular.study import Study


def conclude(
    study: Study, name: str, selection: Selection
) -> tuple[ClassTarget, ClassTargetScores, dict[str, np.ndarray]]:
    """The model, its scores, and its columns of `predictions.csv`."""
    dataset, classes, single = study.dataset, study.dataset.classes[name], selection.single
    best = Classifier(selection.best.description, selection.best.chain)
    small = single and Classifier(single.description, single.chain)
    target = ClassTarget(name, classes, best, small, domain_of(study, name, selection))
    chances = best(dataset.x)
    scores = _scores(study, name, selection, chances)
    chances[selection.split.held] = selection.best.held_predictions
    columns = {
        "measured_class": classes.named(dataset.targets[name]),
        "predicted_class": classes.named(chances.argmax(axis=1)),
        **{f"p_{label}": each for label, each in zip(classes.labels, chances.T, strict=True)},
    }
    return target, scores, columns


def _scores(study: Study, name: str, selection: Selection, fitted: np.ndarray) -> ClassTargetScores:
    y, classes, single = study.dataset.targets[name], study.dataset.classes[name], selection.single
    found = scored_sets(selection, fitted)
    sets = {
        kind: ClassSetScores(**scoring.measure_classes(y[rows], chances)._asdict(), rows=len(rows))
        for kind, rows, chances in found
    }
    scored_on, rows, chances = found[-1]
    baseline = _baseline(classes, y[selection.split.usable], y[rows])
    confusion = np.zeros((len(classes.labels),) * 2, int)
    np.add.at(confusion, (y[rows].astype(int), chances.argmax(axis=1)), 1)
    scores = ClassTargetScores(
        **asdict(sets[scored_on]),
        scored_on=scored_on,
        model=selection.best.description,
        sets=sets,
        learned=not selection.is_mean and sets[scored_on].log_loss < baseline.log_loss,
        single=single.description if single else None,
        single_log_loss=float(np.mean(single.held_errors**2)) if single else None,
        labels=classes.labels,
        confusion=confusion.tolist(),
        baseline=baseline,
        verdict="",
        disputed=wording.disputed_names(study.dataset, selection),
    )
    return replace(scores, verdict=wording.class_verdict(study, name, selection, scores))


def _baseline(classes: Classes, trained: np.ndarray, scored: np.ndarray) -> Baseline:
    counts = np.bincount(trained.astype(int), minlength=len(classes.labels)).clip(min=0.5)  # none is ruled out
    guessed = scoring.measure_classes(scored, np.tile(counts / counts.sum(), (len(scored), 1)))
    return Baseline(commonest=classes.labels[counts.argmax()], log_loss=guessed.log_loss, accuracy=guessed.accuracy)
