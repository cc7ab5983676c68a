"""Jobs on this machine's cores. Threads share compiled programs, and the learners do their work outside the GIL."""

import os
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

from jaxmodels.workers.blas import blas_on_one_thread
from jaxmodels.workers.devices import Device, find_device
from jaxmodels.workers.jobs import DataT, Job, PythonJob, Shared, perform
from jaxmodels.workers.processes import Processes

ACCELERATOR_THREADS = 6  # several feed one accelerator, so that its programs compile side by side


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

    def submit(self, job: Job[DataT, object], shared: Shared[DataT]) -> Future[bytes]:
        pool = self.accelerator if job.accelerated and self.device.backend != "cpu" else self.cores
        if isinstance(job, PythonJob):
            return pool.submit(self.processes.perform, job, shared.data)
        return pool.submit(perform, job, shared.data)


@contextmanager
def local_workers(cores: int, device: str) -> Iterator[LocalWorkers]:
    os.environ.setdefault("PJRT_NPROC", str(cores))  # XLA's own threads, if JAX has not started yet
    workers = LocalWorkers(
        cores=ThreadPoolExecutor(cores),
        accelerator=ThreadPoolExecutor(min(cores, ACCELERATOR_THREADS)),
        processes=Processes(),
        slots=cores,
        wanted=device,
    )
    try:
        if device in ("gpu", "tpu"):
            workers.device  # noqa: B018  # refused now, before anything is written
        with blas_on_one_thread():
            yield workers
    finally:
        for pool in (workers.cores, workers.accelerator):
            pool.shutdown(wait=False, cancel_futures=True)
        workers.processes.close()
