"""Run jobs that have no stored result yet. Racing, resuming and Ray are all this one mechanism."""

from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from jaxmodels.errors import InputError
from jaxmodels.store.codec import decode, fingerprint
from jaxmodels.store.files import write_atomically
from jaxmodels.workers.jobs import Failure, Job, Workers

Result = TypeVar("Result")
QUEUED_PER_SLOT = 3


class Shared(NamedTuple):
    """Data that has been sent to the workers."""

    handle: Any
    fingerprint: str


@dataclass(frozen=True)
class Runner:
    workers: Workers
    folder: Path | None = None  # where results are kept
    on_done: Callable[[Job[Any], bool], None] = lambda job, was_stored: None

    def share(self, data: Any) -> Shared:
        return Shared(self.workers.share(data), fingerprint(data))

    def run(self, jobs: Sequence[Job[Result]], data: Shared) -> list[Result | Failure]:
        """Each job's result, in order. Failures are not stored, so a resumed run tries them again."""
        results: dict[int, Result | Failure] = {}
        running: dict[Future[bytes], tuple[int, Path | None]] = {}

        def collect() -> None:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                index, path = running.pop(future)
                error = future.exception()
                if isinstance(error, InputError):
                    raise getattr(error, "cause", error)
                if error:
                    results[index] = Failure(_reason(error))
                else:
                    if path:
                        write_atomically(path, future.result())
                    results[index] = decode(jobs[index].result_type, future.result())
                self.on_done(jobs[index], False)

        for index in sorted(range(len(jobs)), key=lambda i: -jobs[i].seconds):  # short jobs last, to fill the gaps
            job = jobs[index]
            path = self.folder and self.folder / fingerprint((type(job).__name__, job, data.fingerprint))
            if path and path.exists():
                results[index] = decode(job.result_type, path.read_bytes())
                self.on_done(job, True)
                continue
            running[self.workers.submit(job, data.handle)] = index, path
            if len(running) >= QUEUED_PER_SLOT * self.workers.slots:
                collect()
        while running:
            collect()
        return [results[index] for index in range(len(jobs))]


def _reason(error: BaseException) -> str:
    cause = getattr(error, "cause", error)  # Ray wraps a job's own error
    return f"{type(cause).__name__}: {str(cause).strip().partition(chr(10))[0]}"[:300]
