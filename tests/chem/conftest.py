import pytest

from jaxmodels.store.cache import programs_folder
from jaxmodels.workers.placement import Placement
from jaxmodels.workers.runner import Runner


@pytest.fixture(autouse=True)
def chem_cache(tmp_path, monkeypatch):
    """An empty cache of molecules. Compiled programs stay where they were."""
    monkeypatch.setenv("JAX_COMPILATION_CACHE_DIR", str(programs_folder()))
    monkeypatch.setenv("JAXMODELS_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "chem"


@pytest.fixture(scope="module")
def runner():
    with Placement(workers=1).start() as workers:
        yield Runner(workers)
