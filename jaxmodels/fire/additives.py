"""`fire additives` as a workflow: an ordinary sweep, on a table from which nothing leaks into the inputs."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import pandas as pd

from jaxmodels.fire.additives_spec import AdditivesSpec
from jaxmodels.fire.formulations import LineIndex, understand
from jaxmodels.keywords import keywords_from
from jaxmodels.runs.launch import launch, request_for
from jaxmodels.runs.manifest import SUMMARY
from jaxmodels.runs.run import Block
from jaxmodels.runs.summary import SweepSummary
from jaxmodels.runs.workflow import Plan, Results, Work, Workflow
from jaxmodels.tables.loading import TableSource, table_of
from jaxmodels.tabular.planning import check_table
from jaxmodels.tabular.run import SweepRun
from jaxmodels.workers.placement import Placement

SHOWN_INDICES = 20


@dataclass(frozen=True, kw_only=True)
class AdditivesSummary(SweepSummary):
    fri: list[LineIndex] = field(default_factory=list)


class AdditivesRun(SweepRun):
    @cached_property
    def typed_summary(self) -> AdditivesSummary:
        return self.folder.read(SUMMARY, AdditivesSummary)

    def printed(self) -> Iterator[Block]:
        if indices := self.typed_summary.fri:
            yield "The highest flame retardancy indices; above 1 is better than the plain resin:"
            yield pd.DataFrame(indices).nlargest(SHOWN_INDICES, "fri")
        yield from super().printed()


class AdditivesWorkflow(Workflow[AdditivesSpec, AdditivesRun]):
    kind = "table"
    spec_type = AdditivesSpec
    run_type = AdditivesRun

    def prepare(self, spec: AdditivesSpec, frame: pd.DataFrame | None) -> Plan:
        found = understand(table_of(spec, frame, labels=spec.categorical), spec)
        checked = check_table(found.spec, found.table, found.formulas)

        def fit_with_indices(work: Work) -> Results:
            results = checked.fit(work)
            return replace(results, summary=AdditivesSummary(**vars(results.summary), fri=found.indices))

        return Plan(found.spec, checked.data_hash, fit_with_indices)


ADDITIVES = AdditivesWorkflow()


@keywords_from(AdditivesSpec, Placement)
def fit(data: TableSource, out: str | Path, overwrite: bool = False, **options: object) -> AdditivesRun:
    """Model a resin with additives, as `fire additives` does.

    Args:
        data: A data frame, or a CSV, TSV, Excel or Parquet file.
        out: The run's folder. The same call again opens it, or goes on from where it stopped.
        overwrite: Replace a different run in that folder.
    """
    return launch(ADDITIVES, request_for(AdditivesSpec, {"data": data, **options}), out, overwrite)
