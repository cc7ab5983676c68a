"""Jobs as Ray tasks. The driver never starts JAX, so it cannot take an accelerator from a worker."""

import gc
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import cached_property
from importlib import metadata
from threading import Lock
from typing import Any

from jaxmodels.errors import InputError
from jaxmodels.workers.connection import connected
from jaxmodels.workers.devices import Device, find_device
from jaxmodels.workers.jobs import ONE_CORE, Job, perform, reason_for

TABLES_KEPT = 8


class RayWorkers:
    def __init__(self, ray: Any, wanted: str) -> None:
        self._ray, self._shared, self._lock = ray, dict[str, Any](), Lock()
        resources = ray.cluster_resources()
        present = [kind for kind in ("gpu", "tpu") if resources.get(kind.upper())]
        if wanted not in ("auto", "cpu", *present):  # Ray would wait for one for ever
            raise InputError(f"The Ray cluster has no {wanted.upper()}. Add a node with one, or use --device cpu.")
        self._backend = wanted if wanted != "auto" else [*present, "cpu"][0]
        # Workers are reused, and so are their compiled programs. Ray keeps those with different variables apart.
        self._on_core = self._on_device = ray.remote(num_cpus=1, runtime_env={"env_vars": ONE_CORE})(_on_worker)
        if self._backend != "cpu":
            chips = max(node["Resources"].get("TPU", 0) for node in ray.nodes())
            claim = {"num_gpus": 1} if self._backend == "gpu" else {"resources": {"TPU": chips}}
            self._on_device = ray.remote(num_cpus=0, max_calls=0, **claim)(_on_worker)

    @property
    def slots(self) -> int:
        """Asked afresh, since a cluster grows and shrinks."""
        resources = self._ray.cluster_resources()
        return max(1, int(resources.get("CPU", 0) + resources.get("GPU", 0)))

    @property
    def lanes(self) -> int:
        return max(1, int(self._ray.cluster_resources().get(self._backend.upper(), 1)))

    @cached_property
    def device(self) -> Device:
        if self._backend == "cpu":
            return Device("cpu", "cpu")
        return Device(*self._ask(self._on_device, find_device, self._backend))

    def check(self) -> None:
        """Refuse at once what would otherwise fail in every job."""
        theirs, ours = self._ask(self._on_core, metadata.version, "jaxmodels"), metadata.version("jaxmodels")
        if theirs != ours:
            raise InputError(f"The workers have jaxmodels {theirs} and this machine has {ours}. Install the same.")
        self.device  # noqa: B018

    def share(self, data: Any, key: str) -> Any:
        with self._lock:
            self._shared[key] = self._shared.pop(key, None) or self._ray.put(data)
            if len(self._shared) > TABLES_KEPT:
                del self._shared[next(iter(self._shared))]
            return self._shared[key]

    def submit(self, job: Job[Any], shared: Any) -> Future[bytes]:
        task, backend = (self._on_device, self._backend) if job.accelerated else (self._on_core, "cpu")
        future: Future[bytes] = task.remote(_perform_on, backend, job, shared).future()
        return future

    def _ask(self, task: Any, function: Any, *arguments: Any) -> Any:
        try:
            return self._ray.get(task.remote(function, *arguments))
        except self._ray.exceptions.RayError as error:
            if isinstance(cause := getattr(error, "cause", None), InputError):
                raise cause from None
            raise InputError(f"The workers cannot run jaxmodels ({reason_for(error)}). Install it on each.") from None


@contextmanager
def ray_workers(address: str, cores: int, device: str) -> Iterator[RayWorkers]:
    with connected(address, cores) as ray:
        workers = RayWorkers(ray, device)
        if address != "local" or workers._backend != "cpu":
            workers.check()
        yield workers


def _on_worker(function: Any, *arguments: Any) -> Any:
    gc.set_threshold(200_000)  # tracing and importing make many objects and little garbage
    return function(*arguments)


def _perform_on(backend: str, job: Job[Any], data: Any) -> bytes:
    if backend != "cpu":
        find_device(backend)
    return perform(job, data)
