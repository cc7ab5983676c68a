"""A learner, with what is done to the data before it sees them."""

from collections.abc import Hashable
from dataclasses import dataclass

from jaxmodels.learners.base import Learner, TableSize
from jaxmodels.learners.scaling import COMPONENTS
from jaxmodels.synth.spec import Method


@dataclass(frozen=True, kw_only=True)
class Transform:
    log_inputs: bool = False  # in effect, and of the skewed ones alone
    log_target: bool = False
    components: bool = False  # the leading principal components stand for the inputs
    by_grade: bool = False  # a model for each step between grades, in place of one for them all


@dataclass(frozen=True)
class Candidate:
    learner: Learner
    transform: Transform = Transform()
    augment: Method | None = None  # also train on synthetic rows, made from the training rows
    augment_rows: int | None = None  # default: by the real ones

    def __str__(self) -> str:
        """Such as "nets 2×(7/7) tanh II, log inputs"."""
        details = self.learner.details()
        words = [" ".join([self.learner.name, *details[:1]]), *details[1:]]
        if self.transform.log_inputs:
            words.append("log inputs")
        if self.transform.components:
            words.append("components")
        if self.transform.log_target:
            words.append("log target")
        if self.transform.by_grade:
            words.append("by grade")
        if self.augment:
            words.append(f"{self.augment} rows")
        return ", ".join(words)

    def share_of(self, table: TableSize) -> TableSize:
        """The rows and columns that its learner gets from a table of this size."""
        rows = min(table.rows, self.learner.most_rows(table.columns))
        columns = min(table.columns, COMPONENTS) if self.transform.components else table.columns
        return TableSize(rows, self.learner.most_columns(TableSize(rows, columns)))

    def program(self, table: TableSize) -> Hashable:
        return self.learner.program(self.share_of(table))

    def batch(self, table: TableSize) -> Hashable:
        """The same for candidates that can be fitted in one call."""
        return self.learner.batch(), self.transform, self.augment, self.share_of(table)
