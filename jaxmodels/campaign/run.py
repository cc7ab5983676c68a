"""A finished run of many runs."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import pandas as pd

from jaxmodels.errors import InputError
from jaxmodels.model.fitted import Model
from jaxmodels.runs.manifest import SUMMARY
from jaxmodels.runs.run import Block, Run
from jaxmodels.runs.summary import AnyScores, Totals
from jaxmodels.tabular.run import SweepRun, training_in_words

if TYPE_CHECKING:
    from jaxmodels.report.page import Page

FINISHED = "finished"
Cell = bool | int | float | str | None


@dataclass(frozen=True, kw_only=True)
class CampaignSummary(Totals):
    runs: list[dict[str, Cell]]  # the rows of scores.csv, whose columns depend on which settings differ
    failed: list[str] = field(default_factory=list)
    scores: dict[str, dict[str, AnyScores]]  # by finished run, then target
    notes: tuple[str, ...]


class CampaignRun(Run):
    @cached_property
    def typed_summary(self) -> CampaignSummary:
        return self.folder.read(SUMMARY, CampaignSummary)

    @cached_property
    def model(self) -> Model:
        raise InputError(f"{self.folder.path} holds several runs. {self.advice}")

    @property
    def advice(self) -> str:
        return f"Name one of the runs inside it, such as {self.folder.path / next(iter(self.typed_summary.scores))}."

    def printed(self) -> Iterator[Block]:
        summary = self.typed_summary
        scores = pd.DataFrame(summary.runs).drop(columns="status", errors="ignore")
        yield scores[~scores["run"].isin(summary.failed)].infer_objects()
        if summary.failed:
            yield f"\n{self.failures_in_words()} Repeating the command tries only those again."

    def printed_ending(self) -> str:
        return training_in_words(self.typed_summary) + super().printed_ending()

    def page(self) -> "Page":
        from jaxmodels.campaign.page import campaign_page

        return campaign_page(self)

    def parse(self) -> object:
        return self.typed_summary

    def is_whole(self) -> bool:
        if not super().is_whole() or self.typed_summary.failed:
            return False
        try:
            return all(self._still_holds(name) for name in self.typed_summary.scores)
        except InputError:
            return False

    def _still_holds(self, name: str) -> bool:
        member = SweepRun.open(self.folder.path / name)
        return member.is_whole() and member.typed_summary.scores == self.typed_summary.scores[name]

    def failures_in_words(self) -> str:
        summary = self.typed_summary
        total = len(summary.failed) + len(summary.scores)
        return f"{len(summary.failed):,} of {total:,} runs failed; scores.csv says why."
