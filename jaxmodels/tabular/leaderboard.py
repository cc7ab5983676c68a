"""The standings as `leaderboard.csv` shows them."""

from dataclasses import asdict

import pandas as pd

from jaxmodels.learners.base import Ending
from jaxmodels.selection.records import Selection
from jaxmodels.selection.standings import Stage, Standing

COLUMNS = (
    *("target", "learner", "layers", "upper", "lower", "topology", "transfer", "weights", "train_mse", "mse"),
    *("pct_error", "aic", "mdl", "r2", "status", "model", "stage", "blend_weight", "rmse", "mae"),
    *("squared_correlation", "effective_weights", "train_rows"),
    *("log_loss", "accuracy", "balanced_accuracy", "train_log_loss"),
)
WHOLE_NUMBERS = ("layers", "upper", "lower", "weights", "train_rows")

Cells = dict[str, str | float]


def leaderboard(target: str, selection: Selection) -> pd.DataFrame:
    """Finalists first, since their figures are from other rows than the race's; then by merit."""
    ordered = sorted(
        selection.standings, key=lambda each: (each.stage != Stage.FINAL, each.merit(selection.rank_by), each.loss)
    )
    frame = pd.DataFrame(map(_cells, ordered), columns=COLUMNS).assign(target=target)
    return frame.astype(dict.fromkeys(WHOLE_NUMBERS, "Int64"))


def _cells(standing: Standing) -> Cells:
    learner = standing.candidate.learner
    cells: Cells = {
        "learner": learner.name,
        "model": str(standing.candidate),
        "stage": standing.stage.value,
        "status": _status(standing),
        "weights": standing.weights,
        "blend_weight": standing.blend_weight,
        "aic": standing.criterion("aic"),
        "mdl": standing.criterion("mdl"),
    }
    if standing.figures:
        cells |= asdict(standing.figures)
    if network := learner.network():
        cells |= network.levels
    return cells


def _status(standing: Standing) -> str:
    if standing.ending == Ending.FAILED:
        return f"failed: {standing.reason}"
    if standing.same_as:
        return f"same as {standing.same_as}"
    if standing.stage == Stage.RACE and standing.figures:
        return "raced out"
    return standing.ending.value
