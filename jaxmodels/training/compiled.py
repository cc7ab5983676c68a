"""Keep compiled programs between runs, in JAX's persistent cache."""

import os
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import jax
from jax._src import compilation_cache

from jaxmodels.store.cache import programs_folder

_Entry = tuple[object, int | None]  # a program, and the seconds that it took to compile
_MISSING: _Entry = (None, None)


@cache
def keep_compiled_programs() -> None:
    """Turn the cache on, in the folder that the user has chosen or else in their cache folder."""
    folder = jax.config.values["jax_compilation_cache_dir"] or programs_folder()
    jax.config.update("jax_compilation_cache_dir", folder)
    if "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS" not in os.environ:
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
    # JAX has no public hook for this. Should a release move the function, the cache still works, but does not mend.
    if read := getattr(compilation_cache, "get_executable_and_time", None):
        compilation_cache.get_executable_and_time = partial(_read_or_discard, read, Path(folder))


def _read_or_discard(read: Callable[..., _Entry], folder: Path, key: str, *args: object, **kwargs: object) -> _Entry:
    """Remove an entry that cannot be loaded, so that JAX compiles the program again and stores it.

    JAX writes entries in place, so a crash or a full disk leaves part of one, and it never overwrites a file.
    """
    try:
        return read(key, *args, **kwargs)
    except Exception:  # each compressor and backend has errors of its own
        (folder / f"{key}-cache").unlink(missing_ok=True)
        return _MISSING
