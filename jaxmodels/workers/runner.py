"""Run jobs that have no stored result yet. Racing, resuming and Ray are all this one mechanism."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from queue import SimpleQueue
from typing import TypeVar

from jaxmodels.errors import UnlikeWorkerError
from jaxmodels.store.codec import decode, fingerprint
from jaxmodels.store.files import write_atomically
from jaxmodels.workers.jobs import DataT, Failure, Job, Shared, Workers, cause_of, reason_for
from jaxmodels.workers.placement import Placement
from jaxmodels.workers.watching import UNWATCHED, Watcher

ItemT = TypeVar("ItemT")
ResultT = TypeVar("ResultT")
QUEUED_PER_SLOT = 3  # enough that no worker waits for the driver
SLOTS_PER_DRIVER = 4  # about how many workers one search keeps busy to the end of a round


@dataclass(frozen=True)
class Runner:
    workers: Workers
    folder: Path | None = None  # where results are kept
    watcher: Watcher = UNWATCHED
    meanwhile: Callable[[], object] = lambda: None  # called as jobs end, for what can be done while others run

    @property
    def has_accelerator(self) -> bool:
        """Asking may start JAX."""
        return self.workers.device.backend != "cpu"

    def run(self, jobs: Sequence[Job[DataT, ResultT]], shared: Shared[DataT]) -> list[ResultT | Failure]:
        """Each job's result, in order. Failures are not stored, so a resumed run tries them again."""
        paths = [self._path(job, shared) for job in jobs]
        results: dict[int, ResultT | Failure] = {}
        running: dict[Future[bytes], int] = {}
        ended: SimpleQueue[Future[bytes]] = SimpleQueue()

        def collect_one() -> None:
            future = ended.get()
            index = running.pop(future)
            if (error := future.exception()) and isinstance(cause_of(error), UnlikeWorkerError):
                wait(running)  # killing them would make their pool print a traceback
                raise cause_of(error)
            results[index] = _keep(future, jobs[index].result_type, paths[index])
            self.watcher.job_done(jobs[index].seconds, was_stored=False)
            self.meanwhile()

        for index in _best_order(jobs):
            job = jobs[index]
            if (stored := _recall(job.result_type, paths[index])) is not None:
                results[index] = stored
                self.watcher.job_done(job.seconds, was_stored=True)
                continue
            future = self.workers.submit(job, shared)
            running[future] = index
            future.add_done_callback(ended.put)
            while len(running) >= QUEUED_PER_SLOT * self.workers.slots or not ended.empty():
                collect_one()
        while running:
            collect_one()
        return [results[index] for index in range(len(jobs))]

    def has_stored(self, job: Job[DataT, object], shared: Shared[DataT]) -> bool:
        path = self._path(job, shared)
        return path is not None and path.exists()

    def _path(self, job: Job[DataT, object], shared: Shared[DataT]) -> Path | None:
        return self.folder and self.folder / fingerprint((type(job).__name__, job, shared.key))


@contextmanager
def runner_or_local(runner: Runner | None = None, watcher: Watcher = UNWATCHED) -> Iterator[Runner]:
    """The caller's runner, or else one on this machine's cores."""
    if runner:
        yield runner
    else:
        with Placement().start() as workers:
            yield Runner(workers, watcher=watcher)


def side_by_side(function: Callable[[ItemT], ResultT], items: Iterable[ItemT], workers: Workers) -> list[ResultT]:
    """`function` of each item, in order. Several go on at once, so that one's last jobs do not leave workers idle."""
    pool = ThreadPoolExecutor(max(2, workers.slots // SLOTS_PER_DRIVER))
    try:
        return list(pool.map(function, items))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _recall(result_type: type[ResultT], path: Path | None) -> ResultT | None:
    """A stored result that is missing or damaged is simply made again."""
    try:
        return decode(result_type, path.read_bytes()) if path else None
    except (FileNotFoundError, ValueError):
        return None


def _keep(future: Future[bytes], result_type: type[ResultT], path: Path | None) -> ResultT | Failure:
    if error := future.exception():
        return Failure(reason_for(error))
    if path:
        write_atomically(path, future.result())
    return decode(result_type, future.result())


def _best_order(jobs: Sequence[Job[DataT, object]]) -> list[int]:
    """One job of each `program` first, so that none waits while another compiles it; short jobs last, to fill gaps."""
    longest_first = sorted(range(len(jobs)), key=lambda index: -jobs[index].seconds)
    leader_of_program = {jobs[index].program: index for index in reversed(longest_first)}
    leaders = set(leader_of_program.values())
    return sorted(longest_first, key=lambda index: index not in leaders)
