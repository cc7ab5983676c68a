"""`fire fit` as a workflow."""

from pathlib import Path

import pandas as pd

from jaxmodels.fire.run import FireRun
from jaxmodels.fire.spec import FireSpec
from jaxmodels.keywords import keywords_from
from jaxmodels.runs.launch import launch, request_for
from jaxmodels.runs.workflow import Plan, Workflow
from jaxmodels.tables.loading import TableSource, table_of
from jaxmodels.workers.placement import Placement


class FireWorkflow(Workflow[FireSpec, FireRun]):
    kind = "fire"
    spec_type = FireSpec
    run_type = FireRun

    def prepare(self, spec: FireSpec, frame: pd.DataFrame | None) -> Plan:
        # These load RDKit and the learners, which opening a run does not need.
        from jaxmodels.chem.dft import require_pyscf
        from jaxmodels.fire.fitting import fit_tests
        from jaxmodels.fire.tests_table import screen

        if spec.dft and set(spec.learners) != {"none"}:
            require_pyscf()
        tests = screen(table_of(spec, frame, ["smiles", "heat_flux_kW_m2"]))
        return Plan(spec, tests.data_hash, lambda work: fit_tests(tests, spec, work.runner))


FIRE = FireWorkflow()


@keywords_from(FireSpec, Placement)
def fit(data: TableSource, out: str | Path, overwrite: bool = False, **options: object) -> FireRun:
    """Model cone-calorimeter results from polymers' structures, as `fire fit` does.

    Args:
        data: A data frame, or a CSV, TSV, Excel or Parquet file.
        out: The run's folder. The same call again opens it, or goes on from where it stopped.
        overwrite: Replace a different run in that folder.
    """
    return launch(FIRE, request_for(FireSpec, {"data": data, **options}), out, overwrite)
