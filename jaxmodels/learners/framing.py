"""What is done to a fold's rows before a learner sees them, and to its answer afterwards."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from jaxmodels.learners.base import Examples
from jaxmodels.learners.candidate import Transform
from jaxmodels.learners.knowledge import Knowledge
from jaxmodels.learners.scaling import TargetScale, fit_scale, principal_components, screen, target_clip
from jaxmodels.model.spread import Limits
from jaxmodels.model.steps import Chain, Dense

# No class is ever quite ruled out: it is as if there had been this much of one more row, shared among them all.
IMAGINED_ROWS = 0.5


class TargetFrame(NamedTuple):
    to_learner: Callable[[Examples], Examples]  # leaves the inputs as they are
    back: Chain  # from the learner's answer to the real one


def target_frame(real: Examples, transform: Transform, knowledge: Knowledge, limits: Limits) -> TargetFrame:
    if knowledge.classes:
        return _of_classes(real, knowledge.classes)
    scale = TargetScale.fit(real.y, transform.log_target)

    def scaled(examples: Examples) -> Examples:
        if transform.log_target and knowledge.has_errors:  # a logarithm's error is the relative one
            relative = examples.row_weights * examples.y**2
            examples = examples._replace(weights=relative / relative.mean())
        return examples._replace(y=scale(examples.y))

    return TargetFrame(scaled, (*scale.undoing(), target_clip(real.y, limits)))


def _of_classes(real: Examples, classes: int) -> TargetFrame:
    """A learner hears only of the classes that its rows have."""
    present = np.unique(real.y)
    imagined = IMAGINED_ROWS / (len(real.y) + IMAGINED_ROWS)
    to_all = Dense((1 - imagined) * np.eye(classes)[:, present.astype(int)], np.full(classes, imagined / classes))

    def renumbered(examples: Examples) -> Examples:
        known = examples.only(np.isin(examples.y, present))
        return known._replace(y=np.searchsorted(present, known.y), classes=len(present))

    return TargetFrame(renumbered, (to_all,))


def input_coding(real: Examples, transform: Transform, columns: int) -> tuple[Chain, np.ndarray | None]:
    """The steps that give so many standardised columns, and those columns' signs."""
    scale = fit_scale(real.x, transform.log_inputs)
    if transform.components:
        assert real.signs is None
        return (scale, principal_components(scale(real.x), columns)), None
    screened = screen(scale, real.x, real.indicators if real.classes else real.y, columns)
    return (screened,), None if real.signs is None else real.signs[screened.columns]
