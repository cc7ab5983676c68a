"""`diffusion fit` as a workflow."""

from pathlib import Path

import pandas as pd

from jaxmodels.diffusion.readings import Sheet, read_sheet
from jaxmodels.diffusion.rows import result_columns
from jaxmodels.diffusion.run import DiffusionRun, Diffusivities
from jaxmodels.diffusion.spec import DiffusionSpec
from jaxmodels.keywords import keywords_from
from jaxmodels.runs.launch import folder_or_scratch, launch, request_for
from jaxmodels.runs.workflow import Plan, Results, Workflow
from jaxmodels.store.codec import fingerprint
from jaxmodels.tables.loading import TableSource, table_of


class DiffusionWorkflow(Workflow[DiffusionSpec, DiffusionRun]):
    kind = "diffusion"
    spec_type = DiffusionSpec
    run_type = DiffusionRun
    needs_out = False
    draws_plot = True

    def prepare(self, spec: DiffusionSpec, frame: pd.DataFrame | None) -> Plan:
        table = table_of(spec, frame, [spec.time, *spec.concentration])
        sheet = read_sheet(table, spec, result_columns(spec.geometry))
        return Plan(spec, fingerprint(sheet.curves), lambda work: _fit(sheet, spec))


DIFFUSION = DiffusionWorkflow()


@keywords_from(DiffusionSpec)
def fit(data: TableSource, out: str | Path | None = None, overwrite: bool = False, **options: object) -> Diffusivities:
    """Fit a diffusivity to each curve of readings, as `diffusion fit` does.

    Args:
        data: A data frame, or a CSV, TSV, Excel or Parquet file.
        out: A folder for the run, if it is to be kept.
        overwrite: Replace a different run in that folder.
    """
    request = request_for(DiffusionSpec, {"data": data, **options})
    with folder_or_scratch(out) as folder:
        return launch(DIFFUSION, request, folder, overwrite).diffusivities()


def _fit(sheet: Sheet, spec: DiffusionSpec) -> Results:
    from jaxmodels.diffusion.fitting import fit_sheet  # loads JAX

    return fit_sheet(sheet, spec)
