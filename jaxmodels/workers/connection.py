"""Start a private Ray that talks to nothing but this machine, or join a cluster."""

import logging
import os
import signal
import socket
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, redirect_stdout
from importlib import import_module
from pathlib import Path
from types import ModuleType

from jaxmodels.errors import InputError
from jaxmodels.store.cache import cache_folder
from jaxmodels.workers.environment import environment
from jaxmodels.workers.jobs import reason_for

# Ray reads these when it is imported. Under `uv run` it would otherwise upload the folder and build an environment.
QUIET = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_USAGE_STATS_REPORT_URL": "disabled", "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0"}
# In spite of its name this works on Linux too, and is the only way to keep Ray's servers on 127.0.0.1.
LOOPBACK = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
# Jobs on a host that falls silent go elsewhere only when a ping to it fails, which takes 7 minutes by default.
# Ray's servers hang up on a client that pings more often than once a minute.
IMPATIENT = {"RAY_grpc_client_keepalive_time_ms": "65000", "RAY_grpc_client_keepalive_timeout_ms": "30000"}
FROM_OUTSIDE = (
    "Send the command with `ray job submit`, or first join with `ray start --address HOST:PORT --num-cpus 0`."
)


@contextmanager
def private_home() -> Iterator[dict[str, str]]:
    """Variables that give the processes of a private Ray a home folder in which they contact nothing."""
    with tempfile.TemporaryDirectory(prefix="jaxmodels-") as home:
        # Without this file in its home folder, a head node probes cloud metadata addresses. No variable stops that.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        yield {"HOME": home, "USERPROFILE": home, "JAXMODELS_CACHE": str(cache_folder())}


@contextmanager
def connected(address: str, cores: int) -> Iterator[ModuleType]:
    """The `ray` module, connected. `cores` is for a private Ray."""
    is_private = address == "local"
    if address not in ("local", "auto"):
        _check_listening(address)
    named = os.environ.get("RAY_ADDRESS", "") if address == "auto" else address
    on_loopback = is_private or named.startswith(("127.", "localhost"))
    with ExitStack() as stack:
        stack.enter_context(redirect_stdout(sys.stderr))  # Ray prints its news of lost workers
        stack.enter_context(environment(QUIET | (LOOPBACK if on_loopback else IMPATIENT)))
        ray = _import_ray()
        if ray.is_initialized() and address == "auto":  # the caller's own connection
            yield ray
            return
        if is_private and (ray.is_initialized() or ray._private.ray_constants.ENABLE_RAY_CLUSTER):
            raise InputError("Ray was imported before it could be kept private. Call ray.init yourself and use 'auto'.")
        home = stack.enter_context(private_home()) if is_private else {}
        stack.callback(ray.shutdown)
        # Ray's processes inherit that home as they start. This one gets its own back, and with it the user's cache.
        with environment(home):
            _initialise(ray, address, {"num_cpus": cores, "include_dashboard": False} if is_private else {})
        yield ray


def _import_ray() -> ModuleType:
    try:
        return import_module("ray")
    except ImportError:
        raise InputError("--address needs Ray, which is not installed. Install it, or leave --address out.") from None


def _initialise(ray: ModuleType, address: str, settings: Mapping[str, object]) -> None:
    on_terminate = signal.getsignal(signal.SIGTERM)
    try:
        ray.init(address=address, log_to_driver=False, logging_level=logging.ERROR, **settings)
    except (ConnectionError, RuntimeError, ray.exceptions.RayError) as error:
        if "No node info found" in str(error.__cause__):
            raise InputError(f"This machine is not a node of the cluster at {address}. {FROM_OUTSIDE}") from None
        raise InputError(f"Ray could not be reached at {address!r}: {reason_for(error)}") from None
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, on_terminate)  # Ray has replaced it


def _check_listening(address: str) -> None:
    """Ray itself would retry a wrong address for minutes."""
    if address.startswith(("ray://", "http://", "https://")):
        raise InputError(
            f"--address is that of a cluster's head as its nodes know it, such as HOST:6379. {FROM_OUTSIDE}"
        )
    host, _, port = address.rpartition(":")
    if not (host and port.isdigit() and int(port) < 65536) or "/" in host:
        raise InputError(f"--address is local, auto or HOST:PORT, not {address!r}.")
    try:
        socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
    except OSError as error:
        raise InputError(
            f"Nothing answers at {address} ({error.strerror or error}). Check the cluster's address."
        ) from None
