"""Run one vmapped program over many networks, in pieces that suit the device."""

import os
import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from threading import Lock
from typing import Any, NamedTuple

import jax
import jax.extend
import joblib
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from threadpoolctl import threadpool_limits

from jaxmodels.store.cache import programs_folder

AXIS = "networks"
CPU_CACHE_BYTES = 1 << 21  # a tile this size stays in a core's own cache through all its epochs
CPU_MOST_NETWORKS = 32
# Each core has its own tile, so splitting one across cores only costs time. Level 1 compiles sooner and runs as fast.
CPU_OPTIONS: Any = {
    "xla_cpu_prefer_vector_width": 512,
    "xla_disable_hlo_passes": "cpu-parallel-task-assigner",
    "xla_cpu_enable_concurrency_optimized_scheduler": False,
    "xla_backend_optimization_level": 1,
}


class Batch(NamedTuple):
    """`function(static, each, shared)`, to be called for every entry along the first axis of `each`."""

    function: Callable[[Any, Any, Any], Any]
    static: Hashable
    each: Any
    shared: Any
    bytes_each: int  # about how much memory one call works in
    factorises: bool  # it calls LAPACK


@dataclass
class Meter:
    """Adds up the seconds spent in compiled programs, without compiling them."""

    seconds: float = 0.0


def is_tracing() -> bool:
    """Whether this call is inside the caller's `jit`, `vmap` or `grad`."""
    current = jax.extend.core.get_opaque_trace_state()
    with jax.core.eval_context():
        return bool(current != jax.extend.core.get_opaque_trace_state())


@cache
def keep_compiled_programs() -> None:
    """Turn on JAX's persistent cache, in the folder that the user has chosen or else in their cache folder."""
    if not jax.config.jax_compilation_cache_dir:  # type: ignore[attr-defined]
        jax.config.update("jax_compilation_cache_dir", programs_folder())
    if "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS" not in os.environ:
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)


def run_batches(batches: Sequence[Batch], threads: int | None = None, meter: Meter | None = None) -> list[Any]:
    """Each batch's results, stacked. Outside a JAX transformation, programs compile and run side by side."""
    if is_tracing():
        in_turn: list[Any] = []
        for batch in batches:  # one after another, for the reason in `_tile_size`
            each, _ = jax.lax.optimization_barrier((batch.each, in_turn[-1:]))
            in_turn.append(_run_traced(batch._replace(each=each)))
        return in_turn
    x64 = jax.config.jax_enable_x64  # type: ignore[attr-defined]  # may be set for this thread alone

    def run(piece: tuple[Batch, int, int]) -> tuple[Any, float]:
        with jax.enable_x64(x64):
            return _run_tile(*piece)

    pieces = [
        (start, index, (batch, start, tile))
        for index, batch in enumerate(batches)
        for tile in [_tile_size(batch)]
        for start in range(0, _count(batch), tile)
    ]
    pieces.sort(key=lambda piece: piece[0] > 0)  # first tiles first, so that compilations overlap
    results: list[list[Any]] = [[] for _ in batches]
    with _side_by_side(min(len(pieces), threads or joblib.cpu_count())) as run_all:
        for (_, index, _), (result, seconds) in zip(pieces, run_all(run, [p[2] for p in pieces]), strict=True):
            results[index].append(result)
            if meter:
                meter.seconds += seconds
    return [jax.tree.map(lambda *tiles: np.concatenate(tiles), *tiles) for tiles in results]


@contextmanager
def _side_by_side(threads: int) -> Iterator[Callable[..., Iterator[Any]]]:
    if threads == 1:
        yield map
        return
    import scipy.linalg  # noqa: F401  # JAX uses its BLAS, which must be loaded before it can be limited

    pool = ThreadPoolExecutor(threads)
    try:
        with threadpool_limits(1):
            yield pool.map
    finally:
        pool.shutdown(cancel_futures=True)


def _count(batch: Batch) -> int:
    return len(jax.tree.leaves(batch.each)[0])


