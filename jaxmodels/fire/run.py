"""A finished run of `fire fit`, and what is printed of it."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

import pandas as pd

from jaxmodels.errors import listing
from jaxmodels.fire.summary import FireSummary
from jaxmodels.runs.manifest import SUMMARY
from jaxmodels.runs.run import Block, Run

if TYPE_CHECKING:
    from jaxmodels.report.page import Page

PAPER_MODELS = "paper_models.json"


class FireRun(Run):
    WHAT = "a fire run"

    @cached_property
    def typed_summary(self) -> FireSummary:
        return self.folder.read(SUMMARY, FireSummary)

    @property
    def advice(self) -> str:
        return "Compare polymers with `jaxmodels fire predict`."

    def printed(self) -> Iterator[Block]:
        summary = self.typed_summary
        yield f"{summary.rows} tests of {summary.polymers} polymers. R² shuffled / on a polymer left out:"
        board = pd.DataFrame(summary.comparison).astype({"r2": float})
        board["learner"] += board["dft"].map({True: " with DFT", False: ""})
        both_ways = board.groupby(["learner", "target"], sort=False)["r2"]
        yield both_ways.agg(lambda pair: " / ".join(f"{r2:.2f}" for r2 in pair)).unstack(sort=False).reset_index()
        yield (
            "A shuffled split has seen each polymer already. "
            "Only the second figure says how a new one will be predicted."
        )
        if summary.paper_split:
            yield "\nOn the paper's shuffled 5% of the tests, averaged over the targets:"
            yield pd.DataFrame(summary.paper_split).drop(columns=["target", "split", "status"])
        for target, own in summary.top_by_target.items():
            yield f"{target} leans most on {listing(each.descriptor for each in own[:3])}."
        if summary.top_descriptors:
            yield "\nThe descriptors that the forest leans on most:"
            yield from (f"  {each.descriptor}: {each.meaning}" for each in summary.top_descriptors)

    def printed_ending(self) -> str:
        return f"Results are in {self.folder.path}; its leaderboard.csv has MSE, RMSE and MAE too."

    def page(self) -> "Page":
        from jaxmodels.fire.page import fire_page

        return fire_page(self)
