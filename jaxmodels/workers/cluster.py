"""Jobs as Ray tasks. The driver never starts JAX, so it cannot take an accelerator from a worker."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from importlib import metadata
from threading import Lock
from types import ModuleType
from typing import TYPE_CHECKING, TypeVar
from weakref import WeakKeyDictionary

from jaxmodels.errors import InputError
from jaxmodels.workers.connection import connected
from jaxmodels.workers.devices import Device, find_device, lack_of
from jaxmodels.workers.garbage import collect_garbage_seldom
from jaxmodels.workers.jobs import ONE_CORE, DataT, Job, Shared, perform, reason_for

if TYPE_CHECKING:
    from ray.remote_function import RemoteFunction

T = TypeVar("T")
ACCELERATORS = ("gpu", "tpu")
NODE_ID = "ray.io/node-id"  # a label that every node has


class RayWorkers:
    def __init__(self, ray: ModuleType, wanted: str) -> None:
        self._ray = ray
        self._sent: WeakKeyDictionary[object, object] = WeakKeyDictionary()  # Ray's reference for each `Shared`
        self._lock = Lock()
        # Workers are reused, and so are their compiled programs. Ray keeps those with different variables apart.
        self._on_core = self._on_device = ray.remote(num_cpus=1, runtime_env={"env_vars": ONE_CORE})(_on_worker)
        self.device = Device("cpu", "cpu")
        for backend in ACCELERATORS:
            if wanted in ("auto", backend) and self._take_accelerators(backend, is_required=wanted == backend):
                break

    @property
    def slots(self) -> int:
        """Asked afresh, since a cluster grows and shrinks."""
        resources = self._ray.cluster_resources()
        return max(1, int(resources.get("CPU", 0) + resources.get("GPU", 0)))

    @property
    def lanes(self) -> int:
        return max(1, int(self._ray.cluster_resources().get(self.device.backend.upper(), 1)))

    def check(self) -> None:
        """Refuse at once what would otherwise fail in every job."""
        theirs, ours = self._ask(self._on_core, metadata.version, "jaxmodels"), metadata.version("jaxmodels")
        if theirs != ours:
            raise InputError(f"The workers have jaxmodels {theirs} and this machine has {ours}. Install the same.")

    def submit(self, job: Job[DataT, object], shared: Shared[DataT]) -> Future[bytes]:
        with self._lock:
            if shared not in self._sent:
                self._sent[shared] = self._ray.put(shared.data)
        task, backend = (self._on_device, self.device.backend) if job.accelerated else (self._on_core, "cpu")
        future: Future[bytes] = task.remote(_perform_on, backend, job, self._sent[shared]).future()
        return future

    def _take_accelerators(self, backend: str, is_required: bool) -> bool:
        """Those that JAX can use. Ray also counts others, such as a Mac's."""
        resource = backend.upper()
        nodes = [node for node in self._ray.nodes() if node["Alive"] and node["Resources"].get(resource)]
        chips = max((node["Resources"][resource] for node in nodes), default=0)
        claim = {"num_gpus": 1} if backend == "gpu" else {"resources": {resource: chips}}

        def task_on(node_ids: str) -> "RemoteFunction":
            task: RemoteFunction = self._ray.remote(
                num_cpus=0, max_calls=0, label_selector={NODE_ID: node_ids}, **claim
            )(_on_worker)
            return task

        found = {node["NodeID"]: self._ask(task_on(node["NodeID"]), find_device, "auto") for node in nodes}
        usable = [device for device in found.values() if device.backend == backend]
        if is_required and not usable:  # Ray would wait for one for ever
            if not nodes:
                raise InputError(f"The Ray cluster has no {resource}. Add a node with one, or use --device cpu.")
            raise lack_of(backend, found="cpu")
        if usable:
            unusable = [node_id for node_id, device in found.items() if device.backend != backend]
            self.device, self._on_device = usable[0], task_on(f"!in({','.join(['none', *unusable])})")
        return bool(usable)

    def _ask(self, task: "RemoteFunction", function: Callable[[str], T], argument: str) -> T:
        try:
            answer: T = self._ray.get(task.remote(function, argument))
        except self._ray.exceptions.RayError as error:
            if isinstance(cause := getattr(error, "cause", None), InputError):
                raise cause from None
            raise InputError(f"The workers cannot run jaxmodels ({reason_for(error)}). Install it on each.") from None
        return answer


@contextmanager
def ray_workers(address: str, cores: int, device: str) -> Iterator[RayWorkers]:
    with connected(address, cores) as ray:
        workers = RayWorkers(ray, device)
        if address != "local":
            workers.check()
        yield workers


def _on_worker(function: Callable[..., T], *arguments: object) -> T:
    collect_garbage_seldom()
    return function(*arguments)


def _perform_on(backend: str, job: Job[DataT, object], data: DataT) -> bytes:
    if backend != "cpu":
        find_device(backend)
    return perform(job, data)
