"""A finished run of `sweep` or `fit`, and what is printed of it."""

from collections.abc import Iterator
from dataclasses import asdict
from functools import cached_property
from typing import TYPE_CHECKING

import pandas as pd

from jaxmodels.runs.manifest import SUMMARY
from jaxmodels.runs.run import Block, Run
from jaxmodels.runs.summary import AnyScores, ClassTargetScores, FormulaFit, SweepSummary, TargetScores, Totals

if TYPE_CHECKING:
    from jaxmodels.report.page import Page

SHOWN_CANDIDATES = 10
CLASS_SCORES = ["log_loss", "accuracy", "balanced_accuracy"]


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

    def _printed_target(self, target: str, scores: AnyScores) -> Iterator[Block]:
        yield f"\n{scores.verdict}\nModel: {scores.model}."
        if scores.single not in (None, scores.model):
            yield f"One small model, for --single: {scores.single}{_single_error(scores)}."
        yield ""
        sets = pd.DataFrame({"set": name} | asdict(each) for name, each in scores.sets.items())
        if isinstance(scores, ClassTargetScores):
            yield sets[["set", "rows", *CLASS_SCORES]]
            yield "\nThe unseen rows of each class, by the class that was predicted:"
            yield confusion_table(scores)
        else:
            yield sets[["set", "rows", "rmse", "mae", "r2"]]
            yield from _printed_formula(scores)

        board = self.rows_of("leaderboard.csv", target)
        if len(board) > 1:
            yield f"\nThe leaders among {len(board):,} candidates, on the rows that ranked them:"
            yield board[board_columns(scores)].head(SHOWN_CANDIDATES)
        if isinstance(scores, ClassTargetScores):
            return
        if len(board) == 1 and len(coefficients := self.rows_of("coefficients.csv", target)):
            yield ""
            yield coefficients
            if test := scores.lack_of_fit:
                yield f"Lack of fit: F({test.df}, {test.pure_error_df}) = {test.f:.3g}, p = {test.p:.3g}."
        if effects := scores.augmentation:
            yield f"\nEach learner's best model, without and with {effects[0].method} rows, scored on real rows:"
            yield pd.DataFrame(effects).drop(columns=["method", "helped"])


def board_columns(scores: AnyScores) -> list[str]:
    """Those of the leaderboard that are worth showing."""
    figures = CLASS_SCORES if isinstance(scores, ClassTargetScores) else ["rmse", "r2", "aic", "mdl"]
    return ["model", "weights", *figures, "blend_weight"]


def confusion_table(scores: ClassTargetScores) -> pd.DataFrame:
    table = pd.DataFrame(scores.confusion, columns=[f"as {label}" for label in scores.labels])
    return pd.concat([pd.Series(scores.labels, name="class"), table], axis="columns")


def parameter_table(scores: TargetScores) -> pd.DataFrame:
    """With each one's correlations."""
    assert scores.formula
    table = pd.DataFrame(scores.parameters).rename(columns={"name": "parameter", "lo": "95% from", "hi": "95% to"})
    correlations = pd.DataFrame(scores.formula.correlations, columns="r with " + table["parameter"], dtype=float)
    return table.astype(dict.fromkeys(table.columns[1:], float)).join(correlations)


def formula_in_words(formula: FormulaFit) -> str:
    chi_square = "" if formula.reduced_chi_square is None else f" The reduced χ² is {formula.reduced_chi_square:.3g}."
    return (
        f"{formula.text} misses unseen rows by {formula.rmse or 0:.3g} (RMSE). Its residual standard deviation is "
        f"{formula.residual_sd or 0:.4g}, on {formula.degrees_of_freedom:,} degrees of freedom.{chi_square}"
    )


def training_in_words(totals: Totals) -> str:
    return f"{totals.networks_trained:,} networks trained on {totals.device}. " if totals.networks_trained else ""


def _single_error(scores: AnyScores) -> str:
    measure, error = (
        ("log loss", scores.single_log_loss) if isinstance(scores, ClassTargetScores) else ("RMSE", scores.single_rmse)
    )
    return "" if error is None else f" ({measure} {error:.3g} on rows left out)"


def _printed_formula(scores: TargetScores) -> Iterator[Block]:
    if scores.formula:
        table = parameter_table(scores)
        yield f"\n{formula_in_words(scores.formula)}"
        values = table["value"].map("{:.7g}".format).where(table["stderr"].notna(), "not fixed")
        yield table.loc[:, :"95% to"].assign(value=values)
        yield from scores.formula.doubts
