import pytest

from .hosts import SWEEP, network, require


@pytest.fixture(scope="session")
def alone(tmp_path_factory):
    from jaxmodels.cli.app import run

    folder = tmp_path_factory.mktemp("alone")
    (folder / "many.toml").write_text(SWEEP)
    assert run(["sweep", str(folder / "many.toml"), "--out", str(folder / "run"), "--no-report"]) == 0
    return (folder / "run/leaderboard.csv").read_text()


@pytest.fixture(scope="module")
def hosts():
    require()
    with network() as found:
        yield found
