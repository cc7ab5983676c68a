"""The family of Gaussian processes: which of them suit a task."""

from jaxmodels.learners.base import TINY_TABLE, Family, Learner, Task
from jaxmodels.learners.class_process import ClassProcess
from jaxmodels.learners.distilled import Distilled
from jaxmodels.learners.gaussian_process import MOST_LENGTHS, GaussianProcess
from jaxmodels.learners.monotone_process import MonotoneProcess
from jaxmodels.learners.options import LearnerOptions
from jaxmodels.learners.warped_process import WarpedProcess

THOROUGH_TUNING_ROWS = 1_000


def _candidates(options: LearnerOptions, task: Task) -> list[Learner]:
    if task.classes:
        return [ClassProcess(), ClassProcess(one_length=True)]
    if task.is_monotone:
        return [Distilled(WarpedProcess()), Distilled(GaussianProcess(trend=True)), MonotoneProcess()]
    warped = WarpedProcess(tuning_rows=THOROUGH_TUNING_ROWS) if options.effort == "thorough" else WarpedProcess()
    candidates: list[Learner] = [warped, GaussianProcess(trend=True)]
    if task.rows <= TINY_TABLE:  # too few rows to fix many settings
        candidates.append(GaussianProcess())
    if task.columns > MOST_LENGTHS // 2:
        candidates.append(GaussianProcess(one_length=True))
    return candidates


GP = Family(
    about="Gaussian processes",
    alone=lambda options, task: _candidates(options, task)[0].for_refit("best"),
    candidates=_candidates,
)
