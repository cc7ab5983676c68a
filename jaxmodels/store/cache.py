"""Where results that can be made again are kept."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    return Path(os.environ.get("JAXMODELS_CACHE") or platformdirs.user_cache_path("jaxmodels"))


def programs_folder() -> str:
    return os.environ.get("JAX_COMPILATION_CACHE_DIR") or str(cache_folder() / "programs")
