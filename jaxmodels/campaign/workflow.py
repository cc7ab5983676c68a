"""Each member is an ordinary run in a folder of its own. One that fails costs the others nothing."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path

import pandas as pd

from jaxmodels.campaign.combining import Ended, combine, failure_note
from jaxmodels.campaign.run import CampaignRun
from jaxmodels.campaign.spec import CampaignSpec
from jaxmodels.errors import InputError, WorkError
from jaxmodels.runs.launch import Member, check
from jaxmodels.runs.workflow import Plan, Results, Work, Workflow
from jaxmodels.store.codec import fingerprint
from jaxmodels.tabular.run import SweepRun
from jaxmodels.tabular.spec import SweepSpec
from jaxmodels.tabular.workflow import SWEEP
from jaxmodels.workers.runner import side_by_side


@dataclass(frozen=True)
class _Planned:
    """It holds no data, since there may be thousands."""

    name: str  # of its folder
    spec: SweepSpec
    data_hash: str


class CampaignWorkflow(Workflow[CampaignSpec, CampaignRun]):
    kind = "campaign"
    spec_type = CampaignSpec
    run_type = CampaignRun

    def prepare(self, spec: CampaignSpec, frame: pd.DataFrame | None) -> Plan:
        """Reads every table now, so that a fault in the last does not show only after hours."""
        digits = len(str(len(spec.runs)))
        members = [
            _Planned(f"{number:0{digits}}-{_plain_stem(run.data)}", run, SWEEP.prepare(run, None).data_hash)
            for number, run in enumerate(spec.runs, start=1)
        ]
        return Plan(spec, fingerprint([member.data_hash for member in members]), partial(_fit, members))


CAMPAIGN = CampaignWorkflow()


def _plain_stem(data: str) -> str:
    return re.sub(r"[^A-Za-z0-9_]+", "_", Path(data).stem)


def _fit(members: Sequence[_Planned], work: Work) -> Results:
    started = count(1)

    def run_member(member: _Planned) -> Ended:
        work.runner.watcher.expect_more(share_announced=next(started) / len(members))
        try:
            return Ended(member.name, member.spec, _launch(member, work))
        except (InputError, WorkError) as error:
            work.runner.watcher.say([failure_note(member.name, error)])
            return Ended(member.name, member.spec, error)

    ended = side_by_side(run_member, members, work.runner.workers)
    errors = [each.outcome for each in ended if isinstance(each.outcome, Exception)]
    if len(errors) == len(ended):
        raise type(errors[0])(f"All {len(ended):,} runs failed. The first: {errors[0]}")
    return combine(ended)


def _launch(member: _Planned, work: Work) -> SweepRun:
    checked = check(SWEEP, member.spec)
    if checked.plan.data_hash != member.data_hash:
        raise InputError(f"{member.spec.data} has changed since the sweep began.")
    return SweepRun(work.launch_inside(Member(member.name, checked)).folder)
