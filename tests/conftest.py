import json
import os
from pathlib import Path
from typing import NamedTuple

import pytest
from jaxmodels.cli.main import run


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
    """Run a jaxmodels command in this process."""

    def call(*arguments):
        capsys.readouterr()
        code = run([str(argument) for argument in arguments])
        return Ran(code, *capsys.readouterr())

    return call


@pytest.fixture(scope="session")
def cases():
    return Path(__file__).parent / "cases"


@pytest.fixture(scope="session")
def public_data():
    if "JAXMODELS_DATA" not in os.environ:
        pytest.skip("JAXMODELS_DATA does not name the folder of public data")
    return Path(os.environ["JAXMODELS_DATA"])
