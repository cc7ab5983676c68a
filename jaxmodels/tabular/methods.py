"""A paragraph on what a sweep did, to paste into a paper."""

from collections.abc import Iterator

import pandas as pd

from jaxmodels.errors import listing
from jaxmodels.learners.options import GRID
from jaxmodels.learners.own_formula import NAME as FORMULA
from jaxmodels.learners.registry import FAMILIES, load_family
from jaxmodels.runs.summary import AnyScores, ClassTargetScores
from jaxmodels.selection.blend import RESAMPLES
from jaxmodels.selection.standings import Stage
from jaxmodels.store.codec import Json
from jaxmodels.tabular.run import SweepRun

TRAINERS = {
    "lm": "the Levenberg-Marquardt method with Bayesian regularisation",
    "momentum": "gradient descent with momentum",
    "gd": "gradient descent",
    "adam": "Adam",
}


def methods_paragraph(run: SweepRun) -> str:
    return " ".join(_sentences(run))


def _sentences(run: SweepRun) -> Iterator[str]:
    manifest, summary, board = run.folder.manifest, run.typed_summary, run.leaderboard
    spec, has_classes = manifest.spec, bool(run.model.classes)
    inputs = len(summary.inputs)
    yield (
        f"Models of {listing(summary.scores)} were fitted to {summary.rows:,} rows and {inputs:,} "
        f"input{'s' * (inputs > 1)} with jaxmodels {run.version} (seed {spec['seed']})."
    )
    if len(board) > len(summary.scores):
        kinds = dict.fromkeys(_about(name, spec) for name in board["learner"].unique())
        yield f"The candidates were {listing(kinds, most=len(kinds))}."
    if has_classes:
        yield "Classes were fitted under the log loss, for which linear and quadratic models were logistic."
    for option, way in (("increasing", "fall"), ("decreasing", "rise")):
        if spec[option]:
            yield f"Every model was constrained never to {way} with {listing(spec[option])}."
    if spec["sd"]:
        yield f"Rows were weighted by the standard errors in {listing(spec['sd'])}."
    if ((board["stage"] == Stage.RACE) & (board["learner"] == GRID)).any():
        yield "A short race on a sample of the rows chose which networks to train in full."

    sets = run.predictions["set"]
    if folds := sets[sets.str.startswith("fold")].nunique():
        yield f"Errors were estimated by {folds}-fold cross-validation{', stratified by class' * has_classes}."
        if summary.folds_keep_together:
            yield f"Rows with {summary.folds_keep_together} were kept in one fold."
    else:
        yield "Candidates were ranked on validation rows."
    yield "Scaling, the filling of gaps and any selection of inputs used training rows only."
    if outliers := (sets == "outlier").sum():
        yield f"Target values set aside as gross outliers: {outliers}."
    for name, scores in summary.scores.items():
        yield from _chosen(name, scores, board[board["target"] == name], spec)
        if isinstance(scores, ClassTargetScores):
            yield (
                f"Its {scores.scored_on} log loss was {scores.log_loss:.3g} and the accuracy "
                f"{scores.accuracy:.1%} ({scores.rows:,} rows)."
            )
            continue
        measured = scores.sets[scores.scored_on]
        explained = "" if measured.r2 is None else f" and R² was {measured.r2:.3f}"
        yield f"Its {scores.scored_on} RMSE was {measured.rmse:.3g}{explained} ({measured.rows:,} rows)."
        if scores.rmse != measured.rmse:
            yield f"Allowing for the leverage of the runs left out, that is {scores.rmse:.3g} inside the design."


def _chosen(target: str, scores: AnyScores, board: pd.DataFrame, spec: Json) -> Iterator[str]:
    members, is_class = board[board["blend_weight"] > 0], isinstance(scores, ClassTargetScores)
    shares = members.groupby("learner")["blend_weight"].sum().sort_values(ascending=False)
    if not len(members):
        usual = "the classes' shares" if is_class else "the mean"
        yield f"For {target}, no candidate clearly beat {usual} on rows left out, so that is the model."
    elif len(members) == 1:
        settings = "" if FORMULA in shares else f" ({scores.model})"
        yield f"The model of {target} is {_about(shares.index[0], spec)}{settings}."
    else:
        parts = (f"{_about(str(name), spec)} ({share:.0%})" for name, share in shares.items())
        yield (
            f"The model of {target} is a weighted mean of {len(members)} models, refitted on all training rows: "
            f"{listing(parts, most=len(shares))}. Its error was corrected for selection by redoing the weighting on "
            f"{RESAMPLES} bootstrap resamples and scoring the rows left out."
        )
    if GRID in shares:
        trainer = "adam" if is_class and spec["trainer"] == "lm" else spec["trainer"]
        yield f"The networks were trained by {TRAINERS[trainer]}."
    if FORMULA in shares:
        yield "Its parameters were fitted by least squares from many starts, with standard errors from the Jacobian."


def _about(learner: str, spec: Json) -> str:
    if learner == FORMULA:
        return f"the formula {spec['formula']}"
    return load_family(learner).about if learner in FAMILIES else learner
