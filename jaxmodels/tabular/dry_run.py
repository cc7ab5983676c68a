"""`--dry-run`: the jobs that some sweeps would run, and about how long they would take."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from jaxmodels.selection.rehearsal import Round, round_seconds
from jaxmodels.tables.loading import table_of
from jaxmodels.tabular.planning import check_table
from jaxmodels.tabular.search import rehearse
from jaxmodels.tabular.spec import SweepSpec
from jaxmodels.workers.runner import Runner
from jaxmodels.workers.watching import STARTING_SECONDS


@dataclass(frozen=True, kw_only=True)
class PlannedRound:
    run: int
    data: str
    target: str
    learners: str
    jobs: int
    fits: int
    core_seconds: float


@dataclass(frozen=True, kw_only=True)
class DryRun:
    jobs: int
    workers: int
    estimated_seconds: float
    rounds: list[PlannedRound]


def dry_run(specs: Sequence[SweepSpec], cores: int, runner: Runner) -> DryRun:
    """`runner` computes molecules' descriptors, without which the table's size is not known."""
    planned, seconds = [], STARTING_SECONDS
    for number, spec in enumerate(specs, start=1):
        if spec.dft and spec.smiles:
            runner.watcher.say(["DFT is neither run nor counted here. A real run estimates its time before it starts."])
            spec = spec.model_copy(update={"dft": False})
        rounds = rehearse(check_table(spec, table_of(spec, None, spec.target, spec.categorical)).study(runner))
        seconds += sum(round_seconds(jobs, cores) for jobs in rounds)
        planned += [_planned(number, spec, jobs) for jobs in rounds]
    return DryRun(jobs=sum(each.jobs for each in planned), workers=cores, estimated_seconds=seconds, rounds=planned)


def _planned(run: int, spec: SweepSpec, jobs: Round) -> PlannedRound:
    return PlannedRound(
        run=run,
        data=Path(spec.data).name,
        target=jobs[0].target,
        learners=",".join(dict.fromkeys(candidate.learner.name for job in jobs for candidate in job.candidates)),
        jobs=len(jobs),
        fits=sum(len(job.candidates) for job in jobs),
        core_seconds=round(sum(job.seconds for job in jobs), 1),
    )
