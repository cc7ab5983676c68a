"""A finished diffusion run."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import pandas as pd

from jaxmodels.diffusion.predicting import predict
from jaxmodels.diffusion.spec import DiffusionSpec, Query
from jaxmodels.keywords import keywords_from
from jaxmodels.reprs import short_repr
from jaxmodels.runs.manifest import SUMMARY
from jaxmodels.runs.run import Block, OpenedRun
from jaxmodels.settings import settle
from jaxmodels.store.codec import Json

if TYPE_CHECKING:
    from jaxmodels.report.charts import Chart
    from jaxmodels.report.page import Page


@dataclass(frozen=True, kw_only=True)
class DiffusionSummary:
    labels: list[str]  # the columns that name a curve
    fits: list[dict[str, int | float | str | None]]  # the rows of fits.csv, whose columns depend on the options
    notes: list[str]


@dataclass(frozen=True)
class Diffusivities:
    table: pd.DataFrame  # a row per curve
    curves: pd.DataFrame  # the readings and the fitted lines, for plotting
    notes: list[str]

    __repr__ = short_repr


class DiffusionRun(OpenedRun):
    """A finished run of `diffusion fit`."""

    WHAT = "a diffusion run"

    @cached_property
    def typed_summary(self) -> DiffusionSummary:
        return self.folder.read(SUMMARY, DiffusionSummary)

    @property
    def advice(self) -> str:
        return "Its result is the table of diffusivities in fits.csv; `jaxmodels diffusion predict` uses them."

    @property
    def fits(self) -> pd.DataFrame:
        """A row per curve, with every digit."""
        table = pd.DataFrame(self.typed_summary.fits)
        return table.astype(dict.fromkeys(table.columns[table.isna().all()], float))

    def diffusivities(self) -> Diffusivities:
        return Diffusivities(self.fits, self.table("curves.csv"), self.typed_summary.notes)

    @keywords_from(Query)
    def predict(self, **options: object) -> pd.DataFrame:
        """Each fit's curve, or its time to a target, as `diffusion predict` prints it."""
        spec = settle(DiffusionSpec, self.folder.manifest.spec)
        return predict(self.fits, self.typed_summary.labels, spec, settle(Query, options))

    def printed(self) -> Iterator[Block]:
        yield self.fits.drop(columns=["d_lo_cm2_s", "d_hi_cm2_s", "readings", "kelvin", "d0_cm2_s"], errors="ignore")

    def printed_ending(self) -> str:
        table = self.folder.path / "diffusivities.csv"
        return f"{super().printed_ending()} {table} is ready for `sweep --target d_cm2_s`."

    def printed_json(self) -> list[Json]:
        return list(self.typed_summary.fits)

    def plot(self) -> "list[Chart]":
        from jaxmodels.diffusion.figures import PLOTTED_CURVES, arrhenius_plot, fitted_curves

        return [*fitted_curves(self.fits[:PLOTTED_CURVES], self.table("curves.csv")), *arrhenius_plot(self.fits)]

    def page(self) -> "Page":
        from jaxmodels.diffusion.page import diffusion_page

        return diffusion_page(self)
