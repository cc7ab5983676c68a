"""Jobs on this machine's cores. Threads share compiled programs, and the learners do their work outside the GIL."""

import os
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import scipy.linalg  # noqa: F401  # its BLAS must be loaded before it can be limited
from threadpoolctl import threadpool_limits

from jaxmodels.workers.devices import Device, find_device
from jaxmodels.workers.jobs import Job, PythonJob, perform
from jaxmodels.workers.processes import Processes


@dataclass(frozen=True)
class LocalWorkers:
    cores: ThreadPoolExecutor
    accelerator: ThreadPoolExecutor
    processes: Processes
    slots: int
    wanted: str

    @property
    def lanes(self) -> int:
        return 1 if "device" in vars(self) and self.device.backend != "cpu" else self.slots

    @cached_property
    def device(self) -> Device:
        return find_device(self.wanted)

    def share(self, data: Any, key: str) -> Any:
        return data

    def submit(self, job: Job[Any], shared: Any) -> Future[bytes]:
        pool = self.accelerator if job.accelerated and self.device.backend != "cpu" else self.cores
        return pool.submit(self.processes.perform if isinstance(job, PythonJob) else perform, job, shared)


@contextmanager
def local_workers(cores: int, device: str) -> Iterator[LocalWorkers]:
    os.environ.setdefault("PJRT_NPROC", str(cores))  # XLA's own threads, if JAX has not started yet
    # Several threads feed an accelerator so that programs compile side by side.
    workers = LocalWorkers(ThreadPoolExecutor(cores), ThreadPoolExecutor(min(cores, 6)), Processes(), cores, device)
    try:
        if device in ("gpu", "tpu"):
            workers.device  # noqa: B018  # refused now, before anything is written
        with threadpool_limits(1):
            yield workers
    finally:
        for pool in (workers.cores, workers.accelerator):
            pool.shutdown(wait=False, cancel_futures=True)
        workers.processes.close()
