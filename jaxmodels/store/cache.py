"""Where results that can be made again are kept."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    return Path(os.environ.get("JAXMODELS_CACHE") or platformdirs.user_cache_path("jaxmodels"))


def programs_folder() -> Path:
    """Beside JAX's own programs, if the user has named a folder on this machine for those."""
    named = os.environ.get("JAX_COMPILATION_CACHE_DIR", "")
    return Path(named, "jaxmodels") if named and "://" not in named else cache_folder() / "programs"
