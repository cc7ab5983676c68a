"""Run one vmapped program over many networks, in pieces that suit the device."""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from threading import Lock
from typing import Any, Generic, NamedTuple, TypeVar

import jax
import jax.extend
import joblib
import numpy as np
from jax.sharding import Mesh, PartitionSpec

from jaxmodels.arrays import round_up
from jaxmodels.programs.compiling import Options, compiled_for
from jaxmodels.programs.cores import own_core
from jaxmodels.workers.blas import blas_on_one_thread
from jaxmodels.workers.devices import capable_devices

AXIS = "networks"
CPU_CACHE_BYTES = 2 * 1024**2  # a tile this size stays in a core's own cache through all its epochs
CPU_TILE_SIZES = (1, 8, 32)  # few, since each is a program to compile
# Each core has its own tile, so splitting one across cores only costs time. Level 1 compiles sooner and runs as fast.
CPU_OPTIONS: Options = {
    "xla_cpu_prefer_vector_width": 512,
    "xla_disable_hlo_passes": "cpu-parallel-task-assigner",
    "xla_cpu_enable_concurrency_optimized_scheduler": False,
    "xla_backend_optimization_level": 1,
}
ACCELERATOR_BYTES = 4 * 1024**3  # assumed of one that does not say
ACCELERATOR_HEADROOM = 4  # a tile takes a quarter of the memory, since `bytes_each` is rough
ACCELERATOR_TILE_MULTIPLE = 8  # so that populations of similar size share programs

_ACCELERATOR_LOCK = Lock()  # threads compile side by side, but take turns at the device and its memory

Each = TypeVar("Each")
Shared = TypeVar("Shared")
Result = TypeVar("Result")


class Batch(NamedTuple, Generic[Each, Shared, Result]):
    """`function(each, shared)`, to be called for every entry along the first axis of the arrays in `each`."""

    function: Callable[[Each, Shared], Result]  # hashable; equal ones share a compiled program
    each: Each
    shared: Shared
    bytes_each: int  # about how much memory one call works in
    factorises: bool = False  # it calls LAPACK

    @property
    def calls(self) -> int:
        return len(jax.tree.leaves(self.each)[0])


class _Tile(NamedTuple):
    """Some of a batch's calls, which run as one."""

    batch: int
    first: int
    size: int


@dataclass
class Meter:
    """Adds up the seconds spent in compiled programs, without compiling them."""

    seconds: float = 0.0


def is_tracing() -> bool:
    """Whether this call is inside the caller's `jit`, `vmap` or `grad`."""
    current = jax.extend.core.get_opaque_trace_state()
    with jax.core.eval_context():
        return bool(current != jax.extend.core.get_opaque_trace_state())


def run_batches(
    batches: Sequence[Batch[Each, Shared, Result]], threads: int | None = None, meter: Meter | None = None
) -> list[Result]:
    """Each batch's results, stacked. Outside a JAX transformation, programs compile and run side by side."""
    if is_tracing():
        return _run_in_turn(batches)
    x64 = jax.enable_x64.value  # may be set for this thread alone

    def run(tile: _Tile) -> tuple[Result, float]:
        with jax.enable_x64(x64):
            return _run_tile(batches[tile.batch], tile, occasion, is_alone=len(tiles) == 1 and not threads)

    tiles, occasion = _tiles(batches), object()
    finished = _side_by_side(run, tiles, threads=min(len(tiles), threads or joblib.cpu_count()))
    by_batch: list[list[Result]] = [[] for _ in batches]
    for tile, (result, seconds) in zip(tiles, finished, strict=True):
        by_batch[tile.batch].append(result)
        if meter:
            meter.seconds += seconds
    return [jax.tree.map(lambda *parts: np.concatenate(parts), *results) for results in by_batch]


def _tiles(batches: Sequence[Batch[Each, Shared, Result]]) -> list[_Tile]:
    """Every batch's first tile comes first, so that compilations overlap."""
    first_tiles, later_tiles = [], []
    for index, batch in enumerate(batches):
        size = _tile_size(batch)
        first_tiles.append(_Tile(index, first=0, size=size))
        later_tiles += [_Tile(index, first, size) for first in range(size, batch.calls, size)]
    return first_tiles + later_tiles


def _side_by_side(run: Callable[[_Tile], Result], tiles: Iterable[_Tile], threads: int) -> list[Result]:
    if threads == 1:
        return [run(tile) for tile in tiles]
    pool = ThreadPoolExecutor(threads)
    try:
        with blas_on_one_thread():
            return list(pool.map(run, tiles))
    finally:
        pool.shutdown(cancel_futures=True)


