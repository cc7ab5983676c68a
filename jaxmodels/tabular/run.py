"""A finished run of `sweep` or `fit`, and what is printed of it."""

from collections.abc import Iterator
from dataclasses import asdict
from functools import cached_property
from typing import TYPE_CHECKING

import pandas as pd

from jaxmodels.runs.manifest import SUMMARY
from jaxmodels.runs.run import Block, Run
from jaxmodels.runs.summary import SweepSummary, TargetScores, Totals

if TYPE_CHECKING:
    from jaxmodels.report.page import Page

SHOWN_CANDIDATES = 10
SHOWN_COLUMNS = ["model", "weights", "rmse", "r2", "aic", "mdl", "blend_weight"]


class SweepRun(Run):
    @cached_property
    def typed_summary(self) -> SweepSummary:
        return self.folder.read(SUMMARY, SweepSummary)

    @property
    def advice(self) -> str:
        return "Use it with `jaxmodels predict`, `optimize` or `export`."

    @property
    def predictions(self) -> pd.DataFrame:
        predictions, summary = super().predictions, self.typed_summary
        with self.folder.reading("predictions.csv"):
            if len(predictions) != summary.rows * len(summary.scores):
                raise ValueError("rows are missing")
        return predictions

    def parse(self) -> object:
        return super().parse(), self.predictions, self.leaderboard

    def rows_of(self, name: str, target: str) -> pd.DataFrame:
        """One target's part of a CSV file; empty if the run has no such file."""
        if not self.has(name):
            return pd.DataFrame()
        table = self.table(name)
        return table[table["target"] == target].drop(columns="target")

    def printed(self) -> Iterator[Block]:
        for target, scores in self.typed_summary.scores.items():
            yield from self._printed_target(target, scores)

    def printed_ending(self) -> str:
        return training_in_words(self.typed_summary) + super().printed_ending()

    def page(self) -> "Page":
        from jaxmodels.tabular.page import sweep_page

        return sweep_page(self)

    def _printed_target(self, target: str, scores: TargetScores) -> Iterator[Block]:
        yield f"\n{scores.verdict}\nModel: {scores.model}."
        if scores.single not in (None, scores.model):
            error = "" if scores.single_rmse is None else f" (RMSE {scores.single_rmse:.3g} on rows left out)"
            yield f"One small model, for --single: {scores.single}{error}."
        yield ""
        sets = pd.DataFrame({"set": name} | asdict(each) for name, each in scores.sets.items())
        yield sets[["set", "rows", "rmse", "mae", "r2"]]

        board = self.rows_of("leaderboard.csv", target)
        if len(board) > 1:
            yield f"\nThe first of {len(board):,} candidates, on the rows that ranked them:"
            yield board[SHOWN_COLUMNS].head(SHOWN_CANDIDATES)
        elif len(coefficients := self.rows_of("coefficients.csv", target)):
            yield ""
            yield coefficients
            if test := scores.lack_of_fit:
                yield f"Lack of fit: F({test.df}, {test.pure_error_df}) = {test.f:.3g}, p = {test.p:.3g}."
        if effects := scores.augmentation:
            yield f"\nEach learner's best model, without and with {effects[0].method} rows, scored on real rows:"
            yield pd.DataFrame(effects).drop(columns=["method", "helped"])


def training_in_words(totals: Totals) -> str:
    return f"{totals.networks_trained:,} networks trained on {totals.device}. " if totals.networks_trained else ""
