"""A run's report and figures, which may be drawn again at any time. One that has been touched up is kept."""

import json
from collections.abc import Mapping
from pathlib import Path

from jaxmodels.runs.manifest import DRAWN, FIGURES, REPORT, Manifest
from jaxmodels.store.files import Content, checksum, is_set_aside, set_aside, write_atomically


def drawn_files(run: Path) -> list[Path]:
    return [path for path in (run / REPORT, *run.glob(FIGURES)) if path.is_file() and not is_set_aside(path)]


def touched_up(run: Path, manifest: Manifest) -> list[Path]:
    """Those that are not as they were drawn. Format 1 kept no record, so there only later ones can be told."""
    recorded = _recorded(run)
    judged = [path for path in drawn_files(run) if manifest.format > 1 or path.name in recorded]
    return [path for path in judged if checksum(path) != recorded.get(path.name)]


def write_drawn(run: Path, manifest: Manifest, files: Mapping[Path, Content]) -> None:
    for path in set(touched_up(run, manifest)) & set(files):
        set_aside(path)
    recorded = _recorded(run)
    for path, content in files.items():
        path.parent.mkdir(exist_ok=True)
        write_atomically(path, content)
        recorded[path.name] = checksum(path)
    write_atomically(run / DRAWN, json.dumps(recorded, indent=2))


def _recorded(run: Path) -> dict[str, str]:
    try:
        return dict(json.loads((run / DRAWN).read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return {}
