"""Processes for jobs that hold the GIL. Each has a pool to itself, so one that crashes takes no other job with it."""

import gc
import signal
from concurrent.futures import CancelledError, Future
from threading import Lock, get_ident

from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

from jaxmodels.workers.garbage import collect_garbage_seldom
from jaxmodels.workers.jobs import ONE_CORE, DataT, Job, perform

IDLE_SECONDS = 20  # so that none outlives for long a driver that was killed


class Processes:
    """One for each thread that calls `perform`, started when it is first needed."""

    def __init__(self) -> None:
        self._pools: dict[int, ProcessPoolExecutor] = {}
        self._lock = Lock()
        self._closed = False

    def perform(self, job: Job[DataT, object], data: DataT) -> bytes:
        try:
            return self._submit(job, data).result()
        except BrokenProcessPool:
            self._end(get_ident())
            raise

    def close(self) -> None:
        with self._lock:
            self._closed = True
        for thread in list(self._pools):
            self._end(thread)

    def _submit(self, job: Job[DataT, object], data: DataT) -> Future[bytes]:
        with self._lock:
            if self._closed:
                raise CancelledError
            if (thread := get_ident()) not in self._pools:
                self._pools[thread] = ProcessPoolExecutor(1, timeout=IDLE_SECONDS, initializer=_prepare, env=ONE_CORE)
            future: Future[bytes] = self._pools[thread].submit(perform, job, data)
            return future

    def _end(self, thread: int) -> None:
        with self._lock:
            if thread in self._pools:
                self._pools.pop(thread).shutdown(kill_workers=True)
                gc.collect()  # frees the pool's semaphores, which would be reported as leaked after `os._exit`


def _prepare() -> None:
    for ending in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, signal.SIG_IGN)  # the driver ends its workers
    collect_garbage_seldom()
