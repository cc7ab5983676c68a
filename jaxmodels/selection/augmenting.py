"""`--augment`: try the best candidate of each learner again with synthetic rows, and see whether they helped."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from jaxmodels.selection.blend import clearly_smaller
from jaxmodels.selection.cross_validation import CrossValidator, Validated
from jaxmodels.selection.records import SyntheticComparison
from jaxmodels.selection.splits import Split
from jaxmodels.synth.spec import Method


def try_synthetic_rows(
    validator: CrossValidator,
    split: Split,
    held_groups: np.ndarray,
    plain: Sequence[Validated],
    method: Method,
    rows: int | None,
) -> dict[Validated, SyntheticComparison]:
    """The new results, each with its comparison."""
    worst_first = sorted(
        (each for each in plain if each.sound and not each.candidate.learner.UNSCALED), key=lambda each: -each.loss
    )
    best_of_each = list({each.candidate.learner.name: each for each in worst_first}.values())
    twins = validator.validate(
        [replace(each.candidate, augment=method, augment_rows=rows) for each in best_of_each], split.folds
    )
    return {
        twin: SyntheticComparison(
            candidate=twin.candidate,
            rmse_without=original.loss**0.5,
            rmse_with=twin.loss**0.5 if twin.sound else None,
            helped=twin.sound and clearly_smaller(twin.errors, original.errors, held_groups),
            hurt=twin.sound and clearly_smaller(original.errors, twin.errors, held_groups),
        )
        for original, twin in zip(best_of_each, twins, strict=True)
    }
