"""The jobs that a plan would run, found by running its search on made-up results."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

import numpy as np

from jaxmodels.learners.base import Fit
from jaxmodels.learners.trial import Result, Sample, Trial
from jaxmodels.model.steps import Dense
from jaxmodels.search.launch import Plan, find
from jaxmodels.search.study import Study
from jaxmodels.workers.devices import Device
from jaxmodels.workers.runner import Runner, Shared

STARTING_SECONDS = 6.0
SECONDS_PER_JOB = 0.01


@dataclass(frozen=True)
class _StandIn(Runner):
    rounds: list[Sequence[Trial]] = field(default_factory=list)

    def run(self, jobs: Sequence[Any], data: Shared) -> list[Any]:
        rng = np.random.default_rng(len(self.rounds))
        self.rounds.append(jobs)
        fit = Fit((Dense(np.zeros((1, data.handle.x.shape[1])), np.zeros(1)),), weights=1)

        def guess(trial: Trial) -> Result:
            y = data.handle.targets[trial.target]
            noise = rng.uniform(-0.2, 0.2, len(trial.held)) * y[trial.train].std()
            return Result(fit, y[trial.held] + noise, len(trial.train), 1.0)

        return [[guess(trial) for _ in trial.candidates] for trial in jobs]


def rehearse(plan: Plan, backend: str = "cpu") -> list[Sequence[Trial]]:
    """The rounds of jobs. Those after a race are typical ones, since the real ones depend on who wins it."""
    workers: Any = SimpleNamespace(device=Device(backend, backend))
    stand_in, shared = _StandIn(workers), Shared(Sample(plan.dataset.x, plan.dataset.targets), "")
    for target, design in plan.designs.items():
        find(Study(plan.spec, plan.dataset, target, stand_in, shared), design)
    return stand_in.rounds


def expected_seconds(rounds: Sequence[Sequence[Trial]], cores: int, first: bool) -> float:
    """A round lasts at least as long as its longest job. The first run also imports and compiles."""
    lengths = ([job.seconds + SECONDS_PER_JOB for job in jobs] for jobs in rounds)
    return first * STARTING_SECONDS + sum(max(sum(each) / cores, *each) for each in lengths)
