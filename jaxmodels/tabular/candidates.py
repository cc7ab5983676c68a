"""The part of a sweep's page that is about its models: the one that was chosen, and those that were tried."""

from collections.abc import Iterator

import pandas as pd

from jaxmodels.export.equation import equations
from jaxmodels.export.program import lower
from jaxmodels.learners.options import GRID
from jaxmodels.model.fitted import ClassTarget, Model, Target
from jaxmodels.model.steps import Blend
from jaxmodels.report import networks
from jaxmodels.report.page import Section
from jaxmodels.runs.summary import AnyScores, ClassTargetScores, TargetScores
from jaxmodels.selection.standings import Stage
from jaxmodels.tabular.run import SweepRun, board_columns, formula_in_words, parameter_table

FEWEST_FOR_GRID_MAPS = 13
POLYNOMIALS = ("linear", "quadratic", "reduced")
COEFFICIENT_DIGITS = 10  # since terms in the inputs' own units can nearly cancel
PARAMETER_DIGITS = 6
WORDS = {
    **{name: name.capitalize() for name in ("model", "stage", "status", "weights", "accuracy", "run", "target")},
    **{name: name.capitalize() for name in ("term", "coefficient", "parameter", "value")},
    **{name: name.upper() for name in ("rmse", "mae", "aic", "mdl")},
    "r2": "R²",
    "log_loss": "Log loss",
    "balanced_accuracy": "Balanced accuracy",
    "blend_weight": "Share",
    "scored_on": "Scored on",
    "std_error": "Standard error",
    "stderr": "Standard error",
}


def leader(board: pd.DataFrame) -> str:
    """The kind of learner with most weight in the model."""
    shares = board.groupby("learner")["blend_weight"].sum()
    return str(shares.idxmax()) if shares.any() else ""


def formula_sections(scores: AnyScores) -> Iterator[Section]:
    if isinstance(scores, TargetScores) and scores.formula:
        text = " ".join([formula_in_words(scores.formula), *scores.formula.doubts])
        yield Section(
            "Your formula", text, table=parameter_table(scores), words=WORDS, digits={"value": PARAMETER_DIGITS}
        )


def polynomial_sections(run: SweepRun, target: Target | ClassTarget, scores: AnyScores) -> Iterator[Section]:
    if isinstance(scores, ClassTargetScores) or not scores.learned:
        return
    is_single = target.single is not None and any(isinstance(step, Blend) for step in target.best.chain)
    small = target.predictor(is_single)
    if small.description.startswith(POLYNOMIALS) and (
        found := equations(lower(Model(run.model.inputs, (target,)), is_single))
    ):
        which = "small model of --single" if is_single else "model"
        text = f"The {which}: {small.description}. It holds within the data's ranges."
        yield Section("The equation", text, lines=[*found[0].plainly[1:], *found[0].inputs])
    if len(coefficients := run.rows_of("coefficients.csv", target.name)):
        logged = ", for the log of the target" if run.folder.manifest.spec["log_target"] else ""
        text = f"Every term of a least-squares polynomial, in the inputs' own units{logged}."
        if test := scores.lack_of_fit:
            text += f" Lack of fit: F = {test.f:.3g}, p = {test.p:.3g}."
        yield Section(
            "Response surface", text, table=coefficients, words=WORDS, digits={"coefficient": COEFFICIENT_DIGITS}
        )


def candidate_sections(board: pd.DataFrame, scores: AnyScores) -> Iterator[Section]:
    if len(board) == 1:
        return
    error = "log_loss" if isinstance(scores, ClassTargetScores) else "rmse"
    nets = board[board["learner"] == GRID].dropna(subset=["upper", error])
    if (nets["stage"] == Stage.RACE).any():
        text = (
            "Finalists come first. Candidates from the heat were trained briefly on fewer rows, "
            "so compare them only with each other."
        )
        compared, marked = nets[nets["stage"] == Stage.RACE], nets[nets["stage"] == Stage.FINAL]
        where = "in the heat; red dots went on to the final"
    else:
        text = ""
        compared, marked = nets, nets[:1]
        where = "on the rows that ranked it; the red dot won"
    shown = board[[*board_columns(scores), "stage", "status"]].dropna(axis="columns", how="all")
    yield Section("Leaderboard", text, table=shown, words=WORDS)
    if len(compared) >= FEWEST_FOR_GRID_MAPS:
        best, worst = networks.colour_limits(compared[error])
        text = f"Each network's {WORDS[error]} {where}. Yellow is {best:.3g}, and purple {worst:.3g} or more."
        yield Section("The grid", text, networks.grid_maps(compared, marked, error, WORDS[error]))
        text = "AIC and MDL are from the training error, and mislead once the weights are nearly as many as the rows."
        charts = networks.error_against_size(compared, {name: WORDS[name] for name in (error, "aic", "mdl")})
        yield Section("Error against size", text, charts)


def network_sections(run: SweepRun, target: Target | ClassTarget) -> Iterator[Section]:
    if len(curves := run.rows_of("curves.csv", target.name)):
        loss = (
            ("train_log_loss", "Training log loss")
            if isinstance(target, ClassTarget)
            else ("scaled_train_mse", "Training MSE ÷ variance")
        )
        yield Section("Learning curves", charts=[networks.learning_curves(curves, *loss)])
    terms = [term for column in run.model.inputs for term in column.terms]
    if (
        isinstance(target, Target)
        and target.single
        and (diagram := networks.network_diagram(target.single.chain, terms, target.name))
    ):
        text = f"{target.single.description}. Blue links are positive and orange ones negative; thicker is larger."
        yield Section("The single network", text, [diagram])
