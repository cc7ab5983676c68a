"""From chosen candidates to models of all the usable rows."""

from collections.abc import Sequence

import numpy as np

from jaxmodels.selection.cross_validation import CrossValidator, Validated
from jaxmodels.selection.records import Chosen
from jaxmodels.selection.standings import require_rankable, standings_of


def require_refitted(validator: CrossValidator, refits: Sequence[Validated]) -> None:
    """Refuse if none of them could be fitted."""
    require_rankable(standings_of(refits), "mse", validator.target)


def as_chosen(validated: Validated, refit: Validated) -> Chosen:
    fit = refit.folds[0].fit
    return Chosen(str(validated.candidate), fit.chain, validated.predicted, validated.plain_errors, fit.estimates)


def learning_curves(fitted: Sequence[Validated]) -> dict[str, np.ndarray]:
    curves = {str(each.candidate): each.folds[0].fit.curve for each in fitted}
    return {description: curve for description, curve in curves.items() if curve is not None}
