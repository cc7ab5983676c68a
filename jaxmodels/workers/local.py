"""Jobs on this machine's cores. Threads share compiled programs, and the learners do their work outside the GIL."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import joblib
import scipy.linalg  # noqa: F401  # its BLAS must be loaded before it can be limited
from threadpoolctl import threadpool_limits

from jaxmodels.workers.jobs import Job, perform


@dataclass(frozen=True)
class LocalWorkers:
    pool: ThreadPoolExecutor
    slots: int

    @cached_property
    def backend(self) -> str:
        import jax

        return jax.default_backend()

    def share(self, data: Any) -> Any:
        return data

    def submit(self, job: Job[Any], shared: Any) -> Future[bytes]:
        return self.pool.submit(perform, job, shared)


@contextmanager
def local_workers(slots: int | None = None) -> Iterator[LocalWorkers]:
    """One thread for each core that this process is allowed, by its affinity and its container's quota."""
    slots = slots or joblib.cpu_count()
    pool = ThreadPoolExecutor(slots)
    try:
        with threadpool_limits(1):
            yield LocalWorkers(pool, slots)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
