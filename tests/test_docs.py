"""The Python examples in the docs run as they stand."""

import re
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[1] / "docs"


@pytest.mark.parametrize("page", ["python.md", "sweeps.md", "tga.md", "diffusion.md", "fire.md"])
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```python\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)
    assert any("assert" in block for block in blocks)
    exec(compile("\n".join(blocks), page, "exec"), {"__name__": "docs"})
