"""Which device JAX uses in this process."""

from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, NamedTuple

from jaxmodels.errors import InputError

if TYPE_CHECKING:
    import jax

PLATFORMS = {"cpu": "cpu", "gpu": "cuda", "tpu": "tpu"}  # JAX's names, which are also those of our extras


class Device(NamedTuple):
    backend: str  # cpu, gpu or tpu
    name: str


def find_device(wanted: str) -> Device:
    """Start JAX, and refuse to carry on with another kind of device than the one wanted."""
    import jax

    if wanted == "cpu":
        jax.config.update("jax_platforms", "cpu")
    devices = jax.local_devices()
    backend, name = devices[0].platform, devices[0].device_kind
    if wanted not in ("auto", backend):
        raise lack_of(wanted, found=backend)
    return Device(backend, name if len(devices) == 1 else f"{len(devices)} × {name}")


def lack_of(wanted: str, found: str) -> InputError:
    return InputError(
        f"Networks are meant for a {wanted.upper()}, but JAX finds only the {found.upper()}. "
        f"Install jaxmodels with its {PLATFORMS[wanted]} extra where the device is, or use --device cpu."
    )


def capable_devices() -> list["jax.Device"]:
    """This process's devices, or its host for work that they cannot do."""
    import jax

    return list(jax.local_devices(backend="cpu" if _needs_host() else None))


def on_a_capable_device() -> AbstractContextManager[object]:
    import jax

    return jax.default_device(capable_devices()[0]) if _needs_host() else nullcontext()


def _needs_host() -> bool:
    """A TPU has no float64."""
    import jax

    return jax.default_backend() == "tpu" and jax.enable_x64.value
