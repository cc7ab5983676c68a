"""`fire fit` as a workflow."""

from pathlib import Path

import pandas as pd

from jaxmodels.fire.run import FireRun
from jaxmodels.fire.spec import FireSpec
from jaxmodels.runs.launch import launch, request_for
from jaxmodels.runs.workflow import Plan, Workflow
from jaxmodels.store.codec import fingerprint
from jaxmodels.tables.loading import TableSource, table_of
from jaxmodels.tables.writing import to_csv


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
        return Plan(spec, fingerprint(to_csv(tests.rows)), lambda work: fit_tests(tests, spec, work.runner))


FIRE = FireWorkflow()


def fit(data: TableSource, out: str | Path, overwrite: bool = False, **options: object) -> FireRun:
    """What `fire fit` does, for a data frame or a file. Its options are keywords here."""
    return launch(FIRE, request_for(FireSpec, {"data": data, **options}), out, overwrite)
