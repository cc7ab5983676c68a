"""`--augment`: try the best candidate of each learner again with synthetic rows, and say whether they helped."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from jaxmodels.search.blend import clearly_smaller
from jaxmodels.search.study import Design, Entry, Study


def try_synthetic_rows(
    study: Study, design: Design, entries: Sequence[Entry]
) -> tuple[list[Entry], list[dict[str, Any]]]:
    """The new entries, and for each its comparison with the same candidate on real rows alone."""
    worst_first = sorted((entry for entry in entries if entry.sound), key=lambda entry: -entry.mse)
    best = list({entry.candidate.learner.name: entry for entry in worst_first}.values())
    twins = study.evaluate([replace(entry.candidate, augment=study.spec.augment) for entry in best], design.folds)
    groups = study.dataset.groups[design.held]

    def compare(plain: Entry, twin: Entry) -> dict[str, Any]:
        without, with_rows = (entry.predicted - entry.measured for entry in (plain, twin))
        helped = twin.sound and clearly_smaller(with_rows, without, groups)
        hurt = twin.sound and clearly_smaller(without, with_rows, groups)
        return {
            "learner": plain.candidate.learner.name,
            "method": study.spec.augment,
            "rmse_without": plain.mse**0.5,
            "rmse_with": twin.mse**0.5 if twin.sound else None,
            "helped": helped,
            "verdict": "helped" if helped else "hurt" if hurt else "no clear change" if twin.sound else "failed",
        }

    return twins, [compare(*pair) for pair in zip(best, twins, strict=True)]