def _tile_size(batch: Batch[Each, Shared, Result]) -> int:
    devices = capable_devices()
    calls_each = math.ceil(batch.calls / len(devices))
    if devices[0].platform == "cpu":
        return len(devices) * _cpu_tile_size(calls_each, batch.bytes_each, batch.factorises)
    memory = (devices[0].memory_stats() or {}).get("bytes_limit", ACCELERATOR_BYTES)
    return len(devices) * _accelerator_tile_size(calls_each, batch.bytes_each, memory)


def _cpu_tile_size(calls: int, bytes_each: int, factorises: bool) -> int:
    # jaxlib's batched LAPACK calls wait on the thread pool that they run in, and two at once can deadlock it.
    if factorises:
        return 1
    most = min(calls, CPU_CACHE_BYTES // bytes_each)
    return max((size for size in CPU_TILE_SIZES if size <= most), default=1)


def _accelerator_tile_size(calls: int, bytes_each: int, memory_bytes: int) -> int:
    """The size of the fewest equal tiles that fit in the memory."""
    most = max(1, memory_bytes // ACCELERATOR_HEADROOM // bytes_each)
    tiles = math.ceil(calls / most)
    if calls < ACCELERATOR_TILE_MULTIPLE * tiles:
        return 1
    return round_up(math.ceil(calls / tiles), ACCELERATOR_TILE_MULTIPLE)


@dataclass(frozen=True)
class _TileProgram:
    """A batch's function over one tile, which is shared among this process's devices."""

    function: Callable[[Any, Any], Any]

    def on(self, devices: Sequence[jax.Device]) -> Callable[..., Any]:
        whole_tile = partial(_over_tile, self.function)
        if len(devices) == 1:
            return whole_tile
        mesh = Mesh(np.array(devices), ("devices",))
        split, whole = PartitionSpec("devices"), PartitionSpec()
        return jax.shard_map(whole_tile, mesh=mesh, in_specs=(split, whole), out_specs=split, check_vma=False)

    def options(self, platform: str) -> Options | None:
        return CPU_OPTIONS if platform == "cpu" else None


def _over_tile(function: Callable[[Each, Shared], Result], each: Each, shared: Shared) -> Result:
    # A GPU would otherwise round products to 10 bits, and disagree with the CPU.
    with jax.default_matmul_precision(None if jax.default_backend() == "cpu" else "highest"):
        return jax.vmap(function, in_axes=(0, None), axis_name=AXIS)(each, shared)


def _filled(batch: Batch[Each, Shared, Result], first: int, size: int) -> np.ndarray:
    """The numbers of `size` calls. The batch's last one is repeated to fill its last tile."""
    return np.minimum(np.arange(first, first + size), batch.calls - 1)


def _run_in_turn(batches: Sequence[Batch[Each, Shared, Result]]) -> list[Result]:
    """As part of the caller's program. Each batch waits for the one before, for the reason in `_cpu_tile_size`."""
    results: list[Result] = []
    for batch in batches:
        each, _ = jax.lax.optimization_barrier((batch.each, results[-1:]))
        results.append(_run_traced(batch._replace(each=each)))
    return results


def _run_traced(batch: Batch[Each, Shared, Result]) -> Result:
    size = _tile_size(batch)
    chosen = _filled(batch, first=0, size=round_up(batch.calls, size)).reshape(-1, size)
    tiles = jax.tree.map(lambda leaf: leaf[chosen], batch.each)
    by_tile = jax.lax.map(lambda each: _over_tile(batch.function, each, batch.shared), tiles)
    by_call: Result = jax.tree.map(lambda leaf: leaf.reshape(-1, *leaf.shape[2:])[: batch.calls], by_tile)
    return by_call


def _run_tile(
    batch: Batch[Each, Shared, Result], tile: _Tile, occasion: object, is_alone: bool
) -> tuple[Result, float]:
    """The tile's results, and their seconds once the program was compiled. One that is alone may use every core."""
    chosen = _filled(batch, tile.first, tile.size)
    each = jax.tree.map(lambda leaf: np.asarray(leaf)[chosen], batch.each)
    shared = jax.tree.map(np.asarray, batch.shared)
    executable = compiled_for(_TileProgram(batch.function), each, shared, occasion=occasion)
    real_calls = batch.calls - tile.first
    with own_core() if capable_devices()[0].platform == "cpu" else _accelerator() as core:
        compiled = executable.on(None if is_alone else core)
        began = time.perf_counter()
        result = jax.tree.map(lambda leaf: np.asarray(leaf)[:real_calls], compiled(each, shared))
        return result, time.perf_counter() - began


@contextmanager
def _accelerator() -> Iterator[None]:
    with _ACCELERATOR_LOCK:
        yield
