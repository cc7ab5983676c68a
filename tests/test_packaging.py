"""A built wheel holds everything, and works away from the checkout."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from uv import find_uv_bin

ROOT = Path(__file__).parents[1]
PLACES = {"jaxmodels": "jaxmodels", "cli": "jaxmodels/cli", "datasets": "jaxmodels/datasets"}


def test_the_wheel_holds_every_file_and_runs_a_fit(tmp_path):
    source = tmp_path / "source"
    for folder in PLACES:
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    subprocess.run([find_uv_bin(), "build", "--wheel", "--quiet", "--out-dir", tmp_path, source], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "installed")
    for folder, place in PLACES.items():
        for file in (source / folder).rglob("*.*"):
            assert (tmp_path / "installed" / place / file.relative_to(source / folder)).exists()

    command = "-m jaxmodels.cli fit example:diffusivity --target d_cm2_s --learner linear --out run --json"
    printed = subprocess.check_output([sys.executable, *command.split()], cwd=tmp_path / "installed", env=os.environ)
    assert json.loads(printed)["rows"] == 18


def test_help_imports_nothing_heavy():
    script = "import sys; from jaxmodels.cli.app import run; run(['sweep', '--help']); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"jax", "pandas", "numpy", "sklearn"} & set(loaded)
