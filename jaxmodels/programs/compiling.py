"""Compile a function once: for this process's threads, and for later processes. JAX's own settings are left alone."""

import gc
import uuid
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple, Protocol, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental.serialize_executable import deserialize_and_load, serialize
from jax.stages import Compiled, Traced
from jax.tree_util import PyTreeDef

from jaxmodels.programs import shelf
from jaxmodels.programs.keys import key_of_call, key_of_text, key_of_trace
from jaxmodels.workers.devices import capable_devices, on_a_capable_device

PROGRAMS_IN_MEMORY = 256
MOST_MAPPINGS = 40_000  # of the 65,530 that Linux allows a process by default
_MAPPINGS = Path("/proc/self/maps")
_SLOTS_LOCK = Lock()

Result = TypeVar("Result")
Options = dict[str, Any]  # for the compiler; JAX's own type for these leaves out numbers


class Program(Protocol):
    """A hashable record. Equal ones are the same function."""

    def on(self, devices: Sequence[jax.Device]) -> Callable[..., Any]:
        """The function to trace."""

    def options(self, platform: str) -> Options | None: ...


class _Found(NamedTuple):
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
        self.is_known_code = False
        self.occasion: object = None  # on which a user's code was last traced
        self.behaviour = ""  # that it had then


def compiled_for(program: Program, *arguments: object, occasion: object) -> Executable:
    """The program for arguments of these shapes and types.

    A user's code is traced anew on each `occasion`, since it may read a global that has changed.
    """
    leaves, in_tree = jax.tree.flatten((arguments, {}))
    call: tuple[object, ...] = (program, in_tree, tuple(str(jax.typeof(leaf)) for leaf in leaves), jax.enable_x64.value)
    with _SLOTS_LOCK:
        slot = _slot(call)
    with slot.lock, on_a_capable_device():
        if slot.executable and (slot.is_known_code or slot.occasion is occasion):
            return slot.executable
        _make_room()
        devices = capable_devices()
        if call_key := key_of_call(call, devices):
            slot.executable = _known(program, arguments, call_key)
        else:
            traced = _trace(program, arguments)
            behaviour = key_of_trace(traced)
            if not slot.executable or behaviour != slot.behaviour:
                slot.executable, _ = _find_or_compile(program, traced)
            slot.occasion, slot.behaviour = occasion, behaviour
        slot.is_known_code = bool(call_key)
        return slot.executable


def run_compiled(function: Callable[..., Result], *arguments: object, **static: Hashable) -> Result:
    """What `jax.jit(function)` would give, from a program that is kept. The keywords are compiled in."""
    executable = compiled_for(_Plain(function, tuple(static.items())), *arguments, occasion=object())
    result: Result = executable.on()(*arguments)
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


def _make_room() -> None:
    """Each loaded kernel takes memory mappings, and a process that runs out of them crashes."""
    if _MAPPINGS.exists() and _MAPPINGS.read_bytes().count(b"\n") > MOST_MAPPINGS:
        with _SLOTS_LOCK:
            _slot.cache_clear()
        gc.collect()


def _known(program: Program, arguments: tuple[object, ...], call_key: str) -> Executable:
    """One that has been kept needs no tracing."""
    found = shelf.fetch(call_key)
    if found and (saved := _fetch(found.text_key)):
        return Executable(jax.tree.structure((arguments, {})), found.out_tree, saved, fresh=None)
    executable, found = _find_or_compile(program, _trace(program, arguments))
    shelf.store(call_key, found)
    return executable


def _trace(program: Program, arguments: tuple[object, ...]) -> Traced:
    """A name that is new each time misses JAX's own cache, whose programs come out broken if they are saved again."""
    function = partial(program.on(capable_devices()))
    function.__name__ = f"jaxmodels_{uuid.uuid4().hex}"  # type: ignore[attr-defined]
    return jax.jit(function).trace(*arguments)


def _find_or_compile(program: Program, traced: Traced) -> tuple[Executable, _Found]:
    devices, lowered = capable_devices(), traced.lower()
    text, options = lowered.as_text().replace(traced.fun_name, ""), program.options(devices[0].platform)
    found = _Found(key_of_text(text, options, devices), lowered.out_tree)
    saved, fresh = _fetch(found.text_key), None
    if not saved:
        fresh = lowered.compile(options)
        calls_this_process = "_callback" in text  # as `jax.debug.print` does
        if saved := None if calls_this_process else _saved(fresh):
            shelf.store(found.text_key, tuple(saved))  # plain, since other versions of this code may read it
    return Executable(lowered.in_tree, lowered.out_tree, saved, fresh), found


def _fetch(text_key: str) -> _Saved | None:
    entry = shelf.fetch(text_key)
    return entry and _Saved(*entry)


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
