"""The jobs that a search would run, found by running it on made-up results."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from jaxmodels.learners.base import Fit
from jaxmodels.learners.knowledge import Sample
from jaxmodels.learners.trial import FoldResult, JointTrial, Trial
from jaxmodels.model.steps import Dense
from jaxmodels.scoring import with_errors
from jaxmodels.workers.jobs import Shared

SECONDS_PER_JOB = 0.01  # sending and storing
MADE_UP_ERROR = 0.2  # of the target's spread: small enough that the search goes on as if it had learned something

Round = Sequence[Trial]


@dataclass(frozen=True)
class Rehearsal:
    """Stands in for a runner. The rounds after a race are typical ones, since the real ones depend on who wins it."""

    rounds: list[Round] = field(default_factory=list)
    has_accelerator: bool = False

    def run(self, jobs: Sequence[Trial | JointTrial], shared: Shared[Sample]) -> list[list[FoldResult]]:
        rng = np.random.default_rng(len(self.rounds))
        self.rounds.append([part for job in jobs for part in job.parts])
        fit = Fit((Dense(np.zeros((1, shared.data.x.shape[1])), np.zeros(1)),), weights=1)

        def made_up(trial: Trial) -> FoldResult:
            y = shared.data.targets[trial.target]
            errors = rng.uniform(-MADE_UP_ERROR, MADE_UP_ERROR, len(trial.held)) * y[trial.train].std()
            even = np.ones_like(trial.unpredicted())
            predicted = with_errors(y[trial.held], even, errors)
            return FoldResult(fit, predicted, train_rows=len(trial.train), train_loss=1.0)

        return [[made_up(trial) for trial in job.parts for _ in trial.candidates] for job in jobs]


def round_seconds(jobs: Round, cores: int) -> float:
    """A round lasts at least as long as its longest job."""
    lengths = [job.seconds + SECONDS_PER_JOB for job in jobs]
    return max(sum(lengths) / cores, *lengths)
