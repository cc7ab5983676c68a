"""Compile a function once: for this process's threads, and for later processes. JAX's own settings are left alone."""

import uuid
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, partial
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


class _Saved(NamedTuple):
    code: bytes
    device_count: int


class Executable:
    """A compiled program. One that could be saved can be loaded on any device of its kind."""

    def __init__(self, in_tree: PyTreeDef, out_tree: PyTreeDef, saved: _Saved | None, fresh: Compiled | None) -> None:
        self._trees = in_tree, out_tree
        self._saved = saved
        self._devices = capable_devices()
        self._loaded = {self._devices[0].client: fresh} if fresh else {}

    def on(self, core: jax.Device | None = None) -> Compiled:
        """Ready to call: on this core if it can be, and otherwise on the process's own devices."""
        can_move = self._saved and self._saved.device_count == 1
        devices = [core] if core and can_move else self._devices
        client = devices[0].client
        if client not in self._loaded:
            assert self._saved
            code, device_count = self._saved
            if b"lapack_" in code:
                _link_lapack(self._devices[0])
            self._loaded[client] = deserialize_and_load(code, *self._trees, client, devices[:device_count])
        return self._loaded[client]


class _Slot:
    """Filled by whichever thread needs it first."""

    def __init__(self) -> None:
        self.lock = Lock()
        self.executable: Executable | None = None


def compiled_for(program: Program, *arguments: object) -> Executable:
    """The program for arguments of these shapes and types."""
    leaves, in_tree = jax.tree.flatten((arguments, {}))
    call: tuple[object, ...] = (program, in_tree, tuple(str(jax.typeof(leaf)) for leaf in leaves), jax.enable_x64.value)
    with _SLOTS_LOCK:
        slot = _slot(call)
    with slot.lock:
        if slot.executable is None:
            devices = capable_devices()
            slot.executable = _find_or_compile(program, arguments, key_of_call(call, devices), devices)
        return slot.executable


def run_compiled(function: Callable[..., Result], *arguments: object, **static: Hashable) -> Result:
    """What `jax.jit(function)` would give, from a program that is kept. The keywords are compiled in."""
    result: Result = compiled_for(_Plain(function, tuple(static.items())), *arguments).on()(*arguments)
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
) -> Executable:
    in_tree = jax.tree.structure((arguments, {}))
    traced = shelf.fetch(call_key) if call_key else None
    if traced and (saved := shelf.fetch(traced.text_key)):
        return Executable(in_tree, traced.out_tree, saved, fresh=None)

    # A name that is new each time misses JAX's own cache, whose programs come out broken when they are saved again.
    function, name = partial(program.on(devices)), f"jaxmodels_{uuid.uuid4().hex}"
    function.__name__ = name  # type: ignore[attr-defined]
    with on_a_capable_device():
        lowered = jax.jit(function).lower(*arguments)
    text, options = lowered.as_text().replace(name, ""), program.options(devices[0].platform)
    if "_callback" in text:  # it calls back into this process, as `jax.debug.print` does
        return Executable(in_tree, lowered.out_tree, saved=None, fresh=lowered.compile(options))

    traced = _Traced(key_of_text(text, options, devices), lowered.out_tree)
    saved, fresh = shelf.fetch(traced.text_key), None
    if not saved:
        fresh = lowered.compile(options)
        if saved := _saved(fresh):
            shelf.store(traced.text_key, saved)
    if call_key:
        shelf.store(call_key, traced)
    return Executable(in_tree, traced.out_tree, saved, fresh)


def _saved(compiled: Compiled) -> _Saved | None:
    try:
        code, _, _ = serialize(compiled)
    except (ValueError, NotImplementedError):  # JAX holds some of its arrays outside it
        return None
    sharding, *_ = jax.tree.leaves(compiled.output_shardings)
    return _Saved(code, len(sharding.device_set))


@cache
def _link_lapack(device: jax.Device) -> None:
    """JAX does so when it first lowers a call to LAPACK. Before that, a loaded program would crash the process."""
    with jax.default_device(device):
        jax.jit(jnp.linalg.cholesky).lower(np.eye(2, dtype=np.float32))
