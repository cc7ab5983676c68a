"""Run jobs that have no stored result yet. Racing, resuming and Ray are all this one mechanism."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from queue import SimpleQueue
from typing import Any, NamedTuple, TypeVar

from jaxmodels.store.codec import decode, fingerprint
from jaxmodels.store.files import write_atomically
from jaxmodels.workers.jobs import Failure, Job, Workers, reason_for

Item = TypeVar("Item")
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
    on_start: Callable[[Sequence[Job[Any]]], None] = lambda jobs_not_stored: None

    def share(self, data: Any) -> Shared:
        key = fingerprint(data)
        return Shared(self.workers.share(data, key), key)

    def run(self, jobs: Sequence[Job[Result]], data: Shared) -> list[Result | Failure]:
        """Each job's result, in order. Failures are not stored, so a resumed run tries them again."""
        results: dict[int, Result | Failure] = {}
        running: dict[Future[bytes], tuple[int, Path | None]] = {}
        ended: SimpleQueue[Future[bytes]] = SimpleQueue()

        def collect() -> None:
            future = ended.get()
            index, path = running.pop(future)
            if error := future.exception():
                results[index] = Failure(reason_for(error))
            else:
                if path:
                    write_atomically(path, future.result())
                results[index] = decode(jobs[index].result_type, future.result())
            self.on_done(jobs[index], False)

        paths = [self.folder and self.folder / fingerprint((type(job).__name__, job, data.fingerprint)) for job in jobs]
        self.on_start([job for job, path in zip(jobs, paths, strict=True) if not (path and path.exists())])
        for index in _best_order(jobs):
            job, path = jobs[index], paths[index]
            if path and path.exists():
                results[index] = decode(job.result_type, path.read_bytes())
                self.on_done(job, True)
                continue
            future = self.workers.submit(job, data.handle)
            running[future] = index, path
            future.add_done_callback(ended.put)
            while len(running) >= QUEUED_PER_SLOT * self.workers.slots or not ended.empty():
                collect()
        while running:
            collect()
        return [results[index] for index in range(len(jobs))]


def _best_order(jobs: Sequence[Job[Any]]) -> list[int]:
    """One job of each `program` first, so that none waits while another compiles it; short jobs last, to fill gaps."""
    longest_first = sorted(range(len(jobs)), key=lambda index: -jobs[index].seconds)
    leaders = set({getattr(jobs[index], "program", None): index for index in reversed(longest_first)}.values())
    return sorted(longest_first, key=lambda index: index not in leaders)


def side_by_side(function: Callable[[Item], Result], items: Iterable[Item], workers: Workers) -> Iterator[Result]:
    """`function` of each item, in order. Several go on at once, so that one's last jobs do not leave workers idle."""
    pool = ThreadPoolExecutor(max(2, workers.slots // 4))
    try:
        yield from pool.map(function, items)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
