"""A paragraph on what a sweep did, to paste into a paper."""

from collections.abc import Iterator

from jaxmodels.errors import listing
from jaxmodels.learners.options import GRID
from jaxmodels.learners.registry import FAMILIES, load_family
from jaxmodels.runs.summary import ClassTargetScores
from jaxmodels.selection.blend import RESAMPLES
from jaxmodels.selection.standings import Stage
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
    spec = manifest.spec
    learners = list(board["learner"].unique())
    kinds = dict.fromkeys(
        load_family(name).about if name in FAMILIES else f"the formula {spec['formula']}" for name in learners
    )
    has_classes = bool(run.model.classes)
    yield (
        f"Models of {listing(summary.scores)} were fitted to {summary.rows:,} rows and {len(summary.inputs):,} inputs "
        f"with jaxmodels {run.version} (seed {spec['seed']}), using {listing(kinds, most=len(kinds))}."
    )
    if GRID in learners:
        if len(run.model.classes) < len(summary.scores):
            yield f"The networks were trained by {TRAINERS[spec['trainer']]}."
        if has_classes:
            yield "Classes were fitted under the log loss, and the linear and quadratic models were logistic."
    for option, way in (("increasing", "fall"), ("decreasing", "rise")):
        if spec[option]:
            yield f"Every model was constrained never to {way} with {listing(spec[option])}."
    if spec["sd"]:
        yield f"Rows were weighted by the standard errors in {listing(spec['sd'])}."
    if (board["stage"] == Stage.RACE).any():
        yield "A short race on a sample of the rows chose which to train in full."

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
    if (board["blend_weight"] > 0).sum() > len(summary.scores):
        yield (
            "The final model is a blend with non-negative weights, refitted on all training rows. Its cross-validated "
            f"error was corrected for selection by redoing the blend on {RESAMPLES} bootstrap resamples and scoring "
            "the rows left out."
        )
    for name, scores in summary.scores.items():
        if isinstance(scores, ClassTargetScores):
            yield (
                f"For {name}, the {scores.scored_on} log loss was {scores.log_loss:.3g} and the accuracy "
                f"{scores.accuracy:.1%} ({scores.rows:,} rows)."
            )
            continue
        measured = scores.sets[scores.scored_on]
        explained = "" if measured.r2 is None else f" and R² was {measured.r2:.3f}"
        yield f"For {name}, the {scores.scored_on} RMSE was {measured.rmse:.3g}{explained} ({measured.rows:,} rows)."
        if scores.rmse != measured.rmse:
            yield f"Allowing for the leverage of the runs left out, that is {scores.rmse:.3g} inside the design."
