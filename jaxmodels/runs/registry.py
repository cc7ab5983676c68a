"""Every workflow, by the name that sweep files and `run.json` use. One loads only when it is asked for."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jaxmodels.runs.run import OpenedRun
    from jaxmodels.runs.workflow import Workflow
    from jaxmodels.settings import Spec

WORKFLOWS = {
    "table": "jaxmodels.tabular.workflow:SWEEP",
    "fit": "jaxmodels.tabular.workflow:FIT",
    "campaign": "jaxmodels.campaign.workflow:CAMPAIGN",
    "tga": "jaxmodels.tga.workflow:TGA",
    "diffusion": "jaxmodels.diffusion.workflow:DIFFUSION",
    "fire": "jaxmodels.fire.workflow:FIRE",
    "additives": "jaxmodels.fire.additives:ADDITIVES",
}


def load_workflow(name: str) -> "Workflow[Spec, OpenedRun]":
    workflow: Workflow[Spec, OpenedRun] = resolve_name(WORKFLOWS[name])
    return workflow
