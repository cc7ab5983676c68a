"""`tga fit` as a workflow."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from jaxmodels.keywords import keywords_from
from jaxmodels.runs.launch import launch, request_for
from jaxmodels.runs.workflow import Plan, Workflow
from jaxmodels.tga.fitting import fit_series
from jaxmodels.tga.runs import TgaRun
from jaxmodels.tga.series import load_series
from jaxmodels.tga.spec import TgaSpec


class TgaWorkflow(Workflow[TgaSpec, TgaRun]):
    kind = "tga"
    spec_type = TgaSpec
    run_type = TgaRun

    def prepare(self, spec: TgaSpec, frame: pd.DataFrame | None) -> Plan:
        series = load_series([*map(Path, spec.files)], spec, Path(spec.composition) if spec.composition else None)
        return Plan(spec, series.data_hash, lambda work: fit_series(series, spec))


TGA = TgaWorkflow()


@keywords_from(TgaSpec)
def fit(files: Iterable[str | Path], out: str | Path, overwrite: bool = False, **options: object) -> TgaRun:
    """Model mass loss from curves at several heating rates, as `tga fit` does.

    Args:
        files: The curves' files. It may be empty if `composition` lists them.
        out: The run's folder. The same call again opens it, or goes on from where it stopped.
        overwrite: Replace a different run in that folder.
    """
    return launch(TGA, request_for(TgaSpec, {"files": [str(file) for file in files], **options}), out, overwrite)
