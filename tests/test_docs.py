"""The Python examples in the docs run as they stand."""

import re
import sys
from pathlib import Path
from types import ModuleType

import pytest

from jaxmodels.learners.registry import FAMILIES
from jaxmodels.runs.registry import WORKFLOWS

pytestmark = pytest.mark.slow

DOCS = Path(__file__).parents[1] / "docs"


@pytest.mark.parametrize(
    "page",
    [
        "python.md",
        "study.md",
        "sweeps.md",
        "tga.md",
        "diffusion.md",
        "fire.md",
        "experiments.md",
        "classes.md",
        "knowledge.md",
    ],
)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```python\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)
    assert any("assert" in block for block in blocks)
    exec(compile("\n".join(blocks), page, "exec"), {"__name__": "docs"})


@pytest.fixture
def extended(tmp_path, monkeypatch):
    """The package with the two files and the two lines that the architecture page says to add."""
    page = (DOCS / "architecture.md").read_text()
    blocks = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    lines = re.findall(r'add `"(\w+)": "([\w.]+):(\w+)"` to', page)
    for registry, code, (name, module, attribute) in zip((FAMILIES, WORKFLOWS), blocks, lines, strict=True):
        monkeypatch.setitem(sys.modules, module, ModuleType(module))
        exec(code, vars(sys.modules[module]))
        monkeypatch.setitem(registry, name, f"{module}:{attribute}")


def test_a_learner_is_one_file_and_one_line(extended, command, cases, tmp_path):
    options = ("--target", "strength", "--learners", "weighted_sum,tree", "--out", tmp_path, "--json")
    assert command("sweep", cases / "clean.csv", *options, report=True).json["scores"]["strength"]["r2"] > 0.95
    assert "weighted_sum cutoff 0.1" in (tmp_path / "leaderboard.csv").read_text()
    assert "a weighted sum of the inputs" in (tmp_path / "report.html").read_text()
    assert command("export", tmp_path, "--to", "c", "--out", tmp_path / "model.c").code == 0


def test_a_workflow_is_one_file_and_one_line(extended, command, tmp_path):
    (tmp_path / "data.csv").write_text("y\n1\n2\n6\n")
    (tmp_path / "a.toml").write_text("workflow = 'averages'\ndata = 'data.csv'\ncolumn = 'y'")
    sweep = ("sweep", tmp_path / "a.toml", "--out", tmp_path / "run")
    assert command(*sweep, report=True).out.startswith("The mean is 3.")
    assert command(*sweep, "--json").json["mean"] == 3
    assert "Spread" in (tmp_path / "run" / "report.html").read_text()
    assert "averages run" in command("predict", tmp_path / "run", tmp_path / "data.csv").err
