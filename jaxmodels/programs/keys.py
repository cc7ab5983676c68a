"""The names that programs are kept under. Each covers everything that the compiled code depends on."""

import hashlib
import io
import os
import pickle
from collections.abc import Sequence
from functools import cache
from importlib import metadata
from pathlib import Path
from types import FunctionType, NotImplementedType

import jax
import numpy as np
from jaxlib import xla_client

import jaxmodels

# Code in these changes only with its version, so its name can stand for it. Anyone else's must be traced to be known.
KNOWN_PACKAGES = ("jaxmodels", "jax", "jaxlib", "flax", "optax", "numpy", "builtins", "functools")
COMPILER_VARIABLES = ("XLA_FLAGS", "LIBTPU_INIT_ARGS")


def key_of_text(text: str, options: object, devices: Sequence[jax.Device]) -> str:
    """For a program that has been traced and lowered."""
    return _digest(text, options, _compiler(devices))


def key_of_trace(traced: jax.stages.Traced) -> str:
    """For what a function does, within one process. It is quicker to find than its text."""
    return _digest(str(traced.jaxpr), [_bytes_of(constant) for constant in traced.jaxpr.consts])


def _bytes_of(array: jax.Array) -> bytes:
    is_key = jax.numpy.issubdtype(array.dtype, jax.dtypes.prng_key)
    return np.asarray(jax.random.key_data(array) if is_key else array).tobytes()


def key_of_call(call: object, devices: Sequence[jax.Device]) -> str | None:
    """For a function and the types of its arguments, with no need to trace it. None if they hold a user's code."""
    pickled = io.BytesIO()
    pickler = _KnownCodePickler(pickled)
    pickler.fast = True  # equal objects are then written alike, whether or not they are the same object
    try:
        pickler.dump(call)
    except (pickle.PicklingError, AttributeError, TypeError):  # the last two are how it refuses local objects
        return None
    return _digest(pickled.getvalue(), _known_code(), jax.config.values, _compiler(devices))


class _KnownCodePickler(pickle.Pickler):
    def reducer_override(self, obj: object) -> NotImplementedType:
        owner = obj if isinstance(obj, type | FunctionType) else type(obj)
        if str(owner.__module__).partition(".")[0] not in KNOWN_PACKAGES:
            raise pickle.PicklingError
        return NotImplemented  # type: ignore[no-any-return]


@cache
def _known_code() -> str:
    sources = sorted(Path(jaxmodels.__file__).parent.rglob("*.py"))
    versions = [metadata.version(name) for name in ("flax", "optax", "numpy")]
    return _digest(hashlib.sha256(b"".join(map(Path.read_bytes, sources))).digest(), versions)


def _compiler(devices: Sequence[jax.Device]) -> object:
    """The topology includes the processor's instruction sets, which matter where machines share a home folder."""
    topology = xla_client.get_topology_for_devices(list(devices)).fingerprint()
    variables = [os.environ.get(name) for name in COMPILER_VARIABLES]
    versions = jax.__version__, metadata.version("jaxlib"), devices[0].client.platform_version
    return topology, [device.id for device in devices], variables, versions


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()
