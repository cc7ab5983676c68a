import json
import os
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest
from jaxmodels.cli.app import run


class Ran(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def command(capsys):
    """Run a jaxmodels command in this process. To save time, runs get no report unless it is asked for."""

    def call(*arguments, report=False):
        capsys.readouterr()
        words = [str(argument) for argument in arguments]
        writes_a_run = bool({"sweep", "fit", "additives"} & set(words[:2]))
        code = run(words + ["--no-report"] * (writes_a_run and not report))
        return Ran(code, *capsys.readouterr())

    return call


@pytest.fixture(scope="session")
def cases():
    return Path(__file__).parent / "cases"


@pytest.fixture(scope="session")
def released():
    """A run of each kind, as format 1 wrote it."""
    return Path(__file__).parent / "store" / "format_1"


@pytest.fixture(scope="session")
def public_data():
    if "JAXMODELS_DATA" not in os.environ:
        pytest.skip("JAXMODELS_DATA does not name the folder of public data")
    return Path(os.environ["JAXMODELS_DATA"])


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    quiet = "gpu quic background-networking component-update sync"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium, args=["--no-first-run", *(f"--disable-{each}" for each in quiet.split())]
        )
