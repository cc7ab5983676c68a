"""Runtimes of one thread each, so that tiles that run side by side keep to a core and its cache.

JAX's own CPU runtime has one pool of threads, over which it splits every product of every program. With a tile on each
core that only costs time, and more so the more threads there are.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock
from typing import Any

import jax
from jaxlib import xla_client

from jaxmodels.workers.environment import environment

_LOCK = Lock()
_idle: list[jax.Device] = []


@contextmanager
def own_core() -> Iterator[jax.Device]:
    """A CPU device that no other thread is using."""
    with _LOCK:
        core = _idle.pop() if _idle else _new_core()
    try:
        yield core
    finally:
        with _LOCK:
            _idle.append(core)


def _new_core() -> jax.Device:
    with environment({"PJRT_NPROC": "1"}):  # the only way to size its pool
        runtime: Any = xla_client.make_cpu_client(num_devices=1)
    return runtime.local_devices()[0]