def _tile_size(batch: Batch) -> int:
    devices = jax.local_devices()
    each_device = -(-_count(batch) // len(devices))
    if devices[0].platform == "cpu":
        # jaxlib's batched LAPACK calls wait on the thread pool that they run in, and two at once can deadlock it.
        fits = 1 if batch.factorises else min(CPU_MOST_NETWORKS, CPU_CACHE_BYTES // batch.bytes_each, each_device)
        return len(devices) * next(size for size in (32, 8, 1) if size <= max(fits, 1))
    memory = (devices[0].memory_stats() or {}).get("bytes_limit", 4 << 30)
    tiles = -(-each_device // max(1, memory // 4 // batch.bytes_each))
    return len(devices) * 8 * -(-each_device // (8 * tiles)) if each_device >= 8 * tiles else len(devices)


def _over_tile(function: Callable[[Any, Any, Any], Any], static: Hashable, each: Any, shared: Any) -> Any:
    # A GPU would otherwise round products to 10 bits, and disagree with the CPU.
    with jax.default_matmul_precision(None if jax.default_backend() == "cpu" else "highest"):
        return jax.vmap(partial(function, static), (0, None), axis_name=AXIS)(each, shared)


def _run_traced(batch: Batch) -> Any:
    count, tile = _count(batch), _tile_size(batch)
    chosen = np.minimum(np.arange(-(-count // tile) * tile), count - 1).reshape(-1, tile)
    tiles = jax.tree.map(lambda leaf: leaf[chosen], batch.each)
    results = jax.lax.map(lambda each: _over_tile(batch.function, batch.static, each, batch.shared), tiles)
    return jax.tree.map(lambda leaf: leaf.reshape(-1, *leaf.shape[2:])[:count], results)


def _run_tile(batch: Batch, start: int, tile: int) -> tuple[Any, float]:
    count = _count(batch)
    chosen = np.minimum(np.arange(start, start + tile), count - 1)  # the last network fills the last tile
    arguments = (jax.tree.map(lambda leaf: np.asarray(leaf)[chosen], batch.each), batch.shared)
    leaves, structure = jax.tree.flatten(arguments)
    with _PROGRAMS_LOCK:
        program = _program(batch.function, batch.static, structure, tuple(map(jax.typeof, leaves)))
    compiled = program.compiled(arguments)
    with nullcontext() if jax.default_backend() == "cpu" else _ACCELERATOR_LOCK:
        began = time.perf_counter()
        result = jax.tree.map(lambda leaf: np.asarray(leaf)[: count - start], compiled(*arguments))
        return result, time.perf_counter() - began


class _Program:
    """Compiled once, by whichever thread needs it first, and sharded over this process's devices."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function, self._lock = function, Lock()
        self._compiled: Any = None

    def compiled(self, arguments: tuple[Any, Any]) -> Any:
        with self._lock:
            if self._compiled is None:
                keep_compiled_programs()
                devices = jax.local_devices()
                mesh = Mesh(np.array(devices), ("devices",))
                split, whole = PartitionSpec("devices"), PartitionSpec()
                function = self._function
                if len(devices) > 1:
                    function = jax.shard_map(
                        function, mesh=mesh, in_specs=(split, whole), out_specs=split, check_vma=False
                    )
                shardings = (NamedSharding(mesh, split), NamedSharding(mesh, whole))
                options = CPU_OPTIONS if devices[0].platform == "cpu" else None
                self._compiled = jax.jit(function, in_shardings=shardings).lower(*arguments).compile(options)
            return self._compiled


_PROGRAMS_LOCK = Lock()
_ACCELERATOR_LOCK = Lock()  # threads compile side by side, but take turns at the device and its memory


@lru_cache(maxsize=256)
def _program(function: Callable[..., Any], static: Hashable, structure: Any, types: tuple[Any, ...]) -> _Program:
    return _Program(partial(_over_tile, function, static))
