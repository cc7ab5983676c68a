"""Compile a function once: for this process's threads, and for later processes. JAX's own settings are left alone."""

import uuid
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from threading import Lock
from typing import Any, NamedTuple, Protocol, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental.serialize_executable import deserialize_and_load, serialize
from jax.stages import Compiled
from jax.tree_util import PyTreeDef

from jaxmodels.programs import shelf
from jaxmodels.programs.keys import key_of_call, key_of_text
from jaxmodels.workers.devices import capable_devices, on_a_capable_device

PROGRAMS_IN_MEMORY = 256
_SLOTS_LOCK = Lock()

Result = TypeVar("Result")
Options = dict[str, Any]  # for the compiler; JAX's own type for these leaves out numbers


class Program(Protocol):
    """A hashable record. Equal ones are the same function."""

    def on(self, devices: Sequence[jax.Device]) -> Callable[..., Any]:
        """The function to trace."""

    def options(self, platform: str) -> Options | None: ...


class _Traced(NamedTuple):
    """What tracing a call would find out."""

    text_key: str
    out_tree: PyTreeDef


class _Slot:
    """Filled by whichever thread needs it first."""

    def __init__(self) -> None:
        self.lock = Lock()
        self.compiled: Compiled | None = None


def compiled_for(program: Program, *arguments: object) -> Compiled:
    """The program for arguments of these shapes and types."""
    leaves, in_tree = jax.tree.flatten((arguments, {}))
    call: tuple[object, ...] = (program, in_tree, tuple(str(jax.typeof(leaf)) for leaf in leaves), jax.enable_x64.value)
    with _SLOTS_LOCK:
        slot = _slot(call)
    with slot.lock:
        if slot.compiled is None:
            devices = capable_devices()
            slot.compiled = _find_or_compile(program, arguments, key_of_call(call, devices), devices)
        return slot.compiled


def run_compiled(function: Callable[..., Result], *arguments: object, **static: Hashable) -> Result:
    """What `jax.jit(function)` would give, from a program that is kept. The keywords are compiled in."""
    result: Result = compiled_for(_Plain(function, tuple(static.items())), *arguments)(*arguments)
    return result


@dataclass(frozen=True)
class _Plain:
    function: Callable[..., Any]
    static: tuple[tuple[str, Hashable], ...]

    def on(self, devices: Sequence[jax.Device]) -> Callable[..., Any]:
        return partial(self.function, **dict(self.static))

    def options(self, platform: str) -> None:
        return None


@lru_cache(maxsize=PROGRAMS_IN_MEMORY)
def _slot(call: Hashable) -> _Slot:
    return _Slot()


def _find_or_compile(
    program: Program, arguments: tuple[object, ...], call_key: str | None, devices: Sequence[jax.Device]
) -> Compiled:
    in_tree = jax.tree.structure((arguments, {}))
    traced = shelf.fetch(call_key) if call_key else None
    if traced and (compiled := _loaded(traced, in_tree, devices)):
        return compiled

    # A name that is new each time misses JAX's own cache, whose programs come out broken when they are saved again.
    function, name = partial(program.on(devices)), f"jaxmodels_{uuid.uuid4().hex}"
    function.__name__ = name  # type: ignore[attr-defined]
    with on_a_capable_device():
        lowered = jax.jit(function).lower(*arguments)
    text, options = lowered.as_text().replace(name, ""), program.options(devices[0].platform)
    if "_callback" in text:  # it calls back into this process, as `jax.debug.print` does
        return lowered.compile(options)

    traced = _Traced(key_of_text(text, options, devices), lowered.out_tree)
    if not (compiled := _loaded(traced, in_tree, devices)):
        compiled = lowered.compile(options)
        _keep(traced.text_key, compiled)
    if call_key:
        shelf.store(call_key, traced)
    return compiled


def _keep(key: str, compiled: Compiled) -> None:
    try:
        code, _, _ = serialize(compiled)
    except (ValueError, NotImplementedError):  # JAX holds some of its arrays outside it
        return
    shardings, *_ = jax.tree.leaves(compiled.output_shardings)
    shelf.store(key, (code, len(shardings.device_set)))


def _loaded(traced: _Traced, in_tree: PyTreeDef, devices: Sequence[jax.Device]) -> Compiled | None:
    if not (entry := shelf.fetch(traced.text_key)):
        return None
    code, device_count = entry
    if b"lapack_" in code:
        _link_lapack(devices[0])
    loaded: Compiled = deserialize_and_load(code, in_tree, traced.out_tree, devices[0].client, devices[:device_count])
    return loaded


def _link_lapack(device: jax.Device) -> None:
    """JAX does so when it first lowers a call to LAPACK. Before that, a loaded program would crash the process."""
    with jax.default_device(device):
        jax.jit(jnp.linalg.cholesky).lower(np.eye(2, dtype=np.float32))
