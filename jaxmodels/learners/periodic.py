"""Wide networks on periodic embeddings of each input (Gorishniy, Rubachev and Babenko, 2022), for sharp, clean data."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Self

from jaxmodels.learners.base import LONG_TABLE, SHORT_TABLE, Examples, Family, Fit, Keep, Learner, TableSize, Task
from jaxmodels.learners.options import LearnerOptions

MOST_INPUTS = 64
BATCH_SIZE_UP_TO_ROWS = {100: 32, LONG_TABLE: 96, math.inf: 256}
SECONDS_PER_ROW_SEEN = 4e-6


@dataclass(frozen=True)
class PeriodicNet(Learner):
    ACCELERATED = True
    TRANSFORMS_TRIED = 1

    updates: int = 2_500
    starts: int = 1  # whose predictions are averaged
    refit_starts: int = 3
    weight_decay: float = 0.1
    name: str = "periodic"

    def batch_size(self, rows: int) -> int:
        return next(size for most_rows, size in BATCH_SIZE_UP_TO_ROWS.items() if rows <= most_rows)

    def seconds(self, size: TableSize) -> float:
        return SECONDS_PER_ROW_SEEN * self.starts * self.updates * self.batch_size(size.rows)

    def most_columns(self, size: TableSize) -> int:
        return min(size.columns, MOST_INPUTS)

    def program(self, size: TableSize) -> Hashable:
        return type(self), self.most_columns(size)

    def for_refit(self, keep: Keep) -> Self:
        return replace(self, starts=max(self.starts, self.refit_starts))

    def fit(self, examples: Examples, seed: int) -> Fit:
        from jaxmodels.learners.periodic_fit import fit_periodic  # loads JAX

        return fit_periodic(self, examples, seed)


def _candidates(options: LearnerOptions, task: Task) -> list[PeriodicNet]:
    if options.effort == "thorough":
        return [PeriodicNet(updates=5_000, starts=2, refit_starts=6, weight_decay=decay) for decay in (0.03, 0.2)]
    return [PeriodicNet()]


PERIODIC = Family(
    about="networks on periodic embeddings",
    alone=lambda options, task: PeriodicNet(starts=options.starts or 3),
    candidates=_candidates,
    in_default_sweep=lambda task: task.rows > SHORT_TABLE,
    under_effort={"quick": False, "thorough": True},
)
