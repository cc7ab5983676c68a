"""Processes for jobs that hold the GIL. Each has a pool to itself, so one that crashes takes no other job with it."""

import gc
import signal
from queue import SimpleQueue
from typing import Any

from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

from jaxmodels.workers.jobs import ONE_CORE, Job, perform

IDLE_SECONDS = 20  # so that none outlives a driver that was killed


class Processes:
    def __init__(self, count: int) -> None:
        self._pools: dict[int, Any] = {}
        self._free = SimpleQueue[int]()
        self._closed = False
        for place in range(count):
            self._free.put(place)

    def perform(self, job: Job[Any], data: Any) -> bytes:
        place = self._free.get()
        try:
            if place not in self._pools and not self._closed:
                self._pools[place] = ProcessPoolExecutor(1, timeout=IDLE_SECONDS, initializer=_prepare, env=ONE_CORE)
            return bytes(self._pools[place].submit(perform, job, data).result())
        except BrokenProcessPool:
            self._pools.pop(place, None)
            raise
        finally:
            self._free.put(place)

    def close(self) -> None:
        self._closed = True
        if self._pools:
            while self._pools:
                self._pools.popitem()[1].shutdown(kill_workers=True)
            gc.collect()  # frees the pools' semaphores, which would be reported as leaked after `os._exit`


def _prepare() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the driver ends its workers
    gc.set_threshold(200_000)
