"""A row for each candidate."""

import math
from collections.abc import Sequence
from dataclasses import fields
from typing import Any

import numpy as np
import pandas as pd

from jaxmodels import scoring
from jaxmodels.learners.networks import Net
from jaxmodels.learners.trees import Boosted
from jaxmodels.learners.trial import Candidate
from jaxmodels.search.study import Entry

COLUMNS = (
    *("target", "learner", "layers", "upper", "lower", "topology", "transfer", "weights", "train_mse", "mse"),
    *("pct_error", "aic", "mdl", "r2", "status", "model", "stage", "blend_weight", "rmse", "mae"),
    *("squared_correlation", "effective_weights", "train_rows"),
)
WHOLE_NUMBERS = ("layers", "upper", "lower", "weights", "train_rows")


def describe(candidate: Candidate) -> str:
    """A candidate in a few words, such as "nets 2×(7/7) tanh II, log inputs"."""
    learner: Any = candidate.learner
    if isinstance(learner, Net):
        details = [str(learner.architecture)]
    elif isinstance(learner, Boosted):
        details = [f"{learner.trees} trees of depth {learner.depth}"]
    else:
        changed = [f.name for f in fields(learner) if f.name != "name" and getattr(learner, f.name) != f.default]
        values = {name.replace("_", " "): getattr(learner, name) for name in changed}
        details = [name if value is True else f"{name} {value:g}" for name, value in values.items()]
    transforms = ["log inputs"] * candidate.compress + ["log target"] * candidate.log_target
    transforms += [f"{candidate.augment} rows"] * bool(candidate.augment)
    return ", ".join([" ".join([learner.name, *details[:1]]), *details[1:], *transforms])


def identify(candidate: Candidate) -> dict[str, Any]:
    """The columns that say which candidate a row is for."""
    learner = candidate.learner
    row: dict[str, Any] = {"learner": learner.name, "model": describe(candidate)}
    if isinstance(learner, Net):
        network = learner.architecture
        row |= {"layers": len(network.widths), "transfer": network.transfer}
        if len(network.branches) == 2:
            (upper, *_), (lower, *_) = network.branches
            row |= {"upper": upper, "lower": lower, "topology": "II" if network.skip else "I"}
    return row


def row_for(entry: Entry, stage: str) -> dict[str, Any]:
    """`mse` and its kin are on the held rows; AIC and MDL are on the training rows."""
    row = identify(entry.candidate) | {"stage": stage}
    fits = [result.fit for result in entry.results]
    if not entry.sound:
        failures = [fit.status for fit in fits if fit.status.startswith("failed")]
        return row | {"weights": fits[0].weights, "status": failures[0] if failures else "diverged"}
    row |= {name: float(value) for name, value in scoring.measure(entry.measured, entry.predicted)._asdict().items()}
    row |= {
        "weights": float(np.max([fit.weights for fit in fits])),
        "effective_weights": float(np.mean([fit.effective_weights for fit in fits])),
        "train_rows": round(np.mean([result.train_rows for result in entry.results])),
        "train_mse": np.mean([result.train_mse for result in entry.results]),
        "status": max(sorted({fit.status for fit in fits}), key=[fit.status for fit in fits].count),
    }
    return with_criteria(row)


def with_criteria(row: dict[str, Any]) -> dict[str, Any]:
    arguments = row["train_mse"], row["train_rows"], row["weights"]
    return row | {"aic": float(scoring.aic(*arguments)), "mdl": float(scoring.mdl(*arguments))}


def merit(row: dict[str, Any], rank_by: str) -> float:
    """Lower is better; infinite for a row that cannot be ranked. AIC and MDL reward interpolation once k nears N."""
    if "mse" not in row:
        return math.inf
    if rank_by in ("aic", "mdl"):
        return float(row[rank_by]) if row["weights"] < row["train_rows"] - 1 else math.inf
    return float(row["mse"])


def as_frame(target: str, rows: Sequence[dict[str, Any]], rank_by: str) -> pd.DataFrame:
    """Finalists first, since their figures are from other rows than the race's; then by merit."""
    ordered = sorted(rows, key=lambda row: (row["stage"] != "final", merit(row, rank_by), merit(row, "mse")))
    frame = pd.DataFrame(ordered, columns=COLUMNS).assign(target=target)
    return frame.astype(dict.fromkeys(WHOLE_NUMBERS, "Int64"))
